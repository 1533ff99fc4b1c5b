"""The folders that receive a batch's overlays and masks."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dsl.batch.job import Outcome
from dsl.batch.naming import common_folder, distinct_stems
from dsl.output.pictures import check_replaceable
from recognizers.errors import InputError
from recognizers.saving import write_whole


class PictureFolders:
    """Everything that could stop a picture from being written is checked before the first parse."""

    def __init__(self, folders: Mapping[str, Path], images: Sequence[str], ids: Mapping[str, int]) -> None:
        self._folders = folders
        if not folders:
            return
        images = list(dict.fromkeys(images))
        self._stems = dict(zip(images, distinct_stems(images), strict=True))
        places = [common_folder(images).resolve(), *(folder.resolve() for folder in folders.values())]
        # Beside the images, or beside another kind, a picture says in its name what it is.
        self._suffixes = {
            kind: f".{kind}.png" if places.count(folder.resolve()) > 1 else ".png"
            for kind, folder in folders.items()
        }
        for folder in folders.values():
            check_writable(folder)
        for image in images:
            for kind, path in self._paths(image):
                check_replaceable(path, kind)
        if "mask" in folders:
            _write_legend(folders["mask"] / "mask-labels.json", ids)

    def write(self, outcome: Outcome) -> None:
        for kind, path in self._paths(outcome.image):
            if kind in outcome.pictures:
                write_whole(path, outcome.pictures[kind])

    def _paths(self, image: str) -> Iterator[tuple[str, Path]]:
        for kind, folder in self._folders.items():
            yield kind, folder / (self._stems[image] + self._suffixes[kind])


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise InputError(f"cannot write in {folder}: it is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def _write_legend(path: Path, ids: Mapping[str, int]) -> None:
    if clashing := [label for label, number in ids.items() if not 0 < number < 2**16]:
        raise InputError(f"a mask cannot hold the id of `{clashing[0]}`: ids must be from 1 to 65535")
    write_whole(path, json.dumps(ids, indent=1).encode() + b"\n")
