"""How far a labelled candidate is from a reference picture: Levenshtein by rows and by columns.

The cost of reading a seen cell as a reference's is the dot product of their two vectors, at most 1. For
plain symbols that is the usual 0 or 1. It also serves soft ones, and a whole book of patterns at once.
"""

from typing import NamedTuple

import cv2
import numpy as np

from recognizers.jit import entry
from recognizers.patterns.expressions import ANY

BAND = 2  # cells by which a row may be shifted
SURE, DOUBTFUL = 0.55, 0.1  # a colour this probable costs nothing, and this improbable a whole edit
BLUR = 0.9  # cells; a network draws edges about this softly
# The cost of a cell that a network is unsure of, as it is of most false candidates, and of one that it
# plainly calls background, as it does a thing in front.
DOUBT, HIDDEN = 0.25, 0.11


class Comparison(NamedTuple):
    error: float  # edits over the reference's cells other than `_`
    area_error: float  # the same, for the worst stretch of rows that are each beyond the tolerance
    hidden: float  # the share of those cells that lie outside the image, or are in doubt
    worst: float  # the share of its cells in which the least seen terminal is missing


def expectations(cells: np.ndarray, terminals: int, soft: bool) -> np.ndarray:
    """A reference's vectors: each terminal's share, the sum of their squares, and 1; zeros for `_`."""
    vectors: np.ndarray = np.zeros((*cells.shape, terminals + 2), np.float32)
    counted = cells != ANY
    vectors[counted, cells[counted]] = 1
    if soft:
        vectors = cv2.GaussianBlur(vectors, (0, 0), BLUR)
        vectors *= (counted / (vectors.sum(2) + 1e-9))[..., None]
    vectors[..., -2], vectors[..., -1] = (vectors**2).sum(2), counted
    return vectors


def readings(seen: np.ndarray, unseen: float, soft: bool) -> np.ndarray:
    """A candidate's vectors, from `seen[terminal, row, column]`. Outside the image a cell costs `unseen`."""
    vectors = np.zeros((*seen.shape[1:], len(seen) + 2), np.float32)
    _read(seen.reshape(len(seen), -1), float(unseen), soft, vectors.reshape(-1, len(seen) + 2))
    return vectors


@entry
def _read(seen: np.ndarray, unseen: float, soft: bool, vectors: np.ndarray) -> None:
    terminals = len(seen)
    for cell in range(len(vectors)):
        if seen[0, cell] < 0:
            vectors[cell, terminals + 1] = unseen
        elif soft:  # the squared distance between the probabilities, with the background's left out
            shown = square = 0.0
            for symbol in range(terminals):
                shown, square = shown + seen[symbol, cell], square + seen[symbol, cell] ** 2
            for symbol in range(terminals):
                vectors[cell, symbol] = -2 * shown * seen[symbol, cell]
            vectors[cell, terminals] = shown**2
            vectors[cell, terminals + 1] = square + min(
                DOUBT, 3 * DOUBT * (1 - shown), HIDDEN + DOUBT * shown
            )
        else:
            for symbol in range(terminals):
                vectors[cell, symbol] = min(max((SURE - seen[symbol, cell]) / (SURE - DOUBTFUL), 0.0), 1.0)


def own_costs(cells: np.ndarray, read: np.ndarray) -> np.ndarray:
    """The cost of each cell other than `_`, read in place."""
    counted = np.flatnonzero(cells != ANY)
    flat = read.reshape(cells.size, -1)
    return np.minimum(flat[counted, cells.ravel()[counted]] + flat[counted, -2] + flat[counted, -1], 1)


@entry
def levenshtein(
    expected: np.ndarray, read: np.ndarray, band: int, row: np.ndarray, distances: np.ndarray
) -> None:
    """For each line, the least cost of edits that stray at most `band` from the diagonal.

    `row` is room for one number more than a line of `read` has cells.
    """
    length = read.shape[1]
    for line in range(len(distances)):
        for position in range(length + 1):
            row[position] = position if position <= band else np.inf
        for done in range(1, expected.shape[1] + 1):
            first = min(max(1, done - band), length + 1)
            diagonal = row[first - 1]
            row[first - 1] = done if done <= band else np.inf
            for position in range(first, min(length, done + band) + 1):
                cost = np.float32(0)
                for part in range(read.shape[2]):
                    cost += expected[line, done - 1, part] * read[line, position - 1, part]
                substituted, diagonal = diagonal + min(cost, np.float32(1)), row[position]
                row[position] = min(substituted, diagonal + 1, row[position - 1] + 1)
        distances[line] = row[length]


def _distances(expected: np.ndarray, read: np.ndarray) -> np.ndarray:
    distances = np.empty(len(read))
    levenshtein(
        np.ascontiguousarray(expected),
        np.ascontiguousarray(read),
        BAND,
        np.empty(read.shape[1] + 1),
        distances,
    )
    return distances.clip(0)


def compare(
    cells: np.ndarray,
    expected: np.ndarray,
    seen: np.ndarray,
    tolerated: float,
    soft: bool,
    least_share: float = 0.05,
) -> Comparison:
    """What lies outside the image says nothing either way: it costs just what is tolerated.

    A terminal with less than `least_share` of the cells is a detail, and may be missing.
    """
    read, counted = readings(seen, tolerated, soft), cells != ANY
    by_row, by_column = _distances(expected, read), _distances(expected.swapaxes(0, 1), read.swapaxes(0, 1))
    symbols, total = cells[counted], max(1, int(counted.sum()))
    bad = by_row > tolerated * counted.sum(1)
    area = np.bincount(np.cumsum(~bad), by_row * bad).max()
    shares, under = np.bincount(symbols), seen[:, counted]
    shown, own = under.sum(0), under[symbols, np.arange(len(symbols))]
    missing = (own >= 0) & (own < 0.25 * (shown if soft else 1))
    worst = (np.bincount(symbols, missing) / np.maximum(shares, max(1, least_share * total))).max(initial=0)
    if np.count_nonzero(shares) == 1 and not counted.all():
        # A shape of one terminal is nothing but its outline, so it must not go on into `_`.
        worst = max(worst, 2 * seen[symbols[0]][~counted].clip(0).mean())
    hidden = (1 - shown.clip(0)).sum() if soft else (shown < 0).sum()
    error = (by_row.sum() + by_column.sum()) / 2
    return Comparison(float(error / total), float(area / total), float(hidden / total), float(worst))
