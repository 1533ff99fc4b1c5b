"""A pattern as recognition and generation see it: a tree of repetitions with linear exponents.

Relations are already substituted, so exponents name free variables only. Nothing here needs numpy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from attrs import field, frozen

ANY = -1  # the symbol `_`; terminals are numbered from 0
LEAST_UNIT = 0.125  # pixels
DEEPEST = 100  # operations between `row` and an exponent
Number = Any  # an int or a Fraction wherever that is exact, else a float
Scope = tuple[int, ...]  # the repetitions around something, outermost first


class Curve:
    """A coefficient that changes with `row`. It is NaN where it has no value."""

    def __init__(self, function: Callable[[Number], Number], depth: int = 0) -> None:
        self.depth = depth
        self.at = lru_cache(maxsize=512, typed=True)(function)


Coefficient = Number | Curve


def value_at(coefficient: Coefficient, row: Number) -> Number:
    return coefficient.at(row) if isinstance(coefficient, Curve) else coefficient


@frozen
class Linear:
    constant: Coefficient
    terms: tuple[tuple[str, Coefficient], ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.terms]

    @property
    def is_curved(self) -> bool:
        return isinstance(self.constant, Curve) or any(isinstance(factor, Curve) for _, factor in self.terms)

    def at(self, row: Number) -> tuple[Number, dict[str, Number]]:
        return value_at(self.constant, row), {name: value_at(factor, row) for name, factor in self.terms}


@frozen(eq=False)
class Part:
    origin: Any = field(default=None, kw_only=True, repr=False)  # where it was written, for messages


@frozen(eq=False)
class Run(Part):
    symbol: int
    length: Linear


@frozen(eq=False)
class Band(Part):
    """Rows of one expression that share their variables."""

    name: str
    row: Expression
    height: Linear
    is_curved: bool


@frozen(eq=False)
class Series(Part):
    items: tuple[Expression, ...]


@frozen(eq=False)
class Either(Part):
    """`name` is the variable that says which option a word takes."""

    options: tuple[Expression, ...]
    name: str


@frozen(eq=False)
class Loop(Part):
    """A repeated bracket. Each repeat has its own copy of the variables whose scope this is."""

    body: Expression
    count: Linear
    scope: Scope


Expression = Run | Band | Series | Either | Loop


@frozen
class Variable:
    scope: Scope
    is_whole: bool
    is_count: bool = False  # it says how often a bracket repeats
    options: int = 0  # of the `|` that it stands for, if any


@frozen
class Condition:
    """`low <= value <= high`, and a whole number if asked, in each repeat of `scope`."""

    value: Linear
    low: Number
    high: Number
    scope: Scope
    is_whole: bool = False
    origin: Any = field(default=None, eq=False, repr=False)


@frozen
class Tolerance:
    error: float = 0.2
    stretch: float = 0.15
    tilt: float = 5.0


@frozen(eq=False)
class Are:
    """A PSB-ARE. Conditions may name `unit`, which is not among the variables."""

    name: str
    head: Expression
    variables: dict[str, Variable]
    conditions: tuple[Condition, ...] = ()
    derived: dict[str, tuple[Linear, Scope]] = field(factory=dict)  # the relations that do not use `row`
    unit: str | None = None
    tolerance: Tolerance = Tolerance()
    origin: Any = field(default=None, repr=False)

    @property
    def symbols(self) -> set[int]:
        return {part.symbol for part in walk(self.head) if isinstance(part, Run)}

    @property
    def is_curved(self) -> bool:
        return any(isinstance(part, Band) and part.is_curved for part in walk(self.head))

    @property
    def least_unit(self) -> float:
        """Where sizes are free, a fixed length must not round away: plain red is no word of stripes."""
        parts = list(walk(self.head))
        lengths = [p.length for p in parts if isinstance(p, Run)] + [
            p.height for p in parts if isinstance(p, Band)
        ]
        fixed = [float(each.at(0)[0]) for each in lengths if not each.terms and not each.is_curved]
        if all(variable.options for variable in self.variables.values()) or not any(fixed):
            return LEAST_UNIT
        return 1 / max(min(filter(None, fixed)), 0.25)

    @property
    def unit_range(self) -> tuple[float, float]:
        """The pixels in a unit that the conditions on it alone allow."""
        low, high = 0.0, math.inf
        for condition in self.conditions:
            if condition.value.names == [self.unit]:
                constant, terms = condition.value.at(0)
                ends = sorted(
                    (end - constant) / terms[str(self.unit)] for end in (condition.low, condition.high)
                )
                low, high = max(low, float(ends[0])), min(high, float(ends[1]))
        return low, high


def inside(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Band(row=only) | Loop(body=only):
            return (only,)
        case Series(items=several) | Either(options=several):
            return several
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(inside(current)))


def fixed_height(head: Expression) -> float | None:
    """The height that all words have, in units, if there is one."""
    heights = [fixed_height(part) for part in inside(head)] if not isinstance(head, Band) else []
    match head:
        case Band(height=Linear(constant, ())):
            return float(value_at(constant, 0))
        case Loop(count=Linear(constant, ())) if heights[0] is not None:
            return float(value_at(constant, 0)) * heights[0]
        case Series() if None not in heights:
            return sum(filter(None, heights))
        case Either() if len(set(heights)) == 1:
            return heights[0]
    return None
