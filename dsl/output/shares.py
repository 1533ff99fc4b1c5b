"""The share of a node's area that some of its terminals cover."""

from collections.abc import Sequence

import numpy as np

from dsl.results import Detection, Node, Polygon, corners_of
from recognizers.rectify import from_unit_square


def share_of_area(node: Node, parts: Sequence[Detection]) -> float:
    """Overlaps count once. A straightened node is measured in its own plane, free of perspective."""
    if not parts:
        return 0.0
    to_unit = np.linalg.inv(from_unit_square(node.polygon or corners_of(node.box)))
    boxes = np.array([_box_of_equal_area(part.polygon or corners_of(part.box), to_unit) for part in parts])
    return _union_area(boxes.clip(0, 1))


def _box_of_equal_area(polygon: Polygon, matrix: np.ndarray) -> np.ndarray:
    points = np.column_stack([polygon, np.ones(len(polygon))]) @ matrix.T
    points = points[:, :2] / points[:, 2:]
    x, y = points.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    low, high = points.min(axis=0), points.max(axis=0)
    half = (high - low) / 2 * np.sqrt(area / max((high - low).prod(), 1e-300))
    return np.concatenate([(low + high) / 2 - half, (low + high) / 2 + half])


def _union_area(boxes: np.ndarray) -> float:
    """Sweeps from left to right, merging the intervals of each slab."""
    left, top, right, bottom = boxes[np.argsort(boxes[:, 1])].round(12).T
    edges = np.unique([left, right])
    area = 0.0
    for start, width in zip(edges, np.diff(edges), strict=False):
        crossing = (left <= start) & (right > start)
        reached = np.maximum.accumulate(np.append(0, bottom[crossing]))
        area += width * np.maximum(bottom[crossing] - np.maximum(top[crossing], reached[:-1]), 0).sum()
    return float(area)
