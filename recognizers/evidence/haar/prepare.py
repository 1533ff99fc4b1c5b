"""From the `Haar` terms of a grammar and an image to the arrays that the kernel reads."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from recognizers.errors import InputError
from recognizers.evidence.haar.boxes import HaarScene, blank_haar
from recognizers.evidence.haar.channels import integral_image
from recognizers.evidence.haar.model import HaarModel, Mixture
from recognizers.evidence.haar.scanning import best_boxes
from recognizers.evidence.looks import Haar, Look

# Evidence is generous, and a search that starts from every weak box is slower and no better.
_WEAKEST_SHARE = 0.45  # of the best few boxes' evidence


class HaarEvidence:
    """Loads the models once. Thread-safe."""

    def __init__(self, looks: Sequence[Look]) -> None:
        self._mixtures = [_mixtures_of(look) for look in looks]
        self._features = with_mixtures(blank_haar(len(looks)), self._mixtures)

    def prepare(self, image: Image.Image) -> HaarScene:
        return with_image(self._features, image) if any(self._mixtures) else self._features

    def candidates(self, haar: HaarScene) -> np.ndarray:
        """`float64[n, 6]`: terminal, left, top, right, bottom and evidence, best first."""
        found = [np.empty((0, 6))]
        for terminal, mixtures in enumerate(self._mixtures):
            if mixtures:
                boxes, scores = best_boxes(haar, terminal, mixtures[0].sizes)
                rows = np.column_stack([np.full(len(boxes), terminal), boxes, scores])
                found.append(rows[scores > _WEAKEST_SHARE * scores[:5].sum() / 5])
        rows = np.concatenate(found)
        return rows[np.argsort(-rows[:, -1], kind="stable")]


def with_image(haar: HaarScene, image: Image.Image) -> HaarScene:
    integral = integral_image(image)
    rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
    return haar._replace(integral=integral, x_scale=columns / image.width, y_scale=rows / image.height)


def with_mixtures(haar: HaarScene, by_terminal: Sequence[Sequence[Mixture]]) -> HaarScene:
    """The scene in which each terminal's evidence is the sum of its mixtures."""
    mixtures = [mixture for own in by_terminal for mixture in own]
    if not mixtures:
        return haar
    return haar._replace(
        starts=np.cumsum([0, *(sum(len(m.corners) for m in own) for own in by_terminal)], dtype=np.int64),
        biases=np.array([sum(m.bias for m in own) for own in by_terminal], np.float64),
        corners=np.concatenate([m.corners for m in mixtures]),
        factors=np.concatenate([m.factors for m in mixtures]),
        densities=np.concatenate([m.densities for m in mixtures]),
    )


def _mixtures_of(look: Look) -> list[Mixture]:
    mixtures = []
    for term in look.terms:
        if isinstance(source := term.source, Haar):
            mixture = HaarModel.load(source.file).mixture(look.terminal, source.channel)
            if mixture is None:
                raise InputError(f"{source.file}: the model has nothing for the terminal `{look.terminal}`")
            mixtures.append(mixture.scaled(term.weight))
    return mixtures
