"""Systems of linear inequalities in a few unknowns, solved by Fourier-Motzkin elimination."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations
from typing import Any

from attrs import frozen

Direction = tuple[tuple[Any, float], ...]  # unknowns with coefficients, in order; the first coefficient is 1
SLACK = 1e-9
MOST_INEQUALITIES = 2000


@frozen(cache_hash=True)
class Region:
    """The points at which each direction's value lies in its interval. Unknowns must be comparable."""

    slabs: frozenset[tuple[Direction, tuple[float, float]]] = frozenset()

    @property
    def unknowns(self) -> set[Any]:
        return {unknown for direction, _ in self.slabs for unknown, _ in direction}

    def meeting(self, conditions: Iterable[tuple[Mapping[Any, float], float, float]]) -> Region | None:
        """With `low <= terms <= high` for each condition; None if that is plainly empty."""
        slabs = dict(self.slabs)
        for terms, low, high in conditions:
            ordered = sorted((unknown, factor) for unknown, factor in terms.items() if abs(factor) > SLACK)
            if not ordered:
                if not low - SLACK <= 0 <= high + SLACK:
                    return None
                continue
            lead = ordered[0][1]
            direction = tuple((unknown, round(factor / lead, 12)) for unknown, factor in ordered)
            low, high = (low / lead, high / lead) if lead > 0 else (high / lead, low / lead)
            old_low, old_high = slabs.get(direction, (-math.inf, math.inf))
            low, high = max(low, old_low), min(high, old_high)
            if not low <= high + SLACK:
                return None
            if (low, high) != (-math.inf, math.inf):
                slabs[direction] = low, high
        return Region(frozenset(slabs.items()))

    def replacing(self, unknown: Hashable, terms: Mapping[Any, float], constant: float) -> Region | None:
        """With `constant + terms` written for an unknown."""
        rest, holding = self._split(unknown)
        changed = []
        for factor, others, low, high in holding:
            for other, weight in terms.items():
                others[other] = others.get(other, 0.0) + factor * weight
            changed.append((others, low - factor * constant, high - factor * constant))
        return rest.meeting(changed)

    def without(self, unknowns: Iterable[Any]) -> Region | None:
        """The shadow on the other unknowns."""
        region: Region | None = self
        for unknown in sorted(unknowns):
            region = region and region._eliminating(unknown)
        return region

    def range_of(self, unknown: Hashable) -> tuple[float, float] | None:
        if (shadow := self.without(self.unknowns - {unknown})) is None:
            return None
        return dict(shadow.slabs).get(((unknown, 1.0),), (-math.inf, math.inf))

    @property
    def is_empty(self) -> bool:
        return self.without(self.unknowns) is None

    def _split(self, unknown: Hashable) -> tuple[Region, list[tuple[float, dict[Any, float], float, float]]]:
        rest, holding = [], []
        for slab in self.slabs:
            terms = dict(slab[0])
            if unknown in terms:
                holding.append((terms.pop(unknown), terms, *slab[1]))
            else:
                rest.append(slab)
        return Region(frozenset(rest)), holding

    def _eliminating(self, unknown: Hashable) -> Region | None:
        rest, holding = self._split(unknown)
        # Each slab says: unknown + terms lies in low..high.
        slabs: list[Any] = [
            (
                {other: weight / factor for other, weight in terms.items()},
                *sorted((low / factor, high / factor)),
            )
            for factor, terms, low, high in holding
        ]
        equation = next((slab for slab in slabs if slab[2] - slab[1] < SLACK), None)
        pairs = [(equation, slab) for slab in slabs] if equation else combinations(slabs, 2)
        if not equation and len(slabs) ** 2 > 2 * MOST_INEQUALITIES:
            raise TooHard
        return rest.meeting(
            (difference(first, second), low - other_high, high - other_low)
            for (first, low, high), (second, other_low, other_high) in pairs
        )


class TooHard(Exception):
    """Elimination would take too long."""


def difference(first: Mapping[Any, float], second: Mapping[Any, float]) -> dict[Any, float]:
    return {unknown: first.get(unknown, 0.0) - second.get(unknown, 0.0) for unknown in {*first, *second}}
