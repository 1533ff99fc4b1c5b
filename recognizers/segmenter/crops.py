"""Random training crops, at many scales, in many lights and behind obstructions."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from recognizers.evidence.layout import SHOWN_PIXELS, STRIDE

CROP = 256
CELLS = CROP // STRIDE
_SIZE = (CROP, CROP)


@frozen
class Example:
    image: Image.Image
    boxes: np.ndarray  # class, left, top, right, bottom
    mask: Image.Image | None = None  # class + 1, else 0


@frozen
class Crop:
    pixels: np.ndarray  # CROP x CROP x RGB, in 0..1
    boxes: np.ndarray  # in cells
    mask: np.ndarray | None
    blocked: np.ndarray  # the share of each cell that is hidden


def draw_crop(
    examples: Sequence[Example], backgrounds: Sequence[Image.Image], rng: Generator, faithful: bool = False
) -> Crop:
    """A `faithful` crop is not mirrored, and is near the scale at which pictures are parsed."""
    blocked = Image.new("L", _SIZE)
    if rng.random() < 0.06:
        image, boxes, mask = _background(backgrounds, rng), np.zeros((0, 5)), None
    else:
        image, boxes, mask = _cut(examples[int(rng.integers(len(examples)))], rng, faithful)
        if rng.random() < 0.4:
            blocked = _obstruction(rng)
            texture = _scenery(backgrounds, rng) if backgrounds and rng.random() < 0.7 else _leaves(rng)
            image.paste(texture, mask=blocked)
    if rng.random() < 0.15:
        image = image.filter(ImageFilter.BoxBlur(rng.uniform(0.2, 1.0)))
    return Crop(_relit(image, rng), boxes, mask, np.asarray(blocked.reduce(STRIDE), np.float32) / 255)


def _cut(
    example: Example, rng: Generator, faithful: bool
) -> tuple[Image.Image, np.ndarray, np.ndarray | None]:
    size = np.array(example.image.size)
    zoom = rng.uniform(-0.35, 0.4) if rng.random() < 0.85 else rng.uniform(-0.7, 1.4)
    scale = np.sqrt(SHOWN_PIXELS / size.prod()) * np.exp(
        (zoom + rng.uniform(-0.14, 0.14, 2)) * (0.6 if faithful else 1)
    )
    span = np.minimum(CROP / scale, size)
    start = np.clip(rng.uniform(-span / 4, size - span * 3 / 4), 0, size - span)
    width, height = np.clip(np.round(span * scale / STRIDE).astype(int), 1, CELLS) * STRIDE
    region = (*start, *np.minimum(start + span, size))
    image = example.image.resize((width, height), Image.Resampling.BILINEAR, region)
    mask = example.mask and example.mask.resize((width, height), Image.Resampling.NEAREST, region)
    corners = (example.boxes[:, 1:] - np.tile(start, 2)) * np.tile((width, height) / span, 2)
    seen = np.clip(corners, 0, (width, height, width, height))
    if rng.random() < 0.5 and not faithful:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        mask = mask and mask.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        seen[:, [0, 2]] = width - seen[:, [2, 0]]
    kept = (seen[:, 2:] - seen[:, :2] > np.minimum(0.3 * (corners[:, 2:] - corners[:, :2]), 8)).all(axis=1)
    boxes = np.column_stack([example.boxes[kept, 0], seen[kept] / STRIDE])
    whole = (0, 0, CROP, CROP)  # what the picture does not fill is black, as after rectification
    return image.crop(whole), boxes, np.asarray(mask.crop(whole)) if mask else None


def _noise(cells: int, rng: Generator) -> np.ndarray:
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(_SIZE, Image.Resampling.BILINEAR))


def _obstruction(rng: Generator) -> Image.Image:
    """Ragged blobs, solid or full of gaps."""
    field = _noise(int(rng.integers(3, 8)), rng) + 0.35 * _noise(16, rng)
    field += rng.uniform(0.1, 0.6) * _noise(int(rng.integers(40, 128)), rng)
    level = np.quantile(field[::8, ::8], 1 - rng.uniform(0.08, 0.45))
    return Image.fromarray((np.clip((field - level) * rng.uniform(4, 20), 0, 1) * 255).astype(np.uint8))


def _leaves(rng: Generator) -> Image.Image:
    colour = np.array([rng.uniform(0.5, 1.15), 1, rng.uniform(0.25, 0.95)]) * rng.uniform(25, 150)
    light = 0.3 * _noise(10, rng) + 0.3 * _noise(40, rng) + rng.uniform(0.2, 0.6) * _noise(128, rng)
    pixels = np.exp(light * rng.uniform(0.5, 1.3))[..., None] * colour.astype(np.float32)
    return Image.fromarray(np.minimum(pixels, 255).astype(np.uint8))


def _scenery(backgrounds: Sequence[Image.Image], rng: Generator) -> Image.Image:
    image = backgrounds[int(rng.integers(len(backgrounds)))]
    span = min(image.size) * rng.uniform(0.2, 0.9)
    left, top = rng.uniform(0, image.width - span), (image.height - span) * rng.random() ** 2
    return image.resize(_SIZE, Image.Resampling.BILINEAR, (left, top, left + span, top + span))


def _background(backgrounds: Sequence[Image.Image], rng: Generator) -> Image.Image:
    """A picture of nothing: scenery, leaves, noise or a plain colour, at times with a black corner."""
    if backgrounds and rng.random() < 0.65:
        image = _scenery(backgrounds, rng)
    elif rng.random() < 0.25:
        image = _leaves(rng)
    else:
        grain = rng.standard_normal((*_SIZE, rng.choice([1, 3])), np.float32) * rng.choice([0, 5, 30, 80])
        image = Image.fromarray(
            np.clip(rng.uniform(0, 255) + rng.normal(0, 20, 3) + grain, 0, 255).astype("B")
        )
    if rng.random() < 0.3:
        ImageDraw.Draw(image).polygon([(0, 0), (rng.uniform(0, CROP), 0), (0, rng.uniform(0, CROP))], "black")
    return image


def _relit(image: Image.Image, rng: Generator) -> np.ndarray:
    pixels = np.asarray(image, np.float32) / 255
    saturation = rng.uniform(0.6, 1.4) if rng.random() < 0.95 else 0.0
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.uniform(0.7, 1.25) * rng.normal(1, 0.05, 3)
    pixels = (pixels + 1e-6) ** np.float32(np.exp(rng.uniform(-0.35, 0.4))) @ mixing.astype(np.float32)
    if rng.random() < 0.2:
        shadow = np.clip(_noise(3, rng) * 20, 0, 1)[..., None]
        pixels *= 1 - shadow * (rng.uniform(0.4, 0.85) * np.array([1.05, 1, 0.95])).astype(np.float32)
    if rng.random() < 0.15:
        pixels += rng.standard_normal((*_SIZE, 1), np.float32) * rng.uniform(0, 0.03)
    return np.clip(pixels, 0, 1)
