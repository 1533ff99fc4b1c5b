"""The attributed rule objects: declarations and their blocks."""

from __future__ import annotations

from attrs import field, frozen

from dsl.syntax.expressions import Call, Expression, Name, Written
from dsl.syntax.signatures import Kind


@frozen
class Import(Written):
    path: str


@frozen
class Constant(Written):
    name: str
    value: Expression


@frozen
class Terminals(Written):
    names: tuple[Name, ...]
    evidence: Expression | None
    transparent: bool = False  # hides only terminals of its own name


@frozen
class Rectify(Written):
    pass


@frozen
class Tolerate(Written):
    settings: tuple[tuple[Name, Expression], ...]


@frozen
class Draw(Written):
    """`name[indices] ~ offset + distribution * factor`."""

    name: str
    indices: tuple[Name, ...]
    distribution: Call
    offset: Expression | None = None
    factor: Expression | None = None


@frozen
class Definition(Written):
    """`name[indices] = value`: a derived attribute, or a pattern's relation."""

    name: str
    indices: tuple[Name, ...]
    value: Expression


@frozen
class Requirement(Written):
    condition: Expression


@frozen
class Loop(Written):
    index: Name
    count: Expression


@frozen
class Child(Written):
    """Checking moves `keywords` into `arguments`, in the order of the symbol's parameters."""

    symbol: str
    arguments: tuple[Expression, ...] = ()
    keywords: tuple[tuple[Name, Expression], ...] = ()
    box: Expression | None = None
    loops: tuple[Loop, ...] = ()
    condition: Expression | None = None


@frozen
class Production(Written):
    """Checking orders `attributes` so that each follows all that it needs, its indices' counts included.

    It also fills in `kinds`, for each parameter and attribute, and `counts`, for each index.
    """

    symbol: str
    parameters: tuple[Name, ...]
    children: tuple[Child, ...]
    attributes: tuple[Draw | Definition, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    weight: Expression | None = None
    kinds: dict[str, Kind] = field(factory=dict, eq=False)
    counts: dict[str, Expression] = field(factory=dict, eq=False)


@frozen
class Symbol(Written):
    """A row, a terminal or `_` in a pattern."""

    name: str


@frozen
class Sequence(Written):
    items: tuple[Regular, ...]


@frozen
class Choice(Written):
    options: tuple[Regular, ...]


@frozen
class Group(Written):
    """Brackets, which matter: `Row^n` is a band and `(Row)^n` is not."""

    body: Regular


@frozen
class Repeat(Written):
    body: Regular
    count: Expression | None  # None for `*`


Regular = Symbol | Sequence | Choice | Group | Repeat


@frozen
class Row(Written):
    name: str
    body: Regular


@frozen
class Pattern(Written):
    """Loading fills in `tolerate` from the default of the pattern's own file."""

    name: str
    head: Regular
    rows: tuple[Row, ...] = ()
    relations: tuple[Definition, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    scale: Name | None = None
    tolerate: Tolerate | None = None


Declaration = Import | Constant | Terminals | Rectify | Tolerate | Production | Pattern
