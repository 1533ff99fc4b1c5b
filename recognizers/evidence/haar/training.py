"""Training a `Haar` model: sample boxes, boost, mine the mistakes, and calibrate."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PIL import Image
from tqdm import tqdm

from recognizers.errors import InputError
from recognizers.evidence.haar.boosting import FloatBoost, Weak
from recognizers.evidence.haar.boxes import POINTS, SMALLEST, HaarScene, blank_haar, read_grids
from recognizers.evidence.haar.channels import CHANNELS
from recognizers.evidence.haar.lanes import LANES
from recognizers.evidence.haar.model import HaarModel, Mixture
from recognizers.evidence.haar.prepare import with_image, with_mixtures
from recognizers.evidence.haar.scanning import best_boxes
from recognizers.overlaps import areas, ious

Example = tuple[Callable[[], Image.Image], Sequence[tuple[str, Sequence[float]]]]
View = tuple[HaarScene, np.ndarray]  # a scene and its true boxes, both in working pixels

_SHAPES = 32
_STEPS = 30  # of boosting, in each round
_ROUNDS = 4  # each after the first adds the mistakes of the one before
_MOST_IMAGES = 150
_SAMPLES = 200  # of each kind, from one image
_MOST_SAMPLES = 6000  # of each kind, in all
_WRONG_IOU, _RIGHT_IOU = 0.5, 0.9  # targets rise between these, so the evidence peaks on the true box
_DOUBTFUL = 0.02  # the share of true boxes that may score below zero
_GAIN = 7.0  # so that a typical true box pays for its place in a layout


def train_haar(examples: Sequence[Example], terminals: Sequence[str], seed: int = 0) -> HaarModel:
    """A mixture for each terminal, from pairs of an image's loader and its labelled boxes."""
    rng = np.random.default_rng(seed)
    return HaarModel({terminal: _train(examples, terminal, rng) for terminal in terminals})


def _train(examples: Sequence[Example], terminal: str, rng: np.random.Generator) -> Mixture:
    shuffled = [examples[n] for n in rng.permutation(len(examples))]
    shuffled.sort(key=lambda example: all(label != terminal for label, _ in example[1]))
    examples = [*shuffled[:_MOST_IMAGES], *_empty_pictures(rng)]
    quota = min(_SAMPLES, _MOST_SAMPLES // (2 * len(examples) or 1))
    truths = np.concatenate([np.empty((0, 4)), *(truth for _, truth in _views(examples, terminal))])
    if not len(truths):
        raise InputError(f"no box of `{terminal}` is large enough to train `Haar` on")
    sizes = _sizes_to_scan(truths)
    samples = [_samples(view, _first_boxes(view, sizes, quota, rng)) for view in _views(examples, terminal)]
    chosen: list[Weak] = []
    with tqdm(total=_ROUNDS * _STEPS, desc=f"boosting {terminal}", disable=None) as progress:
        for mined in range(1, _ROUNDS + 1):
            grids, targets = (np.concatenate(part, axis=-1) for part in zip(*samples, strict=True))
            booster = FloatBoost(grids, targets, chosen)
            for _ in range(_STEPS):
                booster.step(rng, most=_SHAPES)
                progress.update()
            chosen, mixture = booster.chosen, booster.mixture(sizes)
            for haar, truth in _views(examples, terminal) if mined < _ROUNDS else ():
                boxes, _ = best_boxes(with_mixtures(haar, [[mixture]]), 0, sizes)
                samples.append(_samples((haar, truth), boxes[: quota + len(truth)]))
    return _calibrated(mixture, booster.log_odds, targets)


def _empty_pictures(rng: np.random.Generator) -> list[Example]:
    """Annotated sets seldom show a blank or pure noise, and neither should look like a terminal."""
    noise = (rng.normal(128, sd, (side, side, 3)) for side, sd in ((400, 2), (400, 70), (150, 50)))
    return [(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).copy, ()) for pixels in noise]


def _views(examples: Sequence[Example], terminal: str) -> Iterator[View]:
    """Each image and its mirror image. Keeping them all would take 10 MB an example."""
    for load, labelled in examples:
        haar = with_image(blank_haar(1), load())
        truth = np.array([box for label, box in labelled if label == terminal], float).reshape(-1, 4)
        truth *= (haar.x_scale, haar.y_scale) * 2
        truth = truth[(truth[:, 2:] - truth[:, :2]).min(axis=1) >= SMALLEST]
        haar = haar._replace(x_scale=1.0, y_scale=1.0)
        yield haar, truth
        integral, columns = haar.integral, haar.integral.shape[1] - 1
        mirrored = haar._replace(integral=integral[:, -1:] - integral[:, ::-1])
        yield mirrored, (columns, 0, columns, 0) + truth[:, (2, 1, 0, 3)] * (-1, 1, -1, 1)


def _sizes_to_scan(truths: np.ndarray) -> np.ndarray:
    """The common sizes in half octaves, and the commonest one enlarged for closer views."""
    steps = np.round(2 * np.log2(truths[:, 2:] - truths[:, :2]))
    kinds, counts = np.unique(steps, axis=0, return_counts=True)
    common = kinds[np.argsort(-counts, kind="stable")][: min((counts >= counts.max() / 8).sum(), 12)]
    return 2 ** (np.unique(np.vstack([common, common[0] + np.arange(1, 6)[:, None]]), axis=0) / 2)


def _first_boxes(view: View, sizes: np.ndarray, quota: int, rng: np.random.Generator) -> np.ndarray:
    """True boxes, boxes near them, and boxes anywhere."""
    haar, truth = view
    size = sizes[rng.integers(len(sizes), size=quota)] * rng.lognormal(0, 0.4, (quota, 2))
    centre = rng.random((quota, 2)) * haar.integral.shape[1::-1]
    boxes = [np.hstack([centre - size / 2, centre + size / 2])]
    for jitter in (0.02, 0.12, 0.3) if len(truth) else ():
        # The paper's likelihood counts a box once for each of its pixels, so large ones matter more.
        near = rng.choice(truth, quota, p=areas(truth) / areas(truth).sum())
        size = near[:, 2:] - near[:, :2]
        centre = near[:, :2] + size * rng.normal(0.5, jitter * 0.7, (quota, 2))
        size = size * rng.lognormal(0, jitter * 1.4, (quota, 2))
        boxes.append(np.hstack([centre - size / 2, centre + size / 2]))
    return np.vstack(boxes)


def _samples(view: View, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The grids and targets of boxes, as `FloatBoost` takes them."""
    haar, truth = view
    grids = np.empty((len(boxes), POINTS, LANES), np.float32)
    read_grids(haar, boxes, grids)
    grids -= grids[:, :1].copy()
    grids /= (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)[:, None, None]
    targets = np.interp(_best_ious(boxes, truth), (_WRONG_IOU, _RIGHT_IOU), (0, 1))
    return np.ascontiguousarray(grids[..., : len(CHANNELS)].transpose(1, 2, 0)), targets


def _best_ious(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return ious(boxes, truth).max(axis=1, initial=0)


def _calibrated(mixture: Mixture, log_odds: np.ndarray, targets: np.ndarray) -> Mixture:
    """Boosting saw mostly hard mistakes, so its odds are too stern: move zero below most true boxes."""
    right, wrong = log_odds[targets >= min(targets.max(), 0.9)], log_odds[targets == 0]
    weak_right, strong_wrong = np.quantile(right, _DOUBTFUL), np.quantile(wrong, 0.9)
    # Where the classes lie far apart, the middle of the gap leaves room on both sides.
    return mixture.scaled(_GAIN, -min(weak_right, (weak_right + strong_wrong) / 2))
