"""How boxes overlap. Boxes are rows of left, top, right and bottom."""

from collections.abc import Callable

import numpy as np


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The area that each of these shares with each of those."""
    width = np.minimum(these[:, None, 2], those[:, 2]) - np.maximum(these[:, None, 0], those[:, 0])
    height = np.minimum(these[:, None, 3], those[:, 3]) - np.maximum(these[:, None, 1], those[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def ious(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Intersection over union, for each of these with each of those."""
    shared = intersections(these, those)
    return shared / np.maximum(areas(these)[:, None] + areas(those) - shared, 1e-12)


def covers(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Intersection over the smaller area, which is 1 for a box within another."""
    return intersections(these, those) / np.maximum(np.minimum(areas(these)[:, None], areas(those)), 1e-12)


def distinct(boxes: np.ndarray, most: float, overlap: Callable[..., np.ndarray] = ious) -> np.ndarray:
    """Of boxes in order of merit, the indices of those that no better kept box overlaps by more."""
    kept, left = [], np.arange(len(boxes))
    while len(left):
        kept.append(left[0])
        left = left[1:][overlap(boxes[left[:1]], boxes[left[1:]])[0] <= most]
    return np.array(kept, np.int64)
