"""Annotated images, from the files that labelling tools export."""

import os
from collections.abc import Sequence
from pathlib import Path

from dsl.annotations.annotated import Annotated
from dsl.annotations.folders import read_file, read_folder
from recognizers.errors import InputError
from recognizers.images import image_size

__all__ = ["Annotated", "check_images", "read_annotations"]

_PROBLEMS_SHOWN = 10


def read_annotations(path: str | os.PathLike[str]) -> list[Annotated]:
    """At least one image, from a COCO file or a folder of COCO, Pascal VOC, YOLO or labelme."""
    path = Path(path)
    if not (annotated := read_folder(path) if path.is_dir() else read_file(path)):
        raise InputError(f"{path}: it names no images")
    return annotated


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
