"""The vanishing points of a picture's upright and level edges.

Places are measured from the middle of the picture, in longer sides. Lines through one point have
slopes that change linearly with where they cross the middle: `slope = lean + fan * crossing`. So
each family is found as a straight line through its edges' crossings and slopes.
"""

import numpy as np
from PIL import Image

from recognizers.jit import entry

_SIDE = 300  # at least, where the picture is larger
_BLOCK = 6  # pixels of one piece of edge, each way
_STEEPEST = 0.8
_TOLERANCE = 0.025  # of slope
_LEAST_EDGES = 40
_LEAST_SHARE = 0.2
_FRONTAL_SHARE = 0.45  # with this share of the edges straight already, no search is needed
_LEAST_GAIN = 1.15
_LEAST_BEND = 0.04  # of slope, anywhere in the picture
_FANS = np.linspace(-1.2, 1.2, 49)


def vanishing_points(image: Image.Image) -> tuple[np.ndarray, np.ndarray] | None:
    """Those of level and of upright lines, homogeneous; None if the view is frontal or shows no plane."""
    factor = max(max(image.size) // _SIDE, 1)
    grey = np.asarray(image.getchannel("G").reduce(factor), np.float32)
    edges = np.empty((grey.size // _BLOCK**2, 4))
    x, y, across, down = edges[: _find_edges(grey, edges)].T
    x, y = (x * factor - image.width / 2) / max(image.size), (y * factor - image.height / 2) / max(image.size)
    level, upright = _family(y, x, down, across), _family(x, y, across, down)
    if level is None or upright is None or level == upright == (0, 0):
        return None
    return np.array([1, level[0], -level[1]]), np.array([upright[0], 1, -upright[1]])


def _family(
    place: np.ndarray, along: np.ndarray, normal: np.ndarray, tilt: np.ndarray
) -> tuple[float, float] | None:
    """The lean and fan of the edges that run roughly `along`, or None if they have none in common."""
    member = np.abs(tilt) < _STEEPEST * np.abs(normal)
    if member.sum() < _LEAST_EDGES:
        return None
    slope = -tilt[member] / normal[member]
    crossing = place[member] - slope * along[member]
    straight = _agreement(slope).mean()
    if straight > _FRONTAL_SHARE:
        return 0, 0
    bins = int(4 / _TOLERANCE)
    leans = np.round((slope - _FANS[:, None] * crossing + 2) / _TOLERANCE).astype(int).clip(0, bins - 1)
    votes = np.bincount((leans + bins * np.arange(len(_FANS))[:, None]).ravel(), minlength=bins * len(_FANS))
    best = int(np.convolve(votes, (1, 2, 1), "same").argmax())
    lean, fan = best % bins * _TOLERANCE - 2, _FANS[best // bins]
    terms = np.stack([np.ones_like(crossing), crossing])
    for _ in range(6):
        weight = _agreement(slope - lean - fan * crossing)
        lean, fan = np.linalg.solve(
            (terms * weight) @ terms.T + np.diag([1e-6, 0.02]), terms @ (weight * slope)
        )
    if weight.mean() < _LEAST_SHARE or weight.sum() < _LEAST_EDGES / 2:
        return None
    bend = np.abs(lean + fan * crossing[weight > 0.5]).max(initial=0)
    # The two longest lines do not count: they may be the borders of a picture straightened before.
    lines = np.bincount(np.round((crossing + 2) * 40).astype(int), weight)
    support = np.sort(lines)[:-2].sum() / len(slope)
    return (float(lean), float(fan)) if support > _LEAST_GAIN * straight and bend > _LEAST_BEND else (0, 0)


def _agreement(error: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (error / _TOLERANCE) ** 2)


@entry
def _find_edges(grey: np.ndarray, edges: np.ndarray) -> int:
    """The middle and the normal of each block whose gradients agree."""
    count = 0
    for top in range(1, grey.shape[0] - _BLOCK, _BLOCK):
        for left in range(1, grey.shape[1] - _BLOCK, _BLOCK):
            xx = xy = yy = np.float32(0)
            for y in range(top, top + _BLOCK):
                above, here, below = grey[y - 1, left - 1 :], grey[y, left - 1 :], grey[y + 1, left - 1 :]
                for x in range(_BLOCK):
                    # Scharr's weights favour no direction.
                    falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
                    dx = here[x + 2] - here[x] + np.float32(0.3) * (falling + rising)
                    dy = below[x + 1] - above[x + 1] + np.float32(0.3) * (falling - rising)
                    xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            coherent = np.sqrt((xx - yy) ** 2 + 4 * xy * xy)
            if coherent > 0.85 * (xx + yy) and coherent > 60 * _BLOCK**2:
                edges[count, 0], edges[count, 1] = left + _BLOCK / 2, top + _BLOCK / 2
                edges[count, 2] = coherent + xx - yy if xx > yy else 2 * xy
                edges[count, 3] = 2 * xy if xx > yy else coherent - xx + yy
                count += 1
    return count
