"""Choosing seeds: a few adjoining transitions along a row or a column, that last over several of them.

Each transition's place is linear in the word's position, unit and free sizes, so the places seen
give those by least squares. A seed of a pattern with free sizes also looks across its line.
"""

from itertools import pairwise

import cv2
import numpy as np
from attrs import frozen

from recognizers.patterns.expressions import ANY

UNSURE = -2  # a cell on which the patterns that share a seed disagree
MOST_RUNS, MOST_ACROSS = 5, 3
SEEDS_EACH_WAY = 3
PROBES, RIM_PROBES = 40, 12
ALONG, ACROSS, UNIT_ALONG, UNIT_ACROSS = range(4)  # the unknowns before the free sizes
FIXED = 4


@frozen(eq=False)
class Sketch:
    """A picture to draw seeds from. `moves` and `growth` are as `moving_picture` gives them."""

    cells: np.ndarray
    width: float
    height: float
    moves: np.ndarray
    growth: np.ndarray
    is_open: bool = False  # brackets repeat, so only a seed's surroundings are sure to look like this

    def turned(self) -> "Sketch":
        moves = self.moves.transpose(1, 0, 2, 3)[:, :, ::-1]
        return Sketch(self.cells.T, self.height, self.width, moves, self.growth[::-1], self.is_open)

    def place(self, row: float, column: float) -> np.ndarray:
        """`[axis]`: a coordinate from the centre, and its slopes, of a point given in cells."""
        rows, columns = self.cells.shape
        top, bottom = (min(max(int(row + side), 0), rows - 1) for side in (-0.5, 0.25))
        left, right = (min(max(int(column + side), 0), columns - 1) for side in (-0.5, 0.25))
        slopes = (self.moves[top, left] + self.moves[bottom, right]) / 2
        for axis, (at, length) in enumerate(((column, columns), (row, rows))):
            if not 0 < at < length:
                slopes[axis] = self.growth[axis] * (0.5 if at > 0 else -0.5)
        where = [[self.width * (column / columns - 0.5)], [self.height * (row / rows - 0.5)]]
        return np.concatenate([where, slopes], axis=1)


@frozen(eq=False)
class Seed:
    """Coordinates are along the seed's line, then across it."""

    by_columns: bool
    symbols: tuple[int, ...]  # what lies before the first transition, the runs, and what lies after
    lengths: tuple[float, ...]  # of the runs, in units
    line: float  # its distance from the top or the left, in units
    anchor: int  # the run from whose middle the arms go
    arms: tuple[tuple[int, ...], tuple[int, ...]]  # the symbols met backwards and forwards, across the line
    design: np.ndarray  # from the unknowns to the places of: transitions, the arms' ones, the line
    solver: np.ndarray  # and back
    probes: np.ndarray  # [probe, axis]: places that confirm a hit in other rows; those of the rim last
    probe_symbols: np.ndarray
    rim_probes: int


@frozen
class _Window:
    row: int
    symbols: tuple[int, ...]
    edges: tuple[int, ...]
    worth: float


def choose_seeds(sketch: Sketch) -> list[Seed]:
    seeds = []
    for by_columns, view in ((False, sketch), (True, sketch.turned())):
        depth = _depth(view.cells)
        for window in _best_windows(view):
            anchor = max(range(len(window.edges) - 1), key=lambda run: _anchor_worth(window, run))
            column = (window.edges[anchor] + window.edges[anchor + 1]) // 2
            probes = _probes(view, depth, window)
            crosses = [_arms(view.cells[:, column], window.row, outer) for outer in (True, False)]
            for arms in dict.fromkeys(crosses if view.moves.size else [((), ())]):
                seeds.append(_seed(view, by_columns, window, anchor, column, arms, probes))
    return seeds


def _runs(line: np.ndarray) -> tuple[list[int], list[int]]:
    """A line's symbols, with `_` at both ends, and the edges between them."""
    padded = np.concatenate([[ANY], line, [ANY]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return [ANY, *padded[edges + 1].tolist()], edges.tolist()


def _lasting_rows(cells: np.ndarray) -> list[tuple[int, int]]:
    """Rows worth scanning for, each with the number of adjoining rows that have the same symbols."""
    orders = [_runs(line)[0] for line in cells]
    breaks = [0, *(row for row in range(1, len(cells)) if orders[row] != orders[row - 1]), len(cells)]
    spans = sorted(pairwise(breaks), key=lambda span: span[0] - span[1])[:8]
    rows = []
    for top, bottom in spans:
        shares = (
            (0.5,)
            if (cells[top] == cells[bottom - 1]).all() and (cells[top] == cells[(top + bottom) // 2]).all()
            else (0.5, 0.2, 0.8)
        )
        rows += [(top + int(share * (bottom - top)), bottom - top) for share in shares]
    return list(dict.fromkeys(rows))


def _best_windows(sketch: Sketch) -> list[_Window]:
    """Robust ones (many transitions, thick runs, many rows, few outer edges) that are unlike each other."""
    thick = max(2.0, 0.08 * min(sketch.cells.shape))
    windows = []
    for row, lasting in _lasting_rows(sketch.cells):
        symbols, edges = _runs(sketch.cells[row])
        for first in range(min(len(edges), 14)):
            for last in range(first + 1, min(first + MOST_RUNS + 1, len(edges))):
                seen, ends = symbols[first : last + 2], edges[first : last + 1]
                if UNSURE in seen or ANY in (seen[1], seen[-2]):
                    continue
                thinnest = min(right - left for left, right in pairwise(ends))
                worth = len(ends) ** 0.8 * min(1.0, thinnest / thick) * min(1.0, lasting / thick / 1.5)
                worth *= 0.85 ** seen.count(ANY) * ((ends[-1] - ends[0]) / sketch.cells.shape[1]) ** 0.2
                windows.append(_Window(row, tuple(seen), tuple(ends), worth))
    chosen: list[_Window] = []
    for _ in range(SEEDS_EACH_WAY):
        if windows := [window for window in windows if not any(_is_same(window, other) for other in chosen)]:
            chosen.append(max(windows, key=lambda window: window.worth * _novelty(window, chosen)))
    return chosen


def _is_same(first: _Window, second: _Window) -> bool:
    return first.symbols == second.symbols and first.edges == second.edges and abs(first.row - second.row) < 3


def _novelty(window: _Window, chosen: list[_Window]) -> float:
    """An outer edge vanishes against a background of its own colour, so some seeds must do without it."""
    share = 1.0
    for other in chosen:
        share *= 0.4 if other.symbols == window.symbols else 1.0
        share *= 0.5 ** sum(window.symbols[end] == other.symbols[end] == ANY for end in (0, -1))
        share *= 0.7 if other.row == window.row else 1.0
    return share


def _anchor_worth(window: _Window, run: int) -> tuple[bool, bool, int]:
    around = window.symbols[run : run + 3]
    return around[1] != ANY, ANY not in around, window.edges[run + 1] - window.edges[run]


Arms = tuple[tuple[tuple[int, int], ...], ...]  # backwards and forwards: each symbol met, and at which edge


def _arms(column: np.ndarray, row: int, outer: bool) -> Arms:
    symbols, edges = _runs(column)
    own = int(np.searchsorted(edges, row, side="right"))
    backwards = [(symbols[n], edges[n]) for n in range(own - 1, -1, -1)]
    forwards = [(symbols[n + 1], edges[n]) for n in range(own, len(edges))]
    arms = []
    for met in (backwards[:MOST_ACROSS], forwards[:MOST_ACROSS]):
        stop = next((n for n, (symbol, _) in enumerate(met) if symbol < 0), len(met))
        arms.append(tuple(met[: stop + (outer and stop < len(met) and met[stop][0] == ANY)]))
    return tuple(arms)


def _seed(
    sketch: Sketch,
    by_columns: bool,
    window: _Window,
    anchor: int,
    column: int,
    arms: Arms,
    probes: tuple[np.ndarray, np.ndarray, int],
) -> Seed:
    def equation(axis: int, row: float, column: float) -> np.ndarray:
        place = sketch.place(row, column)[axis]
        coefficients = np.concatenate([np.zeros(FIXED), place[1:]])
        coefficients[ALONG + axis], coefficients[UNIT_ALONG + axis] = 1, place[0]
        return coefficients

    design = np.array(
        [equation(0, window.row + 0.5, edge) for edge in window.edges]
        + [equation(1, edge, column + 0.5) for arm in arms for _, edge in arm]
        + [equation(1, window.row + 0.5, column + 0.5)]
    )
    weights = np.append(np.ones(len(design) - 1), 0.02)
    # What the places leave open stays as in the sketch: no stretch, and sizes in the same proportion.
    priors = np.eye(design.shape[1])[UNIT_ACROSS:] * 0.01
    priors[0, UNIT_ALONG:FIXED] = 0.3 * min(sketch.width, sketch.height) * np.array([1, -1])
    solver = np.linalg.pinv(np.vstack([design * weights[:, None], priors]))[:, : len(design)] * weights
    cell_width, cell_height = sketch.width / sketch.cells.shape[1], sketch.height / sketch.cells.shape[0]
    lengths = tuple((right - left) * cell_width for left, right in pairwise(window.edges))
    back, forth = (tuple(symbol for symbol, _ in arm) for arm in arms)
    return Seed(
        by_columns,
        window.symbols,
        lengths,
        (window.row + 0.5) * cell_height,
        anchor,
        (back, forth),
        design,
        solver,
        *probes,
    )


def _depth(cells: np.ndarray) -> np.ndarray:
    """How far each cell is from a transition."""
    padded, near = np.pad(cells, 1, constant_values=ANY), np.ones((3, 3), np.uint8)
    plain = cv2.dilate(padded, near) == cv2.erode(padded, near)
    return cv2.distanceTransform(plain.astype(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]


def _probes(sketch: Sketch, depth: np.ndarray, window: _Window) -> tuple[np.ndarray, np.ndarray, int]:
    """Cells well inside their runs, of every terminal; then some just outside the picture's outline."""
    cells, rng = sketch.cells, np.random.default_rng(0)
    rows, columns = np.nonzero(cells >= 0)
    symbols = cells[rows, columns]
    odds = (0.3 + np.minimum(depth[rows, columns], 3)) ** 2
    if sketch.is_open:
        span = window.edges[-1] - window.edges[0]
        odds *= 1e-4 + (
            (columns >= window.edges[0] - 1)
            & (columns <= window.edges[-1])
            & (abs(rows - window.row) < 0.6 * span)
        )
    odds /= np.bincount(symbols, odds)[symbols] ** 0.7
    inner = rng.choice(len(odds), min(PROBES, len(odds)), replace=False, p=odds / odds.sum())
    points = [(rows[n] + 0.5, columns[n] + 0.5, symbols[n]) for n in inner]
    gap, rim = max(1.5, 0.07 * min(cells.shape)), []
    for number in range(RIM_PROBES):
        upright, backwards = number % 2, number // 2 % 2
        lines = cells.T if upright else cells
        index = int((number // 4 + 0.5) / (RIM_PROBES // 4) * len(lines))
        if (
            len(filled := np.flatnonzero(lines[index] != ANY))
            and lines[index, end := filled[-1 if backwards else 0]] >= 0
        ):
            outside = end + 1 + gap if backwards else end - gap
            rim.append(
                (outside, index + 0.5, lines[index, end])
                if upright
                else (index + 0.5, outside, lines[index, end])
            )
    places = np.array([sketch.place(row, column) for row, column, _ in points + rim])
    return places, np.array([symbol for *_, symbol in points + rim]), len(rim)
