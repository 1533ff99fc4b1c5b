"""COCO's instances format."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from dsl.annotations.annotated import (
    Annotated,
    blaming,
    checked_box,
    find_image,
    find_mask,
    has_area,
    label_of,
)
from dsl.results import Box
from recognizers.images import image_size


def read_coco(path: Path, coco: dict[str, Any]) -> list[Annotated]:
    with blaming(path):
        names = {_key(category["id"]): label_of(category["name"]) for category in coco["categories"]}
        categories = {name: int(number) for number, name in names.items()}
        images = {_key(image["id"]): image for image in coco["images"]}
        if len(images) < len(coco["images"]):
            raise ValueError("two images have the same id")
        entries = list(coco["annotations"])

    boxes: dict[str, list[tuple[str, Box]]] = defaultdict(list)
    crowds: dict[str, list[tuple[str, Box]]] = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        with blaming(f"{path}: annotation {number}"):
            image_id, category_id = _key(entry["image_id"]), _key(entry["category_id"])
            if image_id not in images:
                raise ValueError(f"no image has the id {image_id}")
            if category_id not in names:
                raise ValueError(f"no category has the id {category_id}")
            if has_area(box := _box(entry)):
                is_crowd = int(entry.get("iscrowd") or 0)
                (crowds if is_crowd else boxes)[image_id].append((names[category_id], box))

    annotated = []
    for key, image in images.items():
        with blaming(f"{path}: image {key}"):
            file = find_image(image["file_name"], path)
            size, mask = _stated_size(image) or image_size(file), find_mask(file)
        annotated.append(
            Annotated(file, size, tuple(boxes[key]), mask, categories, tuple(crowds[key]), image["id"])
        )
    return annotated


def _key(identifier: object) -> str:
    """7, 7.0 and "7" are one id."""
    return str(identifier).removesuffix(".0")


def _stated_size(image: dict[str, Any]) -> tuple[int, int] | None:
    width, height = image.get("width"), image.get("height")
    if not (width and height):
        return None
    if not (_key(width).isdecimal() and _key(height).isdecimal()):
        raise ValueError(f"'width' and 'height' must be whole numbers, not {width!r} and {height!r}")
    return int(_key(width)), int(_key(height))


def _box(entry: dict[str, Any]) -> Box:
    if not entry.get("bbox") and isinstance(outlines := entry.get("segmentation"), list) and outlines:
        numbers = [number for outline in outlines for number in outline]
        return checked_box((min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])))
    if not isinstance(entry["bbox"], list) or len(entry["bbox"]) != 4:
        raise ValueError(f"'bbox' must be [left, top, width, height], not {entry['bbox']!r}")
    left, top, width, height = map(float, entry["bbox"])
    return checked_box((left, top, left + width, top + height))
