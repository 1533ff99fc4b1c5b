"""Probability maps for `Colour`, with the background's colours and the noise read from the image."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from recognizers.evidence.looks import Colour
from recognizers.jit import entry, kernel

_USUAL_REACH = 70.0  # how far, in RGB of 0..255, light and print may move a colour
_MOST_BACKGROUNDS = 12
_WIDEST_BLUR = 8
_HALO = 4
_FADING_FORGIVEN = 0.9


def colour_maps(image: Image.Image, colours: Sequence[Colour]) -> list[np.ndarray]:
    """For each colour, the share of each pixel that it covers."""
    distinct = list(dict.fromkeys(colours))
    wanted = np.array([colour.rgb for colour in distinct], np.float32)
    pixels, noise = _denoised(image, wanted)
    palette, reach = _palette(pixels, noise, distinct)
    labels = np.empty(pixels.shape[:2], np.int32)
    _label(pixels, palette, reach, labels)
    _remove_halos(pixels, labels.copy(), labels)
    first, second, share = labels.copy(), labels.copy(), np.zeros(labels.shape, np.float32)
    _unmix(pixels, labels, 2 + noise, first, second, share)
    numbers = [[colour.rgb for colour in distinct].index(colour.rgb) for colour in colours]
    return [(first == number) * (1 - share) + (second == number) * share for number in numbers]


def _denoised(image: Image.Image, wanted: np.ndarray) -> tuple[np.ndarray, float]:
    """The pixels, blurred no more than it takes to tell the colours apart, and the noise left in them."""
    pixels = np.asarray(image, np.float32)
    sample = pixels[:: max(1, len(pixels) // 64)]
    steps = sample[:, 2:] - sample[:, :-2]
    # After JPEG most noise is in the brightness, where it moves all three channels together.
    spreads = [np.quantile(np.abs(s), 0.6) for s in (steps, steps.sum(axis=2) / np.sqrt(3)) if s.size]
    noise = float(max(spreads, default=0)) / 1.19  # that quantile for differences of unit normals
    known = np.vstack([wanted, np.median(sample.reshape(-1, 3), axis=0)])
    apart = _distances(wanted, known)
    nearest = apart[apart > max(8, noise / 2)].min(initial=2 * _USUAL_REACH)
    excess = noise / float(nearest / 8)
    if excess <= 1:
        return pixels, noise
    radius = min(0.3 + 0.3 * excess, 3.0)
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius)), np.float32), noise / excess


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first[:, None] - second[None], axis=2)


def _palette(pixels: np.ndarray, noise: float, colours: Sequence[Colour]) -> tuple[np.ndarray, np.ndarray]:
    """The wanted colours and then those of the background, and how far a pixel may be from a wanted one."""
    wanted = np.array([colour.rgb for colour in colours], np.float32)
    common = _common_colours(pixels, noise, len(colours) + _MOST_BACKGROUNDS)
    apart = _distances(wanted, common)
    # A colour owns the common one nearest to it, and others that are hardly farther.
    owned = np.minimum(1.5 * apart.min(axis=1, initial=np.inf) + 10 + noise, _USUAL_REACH)
    stated = np.array([np.nan if colour.spread is None else 2 * 255 * colour.spread for colour in colours])
    is_background = (apart > np.where(np.isnan(stated), owned, stated)[:, None]).all(axis=0)
    # Blur pales a thin line, so against a distant background a colour reaches farther.
    contrast = apart[:, is_background].min(axis=1) if is_background.any() else np.zeros(len(colours))
    reach = np.where(np.isnan(stated), np.clip(0.6 * contrast, _USUAL_REACH + noise, 260), stated)
    palette = np.vstack([wanted, common[is_background]]).astype(np.float32)
    return palette, reach


def _common_colours(pixels: np.ndarray, noise: float, most: int) -> np.ndarray:
    """The colours that fill flat areas, commonest first."""
    step = max(1, int(np.sqrt(pixels.size / 3 / 5000)))
    rows, columns = max(pixels.shape[0] - 3, 0), max(pixels.shape[1] - 3, 0)
    here, *onward = (pixels[n : rows + n : step, n : columns + n : step] for n in range(4))
    change = np.max([np.abs(there - here).sum(axis=2) for there in onward], axis=0)
    flat = here[change <= 8 + 6 * noise]
    least = max(3, here.size / 3 / 200)
    found: list[np.ndarray] = []
    while len(flat) >= least and len(found) < most:
        bins = (flat // 16).astype(int) @ (256, 16, 1)
        centre = np.median(flat[bins == np.bincount(bins).argmax()], axis=0)
        near = np.linalg.norm(flat - centre, axis=1) < 14 + 3 * noise
        if near.sum() < least:
            break
        found.append(flat[near].mean(axis=0))
        flat = flat[~near]
    return np.array(found, np.float32).reshape(-1, 3)


@entry
def _label(pixels: np.ndarray, palette: np.ndarray, reach: np.ndarray, labels: np.ndarray) -> None:
    """The number of each pixel's wanted colour, or -1 for background. Only wanted colours have a reach."""
    wanted = len(reach)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            pixel = (pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2])
            nearest, least, distance = 0, np.inf, 0.0
            for number in range(wanted):
                error = _offset(pixel, palette, number)
                cost = whole = _dot(error, error)
                if wanted < len(palette):  # blur mixes the background in, so that kind of error is cheap
                    ground = (palette[wanted, 0], palette[wanted, 1], palette[wanted, 2])
                    fading = _offset(ground, palette, number)
                    cost -= _FADING_FORGIVEN * max(_dot(error, fading), 0.0) ** 2 / _dot(fading, fading)
                if cost < least:
                    nearest, least, distance = number, cost, whole
            limit = reach[nearest] ** 2
            for number in range(wanted, len(palette)):
                error = _offset(pixel, palette, number)
                limit = min(limit, _dot(error, error))
            labels[row, column] = nearest if distance <= limit else -1


@entry
def _remove_halos(pixels: np.ndarray, raw: np.ndarray, labels: np.ndarray) -> None:
    """Beside a strong edge, a faint change of colour is ringing: give it the label farther out."""
    rows, columns = labels.shape
    for row in range(rows):
        for column in range(columns):
            for dy, dx in ((0, _HALO), (0, -_HALO), (_HALO, 0), (-_HALO, 0)):
                away, facing = (row + dy, column + dx), (row - dy, column - dx)
                if min(away + facing) < 0 or row + abs(dy) >= rows or column + abs(dx) >= columns:
                    continue
                if raw[away] != raw[row, column]:
                    faint = _difference(pixels, (row, column), away)
                    strong = _difference(pixels, (row, column), facing)
                    if _dot(strong, strong) > 9 * _dot(faint, faint):
                        labels[row, column] = raw[away]


@entry
def _unmix(
    pixels: np.ndarray,
    labels: np.ndarray,
    least_step: float,
    first: np.ndarray,
    second: np.ndarray,
    share: np.ndarray,
) -> None:
    """Share each pixel of a blurred edge between the labels on its two sides.

    The blend of two colours may equal a third, which would otherwise outline every edge.
    """
    rows, columns = labels.shape
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            across = _difference(pixels, (row, column - 1), (row, column + 1))
            down = _difference(pixels, (row - 1, column), (row + 1, column))
            sideways = _dot(across, across) > _dot(down, down)
            slope = across if sideways else down
            steepness = np.sqrt(_dot(slope, slope))
            if steepness < 3 * least_step:
                continue
            dy, dx, least = int(not sideways), int(sideways), steepness * max(least_step, steepness / 20)
            start = _foot(pixels, (row, column), -dy, -dx, slope, least)
            end = _foot(pixels, (row, column), dy, dx, slope, least)
            whole, part = _difference(pixels, start, end), _difference(pixels, start, (row, column))
            along = _dot(whole, part)
            if along > 0 and along * along > 0.8 * _dot(whole, whole) * _dot(part, part):
                first[row, column], second[row, column] = labels[start], labels[end]
                share[row, column] = min(along / _dot(whole, whole), 1.0)


Place = tuple[int, int]
Change = tuple[float, float, float]


@kernel
def _foot(pixels: np.ndarray, place: Place, dy: int, dx: int, slope: Change, least: float) -> Place:
    """Where a slope of colour levels out."""
    for _ in range(_WIDEST_BLUR):
        following = (place[0] + dy, place[1] + dx)
        if not (0 <= following[0] < pixels.shape[0] and 0 <= following[1] < pixels.shape[1]):
            break
        if (dy + dx) * _dot(_difference(pixels, place, following), slope) < least:
            break
        place = following
    return place


@kernel
def _difference(pixels: np.ndarray, start: Place, end: Place) -> Change:
    return (
        pixels[end[0], end[1], 0] - pixels[start[0], start[1], 0],
        pixels[end[0], end[1], 1] - pixels[start[0], start[1], 1],
        pixels[end[0], end[1], 2] - pixels[start[0], start[1], 2],
    )


@kernel
def _offset(colour: Change, palette: np.ndarray, number: int) -> Change:
    return colour[0] - palette[number, 0], colour[1] - palette[number, 1], colour[2] - palette[number, 2]


@kernel
def _dot(first: Change, second: Change) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
