"""Labelled views to train on: annotated things, painted pictures and background, all degraded.

A view is RGB bytes with a label for each pixel: 0 for background, else one more than the channel.
"""

import cv2
import numpy as np
from attrs import define

from recognizers.patterns import poses
from recognizers.patterns.expressions import ANY
from recognizers.patterns.training.inventions import invent

View = tuple[np.ndarray, np.ndarray]
UNKNOWN = 255
INVENTIONS = 3000


@define(eq=False)
class Specimen:
    """An annotated thing with its surroundings; `pose` lays the cells of `picture` over `pixels`."""

    pixels: np.ndarray
    picture: np.ndarray
    pose: np.ndarray
    others: list[poses.Box]  # annotated neighbours, whose labels are not known here

    def labels(self, affine: np.ndarray, side: int) -> np.ndarray:
        """The labels of a view, given the map from `pixels` to it."""
        labels = np.zeros((side, side), np.uint8)
        for left, top, right, bottom in self.others:
            corners = np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
            cv2.fillPoly(labels, [(corners @ affine.T).round().astype(np.int32)], (UNKNOWN,))
        own = _warped(
            (self.picture + 1).astype(np.uint8), affine @ self.from_cells(), side, cv2.INTER_NEAREST
        )
        return np.where(own > 0, own, labels)

    def from_cells(self) -> np.ndarray:
        rows, columns = self.picture.shape
        return np.vstack([poses.matrix(self.pose), [0, 0, 1]]) @ [
            [1, 0, -columns / 2],
            [0, 1, -rows / 2],
            [0, 0, 1],
        ]


def _warped(
    pixels: np.ndarray, affine: np.ndarray, side: int, how: int, border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    # OpenCV puts whole numbers at the centres of pixels; poses put them at the corners.
    centred = affine[:2].copy()
    centred[:, 2] += (centred[:, 0] + centred[:, 1]) / 2 - 0.5
    return cv2.warpAffine(pixels, centred, (side, side), flags=how, borderMode=border)


def _shrunk(pixels: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixels reduced so that `affine` does not alias, and the map from those."""
    zoom = np.hypot(affine[0, 0], affine[1, 0])
    if zoom > 0.75:
        return pixels, affine
    height, width = pixels.shape[:2]
    size = max(1, round(width * zoom * 1.2)), max(1, round(height * zoom * 1.2))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), affine * [
        width / size[0],
        height / size[1],
        1,
    ]


class Studio:
    """Makes views of one side, of things whose longer side is within `sizes`, off centre by `drift`."""

    def __init__(
        self,
        pictures: list[np.ndarray],
        palettes: list[np.ndarray],
        grounds: list[np.ndarray],
        side: int,
        sizes: tuple[float, float],
        drift: float,
        rng: np.random.Generator,
    ) -> None:
        self.pictures, self.palettes, self.grounds = pictures, palettes, grounds
        self.side, self.sizes, self.drift, self.rng = side, sizes, drift, rng
        self.inventions: dict[int, np.ndarray] = {}

    def background(self) -> View:
        ground = self.grounds[self.rng.integers(len(self.grounds))]
        span = int(self.rng.uniform(0.4, 1) * min(ground.shape[:2])) + 1
        top, left = (int(self.rng.random() * (length - span + 1)) for length in ground.shape[:2])
        pixels = cv2.resize(ground[top : top + span, left : left + span], (self.side, self.side))
        return pixels, np.zeros((self.side, self.side), np.uint8)

    def photographed(self, specimen: Specimen) -> View:
        rows, columns = specimen.picture.shape
        length = np.exp(specimen.pose[poses.LOG_UNIT]) * max(rows, columns)
        affine = self._placement(length, specimen.pose[:2], 0.6)
        if self.rng.random() < 0.1:
            affine[0] = np.array([0, 0, self.side]) - affine[0]
        pixels = _warped(*_shrunk(specimen.pixels, affine), self.side, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        labels = specimen.labels(affine, self.side)
        self._cover(pixels, labels)
        if length > 30 and self.rng.random() < 0.4:
            pixels = self._blurred(pixels, length * np.hypot(*affine[:, 0]))
        return pixels, labels

    def painted(self) -> View:
        rng = self.rng
        pixels, labels = self.background()
        if rng.random() < 0.12:
            pixels[:] = (
                rng.uniform(0, 255) + rng.normal(0, 25, 3).clip(-60, 60) if rng.random() < 0.7 else 128
            )
        palette = self._palette()
        picture = self._picture()
        length = min(
            max(picture.shape), min(picture.shape) * rng.uniform(2, 6)
        )  # a long one may leave the view
        affine = self._placement(length, np.array(picture.shape[::-1]) / 2, 1.0)
        if rng.random() < 0.25:
            neighbour, beside = self._picture(), affine.copy()
            gap = rng.uniform(0.98, 1.1)
            steps = [(0, picture.shape[0]), (0, -neighbour.shape[0]), (picture.shape[1], 0)][rng.integers(3)]
            beside[:, 2] += affine[:, :2] @ steps * gap
            self._paint(pixels, labels, neighbour, beside, palette)
        self._paint(pixels, labels, picture, affine, palette)
        self._cover(pixels, labels)
        if rng.random() < 0.85:
            pixels = self._blurred(pixels, length * np.hypot(*affine[:, 0]))
        return pixels, labels

    def _picture(self) -> np.ndarray:
        if self.rng.random() < 0.6:
            return self.pictures[self.rng.integers(len(self.pictures))]
        if (number := int(self.rng.integers(INVENTIONS))) not in self.inventions:
            self.inventions[number] = invent(self.pictures, len(self.palettes[0]), self.rng)
        return self.inventions[number]

    def _palette(self) -> np.ndarray:
        rng = self.rng
        share = min(1.0, max(0.0, rng.uniform(-0.15, 1.3)))
        palette = share * self.palettes[0] + (1 - share) * self.palettes[-1]
        palette = palette + rng.normal(0, 10, palette.shape)
        brightest = palette.max(0)
        palette += (brightest - palette) * 0.5 * rng.random((len(palette), 1)) ** 4  # faded paint
        return (palette * np.exp(rng.uniform(-1.6, 0.3) * (rng.random() < 0.7))).clip(0, 255)

    def _placement(self, length: float, centre: np.ndarray, freedom: float) -> np.ndarray:
        rng = self.rng
        size = np.exp(rng.uniform(*np.log(self.sizes)))
        x, y, stretch, tilt, shear = rng.normal(
            0, [self.drift, self.drift, 0.09 * freedom, 0.08 * freedom, 0.03]
        )
        affine = poses.matrix(
            np.array([self.side / 2 + x, self.side / 2 + y, np.log(size / length), stretch, tilt, shear])
        )
        affine[:, 2] -= affine[:, :2] @ centre
        return affine

    def _paint(
        self,
        pixels: np.ndarray,
        labels: np.ndarray,
        picture: np.ndarray,
        affine: np.ndarray,
        palette: np.ndarray,
    ) -> None:
        rng = self.rng
        table = np.zeros((256, 1, 4), np.uint8)
        table[1 : len(palette) + 1, 0] = np.c_[palette, np.full(len(palette), 255)]
        margin = 5
        numbers = np.pad((picture - ANY).astype(np.uint8), margin)
        affine = affine.copy()
        affine[:, 2] -= affine[:, :2].sum(1) * margin
        paint = cv2.LUT(cv2.merge([numbers] * 4), table)
        if rng.random() < 0.5:  # an edging that is no part of the pattern
            reach = 2 * int(rng.integers(1, 4)) + 1
            edging = cv2.dilate(paint[..., 3], np.ones((reach, reach), np.uint8)) > paint[..., 3]
            paint[edging] = (*palette.max(0) * rng.uniform(0.6, 1), 255)
        if rng.random() < 0.3:  # glare thins dark strokes, and ink thickens them
            spread = cv2.dilate if rng.random() < 0.65 else cv2.erode
            paint[..., :3] = spread(paint, np.ones((3, 3), np.uint8))[..., :3] // 2 + paint[..., :3] // 2
        paint = _warped(*_shrunk(paint, affine), self.side, cv2.INTER_LINEAR)
        clear = cv2.merge([255 - paint[..., 3]] * 3)
        cv2.add(cv2.multiply(pixels, clear, scale=1 / 255), np.ascontiguousarray(paint[..., :3]), pixels)
        own = _warped(numbers, affine, self.side, cv2.INTER_NEAREST)
        np.copyto(labels, own, where=own > 0)

    def _cover(self, pixels: np.ndarray, labels: np.ndarray) -> None:
        """Now and then, put something in front. It is background, whatever lies behind it."""
        rng = self.rng
        if rng.random() > 0.18:
            return
        mask = np.zeros(labels.shape, np.uint8)
        size = float(np.mean(self.sizes))
        centre, sides = (
            self.side / 2 + size * rng.uniform(-0.45, 0.45, 2),
            size * 0.43 * np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.5) * np.array([1, -1])),
        )
        shape = (tuple(centre), tuple(sides), rng.choice([0, rng.uniform(0, 180)]))
        if rng.random() < 0.6:
            cv2.fillPoly(mask, [cv2.boxPoints(shape).astype(np.int32)], (1,))
        else:
            cv2.ellipse(mask, shape, (1,), -1)
        plain = (rng.uniform(0, 220) + rng.normal(0, 30, 3) * rng.integers(4)).clip(0, 255).astype(np.uint8)
        np.copyto(pixels, self.background()[0] if rng.random() < 0.5 else plain, where=mask[..., None] > 0)
        labels[mask > 0] = 0

    def _blurred(self, pixels: np.ndarray, size: float) -> np.ndarray:
        """The view as a poor camera sees it from afar, the thing being `size` pixels long in it now."""
        rng = self.rng
        share = min(1.0, np.exp(rng.uniform(np.log(15), np.log(60))) / size)
        side = round(self.side * share)
        blur = rng.uniform(0.2, 0.9, 2) / share
        small = cv2.resize(cv2.GaussianBlur(pixels, (0, 0), blur[0], sigmaY=blur[1]), (side, side))
        small = cv2.add(small, np.asarray(rng.normal(0, rng.uniform(0, 4), small.shape)), dtype=cv2.CV_8U)
        if rng.random() < 0.4:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 92))]
            small = np.asarray(
                cv2.imdecode(cv2.imencode(".jpg", small[..., ::-1], quality)[1], cv2.IMREAD_COLOR)
            )[..., ::-1]
        return cv2.resize(small, (self.side, self.side))


def relit(views: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A stack of views, each under other light: exposure, cast, saturation, haze and a shadow's slope."""
    count, side = views.shape[:2]
    strength = rng.random((count, 1, 1)) < 0.8
    saturation = np.exp(rng.normal(-0.1, 0.3, (count, 1, 1)) * strength)
    gains = np.exp((rng.normal(0, 0.4, (count, 1, 1)) + rng.normal(0, 0.08, (count, 3, 1))) * strength)
    mixes = gains * (saturation * np.eye(3) + (1 - saturation) / 3)
    haze = 50 * rng.random((count, 1, 1)) ** 5 * np.exp(rng.normal(0, 0.15, (count, 3, 1))) * strength
    colours = np.concatenate([mixes, haze], axis=2)
    ramp = np.linspace(-1, 1, side, dtype=np.float32)
    lit = np.empty_like(views)
    for view, colour, out in zip(views, colours, lit, strict=True):
        if rng.random() < 0.15:
            across, down = rng.normal(0, 2.5, 2)
            shade = 1 - rng.uniform(0.1, 0.6) * (0.5 + across * ramp + down * ramp[:, None]).clip(0, 1)
            view = (view * shade[..., None]).astype(np.uint8)
        cv2.transform(view, colour, out)
    return lit
