"""From the files, folders and `@lists` on a command line to the images that they name."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from recognizers.errors import InputError
from recognizers.images import SUFFIXES

# Thumbnails and resource forks that systems leave among photographs, and our own pictures.
_SKIPPED_STARTS = (".", "@eaDir", "__MACOSX")
_SKIPPED_ENDS = (".overlay.png", ".mask.png")


def list_images(arguments: Iterable[str], skipped_folders: Iterable[Path] = ()) -> list[str]:
    """In the order given; a folder's in order of name. A missing file is listed, and fails in its turn."""
    skipped = {folder.resolve() for folder in skipped_folders}
    images: list[str] = []
    for argument in arguments:
        is_list = argument.startswith("@") and not os.path.lexists(argument)
        found = [
            image
            for name in (_listed(Path(argument[1:])) if is_list else [argument])
            for image in (_walk(name, skipped) if os.path.isdir(name) else [name])  # noqa: PTH112, never raises
        ]
        if not found:
            raise InputError(f"{argument}: there are no images in it")
        images += found
    return images


def _listed(file: Path) -> Iterator[str]:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{file}: a list of images must be UTF-8 text, with one path a line")
    for line in text.split("\n"):
        name = line.strip().removeprefix('"').removesuffix('"')
        if name and os.path.lexists(name):
            yield name
        elif name and os.path.lexists(beside := file.parent / name):
            yield str(beside)
        elif name and not name.startswith("#"):
            yield name


def _walk(folder: str, skipped: set[Path]) -> Iterator[str]:
    try:
        with os.scandir(folder) as scan:
            entries = sorted((entry.name, entry.path, entry.is_dir()) for entry in scan)
    except OSError:
        yield folder  # reading it gives the error line
        return
    skipped = skipped | {Path(folder).resolve()}  # a link may lead back up
    for name, path, is_folder in entries:
        if name.startswith(_SKIPPED_STARTS) or name.endswith(_SKIPPED_ENDS):
            continue
        if is_folder:
            if Path(path).resolve() not in skipped:
                yield from _walk(path, skipped)
        elif name[name.rfind(".") :].lower() in SUFFIXES:
            yield path
