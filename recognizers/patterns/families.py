"""What recognition derives from the patterns' text: typical words, grouped where they can share seeds."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product

import cv2
import numpy as np
from attrs import define

from recognizers.patterns import poses
from recognizers.patterns.expressions import ANY, Are, Loop, Tolerance, walk
from recognizers.patterns.matches import outline_of
from recognizers.patterns.pictures import freedoms, grid, moving_picture, picture, resolution
from recognizers.patterns.references import Reference
from recognizers.patterns.seeds import UNSURE, Seed, Sketch, choose_seeds
from recognizers.patterns.solving import loosened, settled, simplest, unbounded, word_of
from recognizers.patterns.words import Word

MOST_VARIANTS = 16
THUMBNAIL = 32
MANY_FIGURES = 12
KINSHIP = {True: 0.7, False: 0.9}  # share of cells on which kin agree, among many figures and among few
CONSENSUS = 0.85


@define(eq=False, slots=False)
class Figure:
    """A word that stands for its pattern. If `is_rigid`, only the pose is left to find."""

    word: Word
    is_rigid: bool

    @cached_property
    def cells(self) -> np.ndarray:
        return picture(self.word, *grid(self.word, resolution(self.word)))

    @cached_property
    def reference(self) -> Reference:
        return Reference.of(self.cells, self.word.width, self.word.height)

    @cached_property
    def outline(self) -> np.ndarray:
        return outline_of(self.cells, self.word.width, self.word.height)

    @cached_property
    def limits(self) -> np.ndarray:
        return poses.limits(self.word.are.tolerance.stretch, self.word.are.tolerance.tilt)

    @property
    def aspect(self) -> float:
        return math.log(self.word.width / self.word.height)


@define(eq=False, slots=False)
class Family:
    """Figures that share their seeds; one with free variables is alone in its family."""

    members: list[Figure]

    @property
    def word(self) -> Word:
        return self.members[0].word

    @property
    def tolerance(self) -> Tolerance:
        each = [member.word.are.tolerance for member in self.members]
        return Tolerance(max(t.error for t in each), max(t.stretch for t in each), max(t.tilt for t in each))

    @cached_property
    def freedoms(self) -> np.ndarray:
        return freedoms(self.word)

    @cached_property
    def _moving(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, columns = self.members[0].cells.shape
        return moving_picture(self.word, rows, columns, self.freedoms)

    @property
    def growth(self) -> np.ndarray:
        return self._moving[2]

    @cached_property
    def seeds(self) -> list[Seed]:
        word, (cells, moves, growth) = self.word, self._moving
        if len(self.members) > 1:
            stack = np.stack([_resized(member.cells, cells.shape) for member in self.members])
            symbols = np.unique(stack)
            votes = np.stack([(stack == symbol).mean(0) for symbol in symbols])
            # Kin differ by a cell along every edge; only wider disagreement is doubt.
            doubt = cv2.morphologyEx(
                (votes.max(0) < CONSENSUS).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
            )
            cells = np.where(doubt, UNSURE, symbols[votes.argmax(0)]).astype(np.int16)
        is_open = any(isinstance(part, Loop) and part.count.terms for part in walk(word.are.head))
        return choose_seeds(Sketch(cells, word.width, word.height, moves, growth, is_open))


def figures_of(are: Are, fragments: bool = True) -> list[Figure]:
    options = {name: variable.options for name, variable in are.variables.items() if variable.options}
    is_rigid = (
        all(v.options and not v.scope for v in are.variables.values())
        and math.prod(options.values()) <= MOST_VARIANTS
    )
    counts = (1, 3) if any(variable.is_count for variable in are.variables.values()) else (1,)
    words = [simplest(are, taken, count) for taken in _variants(options) for count in counts]
    if fragments and any(variable.scope for variable in are.variables.values()):
        # Repeats that differ from each other match no uniform word, so the search also starts from one.
        words += [simplest(unbounded(are), taken) for taken in _variants(options)]
        words += [_alternating(word) for word in words[:MOST_VARIANTS] if word]
    distinct = {
        tuple((key, word.values[word.key(*key)]) for key in list(word.used)): word for word in words if word
    }
    return [
        Figure(loosened(word if word.are is are else Word(are, word.values), 6), is_rigid)
        for word in distinct.values()
    ]


def _alternating(word: Word) -> Word | None:
    """The word with every second repeat taking the next option."""
    values = dict(word.values)
    for name, path in word.used:
        if path and (options := word.are.variables[name].options):
            values[name, path] = (word.values[name, ()] + path[-1] % 2) % options
    return (other := word_of(word.are, values)) and settled(other)


def _variants(options: dict[str, int]) -> Iterator[dict[str, int]]:
    """Every way to choose if there are few; else enough that each option is taken."""
    if math.prod(options.values()) <= MOST_VARIANTS:
        return (dict(zip(options, taken, strict=True)) for taken in product(*map(range, options.values())))
    firsts = dict.fromkeys(options, 0)
    alike = (
        {name: min(n, count - 1) for name, count in options.items()} for n in range(max(options.values()))
    )
    single = (firsts | {name: n} for name, count in options.items() for n in range(1, count))
    return islice((variant for kind in (alike, single) for variant in kind), MOST_VARIANTS)


def families_of(figures: Sequence[Figure]) -> list[Family]:
    families = [Family([figure]) for figure in figures if not figure.is_rigid]
    rigid = [figure for figure in figures if figure.is_rigid]
    kin: list[tuple[Family, np.ndarray]] = []
    for figure in rigid:
        small = _resized(figure.cells, (THUMBNAIL, THUMBNAIL))
        likeness = [
            ((small == other) & (small != ANY)).sum()
            / max(1, ((small != ANY) | (other != ANY)).sum())
            * (abs(figure.aspect - family.members[0].aspect) < 0.08)
            for family, other in kin
        ]
        if max(likeness, default=0) >= KINSHIP[len(rigid) > MANY_FIGURES]:
            kin[int(np.argmax(likeness))][0].members.append(figure)
        else:
            kin.append((Family([figure]), small))
    return families + [family for family, _ in kin]


def _resized(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(cells, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
