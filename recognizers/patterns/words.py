"""A word of a pattern: its variables' values, and the bands and runs that follow from them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from recognizers.patterns.expressions import (
    Are,
    Band,
    Condition,
    Either,
    Expression,
    Linear,
    Loop,
    Number,
    Run,
    Scope,
    Series,
    value_at,
)

Path = tuple[int, ...]  # which repeat of each enclosing repetition
Key = tuple[str, Path]  # a variable in one repeat; with an empty path, in all that have no value of their own
Terms = dict[Key, float]
TINY = 1e-7
MOST_RUNS = 100_000


class Invalid(Exception):
    """These values give no word."""


class Stripe(NamedTuple):
    """A band as it occurs in a word."""

    band: Band
    path: Path
    top: float
    bottom: float


class Line(NamedTuple):
    """One row: its runs, the path of each, and where each ends."""

    runs: list[tuple[Run, Path]]
    ends: list[float]

    @property
    def width(self) -> float:
        return self.ends[-1] if self.ends else 0.0


class Word:
    """Lengths are in units, or in pixels if the pattern has no `scale`.

    Raises Invalid if a count is not a natural number; `is_valid` tests the rest.
    """

    def __init__(self, are: Are, values: Mapping[Key, float]) -> None:
        self.are, self.values = are, values
        self.used: dict[Key, None] = {}  # every variable of every repeat, in written order
        self.repeats: dict[Scope, dict[Path, None]] = {(): {(): None}}
        self.stripes: list[Stripe] = []
        self._lines: dict[tuple[int, float], Line] = {}
        self._budget: float = MOST_RUNS
        self.height = 0.0
        for band, path in self._leaves(are.head, (), 0.0):
            assert isinstance(band, Band)
            top, self.height = self.height, self.height + self.value(band.height, path)
            self.stripes.append(Stripe(band, path, top, self.height))
        self.widths = [self.line(number).width for number in range(len(self.stripes))]
        self.width = max(
            (w for w, s in zip(self.widths, self.stripes, strict=True) if s.bottom > s.top), default=0.0
        )

    def key(self, name: str, path: Path) -> Key:
        """Where `values` holds this variable for this repeat."""
        own = name, path[: len(self.are.variables[name].scope)]
        self.used[own] = None
        return own if own in self.values else (name, ())

    def value(self, form: Linear, path: Path, row: float = 0.0) -> float:
        total = float(value_at(form.constant, row))
        for name, factor in form.terms:
            total += float(value_at(factor, row)) * self.values[self.key(name, path)]
        return total

    def terms(self, form: Linear, path: Path, row: float = 0.0) -> Terms:
        return {self.key(name, path): float(value_at(factor, row)) for name, factor in form.terms}

    def line(self, number: int, row: float | None = None) -> Line:
        """A row of a stripe; by default the middle one."""
        band, path, top, bottom = self.stripes[number]
        row = (top + bottom) / 2 if row is None or not band.is_curved else row
        if band.is_curved and not self.are.unit:
            row = math.floor(row) + 0.5
        if (number, row) not in self._lines:
            runs, ends, end = [], [], 0.0
            for run, inner in self._leaves(band.row, path, row):
                assert isinstance(run, Run)
                end += self.value(run.length, inner, row)
                runs.append((run, inner))
                ends.append(end)
            self._lines[number, row] = Line(runs, ends)
        return self._lines[number, row]

    def rows_of(self, number: int, unit: float | None = None) -> list[float]:
        """The `row` of each distinct pixel row of a stripe; with no unit, of a few that stand for them."""
        band, _, top, bottom = self.stripes[number]
        if not band.is_curved or bottom <= top:
            return [(top + bottom) / 2] * (bottom > top)
        if unit is None and self.are.unit:
            return [top + (bottom - top) * share for share in (0.1, 0.5, 0.9)]
        unit = unit or 1.0
        return [(row + 0.5) / unit for row in range(rounded(top * unit), rounded(bottom * unit))]

    def conditions(self) -> Iterator[tuple[Condition, Path]]:
        """Those that apply: a condition on a variable that the word never uses is none of its business."""
        for condition in self.are.conditions:
            for path in self.repeats.get(condition.scope, ()):
                names = set(condition.value.names) - {self.are.unit}
                if all((name, path[: len(self.are.variables[name].scope)]) in self.used for name in names):
                    yield condition, path

    def is_valid(self, unit: float | None = None) -> bool:
        """With no unit, conditions on it are not tested, and curves only at a few rows."""
        exact = not self.are.unit
        widths = [
            width
            for width, stripe in zip(self.widths, self.stripes, strict=True)
            if stripe.bottom > stripe.top
        ]
        if widths and max(widths) - min(widths) > TINY * (1 + self.width):
            return False
        lengths = [
            *(self.values[self.key(*key)] for key in list(self.used)),
            *(s.bottom - s.top for s in self.stripes),
        ]
        try:
            lines = [self.line(n, row) for n in range(len(self.stripes)) for row in self.rows_of(n, unit)]
        except Invalid:
            return False
        for line in lines:
            lengths += [end - start for start, end in zip([0.0, *line.ends], line.ends, strict=False)]
        return (
            self.width > TINY
            and all(abs(line.width - self.width) <= TINY * (1 + self.width) for line in lines)
            and all(length >= -TINY and (not exact or is_whole(length)) for length in lengths)
            and all(self._meets(condition, path, unit) for condition, path in self.conditions())
        )

    @cached_property
    def sizes(self) -> list[Key]:
        """The values that change lengths but not the word's make-up."""
        keys = dict.fromkeys(self.key(*key) for key in list(self.used))
        return [key for key in keys if not (v := self.are.variables[key[0]]).is_count and not v.options]

    def _meets(self, condition: Condition, path: Path, unit: float | None) -> bool:
        value, terms = condition.value.at(0)
        if self.are.unit in terms:
            if unit is None:
                return True
            value += terms.pop(str(self.are.unit)) * unit
        value += sum(factor * self.values[self.key(name, path)] for name, factor in terms.items())
        return condition.low - TINY <= value <= condition.high + TINY and (
            not condition.is_whole or is_whole(value)
        )

    def _leaves(self, part: Expression, path: Path, row: float) -> Iterator[tuple[Run | Band, Path]]:
        match part:
            case Run() | Band():
                yield part, path
            case Series(items):
                for item in items:
                    yield from self._leaves(item, path, row)
            case Either(options, name):
                yield from self._leaves(options[int(self.values[self.key(name, path)])], path, row)
            case Loop(body, count, scope):
                repeats = self.value(count, path, row)
                if not count.is_curved:
                    self._budget -= repeats
                if not (0 <= repeats + TINY <= MOST_RUNS and is_whole(repeats)) or self._budget < 0:
                    raise Invalid
                for index in range(round(repeats)):
                    self.repeats.setdefault(scope, {})[(*path, index)] = None
                    yield from self._leaves(body, (*path, index), row)


def is_whole(value: Number) -> bool:
    return math.isfinite(value) and abs(value - round(value)) < TINY


def rounded(position: float) -> int:
    """The pixel edge nearest to a position; a half goes up."""
    return math.floor(position + 0.5 + 1e-9)
