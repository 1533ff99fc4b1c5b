"""A grammar's patterns, and all that can be done with them. Recognition is set up on first use."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageColor

from dsl.errors import GrammarError, suggestion
from dsl.patterns.attributes import attributes_of, word_from
from dsl.patterns.lowering import lower_pattern
from dsl.program import Program
from dsl.rendering import terminal_colours
from dsl.results import Box, Node
from recognizers.errors import InputError
from recognizers.evidence.looks import Colour, Look, Network, Term
from recognizers.patterns.expressions import ANY, Are
from recognizers.patterns.generation import Dice, generate
from recognizers.patterns.membership import is_member
from recognizers.patterns.pictures import in_pixels, picture
from recognizers.patterns.solving import simplest
from recognizers.patterns.words import MOST_RUNS, Word, rounded

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from recognizers.patterns.matches import Match
    from recognizers.patterns.recogniser import Recogniser

Colours = Mapping[str, tuple[int, int, int]]
GENEROUS = -30.0  # the least log-odds of a match that a production may still use
SCORE_SOFTNESS = 8.0  # log-odds for each step of the logistic curve from them to a score
LEAST_TILT = math.radians(1)  # that gets a polygon
FILLING_TRIES = 10
MOST_PAINTS = 32


class PatternBook:
    """Thread-safe."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.ares = {pattern.name: lower_pattern(pattern, program) for pattern in program.patterns}
        self.terminals = list(program.terminals)
        self._recognisers: dict[bool, list[Recogniser]] = {}
        self._lock = threading.Lock()

    def recognisers(self, image: Image.Image | None = None) -> list[Recogniser]:
        is_rendered = image is not None and self._is_rendered(image)
        with self._lock:
            if is_rendered not in self._recognisers:
                self._recognisers[is_rendered] = self._made(is_rendered)
            return self._recognisers[is_rendered]

    def _made(self, is_rendered: bool) -> list[Recogniser]:
        from recognizers.patterns.recogniser import recognisers_for

        placed = {child.symbol for production in self.program.productions for child in production.children}
        wanted = [are for are in self.ares.values() if self.program.start is None or are.name in placed]
        free = [self.simplest(are).are for are in wanted if are.variables]
        paints = [self._paints.get(look.terminal, look) for look in self.program.looks]
        if is_rendered:
            return recognisers_for(wanted, paints)
        # A network learns whole, compact things. What can grow is also sought by its terminals' names.
        named = {
            ANY,
            *(
                n
                for n, name in enumerate(self.terminals)
                if name in self._paints and name in ImageColor.colormap
            ),
        }
        return recognisers_for(wanted, self.program.looks) + recognisers_for(
            [are for are in free if are.symbols <= named], paints
        )

    @cached_property
    def _paints(self) -> dict[str, Look]:
        """The terminals that a network sees, as `render` paints them."""
        colours = terminal_colours(self.program)
        return {
            look.terminal: Look(look.terminal, (Term(1.0, Colour(colours[look.terminal])),))
            for look in self.program.looks
            if any(isinstance(term.source, Network) for term in look.terms)
        }

    def _is_rendered(self, image: Image.Image) -> bool:
        """A network is for photographs. It cannot see a line one pixel wide, and a drawing needs none."""
        shown = {Colour(rgb) for _, rgb in (self._paints and image.getcolors(MOST_PAINTS)) or ()}  # type: ignore[arg-type]
        seen = sum(look.terms[0].source in shown for look in self._paints.values())
        return seen >= 2

    def simplest(self, are: Are) -> Word:
        if word := simplest(are):
            return word
        reason = f"none was found with equally long rows, its relations met, and under {MOST_RUNS:,} repeats"
        raise GrammarError.at(are.origin, f"`{are.name}` seems to have no word: {reason}")

    def recognise(
        self,
        image: Image.Image,
        effort: float = 1.0,
        generous: bool = False,
        maps: Mapping[str, np.ndarray] | None = None,
    ) -> list[tuple[Node, float]]:
        """Each occurrence with its log-odds, best first. If `generous`, also rivals and near misses."""
        from recognizers.patterns.matches import winners

        matches = [match for each in self.recognisers(image) for match in each.matches(image, maps, effort)]
        kept = winners(
            [match for match in matches if match.log_odds >= (GENEROUS if generous else 0)], not generous
        )
        return [(_found(match, image.size), match.log_odds) for match in kept]

    def sample(self, name: str | None, box: Box, rng: np.random.Generator) -> Node:
        """A word somewhere in the box; one that a production places is to fill its box."""
        dice = _RandomDice(rng)
        if self.program.start is None or name is None:
            return self.drawn(name, box, dice)
        aspect = (box[2] - box[0]) / (box[3] - box[1])
        tries = FILLING_TRIES if self._are(name).variables else 1
        drawn = [self.drawn(name, box, dice, fill=True) for _ in range(tries)]
        return min(
            drawn,
            key=lambda node: abs(
                math.log((node.box[2] - node.box[0]) / (node.box[3] - node.box[1]) / aspect)
            ),
        )

    def drawn(self, name: str | None, box: Box, dice: Dice, fill: bool = False) -> Node:
        ares = list(self.ares.values()) if name is None else [self._are(name)]
        first = dice.whole(0, len(ares) - 1)
        room = max(1, math.floor(box[2] - box[0])), max(1, math.floor(box[3] - box[1]))
        for are in ares[first:] + ares[:first]:
            if made := generate(are, room, dice, fill) or (fill and (self.simplest(are), 1.0)):
                word, unit = made
                width, height = (max(1, rounded(side * unit)) for side in (word.width, word.height))
                left, top = (
                    edge + dice.whole(0, max(0, space - side))
                    for edge, space, side in zip(box, room, (width, height), strict=False)
                )
                return Node(
                    are.name, (left, top, left + width, top + height), attributes_of(word, unit), score=1.0
                )
        self.simplest(ares[0])
        raise GrammarError.at(
            ares[0].origin, f"no word of `{ares[0].name}` fits in {room[0]}x{room[1]} pixels"
        )

    def strategy(self, name: str | None, box: Box) -> SearchStrategy[Node]:
        """Valid words, which shrink towards the first pattern and the smallest values."""
        from hypothesis import strategies

        @strategies.composite
        def words(draw: strategies.DrawFn) -> Node:
            dice = _DrawnDice(lambda low, high: draw(strategies.integers(low, high)))
            return self.drawn(name, box, dice, fill=self.program.start is not None)

        return words()

    def cells(self, node: Node, size: tuple[int, int] | None = None) -> np.ndarray:
        """A node's terminals by number, -1 for `_`, over its box or over this width and height."""
        are = self._are(node.symbol)
        word = word_from(are, node.attributes) or self.simplest(are)
        left, top, right, bottom = map(rounded, node.box)
        width, height = size or (max(1, right - left), max(1, bottom - top))
        unit = self._unit(are, node)
        if unit and (rounded(word.width * unit), rounded(word.height * unit)) == (width, height):
            return in_pixels(word, unit)
        return picture(word, height, width)

    def painted(self, cells: np.ndarray, colours: Colours) -> Image.Image:
        """RGBA, clear wherever there is no terminal."""
        table = np.array([*((*colours[name], 255) for name in self.terminals), (0, 0, 0, 0)], np.uint8)
        return Image.fromarray(table[np.maximum(cells, ANY)])

    def paint(self, node: Node, canvas: Image.Image, colours: Colours) -> None:
        sprite = self.painted(self.cells(node), colours)
        canvas.paste(sprite, (rounded(node.box[0]), rounded(node.box[1])), sprite)

    def contains(self, word: Node | Sequence[Sequence[str]]) -> bool:
        if isinstance(word, Node):
            if word.symbol not in self.ares:
                return bool(word.children) and all(map(self.contains, word.children))
            return self._contains_node(word)
        rows: Any = [list(word)] if word and all(isinstance(row, str) for row in word) else word
        # A name that is no terminal is a pixel that only `_` matches.
        numbers = {name: number for number, name in enumerate(self.terminals)}
        matrix = [[numbers.get(name, len(numbers)) for name in row] for row in rows]
        return any(is_member(are, matrix) for are in self.ares.values())

    def explain(self) -> str:
        from dsl.patterns.explaining import explain_patterns

        return explain_patterns(list(self.ares.values()), self.terminals)

    def compare(
        self, image: Image.Image, node: Node, maps: Mapping[str, np.ndarray] | None = None
    ) -> tuple[Image.Image, Image.Image]:
        """The candidate under a node as it was labelled, and the reference picture, at one size."""
        are = self._are(node.symbol)
        word = word_from(are, node.attributes) or self.simplest(are)
        left, top, right, bottom = node.box
        corners = np.array(node.polygon or ((left, top), (right, top), (right, bottom), (left, bottom)))
        recogniser = next(
            each for each in self.recognisers(image) if are.symbols - {ANY} <= set(each.labeller.used)
        )
        seen, reference = recogniser.side_by_side(image, maps, word, corners)
        colours = terminal_colours(self.program)
        return self.painted(seen, colours), self.painted(reference, colours)

    def _are(self, name: str) -> Are:
        if name not in self.ares:
            raise InputError(f"the grammar has no pattern `{name}`{suggestion(name, self.ares)}")
        return self.ares[name]

    def _unit(self, are: Are, node: Node) -> float | None:
        unit = node.attributes.get(are.unit) if are.unit else 1.0
        return unit if isinstance(unit, int | float) and 0 < unit < 1e9 else None

    def _contains_node(self, node: Node) -> bool:
        are = self.ares[node.symbol]
        word, unit = word_from(are, node.attributes), self._unit(are, node)
        if word is None or unit is None:
            return False
        if self.program.start or "error" in node.attributes:  # stretched over a box, or as it was seen
            return word.is_valid()
        left, top, right, bottom = node.box
        return (
            word.is_valid(unit)
            and max(abs(word.width * unit - right + left), abs(word.height * unit - bottom + top)) < 1
        )


def _found(match: Match, size: tuple[int, int]) -> Node:
    from recognizers.patterns.poses import TILT, bounds

    corners = match.corners
    left, top, right, bottom = bounds(corners)
    box = max(left, 0.0), max(top, 0.0), min(right, float(size[0])), min(bottom, float(size[1]))
    errors = {"error": match.error, "area_error": match.comparison.area_error}
    polygon = tuple((x, y) for x, y in corners.tolist()) if abs(match.pose[TILT]) >= LEAST_TILT else None
    score = 1 / (1 + math.exp(-match.log_odds / SCORE_SOFTNESS))
    return Node(
        match.word.are.name, box, attributes_of(match.word, match.unit) | errors, score=score, polygon=polygon
    )


class _RandomDice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def whole(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, max(low, high) + 1))

    def real(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))


class _DrawnDice:
    """Reals come in steps, since whole numbers shrink far better than floats."""

    STEPS = 1000

    def __init__(self, draw: Any) -> None:
        self.draw = draw

    def whole(self, low: int, high: int) -> int:
        return self.draw(low, max(low, high))

    def real(self, low: float, high: float) -> float:
        return low + (high - low) * self.draw(0, self.STEPS) / self.STEPS
