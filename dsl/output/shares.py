"""The share of a node's area that some of its terminals cover."""

from collections.abc import Sequence

import numpy as np

from dsl.results import Box, Detection, Node, Polygon

_UNIT_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


def share_of_area(node: Node, parts: Sequence[Detection]) -> float:
    """Overlaps count once. A straightened node is measured in its own plane, free of perspective."""
    if not parts:
        return 0.0
    to_unit = _homography(node.polygon if node.polygon and len(node.polygon) == 4 else _corners(node.box))
    boxes = np.array([_box_of_equal_area(part.polygon or _corners(part.box), to_unit) for part in parts])
    return _union_area(boxes.clip(0, 1))


def _corners(box: Box) -> Polygon:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _homography(quadrilateral: Polygon) -> np.ndarray:
    """The matrix that takes a quadrilateral to the unit square."""
    equations = []
    for (x, y), (u, v) in zip(_UNIT_SQUARE, quadrilateral, strict=True):
        equations += [(x, y, 1, 0, 0, 0, -u * x, -u * y), (0, 0, 0, x, y, 1, -v * x, -v * y)]
    from_unit = np.linalg.solve(equations, np.ravel(quadrilateral))
    return np.linalg.inv(np.append(from_unit, 1).reshape(3, 3))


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
