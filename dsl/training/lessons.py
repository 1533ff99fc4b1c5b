"""Annotated images as the grammar will see them: straightened if it says so, and with its terminals only."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from attrs import evolve, frozen
from PIL import Image
from scipy import ndimage
from tqdm import tqdm

from dsl.annotations import Annotated, check_images, read_annotations
from dsl.program import Program
from dsl.results import Box
from recognizers.errors import InputError
from recognizers.images import read_image, read_mask
from recognizers.rectify import Plane, find_plane

_SMALLEST_REGION = 0.002  # of the image


@frozen
class Lesson:
    annotated: Annotated
    boxes: tuple[tuple[str, Box], ...]
    plane: Plane | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.plane.size if self.plane else self.annotated.size

    def image(self) -> Image.Image:
        image = read_image(self.annotated.image)
        return self.plane.straighten(image) if self.plane else image

    def mask(self, terminals: Sequence[str]) -> Image.Image | None:
        """Each pixel's number among these terminals, from 1, or 0."""
        if (stored := _read_mask(self.annotated)) is None:
            return None
        numbers = np.zeros(stored.shape, np.uint8)
        for number, name in enumerate(terminals, 1):
            if self.annotated.categories.get(name):
                numbers[stored == self.annotated.categories[name]] = number
        mask = Image.fromarray(numbers)
        return self.plane.straighten(mask, is_mask=True) if self.plane else mask


def read_lessons(program: Program, paths: Sequence[Path]) -> list[Lesson]:
    """Reports all that is wrong with the annotations, before any training."""
    annotated = [item for path in paths for item in read_annotations(path)]
    check_images(annotated)
    names = [*program.terminals, *(pattern.name for pattern in program.patterns)]
    labels = {label for item in annotated for label, _ in item.boxes}
    unboxed = [name for name in program.terminals if name not in labels]
    lessons = []
    for item in tqdm(annotated, "reading images", unit="image", disable=None, leave=False):
        boxes = [*((label, box) for label, box in item.boxes if label in names), *_regions(item, unboxed)]
        lesson, image = Lesson(item, tuple(boxes)), read_image(item.image)
        if program.rectify and (plane := find_plane(image)):
            lesson = evolve(lesson, plane=plane, boxes=tuple(_straightened(boxes, plane)))
        lessons.append(lesson)
    if not any(lesson.boxes for lesson in lessons):
        held = f"it has {', '.join(sorted(labels))}" if labels else "it has no boxes"
        raise InputError(
            f"{paths[0]}: no annotation names a terminal of the grammar ({', '.join(names)}); {held}"
        )
    return lessons


def spread(lessons: Sequence[Lesson], most: int) -> Sequence[Lesson]:
    """At most so many, from all over the list."""
    return lessons[:: -(-len(lessons) // most)]


def _read_mask(item: Annotated) -> np.ndarray | None:
    return np.asarray(read_mask(item.mask)) if item.mask else None


def _regions(item: Annotated, names: Sequence[str]) -> Iterator[tuple[str, Box]]:
    """Boxes for the terminals that only the mask shows, over the rows and columns that they mostly fill."""
    names = [name for name in names if item.categories.get(name)]
    if not names or (mask := _read_mask(item)) is None:
        return
    for name in names:
        parts, _ = ndimage.label(mask == item.categories[name])
        for number, (rows, columns) in enumerate(ndimage.find_objects(parts), 1):
            part = parts[rows, columns] == number
            if part.sum() >= _SMALLEST_REGION * mask.size:
                xs, ys = (np.flatnonzero(3 * filled >= filled.max()) for filled in (part.sum(0), part.sum(1)))
                left, top = float(columns.start + xs[0]), float(rows.start + ys[0])
                yield name, (left, top, left + float(np.ptp(xs)) + 1, top + float(np.ptp(ys)) + 1)


def _straightened(boxes: Sequence[tuple[str, Box]], plane: Plane) -> Iterator[tuple[str, Box]]:
    """An annotation bounds a slanted shape, so its inner sides are the nearest to that shape's."""
    for label, (left, top, right, bottom) in boxes:
        x, y = np.sort(plane.to_straight([(left, top), (right, top), (right, bottom), (left, bottom)]).T)
        inner = (max(x[1], 0), max(y[1], 0), min(x[2], plane.size[0]), min(y[2], plane.size[1]))
        if inner[2] > inner[0] and inner[3] > inner[1]:
            yield label, (float(inner[0]), float(inner[1]), float(inner[2]), float(inner[3]))
