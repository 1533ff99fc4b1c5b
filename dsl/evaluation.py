"""Detections measured against annotations, by COCO's rules at an IoU of one half."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from attrs import define, field
from PIL import Image

from dsl.annotations import Annotated
from dsl.output.pictures import paint
from dsl.output.records import detection_record
from dsl.results import Box, Detection
from recognizers.images import read_mask
from recognizers.overlaps import areas, intersections, ious

LEAST_IOU = 0.5
_RECALL_STEPS = np.linspace(0, 1, 101)
_MOST_PIXELS = 4_000_000  # larger images have their pixels counted at this size


@define
class Tally:
    """One label's matches and pixel counts, over the images so far."""

    wanted: int = 0
    scores: list[float] = field(factory=list)
    hits: list[bool] = field(factory=list)
    true_pixels: int = 0
    shared_pixels: int = 0
    either_pixels: int = 0

    def is_region(self) -> bool:
        """Whether the label is in the masks but never boxed, so that its boxes are not right or wrong."""
        return self.true_pixels > 0 and not self.wanted

    def figures(self) -> dict[str, float | None]:
        """Counts, and percentages. A figure with nothing to measure is None."""
        right, found = sum(self.hits), len(self.hits)
        return {
            "annotated": self.wanted,
            "found": found,
            "precision": None if self.is_region() else _percent(right, found),
            "recall": _percent(right, self.wanted),
            "f1": None if self.is_region() else _percent(2 * right, found + self.wanted),
            "ap": self._average_precision(),
            "pixel_recall": _percent(self.shared_pixels, self.true_pixels),
            "pixel_iou": _percent(self.shared_pixels, self.either_pixels),
        }

    def _average_precision(self) -> float | None:
        if not self.wanted:
            return None
        right = np.array(self.hits)[np.argsort(np.negative(self.scores), kind="stable")].cumsum()
        best_from_here = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
        reached = np.searchsorted(right / self.wanted, _RECALL_STEPS)
        return 100 * float(np.append(best_from_here, 0)[reached].mean())


def _percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


class Evaluation:
    def __init__(self, labels: Iterable[str]) -> None:
        self._tallies = {label: Tally() for label in labels}

    def add(self, truth: Annotated, detections: Sequence[Detection]) -> None:
        scale = min(1, math.sqrt(_MOST_PIXELS / math.prod(truth.size)))
        size = max(round(truth.size[0] * scale), 1), max(round(truth.size[1] * scale), 1)
        mask = (
            np.asarray(read_mask(truth.mask).resize(size, Image.Resampling.NEAREST)) if truth.mask else None
        )
        for label, tally in self._tallies.items():
            found = [detection for detection in detections if detection.label == label]
            wanted = [box for name, box in truth.boxes if name == label]
            _match(tally, found, wanted, [box for name, box in truth.crowds if name == label])
            if mask is not None:
                real, said = mask == truth.categories[label], _painted(found, size, scale) & (mask > 0)
            elif found or wanted:
                real = _painted([Detection(label, box, 1) for box in wanted], size, scale)
                said = _painted(found, size, scale)
            else:
                continue
            tally.true_pixels += int(np.count_nonzero(real))
            tally.shared_pixels += int(np.count_nonzero(real & said))
            tally.either_pixels += int(np.count_nonzero(real | said))

    def by_label(self) -> dict[str, dict[str, float | None]]:
        return {label: tally.figures() for label, tally in self._tallies.items()}

    def overall(self) -> dict[str, float | None]:
        """All labels' boxes and pixels pooled, but for `ap`, which is the mean over the labels."""
        tallies = self._tallies.values()
        boxed = [tally for tally in tallies if not tally.is_region()]
        pooled = Tally(
            sum(tally.wanted for tally in tallies),
            [score for tally in boxed for score in tally.scores],
            [hit for tally in boxed for hit in tally.hits],
            sum(tally.true_pixels for tally in tallies),
            sum(tally.shared_pixels for tally in tallies),
            sum(tally.either_pixels for tally in tallies),
        )
        precisions = [figures["ap"] for figures in self.by_label().values() if figures["ap"] is not None]
        return pooled.figures() | {"ap": sum(precisions) / len(precisions) if precisions else None}


def _match(tally: Tally, found: Sequence[Detection], wanted: Sequence[Box], crowds: Sequence[Box]) -> None:
    """Best score first, each detection takes the free true box that it overlaps most."""
    tally.wanted += len(wanted)
    # Rounded as they are written, so that another tool's reading of our output gives the same figures.
    records = sorted(map(detection_record, found), key=lambda record: -record["score"])
    free, crowd_boxes = np.reshape(wanted, (-1, 4)), np.reshape(crowds, (-1, 4))
    for record in records:
        box = np.array([record["box"]])
        overlaps = ious(box, free)[0]
        if is_hit := bool(overlaps.max(initial=0) >= LEAST_IOU):
            free = np.delete(free, overlaps.argmax(), axis=0)
        elif (intersections(box, crowd_boxes) >= LEAST_IOU * areas(box)).any():
            continue  # within a crowd, a detection is neither right nor wrong
        tally.scores.append(record["score"])
        tally.hits.append(is_hit)


def _painted(detections: Iterable[Detection], size: tuple[int, int], scale: float) -> np.ndarray:
    canvas = Image.new("L", size)
    for detection in detections:
        paint(canvas, detection, 1, scale)
    return np.asarray(canvas).view(bool)
