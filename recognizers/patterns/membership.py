"""Whether a matrix of terminals is a word of a pattern, under any assignment of its variables.

The matcher carries sets of states, so that equal ones merge. A state holds the whole variables bound
so far and, with `scale`, the region of real ones that agrees with the rounding of every edge passed.
Real variables are kept in pixels, which makes the unit one more linear unknown; only `row` is not
linear in it, so for a curved pattern the likely units are tried in turn.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from attrs import frozen

from recognizers.errors import InputError
from recognizers.patterns.expressions import (
    ANY,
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
    fixed_height,
    walk,
)
from recognizers.patterns.generation import UNITS_STEP
from recognizers.patterns.regions import Region, TooHard
from recognizers.patterns.words import TINY, is_whole

MOST_STEPS = 10**7
STATE_STEPS, REGION_STEPS = 10, 150  # what a state and an elimination cost, in about half a microsecond each
ACROSS, DOWN, UNIT = ">", "v>", "~"  # unknowns that no variable can be called
Bound = frozenset[tuple[str, int]]


class State(NamedTuple):
    position: int
    bound: Bound
    region: Region | None


@frozen(cache_hash=True)
class Pixels:
    """A row, with how far each pixel's run goes on, and the distance of its centre from the top."""

    symbols: tuple[int, ...]
    reach: tuple[int, ...]
    row: Number


def is_member(are: Are, rows: Sequence[Sequence[int]]) -> bool:
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        return False
    if ANY not in (symbols := are.symbols) and not all(symbols.issuperset(row) for row in rows):
        return False
    matcher = _Matcher(are, rows)
    try:
        return any(matcher.accepts(unit) for unit in _units(are, len(rows), len(rows[0])))
    except TooHard:
        raise InputError(
            f"membership in `{are.name}` takes over {MOST_STEPS:,} steps for this word"
        ) from None


def _units(are: Are, height: int, width: int) -> list[float | None]:
    if not are.unit or not are.is_curved:
        return [None]
    if units := fixed_height(are.head):
        return [(height + step / 200) / units for step in sorted(range(-100, 100), key=abs)]
    return [
        step * UNITS_STEP
        for step in range(math.ceil(are.least_unit / UNITS_STEP), int(max(height, width) / UNITS_STEP) + 1)
    ]


class _Matcher:
    def __init__(self, are: Are, rows: Sequence[Sequence[int]]) -> None:
        self.are, self.steps = are, 0
        distinct = {symbols: _reach(symbols) for symbols in set(map(tuple, rows))}
        self.rows = [(symbols, distinct[symbols]) for symbols in map(tuple, rows)]
        self.width = len(rows[0])
        # No whole variable need be larger, unless a condition says so.
        asked = max((abs(condition.value.at(0)[0]) for condition in are.conditions), default=0)
        self.largest = 2 * max(self.width, len(rows)) + math.ceil(min(asked, 1000))
        self.mentions = Counter(name for condition in are.conditions for name in condition.value.names)
        self.open_loops = _open_loops(are)
        self.unit: float | None = None
        self.memory: dict[tuple[Expression | Scope, State, Pixels | None], set[State]] = {}

    def accepts(self, unit: float | None) -> bool:
        self.unit, self.memory = unit, {}
        region = None
        if self.are.unit:
            units = (unit, unit) if unit else (self.are.least_unit - TINY, math.inf)
            region = Region().meeting([({DOWN: 1.0}, 0, 0), ({UNIT: 1.0}, *units)])
        starts = self._entered(State(0, frozenset(), region), ())
        ends = self._after(self.are.head, starts, None)
        return any(self._left(state, ()) for state in ends if state.position == len(self.rows))

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise TooHard

    def _after(self, part: Expression, states: Iterable[State], pixels: Pixels | None) -> set[State]:
        reached: set[State] = set()
        for state in states:
            self._spend(STATE_STEPS)
            if (key := (part, state, pixels)) not in self.memory:
                self.memory[key] = set(self._match(part, state, pixels))
                self._spend(len(self.memory[key]))
            reached |= self.memory[key]
        return reached

    def _match(self, part: Expression, state: State, pixels: Pixels | None) -> Iterable[State]:
        match part:
            case Series(items):
                states = {state}
                for item in items:
                    states = self._after(item, states, pixels)
                return states
            case Either(options):
                return (end for option in options for end in self._after(option, [state], pixels))
            case Loop():
                return self._loop(part, state, pixels)
            case Band():
                return self._band(part, state)
            case Run(symbol, length):
                assert pixels is not None
                start = state.position
                same = start < self.width and pixels.symbols[start] == symbol
                most = self.width if symbol == ANY else pixels.reach[start] if same else start
                return self._advance(state, length, pixels.row, most, ACROSS)

    def _loop(self, loop: Loop, state: State, pixels: Pixels | None) -> Iterator[State]:
        row = pixels.row if pixels else 0
        if loop in self.open_loops:
            reached, fresh = {state}, {state}
            while fresh := set().union(*(self._repeat(loop, each, pixels) for each in fresh)) - reached:
                reached |= fresh
            yield from reached
            return
        frontiers = [{state}]
        for repeats, bound in sorted(
            self._values(loop.count, row, state.bound, self.largest), key=lambda pair: pair[0]
        ):
            while len(frontiers) <= repeats and frontiers[-1] and frontiers[-2:] != [frontiers[-1]] * 2:
                frontiers.append(set().union(*(self._repeat(loop, each, pixels) for each in frontiers[-1])))
            for end in frontiers[min(repeats, len(frontiers) - 1)]:
                self._spend(STATE_STEPS)
                if len(both := end.bound | bound) == len(dict(both)):
                    yield end._replace(bound=both)

    def _repeat(self, loop: Loop, state: State, pixels: Pixels | None) -> set[State]:
        if (key := (loop.scope, state, pixels)) not in self.memory:
            ends = self._after(loop.body, self._entered(state, loop.scope), pixels)
            self.memory[key] = {left for end in ends for left in self._left(end, loop.scope)}
        self._spend(1 + len(self.memory[key]) // 8)
        return self.memory[key]

    def _band(self, band: Band, state: State) -> Iterator[State]:
        """Rows are matched first, while they last; the height is then made to agree with their number."""
        top, frontier = state.position, {state._replace(position=0)}
        ends = {end.position for end in self._advance(state, band.height, 0, len(self.rows), DOWN)}
        for bottom in range(top, max(ends, default=-1) + 1):
            if bottom > top and (
                band.is_curved or bottom == top + 1 or self.rows[bottom - 1] != self.rows[bottom - 2]
            ):
                frontier = {end for each in frontier for end in self._row(band, each, bottom - 1)}
            if not frontier:
                return
            for each in frontier if bottom in ends else ():
                yield from self._advance(
                    each._replace(position=top), band.height, 0, bottom, DOWN, least=bottom
                )

    def _row(self, band: Band, state: State, number: int) -> Iterator[State]:
        row = (
            0
            if not band.is_curved
            else (number + 0.5) / self.unit
            if self.unit
            else Fraction(2 * number + 1, 2)
        )
        start = state._replace(region=state.region and state.region.meeting([({ACROSS: 1.0}, 0, 0)]))
        for end in self._after(band.row, [start], Pixels(*self.rows[number], row)):
            if end.position == self.width:
                region = end.region and end.region.without([ACROSS])
                if region or not self.are.unit:
                    yield State(0, end.bound, region)

    def _advance(
        self, state: State, length: Linear, row: Number, most: int, cursor: str, least: int = 0
    ) -> Iterator[State]:
        """The states after a length that ends from `least` to `most`."""
        if state.region is None:
            for value, bound in self._values(
                length, row, state.bound, most - state.position, max(0, least - state.position)
            ):
                yield State(state.position + value, bound, None)
            return
        for terms, bound in self._in_pixels(length, row, state.bound):
            self._spend(REGION_STEPS)
            region = state.region.meeting([(terms, 0, math.inf)])
            region = region and region.replacing(cursor, {cursor: 1.0} | {n: -f for n, f in terms.items()}, 0)
            if region is None or (span := region.range_of(cursor)) is None:
                continue
            first, last = (math.floor(min(end, most + 1) + 0.5 + 1e-9) for end in span)
            for end in range(max(first, least, state.position), min(last, most) + 1):
                self._spend(REGION_STEPS // 4)
                if inside := region.meeting([({cursor: 1.0}, end - 0.5 - 1e-8, end + 0.5 - TINY)]):
                    yield State(end, bound, inside)

    def _in_pixels(self, form: Linear, row: Number, bound: Bound) -> Iterator[tuple[dict[str, float], Bound]]:
        """A length as a combination of the real unknowns, for each value of its whole ones."""
        constant, terms = form.at(row)
        if math.isnan(constant + sum(terms.values())):
            return
        whole = [name for name in terms if name in self.are.variables and self.are.variables[name].is_whole]
        real = {name: float(factor) for name, factor in terms.items() if name not in whole}
        for values in self._assignments(whole, dict(bound)):
            units = constant + sum(terms[name] * values[name] for name in whole)
            yield {**real, UNIT: float(units)}, frozenset(values.items())

    def _assignments(self, names: list[str], values: dict[str, int]) -> Iterator[dict[str, int]]:
        if not (free := [name for name in names if name not in values]):
            yield values
            return
        for value in range(self.largest + 1):
            self._spend(STATE_STEPS)
            yield from self._assignments(free[1:], {**values, free[0]: value})

    def _values(
        self, form: Linear, row: Number, bound: Bound, most: int, least: int = 0
    ) -> Iterator[tuple[int, Bound]]:
        """Each whole value in range that a form of whole variables can take, and how."""
        constant, terms = form.at(row)
        known = dict(bound)
        free = [name for name, factor in terms.items() if name not in known and factor]
        for values in self._assignments(free[:-1], known):
            rest = constant + sum(factor * values.get(name, 0) for name, factor in terms.items())
            if not free:
                if is_whole(rest) and least <= round(rest) <= most:
                    yield round(rest), bound
                continue
            self._spend(most - least + 1)
            for total in range(least, most + 1):
                if is_whole(last := (total - rest) / terms[free[-1]]) and last > -TINY:
                    yield total, frozenset({**values, free[-1]: round(last)}.items())

    def _own(self, scope: Scope) -> list[str]:
        return [name for name, variable in self.are.variables.items() if variable.scope == scope]

    def _entered(self, state: State, scope: Scope) -> list[State]:
        if state.region is None:
            return [state]
        real = [name for name in self._own(scope) if not self.are.variables[name].is_whole]
        region = state.region.meeting(({name: 1.0}, 0, math.inf) for name in real)
        return [state._replace(region=region)] if region else []

    def _left(self, state: State, scope: Scope) -> set[State]:
        """The states once a repeat's conditions are met and its variables forgotten."""
        states = [state]
        for condition in self.are.conditions:
            if condition.scope == scope:
                states = [met for each in states for met in self._meeting(each, condition)]
        own, left = set(self._own(scope)), set()
        for position, bound, region in states:
            shadow = region and region.without(own)
            if region is None or (shadow and not shadow.is_empty):
                left.add(State(position, frozenset(pair for pair in bound if pair[0] not in own), shadow))
        return left

    def _meeting(self, state: State, condition: Condition) -> Iterator[State]:
        constant, terms = condition.value.at(0)
        real = [name for name in terms if name == self.are.unit or not self.are.variables[name].is_whole]
        whole = [name for name in terms if name not in real]
        if len(terms) == 1 and whole and self.mentions[whole[0]] == 1 and whole[0] not in dict(state.bound):
            yield state  # nothing else bears on this variable, and checking has shown that it has a value
            return
        for values in self._assignments(whole, dict(state.bound)):
            value = constant + sum(terms[name] * values[name] for name in whole)
            low, high = condition.low - value, condition.high - value
            if not real:
                if low <= 0 <= high and (not condition.is_whole or is_whole(value)):
                    yield state._replace(bound=frozenset(values.items()))
            elif region := state.region and self._bounded(
                state.region, {name: float(terms[name]) for name in real}, float(low), float(high)
            ):
                yield State(state.position, frozenset(values.items()), region)

    def _bounded(self, region: Region, terms: dict[str, float], low: float, high: float) -> Region | None:
        """Variables are in pixels here, so their bounds grow with the unit."""
        if (factor := terms.pop(str(self.are.unit), None)) is not None:
            return region.meeting([({UNIT: factor}, low, high)])
        sides = [(low, 0.0, math.inf), (high, -math.inf, 0.0)]
        return region.meeting(({**terms, UNIT: -end}, *span) for end, *span in sides if math.isfinite(end))  # type: ignore[misc]


def _open_loops(are: Are) -> set[Loop]:
    """Those whose count nothing else depends on: it need not be remembered, so far more states merge."""
    parts = list(walk(are.head))
    forms = [
        p.length if isinstance(p, Run) else p.count if isinstance(p, Loop) else p.height
        for p in parts
        if isinstance(p, Run | Loop | Band)
    ]
    uses = Counter(name for form in [*forms, *(c.value for c in are.conditions)] for name in form.names)
    bands = [part for part in parts if isinstance(part, Band) and (are.unit or part.height != Linear(1))]
    shared = {inner for band in bands for inner in walk(band)}  # by the rows of a band
    return {
        loop
        for loop in parts
        if isinstance(loop, Loop) and loop not in shared and len(names := loop.count.names) == 1
        if loop.count == Linear(0, ((names[0], 1),)) and uses[names[0]] == 1
    }


def _reach(symbols: tuple[int, ...]) -> tuple[int, ...]:
    reach: list[int] = []
    for _, run in groupby(symbols):
        length = len(list(run))
        reach += [len(reach) + length] * length
    return tuple(reach)
