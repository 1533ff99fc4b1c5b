"""Building a valid word from choices that the caller makes one at a time, such as a property test's.

Every choice is a whole number, and zero is the simplest: the lowest count, the plainest production,
a typical value. Where a choice leads to no valid word, earlier ones are mended.
"""

from collections.abc import Callable, Iterator

import numpy as np

from inference import codes
from inference.sampler import Sampler

_MOST_CHOICES = 100  # the rest of a larger word comes from the prior
_MOST_MENDS = 3000


def generate(sampler: Sampler, choose: Callable[[int, int], int]) -> None:
    """`choose(low, high)` gives a number in that range, which holds zero."""
    tape: list[int] = []
    ranges: list[tuple[int, int]] = []
    rng, mends = np.random.default_rng(0), 0
    while (wanted := sampler.follow(tape, len(tape) < _MOST_CHOICES)) != codes.COMPLETE:
        if wanted != codes.INVALID:
            ranges.append(
                (-codes.PERCENTILES, codes.PERCENTILES) if wanted == codes.ANY_SHARE else (0, wanted)
            )
            tape.append(choose(*ranges[-1]))
            continue
        for mended in _mendings(tape, ranges, rng):
            mends += 1
            if mends > _MOST_MENDS:
                return sampler.draw()
            if (wanted := sampler.follow(mended, len(tape) < _MOST_CHOICES)) == codes.COMPLETE:
                return None
            if wanted != codes.INVALID:
                tape = mended
                break
    return None


def _mendings(
    tape: list[int], ranges: list[tuple[int, int]], rng: np.random.Generator
) -> Iterator[list[int]]:
    """Other tapes without end, the least changed first."""
    choices, (low, high) = np.array(tape, int), np.array(ranges, int).reshape(-1, 2).T
    is_share = low < 0

    def redrawn(chance: np.ndarray) -> np.ndarray:
        return np.where(rng.random(len(tape)) < chance, rng.integers(low, high + 1), choices)

    yield np.where(is_share, 0, choices).tolist()
    for chance in np.linspace(0.1, 1, 12 * is_share.any()):
        yield redrawn(is_share * chance).tolist()
    for change in (-1, 1, -2, 2, -3, 3, -5, 4, -8, *range(5, 16)):
        for place in np.flatnonzero(~is_share & (choices + change >= 0) & (choices + change <= high))[:8]:
            for mended in (choices.copy(), redrawn(is_share * 0.5)):
                mended[place] += change
                yield mended.tolist()
    while True:
        mended = redrawn(rng.random() * np.ones(len(tape)))
        yield np.where(is_share, mended, mended // rng.integers(1, 4)).tolist()
