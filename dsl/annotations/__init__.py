"""Annotated images, from the files that labelling tools export."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from dsl.annotations.annotated import Annotated, blaming
from dsl.annotations.coco import read_coco
from recognizers.errors import InputError
from recognizers.images import image_size

__all__ = ["Annotated", "check_images", "read_annotations"]

_PROBLEMS_SHOWN = 10


def read_annotations(path: str | os.PathLike[str]) -> list[Annotated]:
    path = Path(path)
    with blaming(path):
        return read_coco(path, json.loads(path.read_bytes()))


def check_images(annotated: Sequence[Annotated]) -> None:
    """Raise one error for all images and masks that are missing or not of the annotated size."""
    problems = []
    for item in annotated:
        for path in filter(None, (item.image, item.mask)):
            try:
                size = image_size(path)
            except InputError as error:
                problems.append(str(error))
                continue
            if size != item.size:
                problem = "{}: the image is {}x{}, but its annotations say {}x{}".format(
                    path, *size, *item.size
                )
                turned = "; they were drawn without its EXIF rotation" if size == item.size[::-1] else ""
                problems.append(problem + turned)
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"and {len(problems) - _PROBLEMS_SHOWN} more"]
    if problems:
        raise InputError("\n".join(problems))
