"""From probability maps to evidence.

Summed pixel log-odds would make a large terminal certain and a small one worthless. Here each
cell's vote is divided by the area of the patch that it lies in, measured by the runs through it.
So a clear patch is worth the same at any size, a ruled line as much as a panel, and cutting a patch
in two gains nothing. Bridging the gap between two patches costs about as much as one is worth.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from recognizers.evidence.layers import Layer, integrate
from recognizers.evidence.scene import BOTTOM, BOX, LEFT, RIGHT, TOP
from recognizers.jit import entry, kernel

_OTHER_TERMINAL = 0.15  # how much another terminal's cell counts against one: it may be painted on top
_GAP_SLACK = 1.5
_MOST_PATCHES = 50_000


@frozen
class Trust:
    """How far a kind of map is believed."""

    worth: float  # nats for a clear patch
    least_cells: float  # a smaller patch is worth less in proportion
    least_share: float = 0.0  # and so is one below this share of the usual patch


def region_layers(maps: Sequence[np.ndarray], trust: Trust) -> Iterator[Layer]:
    """A layer for each of some maps of one size, whose terminals compete for the cells."""
    total = sum(maps[1:], maps[0])
    for probability in maps:
        vote = 2 * probability - 1
        if len(maps) > 1:
            vote += (1 - _OTHER_TERMINAL) * (np.minimum(total, 1) - probability)
        inside = probability > 0.5
        cells = np.ascontiguousarray(vote * (trust.worth / _patch_areas(inside, trust)), np.float32)
        boxes = patches(cells, inside)
        if len(maps) > 1 and len(boxes) > 1:
            boxes = _with_backdrop(boxes, probability, total)
        yield Layer(cells, boxes)


def _patch_areas(inside: np.ndarray, trust: Trust) -> np.ndarray:
    """The area of the patch that each cell is in or, outside, that it would spoil."""
    if not inside.any():
        return np.full(inside.shape, max(inside.size / 100, trust.least_cells), np.float32)
    across, down = np.ascontiguousarray(inside), np.ascontiguousarray(inside.T)
    log_widths, log_heights = np.zeros(across.shape, np.float32), np.zeros(down.shape, np.float32)
    _measure_runs(across, log_widths)
    _measure_runs(down, log_heights)
    # A ragged edge has short runs of its own, so it takes the measure of those that it crosses.
    usual_widths, usual_heights = log_widths.T.copy(), log_heights.T.copy()
    _level_runs(down, usual_widths)
    _level_runs(across, usual_heights)
    areas = np.exp(np.maximum(log_widths + log_heights.T, usual_widths.T + usual_heights))
    sample = areas[inside]
    usual = float(np.median(sample[:: len(sample) // 2000 + 1]))
    least = max(trust.least_cells, min(trust.least_share * usual, inside.size / 2000))
    areas = np.where(inside, np.maximum(areas, least), np.float32(max(usual, least)))
    turned = areas.T.copy()
    _spread_into_gaps(across, areas)
    _spread_into_gaps(down, turned)
    return np.maximum(np.minimum(areas, turned.T), trust.least_cells / 2)


@kernel
def _run_end(inside: np.ndarray, row: int, start: int) -> int:
    end = start + 1
    while end < inside.shape[1] and inside[row, end] == inside[row, start]:
        end += 1
    return end


@entry
def _measure_runs(inside: np.ndarray, log_lengths: np.ndarray) -> None:
    for row in range(inside.shape[0]):
        start = 0
        while start < inside.shape[1]:
            end = _run_end(inside, row, start)
            if inside[row, start]:
                length = np.log(end - start)
                for column in range(start, end):
                    log_lengths[row, column] = length
            start = end


@entry
def _level_runs(inside: np.ndarray, values: np.ndarray) -> None:
    """Set each run to its typical value: the mean of those on the fuller side of its mean."""
    for row in range(inside.shape[0]):
        start = 0
        while start < inside.shape[1]:
            end = _run_end(inside, row, start)
            if inside[row, start]:
                total, upper, count = 0.0, 0.0, 0
                for column in range(start, end):
                    total += values[row, column]
                for column in range(start, end):
                    if values[row, column] * (end - start) >= total:
                        upper, count = upper + values[row, column], count + 1
                typical = (
                    upper / count if 2 * count >= end - start else (total - upper) / (end - start - count)
                )
                for column in range(start, end):
                    values[row, column] = typical
            start = end


@entry
def _spread_into_gaps(inside: np.ndarray, areas: np.ndarray) -> None:
    """Give the cells beside a run its area, or less if the gap to the next run is narrow."""
    columns = inside.shape[1]
    for row in range(inside.shape[0]):
        start, before = 0, 0
        while start < columns:
            end = _run_end(inside, row, start)
            if not inside[row, start]:
                after = _run_end(inside, row, end) - end if end < columns else 0
                middle = (start + end) // 2
                is_notch = inside[max(row - 1, 0), middle] or inside[min(row + 1, len(inside) - 1), middle]
                gap = _GAP_SLACK * (end - start) if before and after and not is_notch else np.inf
                if before:
                    breadth = areas[row, start - 1] / before
                    for column in range(start, min(end, start + 2 * before)):
                        areas[row, column] = min(areas[row, column], breadth * min(before, gap))
                if after:
                    breadth = areas[row, end] / after
                    for column in range(max(start, end - 2 * after), end):
                        areas[row, column] = min(areas[row, column], breadth * min(after, gap))
            start, before = end, end - start


def patches(cells: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Boxes that cover the cells `inside`, each with the best sum among its neighbours."""
    sums = np.zeros((cells.shape[0] + 1, cells.shape[1] + 1))
    integrate(cells, sums)
    boxes = np.zeros((min(_MOST_PATCHES, int(np.count_nonzero(inside)) // 4), 6))
    return boxes[: _grow_patches(sums, inside.copy(), boxes)].copy()


@entry
def _grow_patches(sums: np.ndarray, unclaimed: np.ndarray, boxes: np.ndarray) -> int:
    """From each cell that no box holds yet, move a box's sides for as long as its sum rises."""
    count = 0
    for row in range(unclaimed.shape[0]):
        for column in range(unclaimed.shape[1]):
            if unclaimed[row, column] and count < len(boxes):
                left, top, right, bottom = _climb(sums, (column, row, column + 1, row + 1))
                fresh = 0
                for y in range(top, bottom):
                    for x in range(left, right):
                        fresh += unclaimed[y, x]
                        unclaimed[y, x] = False
                for x in range(column, _run_end(unclaimed, row, column)):
                    unclaimed[row, x] = False  # the rest of a ragged edge would end in the same box
                if fresh >= max(4, (right - left) * (bottom - top) / 4):
                    found = boxes[count]
                    found[LEFT], found[TOP], found[RIGHT], found[BOTTOM] = left, top, right, bottom
                    count += 1
    return count


@kernel
def _climb(sums: np.ndarray, box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    best, moved = -np.inf, True
    while moved:
        moved = False
        for move in range(8):
            side, step = move % 4, 1 if 2 <= move < 6 else -1
            left, top = box[0] + step * (side == 0), box[1] + step * (side == 1)
            right, bottom = box[2] + step * (side == 2), box[3] + step * (side == 3)
            if 0 <= left < right < sums.shape[1] and 0 <= top < bottom < sums.shape[0]:
                total = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
                if total > best + 1e-9:
                    best, box, moved = total, (left, top, right, bottom), True
    return box


def _with_backdrop(boxes: np.ndarray, probability: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Add the bounds of all patches, if they may be one terminal with others painted on it."""
    left, top = boxes[:, [LEFT, TOP]].min(axis=0).astype(int)
    right, bottom = boxes[:, [RIGHT, BOTTOM]].max(axis=0).astype(int)
    bounds = np.s_[top:bottom, left:right]
    if np.minimum(total[bounds], 1).mean() < 0.97 or probability[bounds].mean() < 0.4:
        return boxes
    backdrop = np.zeros((1, 6))
    backdrop[0, BOX] = left, top, right, bottom
    return np.unique(np.concatenate([boxes, backdrop]), axis=0)
