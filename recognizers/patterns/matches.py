"""Occurrences of patterns, and which of several that overlap is reported."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from attrs import define

from recognizers.patterns import poses
from recognizers.patterns.distances import Comparison
from recognizers.patterns.words import Word

PERFECT = 40.0  # log-odds of a match without error
LEAST_TOLERANCE = 0.02  # rounding alone may cost this much
MOST_HIDDEN = 0.42
WORST_TERMINAL = {False: 0.8, True: 0.4}  # with free sizes, one terminal can swell until others hardly count
CHANCE_AREA = 500.0  # pixels; a smaller or fainter thing fits by chance, so it is allowed less error
NEAR_TIE, NEAR_EQUAL = 0.001, 0.05  # in error: area error decides; the larger is reported
SAME_THING = 0.5  # share of the smaller of two that the other covers


@define(eq=False, slots=False)
class Match:
    word: Word
    pose: np.ndarray
    comparison: Comparison
    outline: np.ndarray  # the convex hull of its cells other than `_`, in the word's coordinates
    clarity: float = 1.0  # of the light that it was read in

    @property
    def error(self) -> float:
        return self.comparison.error

    @property
    def unit(self) -> float:
        return math.exp(self.pose[poses.LOG_UNIT])

    @property
    def corners(self) -> np.ndarray:
        return poses.corners(self.pose, self.word.width, self.word.height)

    @cached_property
    def hull(self) -> np.ndarray:
        return poses.placed(self.pose, self.outline).astype(np.float32)

    @cached_property
    def area(self) -> float:
        return cv2.contourArea(self.hull)

    @property
    def credit(self) -> float:
        """The share of the tolerated error that it is allowed."""
        area = self.word.width * self.word.height * self.unit**2
        return min(1.0, math.sqrt(area * self.clarity**4 / CHANCE_AREA))

    @property
    def needed(self) -> float:
        """The tolerance that would just accept it."""
        return self.error / self.credit

    @property
    def log_odds(self) -> float:
        """Zero at the tolerated error."""
        return PERFECT * (1 - self.error / max(self.word.are.tolerance.error * self.credit, LEAST_TOLERANCE))

    @property
    def is_plausible(self) -> bool:
        """Whether enough of it shows, in each of its terminals, at a size that its pattern allows."""
        low, high = self.word.are.unit_range
        shown = (
            self.comparison.hidden <= MOST_HIDDEN
            and self.comparison.worst <= WORST_TERMINAL[bool(self.word.sizes)]
        )
        return shown and 0.95 * low <= self.unit <= 1.05 * high and self.area >= 0.7

    def overlaps(self, other: "Match") -> bool:
        if (self.hull.min(0) >= other.hull.max(0)).any() or (other.hull.min(0) >= self.hull.max(0)).any():
            return False
        # OpenCV mishandles edges that coincide.
        shared = cv2.intersectConvexConvex(self.hull, other.hull + np.array([0.013, 0.029], np.float32))[0]
        return shared > SAME_THING * min(self.area, other.area)

    def beats(self, other: "Match") -> bool:
        larger, smaller = (self, other) if self.area >= other.area else (other, self)
        if larger.area > 1.15 * smaller.area:
            near = NEAR_EQUAL * min(
                1.0, larger.area / smaller.area - 1
            ) + larger.word.are.tolerance.error * max(0.0, 1 - 2 * smaller.area / larger.area)
            if larger.error <= smaller.error + near and (larger.log_odds >= 0 or smaller.log_odds < 0):
                return self is larger
        if abs(self.error - other.error) < NEAR_TIE:
            return (self.comparison.area_error, self.error) < (other.comparison.area_error, other.error)
        return self.error < other.error


def outline_of(cells: np.ndarray, width: float, height: float) -> np.ndarray:
    shown = cells >= 0
    rows = np.flatnonzero(shown.any(1))
    lefts, rights = shown[rows].argmax(1), shown.shape[1] - shown[rows, ::-1].argmax(1)
    points = np.concatenate([np.c_[xs, rows + below] for xs in (lefts, rights) for below in (0, 1)])
    hull = cv2.convexHull(points.astype(np.int32))[:, 0] if len(points) else np.zeros((3, 2))
    return (hull / cells.shape[::-1] - 0.5) * (width, height)


def winners(matches: Sequence[Match], rivals: bool = True) -> list[Match]:
    """One of each bunch that overlaps, best first; unless `rivals`, one for each pattern."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: match.error):
        met = [
            other for other in kept if (rivals or other.word.are is match.word.are) and match.overlaps(other)
        ]
        if all(match.beats(other) for other in met):
            kept = [other for other in kept if other not in met] + [match]
    return sorted(kept, key=lambda match: -match.log_odds)
