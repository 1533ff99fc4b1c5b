"""Laying a reference picture over maps of the terminals' probabilities.

A pose is a vector: the centre, the logarithms of the unit and of the stretch, the tilt, the shear,
and then a change for each free size of the pattern.
"""

import math

import numpy as np

from recognizers.jit import entry, kernel
from recognizers.patterns.poses import LOG_STRETCH, LOG_UNIT, RIGID, SHEAR, TILT, X, Y

SETTLED = 0.05  # pixels that points may still move when alignment stops
LONGEST_STEP = 2.0  # pixels
SQUARENESS = 0.1  # pull of stretch, tilt and shear towards none, for each point


@kernel
def _axes(pose: np.ndarray) -> tuple[float, float, float, float]:
    across = math.exp(pose[LOG_UNIT] + pose[LOG_STRETCH] / 2)
    down = math.exp(pose[LOG_UNIT] - pose[LOG_STRETCH] / 2)
    return across, down, math.cos(pose[TILT]), math.sin(pose[TILT])


Spot = tuple[bool, np.uint32, np.uint32, np.uint32, np.uint32, float, float]


@kernel
def _spot(maps: np.ndarray, x: float, y: float) -> Spot:
    """Whether a point is on the maps, the pixels around it (unsigned, for speed), and its place between."""
    height, width = maps.shape[1], maps.shape[2]
    inside = 0 <= x <= width and 0 <= y <= height
    x, y = (max(x - 0.5, 0.0), max(y - 0.5, 0.0)) if inside else (0.0, 0.0)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
    return inside, np.uint32(left), np.uint32(top), np.uint32(right), np.uint32(bottom), x - left, y - top


@kernel
def _look(maps: np.ndarray, symbol: int, spot: Spot) -> tuple[float, float, float]:
    """A probability between pixel centres, and its slopes."""
    _, left, top, right, bottom, x, y = spot
    upper_slope = maps[symbol, top, right] - maps[symbol, top, left]
    lower_slope = maps[symbol, bottom, right] - maps[symbol, bottom, left]
    upper, lower = maps[symbol, top, left] + x * upper_slope, maps[symbol, bottom, left] + x * lower_slope
    return upper + y * (lower - upper), upper_slope + y * (lower_slope - upper_slope), lower - upper


@kernel
def _solve(system: np.ndarray, size: int) -> None:
    """Gauss-Jordan on a positive definite system; the right side, in column `size`, becomes the answer."""
    for pivot in range(size):
        inverse = 1 / system[pivot, pivot]
        for column in range(pivot, size + 1):
            system[pivot, column] *= inverse
        for row in range(size):
            factor = system[row, pivot]
            if row != pivot:
                for column in range(pivot, size + 1):
                    system[row, column] -= factor * system[pivot, column]


@entry
def align(
    maps: np.ndarray,
    places: np.ndarray,
    symbols: np.ndarray,
    wanted: np.ndarray,
    limits: np.ndarray,
    steps: int,
    pose: np.ndarray,
    system: np.ndarray,
) -> None:
    """Move `pose`, by damped Gauss-Newton steps, until each point sees its symbol as much as `wanted`.

    `places[point, axis]` is a coordinate followed by its slope in each free size. `limits` bounds the
    magnitude of each part of the pose. `system` is room to work in, one larger than the pose each way.
    """
    size = len(pose)
    slopes = system[size]
    for _ in range(steps):
        for row in range(size):
            for column in range(size + 1):
                system[row, column] = 0.0
        across, down, cos, sin = _axes(pose)
        reach = 1.0
        for point in range(len(symbols)):
            own_x, own_y = places[point, 0, 0], places[point, 1, 0]
            for free in range(RIGID, size):
                own_x += places[point, 0, free - RIGID + 1] * pose[free]
                own_y += places[point, 1, free - RIGID + 1] * pose[free]
            x, y = across * own_x + pose[SHEAR] * down * own_y, down * own_y
            spot = _spot(maps, pose[X] + cos * x - sin * y, pose[Y] + sin * x + cos * y)
            seen, slope_x, slope_y = _look(maps, symbols[point], spot)
            if not spot[0] or abs(slope_x) + abs(slope_y) < 0.05:
                continue
            reach = max(reach, abs(x), abs(y))
            along, normal = cos * slope_x + sin * slope_y, cos * slope_y - sin * slope_x
            slopes[X], slopes[Y] = slope_x, slope_y
            slopes[LOG_UNIT], slopes[LOG_STRETCH] = along * x + normal * y, (along * x - normal * y) / 2
            slopes[TILT], slopes[SHEAR] = normal * x - along * y, along * y
            for free in range(RIGID, size):
                slopes[free] = along * across * places[point, 0, free - RIGID + 1]
                slopes[free] += normal * down * places[point, 1, free - RIGID + 1]
            slopes[size] = wanted[point] - seen
            for row in range(size):
                slope = slopes[row]
                for column in range(row, size + 1):
                    system[row, column] += slope * slopes[column]
        if _step(system, limits, pose, reach, SQUARENESS * len(symbols)) < SETTLED:
            return


@kernel
def _step(system: np.ndarray, limits: np.ndarray, pose: np.ndarray, reach: float, squareness: float) -> float:
    """Take one step, and say roughly how many pixels it moved."""
    size = len(pose)
    levers = system[size]
    for part in range(size):
        for earlier in range(part):
            system[part, earlier] = system[earlier, part]
        levers[part] = 1.0 if part <= Y else reach if part < RIGID else math.exp(pose[LOG_UNIT])
        system[part, part] += 0.1 * levers[part] ** 2
        if LOG_STRETCH <= part <= SHEAR:
            system[part, part] += squareness
            system[part, size] -= squareness * pose[part]
        if abs(pose[part]) >= limits[part] and pose[part] * system[part, size] >= 0:
            system[part, part] *= 1e6
    _solve(system, size)
    moved = 0.0
    for part in range(size):
        moved = max(moved, abs(system[part, size]) * levers[part])
    # Only points on an edge pull, so a plain step falls short.
    stride = min(1.5, LONGEST_STEP / (moved + 1e-9))
    for part in range(size):
        pose[part] = min(max(pose[part] + stride * system[part, size], -limits[part]), limits[part])
    return moved


@entry
def observe(maps: np.ndarray, pose: np.ndarray, width: float, height: float, seen: np.ndarray) -> None:
    """Fill `seen[symbol, row, column]` from the maps under a reference of this size; -1 outside them."""
    across, down, cos, sin = _axes(pose)
    _, rows, columns = seen.shape
    for row in range(rows):
        y = down * height * ((row + 0.5) / rows - 0.5)
        for column in range(columns):
            x = across * width * ((column + 0.5) / columns - 0.5) + pose[SHEAR] * y
            spot = _spot(maps, pose[X] + cos * x - sin * y, pose[Y] + sin * x + cos * y)
            for symbol in range(len(seen)):
                seen[symbol, row, column] = _look(maps, symbol, spot)[0] if spot[0] else -1.0
