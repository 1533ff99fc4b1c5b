"""How far a labelled candidate is from a reference picture: Levenshtein by rows and by columns."""

from typing import NamedTuple

import numpy as np

from recognizers.jit import entry
from recognizers.patterns.expressions import ANY

BAND = 2  # cells by which a row may be shifted
DOUBTFUL = 0.1  # a symbol this improbable costs a whole edit


class Comparison(NamedTuple):
    error: float  # edits over the reference's cells other than `_`
    area_error: float  # the same, for the worst stretch of rows that are each beyond the tolerance
    hidden: float  # the share of those cells that lie outside the image
    worst: float  # the error of the terminal that is least seen


@entry
def levenshtein(reference: np.ndarray, costs: np.ndarray, band: int, row: np.ndarray) -> float:
    """The least cost of editing a string into `reference`, straying at most `band` from the diagonal.

    `costs[symbol, position]` is that of reading the symbol there; `row` is room for one more than that.
    """
    length = costs.shape[1]
    for position in range(length + 1):
        row[position] = position if position <= band else np.inf
    for done in range(1, len(reference) + 1):
        symbol, first = reference[done - 1], max(1, done - band)
        if first > length + 1:
            return np.inf
        diagonal = row[first - 1]
        row[first - 1] = done if done <= band else np.inf
        for position in range(first, min(length, done + band) + 1):
            read = diagonal if symbol == ANY else diagonal + costs[symbol, position - 1]
            diagonal = row[position]
            row[position] = min(read, diagonal + 1, row[position - 1] + 1)
    return row[length]


@entry
def _row_distances(cells: np.ndarray, costs: np.ndarray, room: np.ndarray, distances: np.ndarray) -> None:
    for row in range(len(cells)):
        distances[row] = levenshtein(cells[row], costs[row], BAND, room)


def substitutions(seen: np.ndarray, unseen: float, sure: float) -> np.ndarray:
    """The cost of reading each terminal in each cell, from its probability there."""
    return np.where(seen < 0, np.float32(unseen), ((sure - seen) / (sure - DOUBTFUL)).clip(0, 1))


def own_costs(cells: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The cost of each cell other than `_`, read in place."""
    rows, columns = np.nonzero(cells != ANY)
    return costs[cells[rows, columns], rows, columns]


def compare(cells: np.ndarray, seen: np.ndarray, tolerated: float, sure: float) -> Comparison:
    """What lies outside the image says nothing either way: it costs just what is tolerated."""
    costs, counted = substitutions(seen, tolerated, sure), cells != ANY
    room = np.empty(max(cells.shape) + 1)
    by_row, by_column = np.empty(cells.shape[0]), np.empty(cells.shape[1])
    _row_distances(cells, np.ascontiguousarray(costs.transpose(1, 0, 2)), room, by_row)
    _row_distances(
        np.ascontiguousarray(cells.T), np.ascontiguousarray(costs.transpose(2, 0, 1)), room, by_column
    )
    symbols, total = cells[counted], max(1, int(counted.sum()))
    bad = by_row > tolerated * counted.sum(1)
    area = np.bincount(np.cumsum(~bad), by_row * bad).max()
    shares = np.bincount(symbols)
    each = np.bincount(symbols, own_costs(cells, costs)) / np.maximum(shares, 0.03 * total)
    if np.count_nonzero(shares) == 1 and not counted.all():
        # A shape of one terminal is nothing but its outline, so it must not go on into `_`.
        each = np.append(each, 2 * seen[symbols[0]][~counted].clip(0).mean())
    error = (by_row.sum() + by_column.sum()) / 2
    return Comparison(
        float(error / total),
        float(area / total),
        float((seen[0][counted] < 0).sum() / total),
        float(each.max(initial=0)),
    )
