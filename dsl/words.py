"""Words as trees of `Node`s, read from the sampler's memory and written back as tapes."""

import math
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from attrs import frozen

from dsl.lowering.lines import WIDTHS, Plan
from dsl.lowering.lower import Lowered
from dsl.results import Node
from inference import codes
from inference import offsets as at

_TOLERANCE = 1e-6

# A node's symbol, production, indices and box.
_HEAD = struct.Struct(f"{8 * at.SYMBOL}x2q{8 * (at.ROW - at.PARENT)}x2q{8 * (at.LEFT - at.DEPTH)}x4d")


@frozen
class _Attribute:
    name: str
    slot: int
    width: int
    may_be_whole: bool = True
    axes: int = 0
    value: int = 0
    stride: int = 0

    def read(self, node: int, wholes: Any, reals: Any) -> Any:
        if not self.axes:
            return self._one(reals, node + self.slot + self.value)
        table = wholes[node + self.slot]
        rows, columns, first = (
            wholes[table + at.ROWS],
            wholes[table + at.COLUMNS],
            table + at.ITEMS + self.value,
        )
        items = [self._one(reals, first + n * self.stride) for n in range(rows * columns)]
        return items if self.axes == 1 else [items[n * columns : (n + 1) * columns] for n in range(rows)]

    def _one(self, reals: Any, address: int) -> Any:
        if self.width > 1:
            return reals[address : address + self.width].tolist()
        return int(reals[address]) if self.may_be_whole and reals[address].is_integer() else reals[address]


class WordReader:
    def __init__(self, lowered: Lowered) -> None:
        self._symbols = lowered.symbols
        self._recipes = [
            (
                plan.number - lowered.rules[plan.production.symbol][0].number,
                # A plain number is the commonest attribute, so its cell is read directly.
                [
                    (each.name, each.slot + each.value if _is_plain(each) else 0, each)
                    for each in _attributes(plan)
                ],
                [(line.slot, len(line.indices)) for line in plan.children],
            )
            for plan in lowered.plans
        ]

    def read(self, memory: np.ndarray, scores: Mapping[int, float] | None = None) -> Node:
        """`scores` are by address; without them every terminal is certain."""
        wholes, reals = memory.data, memory.view(np.float64).data
        symbols, recipes, unpack = self._symbols, self._recipes, _HEAD.unpack_from

        def tree(node: int, axes: int) -> Node:
            head = unpack(wholes, 8 * node)
            symbol, index, box = symbols[head[0]], head[2 : 2 + axes], head[4:]
            if head[1] < 0:
                return Node(symbol, box, {}, (), index, None, scores[node] if scores else 1.0)
            ordinal, attribute_recipes, child_recipes = recipes[head[1]]
            attributes, children = {}, []
            for name, cell, attribute in attribute_recipes:
                attributes[name] = reals[node + cell] if cell else attribute.read(node, wholes, reals)
            for slot, child_axes in child_recipes:
                held = wholes[node + slot]
                if child_axes:
                    end = held + at.ITEMS + wholes[held + at.ROWS] * wholes[held + at.COLUMNS]
                    for child in filter(None, wholes[held + at.ITEMS : end]):
                        children.append(tree(child, child_axes))
                elif held:
                    children.append(tree(held, 0))
            return Node(symbol, box, attributes, tuple(children), index, ordinal)

        return tree(wholes[at.ROOT], 0)


def _attributes(plan: Plan) -> Iterator[_Attribute]:
    cell = at.BODY
    for parameter in plan.production.parameters:
        yield _Attribute(parameter.name, cell, width := WIDTHS[plan.production.kinds[parameter.name]])
        cell += width
    for line in plan.lines:
        if line.kind <= codes.DEFINITION:
            may_be_whole = line.kind == codes.DEFINITION or line.is_discrete
            yield _Attribute(
                line.name, line.slot, line.width, may_be_whole, len(line.indices), line.value, line.stride
            )


def _is_plain(attribute: _Attribute) -> bool:
    return attribute.width == 1 and not (attribute.axes or attribute.may_be_whole)


def tape_of(word: Node, lowered: Lowered) -> list[float] | None:
    """A word's choices in written order; None if it does not have the grammar's shape."""
    tape: list[float] = []
    for node in word.walk():
        if not (plans := lowered.rules.get(node.symbol)):
            continue
        fitting = (number for number, plan in enumerate(plans) if _could_make(plan, node))
        ordinal = next(fitting, -1) if node.production is None else node.production
        if not (0 <= ordinal < len(plans) and _could_make(plans[ordinal], node)):
            return None
        tape.append(ordinal)
        for line in plans[ordinal].lines:
            if line.is_random:
                values = list(_flatten(node.attributes[line.name]))
                tape += values[::2] if line.kind == codes.SPLIT else values
    return tape if all(isinstance(value, int | float | np.number) for value in tape) else None


def _could_make(plan: Plan, node: Node) -> bool:
    made = {child.symbol for child in node.children}
    return (
        all(line.name in node.attributes for line in plan.lines if line.is_random)
        and made <= {child.name for child in plan.children}
        and made >= {child.name for child in plan.children if not child.is_optional}
    )


def _flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | np.ndarray):
        for item in value:
            yield from _flatten(item)
    else:
        yield value


def is_same_word(given: Node, rebuilt: Node, is_terminal: Callable[[str], bool]) -> bool:
    """Whether a word is the one that its own choices make. It may leave derived attributes out."""
    ones, others = list(given.walk()), list(rebuilt.walk())
    return len(ones) == len(others) and all(
        (one.symbol, len(one.children)) == (other.symbol, len(other.children))
        and _is_close(one.box, other.box)
        and (
            is_terminal(one.symbol)
            or all(_is_close(v, other.attributes.get(k)) for k, v in one.attributes.items())
        )
        for one, other in zip(ones, others, strict=True)
    )


def _is_close(one: Any, other: Any) -> bool:
    ones, others = list(_flatten(one)), list(_flatten(other))
    return len(ones) == len(others) and all(
        isinstance(a, int | float | np.number)
        and b is not None
        and math.isclose(a, b, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        for a, b in zip(ones, others, strict=True)
    )
