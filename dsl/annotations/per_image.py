"""The formats with a file for each image: Pascal VOC, labelme and YOLO. globox reads their boxes."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import globox

from dsl.annotations.annotated import Annotated, blaming, checked_box, find_image, has_area, label_of
from dsl.results import Box
from recognizers.errors import InputError
from recognizers.images import image_size

_SHAPES_WITH_AREA = ("rectangle", "polygon", "circle", "mask", "oriented_rectangle")


def read_voc(path: Path) -> Annotated:
    with blaming(path):
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            raise ValueError("this is not Pascal VOC; from CVAT, export COCO, Pascal VOC or YOLO")
        image = find_image((root.findtext("filename") or path.stem).strip(), path, is_own_file=True)
        width, height = (int(float(root.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
        return _annotated(image, (width, height), map(globox.BoundingBox.from_xml, root.iterfind("object")))


def read_labelme(path: Path) -> Annotated:
    with blaming(path):
        content = json.loads(path.read_bytes())
        shapes = (s for s in content["shapes"] if (s.get("shape_type") or "polygon") in _SHAPES_WITH_AREA)
        boxes = [globox.BoundingBox.from_labelme(_outlined(shape)) for shape in shapes]
        size = int(content.get("imageWidth") or 0), int(content.get("imageHeight") or 0)
        return _annotated(find_image(content["imagePath"], path, is_own_file=True), size, boxes)


def _outlined(shape: dict[str, Any]) -> dict[str, Any]:
    """A circle is stored as its centre and a point on its rim."""
    if shape.get("shape_type") != "circle":
        return shape
    (x, y), radius = shape["points"][0], math.dist(*shape["points"])
    return shape | {"points": [(x - radius, y - radius), (x + radius, y + radius)]}


def read_yolo(image: Path, path: Path | None, names: Sequence[str]) -> Annotated:
    """An image without a file of labels shows nothing."""
    size, boxes = image_size(image), []
    with blaming(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines() if path else []
    for number, line in enumerate(lines, 1):
        if line.strip():
            with blaming(f"{path}:{number}"):
                boxes.append(_yolo_box(line, size, names))
    return _annotated(image, size, boxes)


def _yolo_box(line: str, size: tuple[int, int], names: Sequence[str]) -> globox.BoundingBox:
    label, *numbers = map(float, line.split())
    if len(numbers) < 4 or not all(-0.5 <= number <= 1.5 for number in numbers):
        raise ValueError("expected a class's number, then the box's centre and size, each from 0 to 1")
    if label not in range(len(names)):
        raise ValueError(f"there is no class {label:g}; {len(names)} are named")
    if len(numbers) <= 5:
        box = globox.BoundingBox.from_yolo_v5(line, image_size=size)
    else:  # an outline, from a segmentation or an oriented box
        points = [(x * size[0], y * size[1]) for x, y in zip(numbers[::2], numbers[1::2], strict=False)]
        box = globox.BoundingBox.from_labelme({"label": "", "points": points})
    box.label = names[int(label)]
    return box


def read_class_names(path: Path) -> list[str]:
    with blaming(path):
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() not in (".yaml", ".yml"):
            return text.strip().splitlines()
        import yaml

        names = yaml.load(text, yaml.BaseLoader)["names"]  # plain text: a class may be called `no`
        if isinstance(names, str):
            raise InputError(f"{path}: `names` must list the classes")
        return [names[str(number)] for number in range(len(names))] if isinstance(names, dict) else names


def _annotated(image: Path, size: tuple[int, int], found: Iterable[globox.BoundingBox]) -> Annotated:
    boxes: list[tuple[str, Box]] = [(label_of(box.label), checked_box(box.ltrb)) for box in found]
    kept = tuple((label, box) for label, box in boxes if has_area(box))
    return Annotated(image, size if all(size) else image_size(image), kept)
