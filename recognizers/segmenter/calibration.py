"""What a trained network's file says about each class: its usual size, and the odds of its sightings."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from recognizers.evidence.onnx import Channel, OnnxModel, usual_scale
from recognizers.evidence.scene import BOX, EVIDENCE
from recognizers.evidence.sightings import Calibration, find_sightings
from recognizers.overlaps import areas, ious
from recognizers.segmenter.crops import Example

_LARGEST_THING = 0.25  # a class whose boxes usually fill more of the picture is a region
_MOST_PICTURES = 60


def calibrated(model: OnnxModel, examples: Sequence[Example], regions: set[str]) -> list[Channel]:
    """The model's channels; those of classes without annotations are unchanged."""
    counts = np.bincount(
        np.concatenate([e.boxes[:, 0] for e in examples]).astype(int), minlength=len(model.names)
    )
    trials = [_trials(model, example) for example in examples[:: -(-len(examples) // _MOST_PICTURES)]]
    channels = list(model.channels)
    for number in np.flatnonzero(counts).tolist():
        own = [(example, areas(_boxes_of(example, number))) for example in examples]
        sizes = np.concatenate([np.sqrt(area) * usual_scale(example.image) for example, area in own])
        shares = np.concatenate([area / np.prod(example.image.size) for example, area in own])
        usual = Calibration()
        # The network's odds include the class's rarity, which a grammar's prior charges for again.
        rarity = np.log(counts.max() / counts[number])
        offset = usual.offset + rarity - usual.slope * _threshold([trial[number] for trial in trials])
        channels[number] = Channel(
            model.names[number],
            round(float(np.median(sizes)), 1),
            model.names[number] in regions or bool(np.median(shares) > _LARGEST_THING),
            evolve(usual, offset=round(float(offset), 1)),
        )
    return channels


Trial = tuple[np.ndarray, np.ndarray, int]  # the sightings' log-odds, which are right, and the true count


def _boxes_of(example: Example, number: int) -> np.ndarray:
    return example.boxes[example.boxes[:, 0] == number, 1:]


def _trials(model: OnnxModel, example: Example) -> list[Trial]:
    maps, blocked = model.look(example.image, usual_scale(example.image))
    scale = np.tile(np.divide(example.image.size, blocked.shape[::-1]), 2)
    trials = []
    for number, own in enumerate(maps):
        found, truth = find_sightings(own)[0], _boxes_of(example, number)
        trials.append(
            (found[:, EVIDENCE], ious(found[:, BOX] * scale, truth).max(1, initial=0) >= 0.5, len(truth))
        )
    return trials


def _threshold(trials: Sequence[Trial]) -> float:
    """The log-odds above which sightings give the best F1."""
    odds, right = (np.concatenate([trial[part] for trial in trials]) for part in (0, 1))
    if not right.any():
        return 0.0
    order = np.argsort(-odds)
    f1 = 2 * right[order].cumsum() / (np.arange(len(order)) + 1 + sum(trial[2] for trial in trials))
    # Pictures that the network has learnt by heart say little about where to cut on others.
    return float(odds[order[f1.argmax()]] * (1 - min(f1.max(), 1) ** 2))
