"""The `Grammar` that users load, and all that they can ask of it."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from attrs import evolve
from PIL import Image

from dsl.loading import load_program, read_program
from dsl.output.notebook import backdrop
from dsl.program import Program
from dsl.rendering import render, terminal_colours
from dsl.results import Node, Result
from recognizers.errors import InputError
from recognizers.evidence.looks import Colour, Look
from recognizers.images import MAX_PIXELS, read_image

if TYPE_CHECKING:
    from dsl.patterns.book import PatternBook
    from dsl.scopes import Scopes
    from recognizers.evidence.prepare import Evidence
    from recognizers.evidence.scene import Scene

Part = TypeVar("Part")
Picture = str | os.PathLike[str] | Image.Image | np.ndarray
Maps = Mapping[str, np.ndarray] | None

DEFAULT_SIZE = (640, 480)
ROOT_OF_PATTERNS = "Image"


def load(path: str | os.PathLike[str], constants: Mapping[str, float | str] | None = None) -> Grammar:
    """Read a grammar file, or a shipped grammar by its name. Raises `GrammarError`."""
    return Grammar(load_program(path, constants))


def loads(text: str, constants: Mapping[str, float | str] | None = None) -> Grammar:
    """Read a grammar from text. Paths in it are relative to the working folder."""
    return Grammar(read_program(text, constants))


class Grammar:
    """A checked grammar. Its methods may be called from several threads at once."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._parts: dict[str, Any] = {}
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<Grammar {self.program.sources[0].name}>"

    def __reduce__(self) -> tuple[type[Grammar], tuple[Program]]:
        return Grammar, (self.program,)

    def _part(self, name: str, make: Callable[[], Part]) -> Part:
        """Parts are made, and their modules imported, only when needed: each takes a while."""
        with self._lock:
            if name not in self._parts:
                self._parts[name] = make()
            return self._parts[name]

    @property
    def scopes(self) -> Scopes:
        from dsl.scopes import Scopes

        return self._part("scopes", lambda: Scopes(self.program))

    @property
    def patterns(self) -> PatternBook:
        from dsl.patterns.book import PatternBook

        return self._part("patterns", lambda: PatternBook(self.program))

    @property
    def evidence(self) -> Evidence:
        from recognizers.evidence.prepare import Evidence

        return self._part("evidence", lambda: Evidence(_looks_for_boxes(self.program)))

    def load_models(self) -> None:
        """Load now what the first parse would, so that a bad model is not blamed on an image."""
        self._check_has_words()
        if self.program.start is not None:
            _ = self.evidence
        if self.program.start is None or self.scopes.lowered.placed_patterns:
            self.patterns.recognisers()

    def parse(
        self,
        image: Picture,
        seed: int = 0,
        effort: float = 1.0,
        maps: Maps = None,
        corners: Sequence[Sequence[float]] | None = None,
    ) -> Result:
        """Find the best word for an image. `effort` scales the search; `corners` straighten it by hand."""
        self._check_seed(seed)
        if not 0 < effort < math.inf:
            raise InputError(f"the effort must be a positive number, not {effort}")
        self._check_has_words()
        picture = read_image(image)
        size, plane, shown = picture.size, None, backdrop(picture)
        if self.program.rectify or corners is not None:
            from dsl.straightening import straighten

            plane, picture, maps = straighten(picture, maps, corners)
        if self.program.start is None:
            found = self.patterns.recognise(picture, effort, maps=maps)
            tree = Node(ROOT_OF_PATTERNS, (0, 0, *picture.size), {}, tuple(node for node, _ in found))
            log_odds, search = sum(log_odds for _, log_odds in found), None
        else:
            scene, matches = self.scene_of(picture, maps, effort)
            tree, log_odds, search = self.scopes.parse(
                scene, self.evidence.candidates(scene), picture.size, seed, effort
            )
            tree = _with_matches(tree, matches) if matches else tree
        if plane:
            from dsl.straightening import map_back

            tree = evolve(map_back(tree, plane), box=(0, 0, *size))
        return Result(tree, *size, seed, float(log_odds), search, shown)

    def scene_of(
        self, picture: Image.Image, maps: Maps = None, effort: float = 1.0
    ) -> tuple[Scene, list[Node]]:
        """The evidence in a picture, and the occurrences of the patterns that productions place."""
        names = self.scopes.lowered.terminals
        found = []
        if self.scopes.lowered.placed_patterns:
            found = self.patterns.recognise(picture, effort, generous=True, maps=maps)
        matches = np.array([(names.index(node.symbol), *node.box, log_odds) for node, log_odds in found])
        return self.evidence.prepare(picture, maps, matches), [node for node, _ in found]

    def sample(self, size: tuple[int, int] = DEFAULT_SIZE, seed: int = 0, method: str = "forward") -> Node:
        """Draw a word from the prior."""
        return next(self.samples(1, size, seed, method))

    def samples(
        self, n: int, size: tuple[int, int] = DEFAULT_SIZE, seed: int = 0, method: str = "forward"
    ) -> Iterator[Node]:
        """Draw `n` words. The method "mcmc" draws them with the moves that parsing uses."""
        self._check_seed(seed)
        self.check_size(size)
        if method not in ("forward", "mcmc"):
            raise InputError(f'the method must be "forward" or "mcmc", not {method!r}')
        rng = np.random.default_rng(seed)
        if self.program.start is None:
            return (self.patterns.sample(None, (0, 0, *size), rng) for _ in range(n))
        words = self.scopes.words(n, size, rng, method == "mcmc")
        return (self.fill_patterns(word, rng) for word in words)

    def fill_patterns(self, word: Node, rng: np.random.Generator) -> Node:
        """Draw the variables of the patterns that a word places."""
        if not self.scopes.lowered.placed_patterns:
            return word
        if word.symbol in self.scopes.lowered.placed_patterns:
            return evolve(word, attributes=self.patterns.sample(word.symbol, word.box, rng).attributes)
        return evolve(word, children=tuple(self.fill_patterns(child, rng) for child in word.children))

    def log_prior(self, word: Node) -> float:
        """The log of a word's unnormalised prior density; minus infinity if it is not in the language."""
        if self.program.start is None:
            return 0.0 if self.patterns.contains(word) else -math.inf
        return self.scopes.log_prior(word)

    def score(self, word: Node, image: Picture, maps: Maps = None) -> float:
        """What `parse` maximises and reports as `log_odds`, for any word of the image's size."""
        if self.program.start is None:
            raise InputError("only the words of a grammar with productions have a score")
        picture = read_image(image)
        if tuple(word.box[2:]) != picture.size:
            raise InputError(f"the word is for an image of size {word.box[2:]}, not {picture.size}")
        return self.scopes.score(word, self.scene_of(picture, maps)[0])

    def __contains__(self, word: Node | Sequence[Sequence[str]]) -> bool:
        if isinstance(word, Node) and word.symbol == self.program.start:
            return self.log_prior(word) > -math.inf
        return bool(self.program.patterns) and self.patterns.contains(word)

    def render(self, word: Node) -> Image.Image:
        """Paint a word's terminals in written order, on a background unlike any of them."""
        return render(word, terminal_colours(self.program), lambda *painting: self.patterns.paint(*painting))

    def explain(self) -> str:
        """The priors, moves and seeds that follow from the text."""
        from dsl.explaining import explain_scopes

        sections = [explain_scopes(self.scopes, DEFAULT_SIZE)] if self.program.start else []
        return "\n\n".join(sections + ([self.patterns.explain()] if self.program.patterns else []))

    def check_size(self, size: tuple[int, int]) -> None:
        self._check_has_words()
        if len(size) != 2 or not (min(size) >= 1 and size[0] * size[1] <= MAX_PIXELS):
            raise InputError(
                f"a size is a width and a height, of 1 to {MAX_PIXELS:,} pixels in all, not {size}"
            )

    def _check_has_words(self) -> None:
        if self.program.start is None and not self.program.patterns:
            raise InputError(f"{self.program.sources[0].name} has no production and no pattern")

    @staticmethod
    def _check_seed(seed: int) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")


def _looks_for_boxes(program: Program) -> list[Look]:
    """A terminal that no production places needs no model. Its colour stays, as a rival to the others."""
    placed = {child.symbol for production in program.productions for child in production.children}
    return [
        look
        if look.terminal in placed
        else evolve(look, terms=tuple(term for term in look.terms if isinstance(term.source, Colour)))
        for look in program.looks
    ]


def _with_matches(node: Node, matches: list[Node]) -> Node:
    """Give each placed pattern the variables and errors of the occurrence that it stands on."""
    from recognizers.overlaps import ious

    if own := [match for match in matches if match.symbol == node.symbol]:
        overlaps = ious(np.array([node.box]), np.array([match.box for match in own]))[0]
        return evolve(node, attributes=own[overlaps.argmax()].attributes) if overlaps.max() > 0 else node
    return evolve(node, children=tuple(_with_matches(child, matches) for child in node.children))
