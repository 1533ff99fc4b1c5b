"""From annotated pictures to the bytes of a model file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from attrs import evolve
from PIL import Image
from tqdm import tqdm

from recognizers.evidence.onnx import Channel, OnnxModel
from recognizers.segmenter.calibration import calibrated
from recognizers.segmenter.crops import CROP, Example, draw_crop
from recognizers.segmenter.descent import BATCH, as_batch, descend
from recognizers.segmenter.network import pretrained
from recognizers.segmenter.storage import described, from_onnx, to_onnx

_BATCHES_FOR_RANGES = 8


def train_segmenter(
    examples: Sequence[Example],
    terminals: Sequence[str],
    regions: set[str],
    start: Path | None,
    backgrounds: Sequence[Image.Image],
    steps: int,
    seed: int,
) -> bytes:
    """Train the model at `start` further, or a new one. `regions` are known from masks alone."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)

    def batch(size: int) -> torch.Tensor:
        return as_batch([draw_crop(examples, backgrounds, rng) for _ in range(size)])

    channels = [Channel(name, CROP) for name in terminals]
    if start is None:
        network = pretrained(len(terminals))
    else:
        old = OnnxModel(start)
        known = [old.names.index(name) if name in old.names else n for n, name in enumerate(terminals)]
        sources = [number if number < len(old.names) else None for number in known]
        network = from_onnx(start, sources, batch(3 * BATCH))
        for number, source in enumerate(sources):
            if source is not None:
                channels[number] = evolve(old.channels[source], name=terminals[number])
    losses = descend(network, examples, backgrounds, steps, rng)
    for _ in tqdm(losses, "training the network", steps, unit="step", disable=None):
        pass
    stored = to_onnx(network, [batch(BATCH) for _ in range(_BATCHES_FOR_RANGES)])
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder, "draft.onnx")).write_bytes(described(stored, channels))
        return described(stored, calibrated(OnnxModel(draft), examples, regions))
