"""FloatBoost under the logistic loss: add the best weak features, and drop any that stop earning.

The unit of selection is a shape with a density for each channel, as the kernel pays by the shape.
"""

import math

import numpy as np
from attrs import frozen
from scipy.special import expit

from recognizers.evidence.haar.boxes import FLOOR, PARAMETERS, WEIGHT
from recognizers.evidence.haar.channels import CHANNELS
from recognizers.evidence.haar.features import Shape, differential, outputs, random_shape, symmetric
from recognizers.evidence.haar.lanes import LANES
from recognizers.evidence.haar.model import Mixture

_POOL = 60  # fresh random shapes for each step
_SHORTLIST = 12
_WORTHWHILE = 0.01  # with a smaller margin, steps go on swapping and the set never grows
_RIDGE = 2.0
_WIDTH = len(CHANNELS)


@frozen(eq=False)
class Weak:
    shape: Shape
    densities: np.ndarray  # [PARAMETERS, channels]


class FloatBoost:
    """`grids` is `[points, channels, samples]`, and `targets` says from 0 to 1 how right each sample is."""

    def __init__(self, grids: np.ndarray, targets: np.ndarray, chosen: list[Weak]) -> None:
        self._grids, self._targets = grids, targets.astype(np.float32)
        self.chosen = list(chosen)
        # A row of ones for the bias, then each chosen feature's output on every sample.
        self._rows = np.vstack([np.ones_like(self._targets), *map(self._outputs, chosen)])
        self._weights = self._refit(self._rows, np.zeros(len(self._rows)), steps=8)
        # Smaller sets have no record on these samples, so they must beat the set that we start from.
        self._least_loss = dict.fromkeys(range(len(chosen) + 1), self._loss(self._rows, self._weights))

    def step(self, rng: np.random.Generator, most: int) -> None:
        """One inclusion, then exclusions while they beat the best known set of that size."""
        self.chosen.append(weak := self._best_of([random_shape(rng) for _ in range(_POOL)]))
        self._rows = np.vstack([self._rows, self._outputs(weak)])
        self._weights = self._refit(self._rows, np.append(self._weights, np.zeros(_WIDTH)))
        self._is_record(len(self.chosen), self._rows, self._weights)
        while len(self.chosen) > 1:
            index, rows, weights = self._without_least_significant()
            if not self._is_record(len(self.chosen) - 1, rows, weights) and len(self.chosen) <= most:
                break
            del self.chosen[index]
            self._rows, self._weights = rows, weights

    @property
    def log_odds(self) -> np.ndarray:
        """What the chosen features say of each sample."""
        return self._weights @ self._rows

    def mixture(self, sizes: np.ndarray) -> Mixture:
        densities = np.zeros((len(self.chosen), PARAMETERS, LANES), np.float32)
        densities[:, FLOOR] = 1
        densities[..., :_WIDTH] = [weak.densities for weak in self.chosen]
        densities[:, WEIGHT, :_WIDTH] = self._weights[1:].reshape(-1, _WIDTH)
        corners = np.array([weak.shape.corners for weak in self.chosen], np.uint8)
        factors = np.array([weak.shape.factors for weak in self.chosen], np.float32)
        return Mixture(corners, factors, densities, float(self._weights[0]), sizes)

    def _outputs(self, weak: Weak) -> np.ndarray:
        return outputs(weak.densities, weak.shape.responses(self._grids))

    def _best_of(self, shapes: list[Shape]) -> Weak:
        residuals, curvatures = self._slopes(self._rows, self._weights)
        class_weights = np.stack([np.maximum(residuals, 0), np.maximum(-residuals, 0)], axis=1) + 1e-12
        class_weights /= class_weights.sum(axis=0)
        rated = [self._fitted(shape, class_weights, residuals, curvatures) for shape in shapes]
        shortlist = [weak for _, weak in sorted(rated, key=lambda pair: -pair[0])[:_SHORTLIST]]
        covariance = np.linalg.inv(_hessian(self._rows, curvatures))

        def gain_beside_the_chosen(weak: Weak) -> float:
            rows = self._outputs(weak)
            slope, shared = rows @ residuals, (rows * curvatures) @ self._rows.T
            return slope @ np.linalg.solve(_hessian(rows, curvatures) - shared @ covariance @ shared.T, slope)

        return max(shortlist, key=gain_beside_the_chosen)

    def _fitted(
        self, shape: Shape, class_weights: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray
    ) -> tuple[float, Weak]:
        """For each channel the better of the two families, and what they would gain on their own."""
        responses = shape.responses(self._grids)
        families = [family(responses, class_weights) for family in (differential, symmetric)]
        gains = []
        for densities in families:
            rows = outputs(densities, responses)
            rows -= (rows @ curvatures)[:, None] / curvatures.sum()
            gains.append((rows @ residuals) ** 2 / ((rows * rows) @ curvatures + _RIDGE))
        return np.maximum(*gains).sum(), Weak(shape, np.where(gains[0] >= gains[1], *families))

    def _without_least_significant(self) -> tuple[int, np.ndarray, np.ndarray]:
        covariance = np.linalg.inv(_hessian(self._rows, self._slopes(self._rows, self._weights)[1]))
        blocks = [slice(start, start + _WIDTH) for start in range(1, len(self._rows), _WIDTH)]
        pulls = [np.linalg.solve(covariance[block, block], self._weights[block]) for block in blocks]
        index = int(
            np.argmin([self._weights[block] @ pull for block, pull in zip(blocks, pulls, strict=True)])
        )
        weights = self._weights - covariance[:, blocks[index]] @ pulls[index]  # the others make up for it
        return index, np.delete(self._rows, blocks[index], axis=0), np.delete(weights, blocks[index])

    def _is_record(self, size: int, rows: np.ndarray, weights: np.ndarray) -> bool:
        loss, least = self._loss(rows, weights), self._least_loss.get(size, math.inf)
        self._least_loss[size] = min(loss, least)
        return loss < least * (1 - _WORTHWHILE)

    def _refit(self, rows: np.ndarray, weights: np.ndarray, steps: int = 2) -> np.ndarray:
        """Newton's method on all weights together."""
        for _ in range(steps):
            residuals, curvatures = self._slopes(rows, weights)
            step = np.linalg.solve(_hessian(rows, curvatures), rows @ residuals - _RIDGE * weights)
            trials = (weights + share * step for share in (1, 0.5, 0.1, 0))
            weights = min(trials, key=lambda trial: self._loss(rows, trial))
        return weights

    def _slopes(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        belief = expit(weights.astype(np.float32) @ rows)
        return self._targets - belief, np.maximum(belief * (1 - belief), 1e-6)

    def _loss(self, rows: np.ndarray, weights: np.ndarray) -> float:
        odds = weights.astype(np.float32) @ rows
        misfit = (np.logaddexp(0, odds) - self._targets * odds).sum(dtype=float)
        return misfit + _RIDGE * (weights @ weights) / 2


def _hessian(rows: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    scaled = rows * np.sqrt(curvatures)
    return scaled @ scaled.T + _RIDGE * np.eye(len(rows))
