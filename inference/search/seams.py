"""Where a picture falls into parts: lines across which its candidates are seldom in line."""

import numpy as np

_LEAST_A_SIDE = 4
_MOST_CANDIDATES = 400
_IN_LINE = 0.2  # of their mean size, for both edges
_CUTTING_COST = 2.0  # nats for each candidate that a seam passes through
_MOST_CROSSING = 0.8  # how often pairs across a seam are in line, over how often those on one side are


def find_seams(kinds: np.ndarray, boxes: np.ndarray, axis: int) -> list[float]:
    """Positions along an axis (0 is across), in order. Only the commonest kind of candidate counts."""
    boxes = boxes[kinds == np.bincount(kinds.astype(int), minlength=1).argmax()][:_MOST_CANDIDATES]
    boxes = boxes[np.argsort(boxes[:, axis], kind="stable")].astype(np.float32)
    low, high = boxes[:, 1 - axis], boxes[:, 3 - axis]
    misfit = np.abs(low[:, None] - low) + np.abs(high[:, None] - high)
    is_in_line = misfit < _IN_LINE * ((high - low)[:, None] + (high - low))
    np.fill_diagonal(is_in_line, False)
    return _seams(is_in_line, boxes[:, axis], boxes[:, axis + 2])


def _seams(is_in_line: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> list[float]:
    count = len(starts)
    cuts = np.arange(_LEAST_A_SIDE, count - _LEAST_A_SIDE + 1)
    if not len(cuts):
        return []
    earlier = np.tril(is_in_line)
    before, after = np.cumsum(earlier.sum(axis=1))[cuts - 1], np.cumsum(earlier.sum(axis=0)[::-1])[::-1][cuts]
    # The pairs before a cut, after it and across it are each in line at a rate of their own.
    lined = np.array([before, after, earlier.sum() - before - after])
    pairs = np.array([cuts * (cuts - 1) / 2, (count - cuts) * (count - cuts - 1) / 2, cuts * (count - cuts)])
    rates = (lined + 0.5) / (pairs + 1)
    log_likelihood = (lined * np.log(rates) + (pairs - lined) * np.log1p(-rates)).sum(axis=0)
    cut_through = cuts - np.searchsorted(np.sort(ends), starts[cuts], "right")
    best = (log_likelihood - _CUTTING_COST * cut_through).argmax()
    if rates[2, best] > _MOST_CROSSING * rates[:2, best].min():
        return []
    cut = cuts[best]
    seam = (starts[cut] + ends[:cut][ends[:cut] <= starts[cut]].max(initial=starts[cut - 1])) / 2
    first, second = (_seams(is_in_line[p, p], starts[p], ends[p]) for p in (slice(cut), slice(cut, None)))
    return [*first, float(seam), *second]
