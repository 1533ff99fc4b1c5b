"""Weak features: random Haar-like shapes, and the densities fitted to their responses."""

import numpy as np
from attrs import frozen
from scipy.special import betaln

from recognizers.evidence.haar.boxes import CURVE, FLOOR, GRID, LINES, OFFSET, PARAMETERS, SLOPE, WEIGHT

Rectangle = tuple[int, int, int, int]  # left, top, right and bottom, as lines of the grid

_STEEPNESS = 2.0  # of a sigmoid, over the classes' mean standard deviation


@frozen
class Shape:
    """Two rectangles. The response is the mean over the first less the mean over the second.

    Without a second, the first is compared with the whole image, whose channels have mean zero.
    """

    first: Rectangle
    second: Rectangle | None = None

    @property
    def corners(self) -> list[int]:
        return [
            row * LINES + column
            for left, top, right, bottom in (self.first, self.second or self.first)
            for row, column in ((top, left), (bottom, right), (top, right), (bottom, left))
        ]

    @property
    def factors(self) -> list[float]:
        return [1 / _area(self.first), -1 / _area(self.second) if self.second else 0]

    def responses(self, grids: np.ndarray) -> np.ndarray:
        """`[channels, samples]`, from grids `[points, channels, samples]` divided by their box's area."""
        signs = np.outer(self.factors, (1, 1, -1, -1)).astype(np.float32).ravel()
        return np.tensordot(signs, grids[self.corners], 1)


def _area(rectangle: Rectangle) -> float:
    left, top, right, bottom = rectangle
    return (GRID[right] - GRID[left]) * (GRID[bottom] - GRID[top])


def random_shape(rng: np.random.Generator) -> Shape:
    """A single split, a double split, a centre against its surround, a mirrored pair or one rectangle."""

    def lines(count: int, among: int = LINES) -> list[int]:
        return sorted(rng.choice(among, count, replace=False).tolist())

    top, bottom = lines(2)
    match rng.choice(("single", "double", "central", "mirrored", "plain"), p=(0.4, 0.2, 0.1, 0.1, 0.2)):
        case "plain":
            left, right = lines(2)
            return Shape((left, top, right, bottom))
        case "single":
            left, split, right = lines(3)
            first, second = (left, top, split, bottom), (split, top, right, bottom)
        case "double":
            left, inner_left, inner_right, right = lines(4)
            first, second = (inner_left, top, inner_right, bottom), (left, top, right, bottom)
        case "central":
            (left, inner_left, inner_right, right), (top, inner_top, inner_bottom, bottom) = (
                lines(4),
                lines(4),
            )
            first, second = (inner_left, inner_top, inner_right, inner_bottom), (left, top, right, bottom)
        case _:
            left, right = lines(2, LINES // 2 + 1)
            first, second = (left, top, right, bottom), (LINES - 1 - right, top, LINES - 1 - left, bottom)
    if rng.random() < 0.5:
        return Shape(first, second)
    return Shape(_transposed(first), _transposed(second))


def _transposed(rectangle: Rectangle) -> Rectangle:
    left, top, right, bottom = rectangle
    return top, left, bottom, right


def outputs(densities: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """What densities `[PARAMETERS, channels]` make of responses `[channels, samples]`."""
    density = densities[:, :, None].astype(np.float32)
    exponent = density[OFFSET] + responses * (density[SLOPE] + responses * density[CURVE])
    return density[WEIGHT] / (density[FLOOR] + np.exp(exponent.clip(-32, 32)))


def differential(responses: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """Sigmoids that turn where the Beta distributions fitted to the two classes cross."""
    reach = np.abs(responses).max(axis=1, keepdims=True) * 1.01 + 1e-6
    means, deviations = _moments(responses, class_weights)
    centre, variance = (means / reach + 1) / 2, np.maximum((deviations / reach / 2) ** 2, 1e-8)
    concentration = np.maximum(centre * (1 - centre) / variance - 1, 1e-3)
    a, b = centre * concentration, (1 - centre) * concentration
    between = np.linspace(centre[:, :1], centre[:, 1:], 17)
    likelihoods = (a - 1) * np.log(between) + (b - 1) * np.log1p(-between) - betaln(a, b)
    crossing = np.abs(likelihoods[..., 0] - likelihoods[..., 1]).argmin(axis=0)
    threshold = (2 * between[crossing, np.arange(len(responses)), 0] - 1) * reach[:, 0]
    slope = _STEEPNESS / deviations.mean(axis=1)
    return _densities(len(responses), {FLOOR: 1, OFFSET: slope * threshold, SLOPE: -slope})


def symmetric(responses: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """Bells about zero, as wide as the responses of the positive class."""
    means, deviations = _moments(responses, class_weights)
    return _densities(len(responses), {CURVE: 0.5 / (means[:, 0] ** 2 + deviations[:, 0] ** 2)})


def _moments(responses: np.ndarray, class_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and deviations `[channels, 2]` under weights `[samples, 2]`, the positive class first."""
    means = responses @ class_weights
    variances = (responses * responses) @ class_weights - means * means
    return means.astype(float), np.sqrt(np.maximum(variances, 1e-4), dtype=float)


def _densities(channels: int, values: dict[int, np.ndarray | float]) -> np.ndarray:
    densities = np.zeros((PARAMETERS, channels))
    for parameter, value in {WEIGHT: 1.0, **values}.items():
        densities[parameter] = value
    return densities
