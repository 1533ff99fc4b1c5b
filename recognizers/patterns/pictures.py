"""Words as pictures of terminals, and how those pictures move with the words' sizes."""

import math

import numpy as np

from recognizers.patterns.expressions import ANY
from recognizers.patterns.regions import difference
from recognizers.patterns.solving import forms, is_proportional
from recognizers.patterns.words import Invalid, Line, Terms, Word, rounded

LEAST_CELLS, MOST_CELLS, MOST_AREA = 40, 600, 50_000  # along the longer side, and in all
RUN_CELLS = 3  # across a thin run


def in_pixels(word: Word, unit: float) -> np.ndarray:
    """The word itself: a terminal for each pixel, with the ends of runs rounded."""
    return _drawn(word, rounded(word.height * unit), rounded(word.width * unit), unit, unit)[0]


def picture(word: Word, rows: int, columns: int) -> np.ndarray:
    """The word stretched over this many cells."""
    return _drawn(word, rows, columns, rows / word.height, columns / word.width)[0]


def grid(word: Word, cells_per_unit: float) -> tuple[int, int]:
    return max(1, round(word.height * cells_per_unit)), max(1, round(word.width * cells_per_unit))


def thin_run(word: Word) -> float:
    """The length, in units, of the runs and bands that are thin for this word."""
    across = [
        (end - start, stripe.bottom - stripe.top)
        for number, stripe in enumerate(word.stripes)
        for start, end in zip([0.0, *word.line(number).ends], word.line(number).ends, strict=False)
    ]
    thinnest = sorted(length for pair in across if (length := min(pair)) > 1e-6)
    return thinnest[len(thinnest) // 4] if thinnest else 1.0


def resolution(word: Word, detail: float = 1.0) -> float:
    """Cells to a unit that show a word well; a whole number where that costs little."""
    longer = max(word.width, word.height)
    wanted = detail * max(
        RUN_CELLS / thin_run(word) if longer < 24 or word.are.variables else 1, LEAST_CELLS / longer
    )
    most = min(MOST_CELLS / longer, math.sqrt(MOST_AREA / (word.width * word.height)))
    return min(math.ceil(wanted - 1e-6) if wanted > 1 else wanted, most)


Slice = tuple[int, float, Line, int, int]  # the stripe, `row`, its runs, and the first and last row of cells


def _drawn(word: Word, rows: int, columns: int, down: float, across: float) -> tuple[np.ndarray, list[Slice]]:
    cells = np.full((rows, columns), ANY, np.int16)
    slices = []
    for number, (band, _, top, bottom) in enumerate(word.stripes):
        first, last = max(0, rounded(top * down)), min(rows, rounded(bottom * down))
        for start, end in (
            ((n, n + 1) for n in range(first, last)) if band.is_curved else [(first, last)][: last > first]
        ):
            row = (start + 0.5) / down
            try:
                line = word.line(number, row)
            except Invalid:
                continue
            if math.isfinite(line.width):
                left, strip = 0, cells[start:end]
                for (run, _), right in zip(line.runs, line.ends, strict=True):
                    right = max(left, rounded(right * across))
                    strip[:, left:right], left = run.symbol, right
                slices.append((number, row, line, start, end))
    return cells, slices


def freedoms(word: Word) -> np.ndarray:
    """Columns that are the independent changes of `word.sizes` which keep the rows equally long."""
    if not word.sizes:
        return np.zeros((0, 0))
    widths = forms(word)[1]
    equations = [difference(terms, widths[0][0]) for terms, _ in widths]
    for condition, path in word.conditions():
        if condition.low == condition.high and word.are.unit not in condition.value.names:
            equations.append(word.terms(condition.value, path))
    if is_proportional(word):  # the unit already scales it
        equations.append({key: word.values[key] for key in word.sizes})
    system = np.array([[terms.get(key, 0.0) for key in word.sizes] for terms in equations])
    strengths, directions = np.linalg.eigh(system.T @ system)
    return directions[:, strengths < 1e-9]


def moving_picture(
    word: Word, rows: int, columns: int, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The picture; how each cell moves from the centre, by axis and freedom; and its size's slopes."""
    down, across = rows / word.height, columns / word.width
    cells, slices = _drawn(word, rows, columns, down, across)
    directions = dict(zip(word.sizes, free, strict=True))
    still = np.zeros(free.shape[1])

    def edges(lengths: list[Terms]) -> np.ndarray:
        steps = [
            sum((slope * directions[key] for key, slope in terms.items() if key in directions), still)
            for terms in lengths
        ]
        return np.cumsum([still, *steps], axis=0)

    def between(ends: list[float], slopes: np.ndarray, places: np.ndarray) -> np.ndarray:
        index = np.interp(places, [0.0, *ends], np.arange(len(slopes)))
        before = np.minimum(index.astype(int), len(slopes) - 2)
        return (
            slopes[before]
            + (index - before)[:, None] * (slopes[before + 1] - slopes[before])
            - slopes[-1] / 2
        )

    moves, growth = np.zeros((rows, columns, 2, len(still)), np.float32), np.zeros((2, len(still)))
    if len(still):
        tops = edges([word.terms(stripe.band.height, stripe.path) for stripe in word.stripes])
        moves[:, :, 1] = between([s.bottom for s in word.stripes], tops, (np.arange(rows) + 0.5) / down)[
            :, None
        ]
        growth[1] = tops[-1]
        for _, row, line, start, end in slices:
            lefts = edges([word.terms(run.length, path, row) for run, path in line.runs])
            moves[start:end, :, 0] = between(line.ends, lefts, (np.arange(columns) + 0.5) / across)
            growth[0] = lefts[-1]
    return cells, moves, growth
