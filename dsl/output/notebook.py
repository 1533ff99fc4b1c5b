"""Words and results as pictures in Jupyter."""

import sys

from PIL import Image

from dsl.output.pictures import overlay_at, png
from dsl.results import Node

_LONGEST = 640
_BLANK = (64, 64, 64)


def backdrop(image: Image.Image) -> Image.Image | None:
    """A small copy for a result to keep. Outside a notebook nobody would see it, so there is none."""
    return image.resize(_shown(image.size), reducing_gap=1.5) if "IPython" in sys.modules else None


def word_png(word: Node, behind: Image.Image | None = None) -> bytes:
    size = max(word.box[2], 1), max(word.box[3], 1)
    picture = behind.copy() if behind else Image.new("RGB", _shown(size), _BLANK)
    labels = sorted({found.label for found in word.detections})
    numbers = {label: number for number, label in enumerate(labels, 1)}
    return png(overlay_at(picture, picture.width / size[0], word, numbers), "overlay")


def _shown(size: tuple[float, float]) -> tuple[int, int]:
    scale = min(1, _LONGEST / max(size))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
