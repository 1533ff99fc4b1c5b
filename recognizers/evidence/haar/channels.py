"""The paper's six channels of an image, as one integral image."""

import math

import numpy as np
from PIL import Image

from recognizers.evidence.haar.lanes import LANES

CHANNELS = ("hue", "saturation", "intensity", "edges", "horizontal gradient", "vertical gradient")
WORKING_PIXELS = 160_000  # every image is seen at this size, so its resolution does not matter

_LEAST_CONTRAST = 0.08  # below this, stretching would turn noise into structure
_WEAK_EDGE, _STRONG_EDGE = 0.15, 0.3


def integral_image(image: Image.Image) -> np.ndarray:
    """`float32[rows + 1, columns + 1, LANES]`: the sums of each channel above and to the left."""
    scale = math.sqrt(WORKING_PIXELS / (image.width * image.height))
    columns, rows = (min(max(round(side * scale), 2), WORKING_PIXELS // 2) for side in image.size)
    small = image.resize((columns, rows), Image.Resampling.BILINEAR, reducing_gap=3)
    integral = _aligned_zeros((rows + 1, columns + 1, LANES))
    for lane, channel in enumerate(channels(small)):
        # Centred sums stay small enough for float32, and the outside of the image reads as average.
        integral[1:, 1:, lane] = (channel - channel.mean()).cumsum(axis=1)
    for row in range(1, rows):  # several times faster than cumsum along the first axis
        integral[row + 1] += integral[row]
    return integral


def _aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """So that no pixel's lanes straddle two cache lines."""
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + math.prod(shape)].reshape(shape)


def channels(image: Image.Image) -> list[np.ndarray]:
    from scipy import ndimage

    hue, saturation, _ = (np.asarray(band, np.float32) / 255 for band in image.convert("HSV").split())
    intensity = np.asarray(image.convert("L"), np.float32) / 255
    intensity /= max(intensity.std(), _LEAST_CONTRAST)
    down, across = np.gradient(ndimage.gaussian_filter(intensity, 0.7))
    edges = _canny(across, down).astype(np.float32)
    return [_relative(hue, saturation), saturation, intensity, edges, np.abs(across), np.abs(down)]


def _relative(hue: np.ndarray, saturation: np.ndarray) -> np.ndarray:
    """Hue is an angle, and noise in grey: measure it from the image's own, and fade it with colour."""
    angle = hue * (2 * math.pi)
    usual = math.atan2((saturation * np.sin(angle)).sum(), (saturation * np.cos(angle)).sum())
    return (1 - np.cos(angle - usual)) * np.minimum(saturation * 5, 1)


def _canny(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    strength = np.sqrt(across * across + down * down)
    padded, (rows, columns) = np.pad(strength, 1), strength.shape

    def peaks(dy: int, dx: int) -> np.ndarray:
        ahead = padded[1 + dy :, 1 + dx :][:rows, :columns]
        behind = padded[1 - dy :, 1 - dx :][:rows, :columns]
        return (strength >= ahead) & (strength > behind)

    slope = math.tan(math.pi / 8)
    level, upright = np.abs(down) <= slope * np.abs(across), np.abs(across) <= slope * np.abs(down)
    slanted, falling = ~(level | upright), across * down > 0
    ridge = (level & peaks(0, 1)) | (upright & peaks(1, 0))
    ridge |= slanted & ((falling & peaks(1, 1)) | (~falling & peaks(1, -1)))
    ridge &= strength > _WEAK_EDGE
    lines, count = ndimage.label(ridge, np.ones((3, 3)))
    is_strong = np.zeros(count + 1, bool)
    is_strong[lines[ridge & (strength > _STRONG_EDGE)]] = True
    return is_strong[lines]
