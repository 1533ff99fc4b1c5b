"""Straightening an oblique photograph of a plane, and mapping results back."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from PIL import Image

from recognizers.errors import InputError
from recognizers.vanishing import vanishing_points

_FOCAL_LENGTH = 0.8  # in longer sides: a phone's main camera. It sets only the proportions.
_MOST_STRETCH = 1.7  # of depth; parts of the plane farther off than this times the middle are left out
_MOST_PIXELS = 2_000_000


@frozen(eq=False)
class Plane:
    matrix: np.ndarray  # the homography from the straightened picture to the original
    size: tuple[int, int]  # of the straightened picture

    def straighten(self, image: Image.Image, is_mask: bool = False) -> Image.Image:
        """What lies outside the original is black."""
        factor = max(int(np.sqrt(image.width * image.height / (self.size[0] * self.size[1]))), 1)
        factor = 1 if is_mask else factor
        matrix = np.diag([1 / factor, 1 / factor, 1]) @ self.matrix
        return (image.reduce(factor) if factor > 1 else image).transform(
            self.size,
            Image.Transform.PERSPECTIVE,
            (matrix / matrix[2, 2]).ravel()[:8].tolist(),
            Image.Resampling.NEAREST if is_mask else Image.Resampling.BILINEAR,
        )

    def to_original(self, points: ArrayLike) -> np.ndarray:
        """Points `[..., 2]` of the straightened picture, in the original."""
        return _projected(self.matrix, points)

    def to_straight(self, points: ArrayLike) -> np.ndarray:
        return _projected(np.linalg.inv(self.matrix), points)


def find_plane(image: Image.Image, corners: Sequence[Sequence[float]] | None = None) -> Plane | None:
    """The picture's main plane, or None to leave it alone. `corners` are a rectangle's, in any order."""
    if corners is not None:
        return _from_corners(corners)
    if (points := vanishing_points(image)) is None:
        return None
    side, middle = max(image.size), np.array(image.size) / 2
    rays = [point / np.linalg.norm(point * (1, 1, _FOCAL_LENGTH)) for point in points]
    if abs(rays[0] @ (rays[1] * (1, 1, _FOCAL_LENGTH**2))) > 0.5:
        return None  # far from a right angle, so no wall
    to_pixels = np.array([[side, 0, middle[0]], [0, side, middle[1]], [0, 0, 1]])
    matrix = to_pixels @ np.column_stack([rays[0] / side, rays[1] / side, (0, 0, 1)])
    steps = np.linspace(0, 1, 33)
    grid = np.stack([*np.meshgrid(steps * image.width, steps * image.height), np.ones((33, 33))]).reshape(
        3, -1
    )
    x, y, nearness = np.linalg.solve(matrix, grid)
    straight = np.stack([x, y])[:, nearness > 1 / _MOST_STRETCH] / nearness[nearness > 1 / _MOST_STRETCH]
    start, span = straight.min(axis=1), np.ptp(straight, axis=1)
    return _sized(
        matrix @ [[span[0], 0, start[0]], [0, span[1], start[1]], [0, 0, 1]], span, middle.prod() * 4
    )


def _from_corners(corners: Sequence[Sequence[float]]) -> Plane:
    try:
        points = np.array(corners, float).reshape(4, 2)
    except (ValueError, TypeError):
        raise InputError("corners are four points, each an x and a y") from None
    offsets = points - points.mean(axis=0)
    points = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(points, -1, axis=0) - points
    following = np.roll(sides, -1, axis=0)
    if not (sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0] >= 1).all():
        raise InputError("the four corners must be those of a convex shape, with no three in a line")
    lengths = np.linalg.norm(sides, axis=1)
    rightwards = sides[:, 0] / lengths
    top = int(np.argmax(rightwards - np.roll(rightwards, 2)))
    points, lengths = np.roll(points, -top, axis=0), np.roll(lengths, -top)
    return _sized(from_unit_square(points), (lengths[:2] + lengths[2:]) / 2, _MOST_PIXELS)


def from_unit_square(corners: ArrayLike) -> np.ndarray:
    """The homography that takes the unit square to four corners, in order from (0, 0) by way of (1, 0)."""
    # The unit square's corner (1, 1) is a mix of the other three, and so is its image.
    first, second, third, fourth = np.column_stack([np.asarray(corners), np.ones(4)])
    a, b, c = np.linalg.solve(np.column_stack([second, fourth, -first]), third)
    return np.column_stack([a * second - c * first, b * fourth - c * first, c * first])


def _sized(homography: np.ndarray, span: np.ndarray, most_pixels: float) -> Plane:
    shrink = min(np.sqrt(min(most_pixels, _MOST_PIXELS) / span.prod()), 16_000 / span.max(), 1)
    width, height = (max(round(float(length * shrink)), 1) for length in span)
    return Plane(homography @ np.diag([1 / width, 1 / height, 1]), (width, height))


def _projected(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    mapped = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]
