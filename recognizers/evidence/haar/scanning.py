"""Finding the boxes that look most like a terminal: a coarse scan, then a climb from its peaks."""

import numpy as np

from recognizers.evidence.haar.boxes import HaarScene, score_boxes
from recognizers.overlaps import covers, distinct

_STRIDE = 0.25  # of the box's size
_MOST_PEAKS = 400
_WEAKEST_PEAK = -12.0  # low, as a peak of the coarse scan has yet to climb
_CLIMB = (0.12, 0.12, 0.06, 0.06, 0.03)  # steps, as shares of the box's size

_ONE_EDGE = np.eye(4)
_WHOLE_BOX = np.array([[1, 0, 1, 0], [0, 1, 0, 1]])
_STEPS = np.concatenate([np.zeros((1, 4)), _ONE_EDGE, -_ONE_EDGE, _WHOLE_BOX, -_WHOLE_BOX])


def scores_of(haar: HaarScene, terminal: int, boxes: np.ndarray) -> np.ndarray:
    """The evidence of boxes `[..., 4]`."""
    scores = np.empty(boxes.shape[:-1])
    score_boxes(haar, terminal, np.ascontiguousarray(boxes, np.float64).reshape(-1, 4), scores.reshape(-1))
    return scores


def best_boxes(haar: HaarScene, terminal: int, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distinct boxes and their evidence, best first."""
    boxes = np.concatenate([_peaks(haar, terminal, *size) for size in sizes])
    scores = scores_of(haar, terminal, boxes)
    promising = np.argsort(-scores, kind="stable")[: 3 * _MOST_PEAKS]
    boxes = boxes[promising][distinct(boxes[promising], 0.5)][:_MOST_PEAKS]
    for step in _CLIMB:
        trials = boxes[:, None] + step * _STEPS * np.tile(boxes[:, 2:] - boxes[:, :2], 2)[:, None]
        boxes = trials[np.arange(len(boxes)), scores_of(haar, terminal, trials).argmax(axis=1)]
    scores = scores_of(haar, terminal, boxes)
    order = np.argsort(-scores, kind="stable")
    kept = order[distinct(boxes[order], 0.5, covers)]
    return boxes[kept], scores[kept]


def _peaks(haar: HaarScene, terminal: int, width: float, height: float) -> np.ndarray:
    """The local maxima among boxes of one size, which is in working pixels."""
    rows, columns = haar.integral.shape[0] - 1, haar.integral.shape[1] - 1
    lefts = np.arange(0, columns - width + 1, max(_STRIDE * width, 2))
    tops = np.arange(0, rows - height + 1, max(_STRIDE * height, 2))[:, None]
    boxes = np.stack(np.broadcast_arrays(lefts, tops, lefts + width, tops + height), axis=-1)
    boxes /= (haar.x_scale, haar.y_scale) * 2
    scores = scores_of(haar, terminal, boxes)
    around = np.pad(scores, 1, constant_values=-np.inf)
    around = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
    around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    return boxes[(scores == around) & (scores > _WEAKEST_PEAK)]
