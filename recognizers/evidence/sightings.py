"""From the maps of the project's own networks to evidence: boxes, each with its odds."""

import numpy as np
from attrs import frozen

from recognizers.evidence.boxes import overlap_with_row
from recognizers.evidence.layers import Layer
from recognizers.evidence.layout import CENTRE, INSIDE, SIDES
from recognizers.evidence.scene import BOTTOM, EVIDENCE, LEFT, NO_OWNER, RIGHT, TOP
from recognizers.geometry import Box
from recognizers.jit import entry, kernel

_FAINTEST = -1.5  # log-odds of the weakest centre that is looked at
_SAME_THING = 0.35  # overlap
_LONG_CELLS, _LONG_ASPECT = 16, 4
_LARGE_CELLS = 45
_FIRST_SIDE = SIDES.start


@frozen
class Calibration:
    """A sighting's evidence is `slope` times the log-odds of its centre, plus `offset`."""

    slope: float = 10.0
    offset: float = 5.0
    absent: float = 8.0  # nats against a box on what is plainly something else
    guess: float = 1.0  # how far the network's guess at what lies behind an obstruction counts


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def find_sightings(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One class's distinct boxes, in cells, with the log-odds of their centres; and each cell's owner."""
    centre = np.pad(maps[CENTRE], 1, constant_values=-np.inf)
    across = np.maximum(np.maximum(centre[:, :-2], centre[:, 2:]), centre[:, 1:-1])
    highest = np.maximum(np.maximum(across[:-2], across[2:]), np.maximum(across[1:-1], _FAINTEST))
    peaks = np.argwhere(maps[CENTRE] >= highest)
    peaks = np.ascontiguousarray(peaks[np.argsort(-maps[CENTRE][tuple(peaks.T)], kind="stable")])
    boxes, owners = np.zeros((len(peaks), 6)), np.full(maps.shape[1:], NO_OWNER, np.int32)
    return boxes[: _collect(maps, peaks, boxes, owners)], owners


def sighted_layer(
    maps: np.ndarray, found: tuple[np.ndarray, np.ndarray], blocked: np.ndarray, calibration: Calibration
) -> Layer:
    boxes, owners = found[0].copy(), found[1]
    boxes[:, EVIDENCE] = calibration.slope * boxes[:, EVIDENCE] + calibration.offset
    seen = calibration.absent * np.clip(maps[INSIDE] / 4, -1, 0)
    guessed = calibration.guess * np.clip(maps[INSIDE] + 2, -4, 2)
    return Layer(seen + blocked * (guessed - seen), boxes, owners)


@entry
def _collect(maps: np.ndarray, peaks: np.ndarray, boxes: np.ndarray, owners: np.ndarray) -> int:
    rows, columns = owners.shape
    count = 0
    for number in range(len(peaks)):
        row, column = peaks[number, 0], peaks[number, 1]
        box = _box_at(maps, row, column)
        owner = owners[row, column]
        if owner != NO_OWNER and overlap_with_row(boxes, owner, box) > _SAME_THING:
            continue
        box = _trimmed(maps[INSIDE], _followed(maps[INSIDE], _voted(maps, _voted(maps, box))))
        if owner != NO_OWNER and overlap_with_row(boxes, owner, box) > _SAME_THING:
            continue
        found = boxes[count]
        found[LEFT], found[TOP] = max(box[0], 0.0), max(box[1], 0.0)
        found[RIGHT], found[BOTTOM] = min(box[2], float(columns)), min(box[3], float(rows))
        # Training counts a large box's cells for less, which makes the network shy of it.
        largeness = 0.5 * np.log((box[2] - box[0]) * (box[3] - box[1]) / _LARGE_CELLS)
        found[EVIDENCE] = maps[CENTRE, row, column] + min(max(largeness, 0.0), 0.8)
        for y in range(int(found[TOP]), int(np.ceil(found[BOTTOM]))):
            for x in range(int(found[LEFT]), int(np.ceil(found[RIGHT]))):
                rival = owners[y, x]
                if rival == NO_OWNER or 2 * _off_centre(boxes, count, x, y) < _off_centre(boxes, rival, x, y):
                    owners[y, x] = count
        count += 1
    return count


@kernel
def _off_centre(boxes: np.ndarray, number: int, x: int, y: int) -> float:
    """How far a cell is from the middle of a box, which is 1 at its edge; the inner half counts as equal."""
    box = boxes[number]
    across = abs(2 * x + 1 - box[LEFT] - box[RIGHT]) / (box[RIGHT] - box[LEFT])
    return max(across, abs(2 * y + 1 - box[TOP] - box[BOTTOM]) / (box[BOTTOM] - box[TOP]), 0.25)


@kernel
def _box_at(maps: np.ndarray, row: int, column: int) -> Box:
    x, y = column + 0.5, row + 0.5
    return (
        x - np.exp(maps[_FIRST_SIDE, row, column]),
        y - np.exp(maps[_FIRST_SIDE + 1, row, column]),
        x + np.exp(maps[_FIRST_SIDE + 2, row, column]),
        y + np.exp(maps[_FIRST_SIDE + 3, row, column]),
    )


@kernel
def _trimmed(inside: np.ndarray, box: Box) -> Box:
    """Move each side halfway to the edge of the class's cells: the two estimates err differently."""
    left, top, right, bottom = box
    if min(right - left, bottom - top) < 3:
        return box
    return (
        left - _overhang(inside, left, -1.0, top, bottom, True),
        top - _overhang(inside, top, -1.0, left, right, False),
        right + _overhang(inside, right, 1.0, top, bottom, True),
        bottom + _overhang(inside, bottom, 1.0, left, right, False),
    )


@kernel
def _overhang(
    inside: np.ndarray, side: float, outwards: float, start: float, end: float, upright: bool
) -> float:
    across, along = inside.shape[::-1] if upright else inside.shape
    first, last = max(int(0.75 * start + 0.25 * end), 0), min(int(0.25 * start + 0.75 * end) + 1, along)
    if not (1.5 <= side < across - 1.5 and first < last):
        return 0.0
    filled = 0.0
    for cell in range(int(side - 1.5), int(side + 1.5) + 1):
        share = 0.0
        for place in range(first, last):
            share += (
                1 / (1 + np.exp(-(inside[place, cell] if upright else inside[cell, place]))) / (last - first)
            )
        if share > 0.3 and cell == int(side + 1.5 * outwards):
            return 0.0  # a neighbour touches this side
        filled += share * (min(cell + 1.0, side + 1.5) - max(float(cell), side - 1.5))
    return max(filled - 1.5, -1.0) / 2


@kernel
def _followed(inside: np.ndarray, box: Box) -> Box:
    """The ends of a long box are out of the network's sight, so follow its cells to find them."""
    left, top, right, bottom = box
    if right - left > max(_LONG_CELLS, _LONG_ASPECT * (bottom - top)):
        left, right = _ends(inside[min(max(int((top + bottom) / 2), 0), len(inside) - 1)], left, right)
    elif bottom - top > max(_LONG_CELLS, _LONG_ASPECT * (right - left)):
        top, bottom = _ends(inside[:, min(max(int((left + right) / 2), 0), inside.shape[1] - 1)], top, bottom)
    return left, top, right, bottom


@kernel
def _ends(line: np.ndarray, start: float, end: float) -> tuple[float, float]:
    while 1 <= start < len(line) and line[int(start - 1)] > 0:
        start -= 1
    while 0 < end <= len(line) - 1 and line[int(end + 0.999)] > 0:
        end += 1
    return start, end


@kernel
def _voted(maps: np.ndarray, box: Box) -> Box:
    """Each side as the cells of the box see it. Those near a side know it best."""
    left = top = right = bottom = 0.0
    for_left = for_top = for_right = for_bottom = 1e-12
    for row in range(int(max(box[1], 0.0)), int(min(np.ceil(box[3]), maps.shape[1]))):
        for column in range(int(max(box[0], 0.0)), int(min(np.ceil(box[2]), maps.shape[2]))):
            x, y = column + 0.5, row + 0.5
            said = _box_at(maps, row, column)
            trust = 1 / (1 + np.exp(-maps[CENTRE, row, column])) ** 2
            if not (said[0] < box[2] - 0.5 and said[2] > box[0] + 0.5):
                trust *= 1e-3
            weight = trust / (2 + x - said[0]) ** 2
            left, for_left = left + weight * said[0], for_left + weight
            weight = trust / (2 + y - said[1]) ** 2
            top, for_top = top + weight * said[1], for_top + weight
            weight = trust / (2 + said[2] - x) ** 2
            right, for_right = right + weight * said[2], for_right + weight
            weight = trust / (2 + said[3] - y) ** 2
            bottom, for_bottom = bottom + weight * said[3], for_bottom + weight
    voted = (left / for_left, top / for_top, right / for_right, bottom / for_bottom)
    return voted if voted[2] > voted[0] and voted[3] > voted[1] else box
