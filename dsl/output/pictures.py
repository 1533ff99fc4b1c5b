"""Results as pictures: overlays for people, and label masks for programs."""

import colorsys
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from dsl.results import Detection, Node, corners_of
from recognizers.errors import InputError

_LONGEST_OVERLAY = 2048
_MOST_REPEATS = 5  # with more, captions would crowd the picture, and a legend names the colours
_SIGNATURE_KEY = "Software"


def label_colour(number: int) -> tuple[int, int, int]:
    """Steps of the golden angle keep any few labels far apart in hue."""
    red, green, blue = colorsys.hsv_to_rgb((0.36 + 0.382 * (number - 1)) % 1, 0.85, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def overlay(image: Image.Image, word: Node, label_ids: Mapping[str, int]) -> Image.Image:
    """The image with its detections outlined and named, and the scopes that hold several in white."""
    scale = min(1, _LONGEST_OVERLAY / max(image.size))
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    picture = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
    return overlay_at(picture, scale, word, label_ids)


def overlay_at(picture: Image.Image, scale: float, word: Node, label_ids: Mapping[str, int]) -> Image.Image:
    """Draws on a copy of the image that has been reduced by `scale`."""
    size = picture.size
    draw, width = ImageDraw.Draw(picture, "RGBA"), max(round(max(size) / 500), 2)
    for node in word.walk():
        if node is not word and len(node.children) > 1:
            points = _outline(node, scale)
            draw.line([*points, points[0]], (255, 255, 255, 170), width // 2)
    detections = word.detections
    colours = {found.label: label_colour(label_ids.get(found.label, 0)) for found in detections}
    for found in detections:
        points = _outline(found, scale)
        draw.polygon(points, (*colours[found.label], 40))
        draw.line([*points, points[0]], colours[found.label], width)
    font = ImageFont.load_default(6 * width)
    if len(detections) - len(colours) <= _MOST_REPEATS:
        captions = [(d.label, d.box[0] * scale, d.box[1] * scale - 7 * width) for d in detections]
    else:
        captions = [(label, 0, 8 * width * row) for row, label in enumerate(colours)]
    for label, x, y in captions:
        place = max(min(x, size[0] - font.getlength(label) - 2), 2), max(y, 0)
        draw.text(place, label, colours[label], font, stroke_width=width // 2, stroke_fill="black")
    return picture


def _outline(thing: Node | Detection, scale: float) -> list[tuple[float, float]]:
    corners = thing.polygon or corners_of(thing.box)
    return [(x * scale - 0.5, y * scale - 0.5) for x, y in corners]  # Pillow counts from pixel centres


def paint(canvas: Image.Image, detection: Detection, value: int, scale: float = 1.0) -> None:
    if detection.polygon:
        ImageDraw.Draw(canvas).polygon(_outline(detection, scale), value)
    else:
        ends = zip(detection.box, canvas.size * 2, strict=True)
        left, top, right, bottom = (round(min(max(edge * scale, 0), limit)) for edge, limit in ends)
        if right > left and bottom > top:
            ImageDraw.Draw(canvas).rectangle((left, top, right - 1, bottom - 1), value)


def label_mask(size: tuple[int, int], detections: Iterable[Detection], ids: Mapping[str, int]) -> Image.Image:
    """A pixel's value is its label's id, and 0 is background. Later detections cover earlier ones."""
    is_wide = max(ids.values(), default=0) > 255
    mask = Image.new("I" if is_wide else "L", size)
    for detection in detections:
        paint(mask, detection, ids[detection.label])
    if is_wide:
        return mask.convert("I;16")
    mask.putpalette([0, 0, 0, *(part for number in range(1, 256) for part in label_colour(number))])
    return mask


def png(picture: Image.Image, kind: str) -> bytes:
    """The file's bytes, signed so that a later run knows that it may replace them."""
    notes, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text(_SIGNATURE_KEY, _signature(kind))
    picture.save(buffer, "PNG", pnginfo=notes, compress_level=1)
    return buffer.getvalue()


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse to write over anything but a picture of the same kind from an earlier run."""
    if not path.exists():
        return
    try:
        with PngImagePlugin.PngImageFile(path) as picture:
            notes: dict[Any, Any] = picture.info
    except (OSError, SyntaxError, ValueError):
        notes = {}
    if notes.get(_SIGNATURE_KEY) != _signature(kind):
        raise InputError(f"{path} exists and is not an earlier run's {kind}; choose another folder")


def _signature(kind: str) -> str:
    return f"image-grammars {kind}"
