"""The training loop."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image

from recognizers.segmenter.crops import Crop, Example, draw_crop
from recognizers.segmenter.loss import drift, loss
from recognizers.segmenter.network import Segmenter

BATCH = 6
_RATE = 1.5e-3
_FAITHFUL_FROM = 0.85  # the last steps learn the annotations' own habits, such as a slight shift


def as_batch(crops: Sequence[Crop]) -> torch.Tensor:
    return torch.from_numpy(np.stack([crop.pixels for crop in crops])).permute(0, 3, 1, 2)


def descend(
    network: Segmenter,
    examples: Sequence[Example],
    backgrounds: Sequence[Image.Image],
    steps: int,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Train in place, giving each step's loss."""
    importance = _importance(examples, network.classes)
    original = copy.deepcopy(network).eval()
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    network.stem.eval()
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    halved = torch.cpu._is_avx512_bf16_supported()  # elsewhere bfloat16 is emulated, and slower
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 60, 1 - step / steps)
        crops = [
            draw_crop(examples, backgrounds, rng, faithful=step > _FAITHFUL_FROM * steps)
            for _ in range(BATCH)
        ]
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            output = network(batch := as_batch(crops))
            error = loss(output, crops, importance)
            if not importance.all():
                with torch.no_grad():
                    before = original(batch)
                error = error + drift(output, before, importance == 0)
        optimiser.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(trained, 5.0)
        optimiser.step()
        yield error.item()
    network.eval()


def _importance(examples: Sequence[Example], classes: int) -> torch.Tensor:
    """Commoner classes matter more, and one that is never annotated not at all."""
    labels = np.concatenate([example.boxes[:, 0] for example in examples]).astype(int)
    counts = np.bincount(labels, minlength=classes)
    return torch.tensor((counts / counts.max()) ** 0.3, dtype=torch.float32)
