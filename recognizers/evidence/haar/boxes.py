"""The compiled evidence of a box.

The integral image is read once on a fixed grid over the box and its margin. Every feature's
rectangles have their corners on that grid, and one *shape* serves all six channels at once.
"""

from typing import NamedTuple

import numpy as np

from recognizers.evidence.haar.lanes import LANES, clip, load, scratch, spread, store, total
from recognizers.jit import entry, kernel
from recognizers.reference import by_reference

GRID = np.array([-0.2, 0, 0.14, 0.32, 0.5, 0.68, 0.86, 1, 1.2])  # in the box's size; the margin is 20%
LINES = len(GRID)
POINTS = LINES * LINES

# A feature's density at response t is WEIGHT / (FLOOR + exp(OFFSET + SLOPE t + CURVE t^2)):
# a sigmoid where FLOOR is 1 and CURVE 0, and a bell where FLOOR and SLOPE are 0.
WEIGHT, FLOOR, OFFSET, SLOPE, CURVE = range(5)
PARAMETERS = 5

SMALLEST = 2.0  # working pixels; a smaller box holds nothing to recognise
NOTHING = -10.0


class HaarScene(NamedTuple):
    integral: np.ndarray  # float32[rows + 1, columns + 1, LANES]
    x_scale: float  # working pixels for one of the image's
    y_scale: float
    starts: np.ndarray  # int64[terminals + 1]: where each terminal's shapes begin
    biases: np.ndarray  # float64[terminals]
    corners: np.ndarray  # uint8[shapes, 8]: grid points of two rectangles, each added, added, taken, taken
    factors: np.ndarray  # float32[shapes, 2]: what each rectangle's sum counts for
    densities: np.ndarray  # float32[shapes, PARAMETERS, LANES]


def blank_haar(terminals: int) -> HaarScene:
    """A scene in which every box scores zero."""
    return HaarScene(
        integral=np.zeros((2, 2, LANES), np.float32),
        x_scale=1.0,
        y_scale=1.0,
        starts=np.zeros(terminals + 1, np.int64),
        biases=np.zeros(terminals),
        corners=np.zeros((0, 8), np.uint8),
        factors=np.zeros((0, 2), np.float32),
        densities=np.zeros((0, PARAMETERS, LANES), np.float32),
    )


@kernel
def haar_evidence(
    haar: HaarScene, terminal: int, left: float, top: float, right: float, bottom: float
) -> float:
    """The log-odds that a box shows a terminal, for the share of it that is in the image."""
    first, last = haar.starts[terminal], haar.starts[terminal + 1]
    if first == last:
        return 0.0
    left, right = left * haar.x_scale, right * haar.x_scale
    top, bottom = top * haar.y_scale, bottom * haar.y_scale
    width, height = right - left, bottom - top
    seen_width = min(right, haar.integral.shape[1] - 1.0) - max(left, 0.0)
    seen_height = min(bottom, haar.integral.shape[0] - 1.0) - max(top, 0.0)
    if not (seen_width > 0 and seen_height > 0 and width * height < np.inf):
        return 0.0
    per_area = 1 / (width * height)
    evidence = NOTHING
    if width >= SMALLEST and height >= SMALLEST:
        grid = scratch(POINTS)
        _read_grid(haar, left, top, width, height, grid)
        evidence = haar.biases[terminal] + _mixture(haar, first, last, grid, per_area)
    return evidence * seen_width * seen_height * per_area


@kernel
def _read_grid(
    haar: HaarScene, left: float, top: float, width: float, height: float, grid: np.ndarray
) -> None:
    """The integral image at each point of the grid, interpolated between pixels."""
    integral = haar.integral
    rows, columns = integral.shape[0], integral.shape[1]
    for i in range(LINES):
        y = min(max(top + GRID[i] * height, 0.0), rows - 1.0)
        row = min(int(y), rows - 2)
        down = spread(y - row)
        for j in range(LINES):
            x = min(max(left + GRID[j] * width, 0.0), columns - 1.0)
            column = min(int(x), columns - 2)
            across = spread(x - column)
            at = row * columns + column
            upper, lower = load(integral, at), load(integral, at + columns)
            upper = upper + across * (load(integral, at + 1) - upper)
            lower = lower + across * (load(integral, at + columns + 1) - lower)
            store(grid, i * LINES + j, upper + down * (lower - upper))


@kernel
def _mixture(haar: HaarScene, first: int, last: int, grid: np.ndarray, per_area: float) -> float:
    corners, factors, densities = haar.corners, haar.factors, haar.densities
    mixture = spread(0.0)
    for shape in range(np.uint64(first), np.uint64(last)):
        at = corners[shape]
        one = (load(grid, at[0]) - load(grid, at[2])) + (load(grid, at[1]) - load(grid, at[3]))
        other = (load(grid, at[4]) - load(grid, at[6])) + (load(grid, at[5]) - load(grid, at[7]))
        response = (one * spread(factors[shape, 0]) + other * spread(factors[shape, 1])) * spread(per_area)
        density = densities[shape]
        exponent = load(density, OFFSET) + response * (load(density, SLOPE) + response * load(density, CURVE))
        # exp(x) as (1 + x/64 + (x/64)^2 / 2)^64: the C library's takes one lane at a time.
        small = clip(exponent, spread(-32.0), spread(32.0)) * spread(1 / 64)
        power = spread(1.0) + small * (spread(1.0) + small * spread(0.5))
        for _ in range(6):
            power = power * power
        mixture = mixture + load(density, WEIGHT) / (load(density, FLOOR) + power)
    return total(mixture)


@entry
def score_boxes(scene: HaarScene, terminal: int, boxes: np.ndarray, scores: np.ndarray) -> None:
    haar = by_reference(scene)
    for n in range(len(boxes)):
        scores[n] = haar_evidence(haar, terminal, boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])


@entry
def read_grids(scene: HaarScene, boxes: np.ndarray, grids: np.ndarray) -> None:
    """For training: fills `float32[boxes, POINTS, LANES]`. These boxes are in working pixels."""
    haar = by_reference(scene)
    for n in range(len(boxes)):
        left, top = boxes[n, 0], boxes[n, 1]
        _read_grid(haar, left, top, boxes[n, 2] - left, boxes[n, 3] - top, grids[n])
