"""Setting a pattern's tolerances from how its samples, and the things around them, match."""

import math
from collections.abc import Sequence

import numpy as np

from recognizers.patterns import poses
from recognizers.patterns.expressions import Tolerance
from recognizers.patterns.matches import Match

USUAL = Tolerance(error=0.2, stretch=0.25, tilt=10)
WIDEST = Tolerance(error=0.2, stretch=0.6, tilt=15)
ERRORS = np.arange(0.05, WIDEST.error + 0.005, 0.01)
UNSEEN = 1.6  # new photographs match about this much worse than the samples
UNSEEN_FALSE, FALSE_WEIGHT = 1.25, 3  # and new backgrounds this much better, and this much more often
SPREAD = 0.3  # of a true error, as a logarithm


def tolerance_for(
    own: Sequence[Match], kin: Sequence[Match], false: Sequence[Match], floor: Tolerance
) -> Tolerance:
    """Accept as many things like the samples, and as few false matches, as can be.

    `kin` are the true matches of all patterns learned together, which say more than a few `own` can.
    """
    if not own:
        return floor
    errors = np.array([match.needed for match in kin]).clip(0.02) * UNSEEN
    missed = (1 / (1 + (ERRORS[:, None] / errors) ** (1 / SPREAD))).mean(1)
    passed = FALSE_WEIGHT * (
        np.array([match.needed for match in false]) <= UNSEEN_FALSE * ERRORS[:, None]
    ).sum(1)
    costs = max(len(own), 10) * missed + passed + 2 * np.abs(ERRORS - floor.error)
    # The samples themselves must pass; of many, one in twenty may be beyond help.
    least = np.quantile([match.needed for match in own], 0.95, method="higher") + 0.005
    error = ERRORS[np.where(min(least, ERRORS[-1]) <= ERRORS, costs, np.inf).argmin()]
    stretch, tilt = np.quantile(
        np.abs([match.pose[[poses.LOG_STRETCH, poses.TILT]] for match in kin]), 0.995, axis=0
    )
    return Tolerance(
        round(float(error), 2),
        round(min(max(floor.stretch, math.expm1(1.1 * stretch)), WIDEST.stretch), 2),
        round(min(max(floor.tilt, math.degrees(tilt)), WIDEST.tilt)),
    )
