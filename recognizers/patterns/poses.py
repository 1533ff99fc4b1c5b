"""Where a word lies in an image. The word's own coordinates are in its units, from its centre."""

import math

import numpy as np

Box = tuple[float, float, float, float]

X, Y, LOG_UNIT, LOG_STRETCH, TILT, SHEAR = range(6)
RIGID = 6  # parts of a pose before the free sizes
MOST_SHEAR = 0.15


def upright(box: Box, width: float, height: float) -> np.ndarray:
    """The pose in which a word of this size fills a box."""
    left, top, right, bottom = box
    across, down = math.log((right - left) / width), math.log((bottom - top) / height)
    return np.array([(left + right) / 2, (top + bottom) / 2, (across + down) / 2, across - down, 0, 0])


def limits(stretch: float, tilt: float, free: int = 0) -> np.ndarray:
    """The largest magnitude of each part of a pose; `tilt` is in degrees."""
    angle = math.radians(tilt)
    shear = min(angle, stretch, MOST_SHEAR)
    return np.array([np.inf, np.inf, 20, math.log1p(stretch), angle, shear] + [np.inf] * free)


def matrix(pose: np.ndarray) -> np.ndarray:
    """The 2x3 map from the word's coordinates to the image's."""
    x, y, log_unit, log_stretch, tilt, shear = pose[:RIGID].tolist()
    across, down = math.exp(log_unit + log_stretch / 2), math.exp(log_unit - log_stretch / 2)
    cos, sin = math.cos(tilt), math.sin(tilt)
    return np.array(
        [[cos * across, (cos * shear - sin) * down, x], [sin * across, (sin * shear + cos) * down, y]]
    )


def placed(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    affine = matrix(pose)
    return points @ affine[:, :2].T + affine[:, 2]


def corners(pose: np.ndarray, width: float, height: float) -> np.ndarray:
    return placed(
        pose, np.array([[-width, -height], [width, -height], [width, height], [-width, height]]) / 2
    )


def bounds(points: np.ndarray) -> Box:
    (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
    return left, top, right, bottom


def zoomed(pose: np.ndarray, factor: float, x: float = 0.0, y: float = 0.0) -> np.ndarray:
    """The same pose in an image that is magnified by `factor`, then shifted."""
    moved = pose.copy()
    moved[X], moved[Y] = pose[X] * factor + x, pose[Y] * factor + y
    moved[LOG_UNIT] += math.log(factor)
    return moved


def rescaled(pose: np.ndarray, across: float, down: float) -> np.ndarray:
    """The pose with its units made longer by these factors."""
    moved = pose[:RIGID].copy()
    moved[LOG_UNIT] += math.log(across * down) / 2
    moved[LOG_STRETCH] += math.log(across / down)
    return moved


def through(points: np.ndarray, width: float, height: float) -> np.ndarray:
    """The pose that has these corners."""
    top, side = (points[1] - points[0]) / width, (points[3] - points[0]) / height
    across = math.hypot(*top)
    down = (top[0] * side[1] - top[1] * side[0]) / across
    pose = np.array([*points.mean(0), 0, 0, math.atan2(top[1], top[0]), top @ side / across / down])
    return rescaled(pose, across, down)
