"""Matching a candidate with the patterns that have no free variable.

All are compared at once, as thumbnails laid over the candidate. Only the best few are aligned, and
only those get the Levenshtein comparison.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from recognizers.evidence.network import FIGURE, PATCH
from recognizers.patterns import poses
from recognizers.patterns.alignment import observe
from recognizers.patterns.colours import Light
from recognizers.patterns.distances import compare, expectations, own_costs, readings
from recognizers.patterns.families import THUMBNAIL, Figure
from recognizers.patterns.labelling import LEAST_LIT_RUN, Labeller, Patch, Sight
from recognizers.patterns.matches import Match
from recognizers.patterns.pictures import thin_run
from recognizers.patterns.references import Reference

FINALISTS, FINAL_MARGIN = 5, 0.05
# Error beyond the tolerated one that ends a candidate: before it is aligned, and after each labelling.
UNALIGNED, HOPELESS = 0.35, (0.2, 0.12)
LEAST_SHOWN = 0.2  # share of a candidate's box in which a network must see some terminal
LEAST_AREA = 0.09  # share of a patch
LEAST_LIT_SIDE = 30
MOST_ZOOM = 4.0


class RigidMatcher:
    def __init__(self, figures: Sequence[Figure], labeller: Labeller) -> None:
        self.figures, self.soft = list(figures), labeller.is_soft
        self.expected = {figure: expectations(figure.cells, labeller.count, self.soft) for figure in figures}
        small = np.stack([_thumbnail(each) for each in self.expected.values()])
        areas = np.maximum(small[..., -1].sum((1, 2)), 1e-9)
        self.thumbnails = small.reshape(len(small), -1) / areas[:, None]
        # A fine picture blurs into its thumbnail, and so misses even itself.
        self.blurs = 0 if self.soft else (1 - (small[..., :-2] ** 2).sum((1, 2, 3)) / areas) / 2
        self.aspects = np.array([figure.aspect for figure in figures])
        self.stretches = np.array([figure.limits[poses.LOG_STRETCH] for figure in figures])
        self.tolerated = np.array([figure.word.are.tolerance.error for figure in figures])

    def matches(self, sight: Sight, square: np.ndarray, hint: Figure | None) -> list[Match]:
        """`square` is the pose that takes a square of side 1 to the candidate."""
        figure = hint or self.figures[int(np.abs(self.aspects - square[poses.LOG_STRETCH]).argmin())]
        pose = _for_word(square, figure)
        patch = patch_for(sight, figure.reference, pose, None)
        if hint and (light := _light(sight, patch, figure, pose)):
            patch = patch_for(sight, figure.reference, pose, light)
        tried = [
            (each, *self._aligned(patch, each, _for_word(start, each)))
            for each, start in self._starts(patch, square, hint)
        ]
        if not tried:
            return []
        figure, pose, error = min(tried, key=lambda each: each[2])
        for allowed in HOPELESS:
            if error > figure.word.are.tolerance.error + allowed:
                return []
            patch, before = patch_for(sight, figure.reference, pose, _light(sight, patch, figure, pose)), pose
            pose, error = self._aligned(patch, figure, pose)
            if abs(pose - before)[poses.LOG_UNIT] < 0.07 and abs(pose - before)[:2].max() * patch.zoom < 2:
                break
        if error > figure.word.are.tolerance.error + HOPELESS[-1]:
            return []
        if not self.soft and abs(pose[poses.TILT]) > 0.02:
            # A disc fits at any tilt, but its box is tightest with none.
            upright, level_error = self._aligned(patch, figure, pose * (np.arange(len(pose)) < poses.TILT))
            pose = upright if level_error < error + 0.005 else pose
        square = poses.rescaled(pose, figure.word.width, figure.word.height)
        finalists = dict.fromkeys(
            [*self._ranked(patch, square, FINALISTS, 0.1), *([] if self.soft else [figure])]
        )
        return [self._match(patch, each, square) for each in finalists]

    def _starts(
        self, patch: Patch, square: np.ndarray, hint: Figure | None
    ) -> Iterator[tuple[Figure, np.ndarray]]:
        """Coarse labels may have shown only a part, so the area that the fine ones show is tried too."""
        best = self._ranked(patch, square, 1, 0.45)
        yield from ((figure, square) for figure in best)
        if best and hint and not self._are_alike(hint, best[0]):
            yield hint, square
        if self.soft and (area := _main_area(patch)) is not None:
            apart = np.abs(poses.corners(area, 1, 1) - poses.corners(square, 1, 1)).max() * patch.zoom
            yield from (
                (figure, area) for figure in (self._ranked(patch, area, 1, 0.3) if apart > 2.5 else ())
            )

    def _are_alike(self, first: Figure, second: Figure) -> bool:
        one, other = (self.expected[figure][..., :-2] for figure in (first, second))
        return one.shape == other.shape and np.minimum(one, other).sum() > 0.7 * one.sum()

    def _ranked(self, patch: Patch, square: np.ndarray, count: int, slack: float) -> list[Figure]:
        seen = np.empty((len(patch.maps), THUMBNAIL, THUMBNAIL), np.float32)
        observe(patch.lenient, patch.inner(square), 1.0, 1.0, seen)
        if self.soft and seen.clip(0).sum() < LEAST_SHOWN * THUMBNAIL**2:
            return []
        errors = self.thumbnails @ readings(seen, 0.3, self.soft).ravel() - self.blurs
        errors[np.abs(self.aspects - square[poses.LOG_STRETCH]) > self.stretches + slack] = np.inf
        is_hopeful = errors < np.minimum(errors.min() + FINAL_MARGIN, self.tolerated + UNALIGNED)
        return [
            self.figures[number] for number in np.argsort(errors, kind="stable")[:count] if is_hopeful[number]
        ]

    def _aligned(self, patch: Patch, figure: Figure, pose: np.ndarray) -> tuple[np.ndarray, float]:
        pose = figure.reference.aligned(patch.maps, patch.inner(pose), figure.limits, self.soft)
        read = readings(figure.reference.seen(patch.lenient, pose), 0.3, self.soft)
        return patch.outer(pose), float(own_costs(figure.cells, read).mean())

    def _match(self, patch: Patch, figure: Figure, square: np.ndarray) -> Match:
        word, reference = figure.word, figure.reference
        pose = reference.aligned(
            patch.maps, patch.inner(_for_word(square, figure)), figure.limits, self.soft, steps=5
        )
        seen = reference.seen(patch.lenient, pose)
        comparison = compare(figure.cells, self.expected[figure], seen, word.are.tolerance.error, self.soft)
        return Match(word, patch.outer(pose), comparison, figure.outline, patch.clarity)


def _main_area(patch: Patch) -> np.ndarray | None:
    shown = cv2.morphologyEx(
        (patch.maps.sum(0) > 0.6).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
    )
    outline = max(
        cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0],
        key=cv2.contourArea,
        default=None,
    )
    if outline is None or cv2.contourArea(outline) < LEAST_AREA * PATCH**2:
        return None
    left, top, width, height = cv2.boundingRect(outline)
    return patch.outer(poses.upright((left - 0.5, top - 0.5, left + width + 0.5, top + height + 0.5), 1, 1))


def _thumbnail(vectors: np.ndarray) -> np.ndarray:
    return cv2.merge(
        [
            cv2.resize(plane, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
            for plane in cv2.split(vectors)
        ]
    )


def _light(sight: Sight, patch: Patch, figure: Figure, pose: np.ndarray) -> Light | None:
    unit, word = math.exp(pose[poses.LOG_UNIT]), figure.word
    if sight.labeller.palette and (
        unit * word.width >= LEAST_LIT_SIDE or unit * thin_run(word) >= LEAST_LIT_RUN
    ):
        return sight.light(patch, figure.reference, pose)
    return None


def _for_word(square: np.ndarray, figure: Figure) -> np.ndarray:
    return poses.rescaled(square, 1 / figure.word.width, 1 / figure.word.height)


def patch_for(sight: Sight, reference: Reference, pose: np.ndarray, light: Light | None) -> Patch:
    """A figure's surroundings: at the size that a network was trained on, else at the figure's own."""
    width, height, unit = reference.width, reference.height, math.exp(pose[poses.LOG_UNIT])
    left, top, right, bottom = poses.bounds(poses.corners(pose, width, height))
    if sight.labeller.networks:
        zoom = FIGURE / unit / min(max(width, height), 1.3 * math.sqrt(width * height))
        across, down = (max(PATCH, side * zoom + 3) / 2 / zoom for side in (right - left, bottom - top))
    else:
        zoom = min(reference.cells.shape[1] / width / unit, MOST_ZOOM)
        across, down = (side / 2 + 10 / zoom for side in (right - left, bottom - top))
    x, y = pose[:2].tolist()
    return sight.patch((x - across, y - down, x + across, y + down), zoom, light)
