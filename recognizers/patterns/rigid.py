"""Matching a candidate with the patterns that have no free variable.

All are compared at once, as thumbnails laid over the candidate. Only the best few are aligned, and
only those get the Levenshtein comparison.
"""

import math
from collections.abc import Sequence

import numpy as np

from recognizers.evidence.network import FIGURE, PATCH
from recognizers.patterns import poses
from recognizers.patterns.alignment import observe
from recognizers.patterns.colours import Light
from recognizers.patterns.distances import compare, own_costs, substitutions
from recognizers.patterns.families import THUMBNAIL, Figure
from recognizers.patterns.labelling import LEAST_LIT_RUN, Patch, Sight
from recognizers.patterns.matches import Match
from recognizers.patterns.pictures import thin_run

FINALISTS, FINAL_MARGIN = 4, 0.05
HOPELESS = 0.25  # error beyond the tolerated one, before the candidate is labelled again
MOST_ZOOM = 4.0


class RigidMatcher:
    def __init__(self, figures: Sequence[Figure], terminals: int) -> None:
        self.figures = list(figures)
        thumbnails = np.stack([figure.thumbnail(terminals).ravel() for figure in figures])
        self.thumbnails = thumbnails / np.maximum(thumbnails.sum(1, keepdims=True), 1e-9)
        # A fine picture blurs into its thumbnail, and so misses even itself by this much.
        self.blurs = 1 - (self.thumbnails * thumbnails).sum(1)
        self.aspects = np.array([figure.aspect for figure in figures])
        self.stretches = np.array([figure.limits[poses.LOG_STRETCH] for figure in figures])
        self.thin = {figure: thin_run(figure.word) for figure in figures}

    def matches(self, sight: Sight, square: np.ndarray, hint: Figure | None) -> list[Match]:
        """`square` is the pose that takes a square of side 1 to the candidate."""
        figure = hint or self.figures[int(np.abs(self.aspects - square[poses.LOG_STRETCH]).argmin())]
        pose = _for_word(square, figure)
        patch = patch_for(sight, figure, pose, None)
        if hint and (light := self._light(sight, patch, figure, pose)):
            patch = patch_for(sight, figure, pose, light)
        starts = dict.fromkeys([*self._ranked(sight, patch, square, 1, 0.45), *([hint] if hint else [])])
        tried = [(each, *self._aligned(sight, patch, each, square)) for each in starts]
        if not tried:
            return []
        figure, pose, error = min(tried, key=lambda each: each[2])
        if error > figure.word.are.tolerance.error + HOPELESS:
            return []
        patch = patch_for(sight, figure, pose, self._light(sight, patch, figure, pose))
        square = _for_square(self._aligned(sight, patch, figure, _for_square(pose, figure))[0], figure)
        finalists = dict.fromkeys(
            [
                *self._ranked(sight, patch, square, FINALISTS, 0.1),
                *([] if sight.labeller.networks else [figure]),
            ]
        )
        return [self._match(sight, patch, each, square) for each in finalists]

    def _light(self, sight: Sight, patch: Patch, figure: Figure, pose: np.ndarray) -> Light | None:
        is_thick = math.exp(pose[poses.LOG_UNIT]) * self.thin[figure] >= LEAST_LIT_RUN
        return (
            sight.light(patch, figure.reference, pose)
            if is_thick or pose[poses.LOG_UNIT] > math.log(30 / figure.word.width)
            else None
        )

    def _ranked(
        self, sight: Sight, patch: Patch, square: np.ndarray, count: int, slack: float
    ) -> list[Figure]:
        seen = np.empty((len(patch.maps), THUMBNAIL, THUMBNAIL), np.float32)
        observe(patch.maps, patch.inner(square), 1.0, 1.0, seen)
        errors = self.thumbnails @ substitutions(seen, 0.5, 1.0).ravel() - self.blurs / 2
        errors[np.abs(self.aspects - square[poses.LOG_STRETCH]) > self.stretches + slack] = np.inf
        best = np.argsort(errors, kind="stable")[:count]
        return [self.figures[number] for number in best if errors[number] < errors[best[0]] + FINAL_MARGIN]

    def _aligned(
        self, sight: Sight, patch: Patch, figure: Figure, square: np.ndarray
    ) -> tuple[np.ndarray, float]:
        pose = figure.reference.aligned(patch.maps, patch.inner(_for_word(square, figure)), figure.limits)
        costs = substitutions(figure.reference.seen(patch.maps, pose), 0.5, sight.labeller.sure)
        return patch.outer(pose), float(own_costs(figure.cells, costs).mean())

    def _match(self, sight: Sight, patch: Patch, figure: Figure, square: np.ndarray) -> Match:
        word, reference = figure.word, figure.reference
        pose = reference.aligned(patch.maps, patch.inner(_for_word(square, figure)), figure.limits, steps=5)
        comparison = compare(
            figure.cells, reference.seen(patch.maps, pose), word.are.tolerance.error, sight.labeller.sure
        )
        return Match(word, patch.outer(pose), comparison, figure.outline, patch.contrast)


def _for_word(square: np.ndarray, figure: Figure) -> np.ndarray:
    return poses.rescaled(square, 1 / figure.word.width, 1 / figure.word.height)


def _for_square(pose: np.ndarray, figure: Figure) -> np.ndarray:
    return poses.rescaled(pose, figure.word.width, figure.word.height)


def patch_for(sight: Sight, figure: Figure, pose: np.ndarray, light: Light | None) -> Patch:
    """A figure's surroundings: at the size that a network was trained on, else at the figure's own."""
    word, unit = figure.word, math.exp(pose[poses.LOG_UNIT])
    left, top, right, bottom = poses.bounds(poses.corners(pose, word.width, word.height))
    if sight.labeller.networks:
        zoom = FIGURE / unit / min(max(word.width, word.height), 1.3 * math.sqrt(word.width * word.height))
        across, down = (max(PATCH, side * zoom + 3) / 2 / zoom for side in (right - left, bottom - top))
    else:
        zoom = min(figure.cells.shape[1] / word.width / unit, MOST_ZOOM)
        across, down = (side / 2 + 10 / zoom for side in (right - left, bottom - top))
    x, y = pose[:2].tolist()
    return sight.patch((x - across, y - down, x + across, y + down), zoom, light)
