"""From a few photographs of a thing to a picture of terminals: label, align, average and sharpen."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from recognizers.patterns import poses
from recognizers.patterns.distances import own_costs, readings
from recognizers.patterns.expressions import ANY
from recognizers.patterns.labelling import Labeller, Sight
from recognizers.patterns.learning.drawings import UNITS, cropped, symmetric
from recognizers.patterns.references import Reference
from recognizers.patterns.rigid import patch_for

# Another pattern's picture must not turn the samples to suit itself.
UPRIGHT, TILTED = poses.limits(stretch=0.7, tilt=2), poses.limits(stretch=0.7, tilt=20)
KIN_ERROR = 0.3  # a known picture that fits this well lends its outline
OWN_TRUST, KIN_TRUST = 0.75, 0.15  # how much more often another terminal must be seen to replace a cell's
SHARPNESS = 0.25  # how much it counts against a terminal that the rivals have it there too
CONTEXT = 160  # pixels that a sample is reduced to, with its surroundings


class Sample:
    """An annotated box, with enough around it to be labelled again at another pose."""

    def __init__(self, labeller: Labeller, image: Image.Image, box: poses.Box) -> None:
        width, height = box[2] - box[0], box[3] - box[1]
        margin = max(width, height) / 2
        around = (
            np.clip(np.add(box, [-margin, -margin, margin, margin]), 0, image.size * 2).astype(int).tolist()
        )
        step = max(1, int(math.sqrt(width * height) * 2 / CONTEXT))
        self.sight = Sight(labeller, image.crop(tuple(around)).reduce(step), None)
        self.box = tuple(((np.array(box) - around[:2] * 2) / step).tolist())
        self.aspect = math.log(width / height)
        self.weight = min(1.0, math.sqrt(width * height) / UNITS) ** 2  # a small one shows less

    def fitted(self, reference: Reference, limits: np.ndarray | None) -> tuple[np.ndarray, float]:
        """The terminals' probabilities under each cell of a reference, and its error."""
        pose = poses.upright(self.box, reference.width, reference.height)
        patch = patch_for(self.sight, reference, pose, None)
        for again in (False, True):
            if limits is None:
                break
            if again or self.sight.labeller.palette:
                patch = patch_for(self.sight, reference, pose, self.sight.light(patch, reference, pose))
            pose = patch.outer(reference.aligned(patch.maps, patch.inner(pose), limits))
        seen = reference.seen(patch.maps, patch.inner(pose))
        costs = own_costs(reference.cells, readings(seen, 0.5, soft=False))
        return seen.clip(0), float(costs.mean())


def photographed_cells(
    samples: Sequence[Sample], own: np.ndarray | None, rivals: Sequence[np.ndarray]
) -> np.ndarray:
    """`own` is the picture so far, if there is one; `rivals` are those of the other patterns."""
    aspect = float(np.median([sample.aspect for sample in samples]))
    clearest = sorted(samples, key=lambda sample: -sample.weight)[:3]
    kin = [cells for cells in rivals if abs(math.log(cells.shape[1] / cells.shape[0]) - aspect) < 0.3]
    errors = np.array(
        [np.mean([sample.fitted(_reference(cells), UPRIGHT)[1] for sample in clearest]) for cells in kin]
    )
    if own is None and errors.min(initial=1) < KIN_ERROR:
        cells, trust = kin[int(errors.argmin())], KIN_TRUST
    elif own is None:
        shape = (
            round(UNITS * min(1.0, math.exp(-aspect))) or 1,
            round(UNITS * min(1.0, math.exp(aspect))) or 1,
        )
        blank = _reference(np.full(shape, samples[0].sight.labeller.used[0], np.int16))
        cells, trust = _likeliest(_mean(samples, blank, None)), 0.0
    else:
        cells, trust = own, OWN_TRUST
    count = samples[0].sight.labeller.count
    prior = _shares(cells, count, cells.shape)
    against: np.ndarray | float = 0.0
    if trust and len(kin):
        likeness = np.exp((errors.min() - errors) / 0.03) * (errors < KIN_ERROR)
        against = sum(
            w * _shares(rival, count, cells.shape) for w, rival in zip(likeness, kin, strict=True)
        ) / max(1, likeness.sum())
        # Where all rivals agree with the start, it is the family's outline, and no part of their difference.
        is_common = cv2.erode(
            (np.abs(against - prior).max(0) < 0.1).astype(np.uint8), np.ones((3, 3), np.uint8)
        )
        prior = prior * np.where(is_common | (cells == ANY), 4.0, 1.0 if own is not None else 0.0)
    for limits in (UPRIGHT, TILTED, TILTED) if own is None else (TILTED,):
        if (cells == ANY).all():
            break
        shares = _mean(samples, _reference(cells), limits)
        cells = _likeliest(symmetric(shares, 0.004), trust * prior - SHARPNESS * against)
    return cropped(cells)


def _reference(cells: np.ndarray) -> Reference:
    return Reference.of(cells, cells.shape[1], cells.shape[0])


def _mean(samples: Sequence[Sample], reference: Reference, limits: np.ndarray | None) -> np.ndarray:
    """Shares of the terminals, and last of the background. Samples that fit badly count for less."""
    seen, errors = map(np.array, zip(*(sample.fitted(reference, limits) for sample in samples), strict=True))
    weights = np.array([sample.weight for sample in samples]) * np.exp(
        -(errors - np.median(errors)).clip(0) / (np.inf if limits is None else 0.1)
    )
    mean = np.tensordot(weights / weights.sum(), seen, 1)
    return np.concatenate([mean, 1 - mean.sum(0, keepdims=True)])


def _shares(cells: np.ndarray, count: int, shape: tuple[int, ...]) -> np.ndarray:
    planes = [(cells == symbol).astype(np.float32) for symbol in (*range(count), ANY)]
    return np.stack([cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA) for plane in planes])


def _likeliest(shares: np.ndarray, bias: np.ndarray | float = 0.0) -> np.ndarray:
    """A lone cell unlike all around it is noise."""
    smooth = np.stack([cv2.blur(plane, (3, 3)) for plane in shares])
    best = (0.7 * shares + 0.3 * smooth + bias).argmax(0)
    return np.where(best == len(shares) - 1, ANY, best).astype(np.int16)
