"""Names for the pictures that are written for images, such that no two collide."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path


def common_folder(images: Sequence[str]) -> Path:
    try:
        return Path(os.path.commonpath({_absolute(image).parent for image in images}))
    except ValueError:  # on different drives
        return Path()


def distinct_stems(images: Sequence[str]) -> list[str]:
    """Each image's path below the common folder, without its suffix unless another image has that stem."""
    root = common_folder(images)
    paths = [_below(root, _absolute(image)) for image in images]
    shorts = [os.path.splitext(path)[0] for path in paths]  # noqa: PTH122, 50,000 paths
    uses = Counter(map(_folded, shorts))
    stems, taken = [], set()
    for path, short in zip(paths, shorts, strict=True):
        stem, copy = (short if uses[_folded(short)] == 1 else path), 1
        while _folded(stem) in taken:
            stem = f"{path}-{(copy := copy + 1)}"
        taken.add(_folded(stem))
        stems.append(stem)
    return stems


def _absolute(image: str) -> Path:
    return Path(os.path.abspath(image))  # noqa: PTH100, it must drop `..` and leave links alone


def _below(root: Path, path: Path) -> str:
    return str(path.relative_to(root)) if path.is_relative_to(root) else str(path).replace(":", "")


def _folded(name: str) -> str:
    """Many file systems ignore case, and how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()
