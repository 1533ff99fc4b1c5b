"""One annotated image, and finding its file from the name that an annotation tool wrote."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from attrs import field, frozen

from dsl.results import Box
from recognizers.errors import InputError


@frozen
class Annotated:
    image: Path
    size: tuple[int, int]  # width and height, as the annotations state them
    boxes: tuple[tuple[str, Box], ...]
    mask: Path | None = None  # a pixel's value is its category's id, or 0 if it has no label
    categories: Mapping[str, int] = field(factory=dict)  # the id of each label in the whole set
    crowds: tuple[tuple[str, Box], ...] = ()  # areas full of things that were not boxed one by one
    image_id: int | str | None = None


def label_of(name: object) -> str:
    """A label as a grammar would spell it: `Shop front` is `shop_front`."""
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def checked_box(corners: Sequence[float]) -> Box:
    left, top, right, bottom = map(float, corners)
    if not math.isfinite(left + top + right + bottom):
        raise ValueError("a box has a coordinate that is not a number")
    # Tools write a negative size for a box that was dragged up or to the left.
    return min(left, right), min(top, bottom), max(left, right), max(top, bottom)


def has_area(box: Box) -> bool:
    return box[2] > box[0] and box[3] > box[1]


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turns the ways in which a reader fails on malformed content into one message."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from None
    except Exception as error:
        raise InputError(f"{place}: {getattr(error, 'reason', None) or error}") from None


def find_image(name: str, annotations: Path, is_own_file: bool = False) -> Path:
    """Tools write paths of their own machine, so try ever shorter tails in the usual folders."""
    folder = annotations.parent
    root = Path(os.path.normpath(folder / ".."))
    subset = annotations.stem.removeprefix("instances_")
    places = (folder, folder / "images", root / "images" / subset, root / subset, root / "images")
    places_of_voc = (root / "JPEGImages", root)
    name = name.replace("\\", "/")
    for spelling in _spellings(name):
        parts = Path(spelling).parts
        for start in range(len(parts)):
            for place in (*places, *places_of_voc):
                if os.path.isfile(path := place.joinpath(*parts[start:])):  # noqa: PTH113, never raises
                    return path
    # A tool may leave out the suffix, or the image may have been renamed together with its annotations.
    for place in (folder, *places_of_voc[:1], root / "images"):
        for stem in (name, annotations.stem)[: 1 + is_own_file]:
            for suffix in (".jpg", ".jpeg", ".png", ".JPG", ".JPEG", ".PNG"):
                if os.path.isfile(path := place / (stem + suffix)):  # noqa: PTH113
                    return path
    return folder / name


def _spellings(name: str) -> Iterator[str]:
    yield name
    # Label Studio writes URLs, and puts a hash before the name of an upload.
    yield (name := unquote(name.rpartition("?d=")[2]))
    yield re.sub(r"(^|/)[0-9a-f]{8}(-|__)", r"\1", name)
    yield unicodedata.normalize("NFC", name)
    yield unicodedata.normalize("NFD", name)


def find_mask(image: Path) -> Path | None:
    """`masks/a.png` for `images/a.jpg`."""
    for folder in image.parents:
        if folder.name == "images":
            mask = folder.with_name("masks") / image.relative_to(folder).with_suffix(".png")
            return mask if mask.is_file() else None
    return None
