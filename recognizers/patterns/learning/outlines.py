"""Finding the slopes and arcs that a picture's transitions follow, and its bands of alike rows."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from attrs import frozen

from recognizers.patterns.expressions import ANY

LEAST_ROWS = 9  # that a slope must last
MOST_CURVES = 8
NEAR = 0.62  # cells between a transition and its curve
LEAST_CURVED = 20  # a coarser picture is made of blocks, and is written as such
Sides = tuple[int, int]  # the symbols left and right of a transition


@frozen
class Slope:
    sides: Sides
    start: float
    slope: float
    span: tuple[float, float]  # the rows over which it was seen

    def at(self, rows: np.ndarray) -> np.ndarray:
        return self.start + self.slope * rows

    def distance(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.where(
            (self.span[0] <= rows) & (rows <= self.span[1]), np.abs(self.at(rows) - columns), np.inf
        )


@frozen
class Arc:
    """The left half of an ellipse about the picture's centre; `radius` is the upright one."""

    sides: Sides
    x: float
    y: float
    radius: float
    widening: float

    def at(self, rows: np.ndarray) -> np.ndarray:
        return self.x - self.widening * np.sqrt(np.maximum(0, self.radius**2 - (rows - self.y) ** 2))

    def distance(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        off = np.abs(np.hypot((columns - self.x) / self.widening, rows - self.y) - self.radius)
        return np.where(columns < self.x, off, np.inf)


class Edge(NamedTuple):
    """A place along a row: `offset + sign * curve`, or just the offset."""

    offset: float
    sign: int = 0
    curve: Slope | Arc | None = None

    def at(self, rows: np.ndarray) -> np.ndarray:
        return self.offset + (self.sign * self.curve.at(rows) if self.curve else 0 * rows)


class Row(NamedTuple):
    symbols: tuple[int, ...]
    edges: tuple[Edge, ...]  # one more than the symbols


def bands_of(cells: np.ndarray) -> list[tuple[Row, int]]:
    """Each band's row and height. A curve serves on both sides of the picture, mirrored."""
    is_fine = max(cells.shape) >= LEAST_CURVED and (cells[1:] != cells[:-1]).any(1).mean() > 0.4
    curves = list(_curves(cells)) if is_fine else []
    bands: list[tuple[Row, int]] = []
    for number, line in enumerate(cells):
        row = _row(line, number, curves)
        if bands and (row == bands[-1][0] or (is_fine and _is_alike(bands[-1][0], row, number))):
            bands[-1] = bands[-1][0], bands[-1][1] + 1
        else:
            bands.append((row, 1))
    return bands


def _transitions(line: np.ndarray) -> list[tuple[int, Sides]]:
    padded = [ANY, *line.tolist(), ANY]
    return [(column, sides) for column, sides in enumerate(pairwise(padded)) if sides[0] != sides[1]]


def _curves(cells: np.ndarray) -> Iterator[Slope | Arc]:
    height, width = cells.shape
    points: dict[Sides, set[tuple[float, float]]] = defaultdict(set)
    for picture in (cells, cells[:, ::-1]):
        for number, line in enumerate(picture):
            for column, sides in _transitions(line):
                points[sides].add((number + 0.5, column))
    left = {sides: np.array(sorted(places)) for sides, places in points.items()}
    for _ in range(MOST_CURVES):
        found = [
            (score, curve)
            for sides, places in left.items()
            for score, curve in _candidates(sides, places, height, width)
        ]
        if not found:
            return
        curve = max(found, key=lambda pair: pair[0])[1]
        yield curve
        for sides, mirrored in ((curve.sides, False), (curve.sides[::-1], True)):
            rows, columns = left[sides].T
            left[sides] = left[sides][curve.distance(rows, width - columns if mirrored else columns) > NEAR]


def _candidates(
    sides: Sides, places: np.ndarray, height: int, width: int
) -> Iterator[tuple[float, Slope | Arc]]:
    """Curves through these transitions, each with the number of rows that it serves."""
    if len(places) < LEAST_ROWS:
        return
    rows, columns = places.T
    for radius in np.arange(height / 2, height / 6, -0.25):
        arc = Arc(sides, width / 2, height / 2, float(radius), round(width / height, 2))
        distance = arc.distance(rows, columns)
        served, around = len(set(rows[distance <= NEAR])), distance[distance <= 2]
        if served >= 1.6 * radius and np.median(around) < 0.3 and (around <= NEAR).mean() > 0.75:
            yield 1.5 * served - around.mean(), arc
    few = places[:: math.ceil(len(places) / 40)]
    pairs = np.array(
        [(*a, *b) for a, b in combinations(few, 2) if b[0] - a[0] >= LEAST_ROWS - 2 and abs(b[1] - a[1]) >= 3]
    ).reshape(-1, 4)
    slopes = (pairs[:, 3] - pairs[:, 1]) / (pairs[:, 2] - pairs[:, 0])
    near = np.abs(pairs[:, [1]] + slopes[:, None] * (rows - pairs[:, [0]]) - columns) <= NEAR
    for chosen in near[np.argsort(-near.sum(1), kind="stable")[:3]]:
        slope = round(float(np.polyfit(rows[chosen], columns[chosen], 1)[0]), 2)
        start = round(float(np.mean(columns[chosen] - slope * rows[chosen])), 1)
        line = Slope(sides, start, slope, (rows[chosen].min() - 1, rows[chosen].max() + 1))
        served_rows = np.unique(rows[line.distance(rows, columns) <= NEAR])
        stretches = np.split(served_rows, np.flatnonzero(np.diff(served_rows) > 1) + 1)
        if abs(slope) >= 0.3 and max(map(len, stretches)) >= LEAST_ROWS / min(1, 1.5 * abs(slope)):
            yield len(served_rows) + 0.1 * (columns[chosen].mean() < width / 2), line


def _row(line: np.ndarray, number: int, curves: list[Slope | Arc]) -> Row:
    width, centre = len(line), np.array(number + 0.5)
    transitions = _transitions(line)
    symbols = [ANY, *(sides[1] for _, sides in transitions)]
    plain = [Edge(0), *(Edge(column) for column, _ in transitions), Edge(width)]
    edges = list(plain)
    for index, (column, sides) in enumerate(transitions, 1):
        options = [(c.distance(centre, np.array(column)), Edge(0, 1, c)) for c in curves if c.sides == sides]
        options += [
            (c.distance(centre, np.array(width - column)), Edge(width, -1, c))
            for c in curves
            if c.sides == sides[::-1]
        ]
        near = [edge for distance, edge in options if distance <= NEAR * 1.2]
        edges[index] = near[0] if near else plain[index]
    while len(crossed := _crossings(edges, number)):
        index = max(crossed[0], crossed[0] + 1, key=lambda n: edges[n].curve is not None)
        edges[index] = plain[index]
    kept = [n for n in range(len(symbols)) if edges[n] != edges[n + 1]]
    return Row(tuple(symbols[n] for n in kept), (*(edges[n] for n in kept), edges[-1]))


def _crossings(edges: list[Edge] | tuple[Edge, ...], number: int) -> np.ndarray:
    """The runs that are negative somewhere within a row of cells."""
    rows = np.linspace(number, number + 1, 9)
    return np.flatnonzero((np.diff([edge.at(rows) for edge in edges], axis=0) < -1e-9).any(1))


def _is_alike(band: Row, row: Row, number: int) -> bool:
    """Whether a band's row, carried on, differs from this one by a cell at most."""
    if band.symbols != row.symbols or len(_crossings(band.edges, number)):
        return False
    centre = np.array(number + 0.5)
    return sum(abs(a.at(centre) - b.at(centre)) for a, b in zip(band.edges, row.edges, strict=True)) <= 1.01
