"""Words as trees of `Node`s, read from the sampler's memory and written back as tapes."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from dsl.lowering.lines import WIDTHS, Line, Plan
from dsl.lowering.lower import Lowered
from dsl.results import Node
from inference import codes
from inference import offsets as at

_TOLERANCE = 1e-6


class WordReader:
    def __init__(self, lowered: Lowered) -> None:
        self._lowered = lowered
        self._recipes = [self._recipe(plan) for plan in lowered.plans]

    def _recipe(self, plan: Plan) -> tuple[int, list[tuple[str, int, int]], list[Line], list[Line]]:
        production, parameters, cell = plan.production, [], at.BODY
        for parameter in production.parameters:
            parameters.append((parameter.name, cell, width := WIDTHS[production.kinds[parameter.name]]))
            cell += width
        attributes = [line for line in plan.lines if line.kind <= codes.DEFINITION]
        ordinal = plan.number - self._lowered.rules[production.symbol][0].number
        return ordinal, parameters, attributes, plan.children

    def read(self, memory: np.ndarray, scores: Mapping[int, float] | None = None) -> Node:
        """`scores` are by address; without them every terminal is certain."""
        wholes, reals = memory.data, memory.view(np.float64).data
        symbols, recipes = self._lowered.symbols, self._recipes

        def value(address: int, width: int, is_whole: bool) -> Any:
            if width > 1:
                return reals[address : address + width].tolist()
            number = reals[address]
            return int(number) if is_whole and number.is_integer() else number  # type: ignore[attr-defined]

        def attribute(node: int, line: Line) -> Any:
            is_whole = line.kind == codes.DEFINITION or line.is_discrete
            if not line.indices:
                return value(node + line.slot + line.value, line.width, is_whole)
            table = wholes[node + line.slot]
            rows, columns = wholes[table + at.ROWS], wholes[table + at.COLUMNS]
            first = table + at.ITEMS + line.value
            items = [value(first + n * line.stride, line.width, is_whole) for n in range(rows * columns)]
            return items if len(line.indices) == 1 else [items[r * columns :][:columns] for r in range(rows)]

        def tree(node: int, index: tuple[int, ...]) -> Node:
            symbol, production = symbols[wholes[node + at.SYMBOL]], wholes[node + at.PRODUCTION]
            box: Any = tuple(reals[node + at.LEFT : node + at.BODY])
            if production < 0:
                return Node(symbol, box, {}, (), index, None, scores[node] if scores else 1.0)
            ordinal, parameters, attribute_lines, child_lines = recipes[production]
            attributes = {name: value(node + cell, width, True) for name, cell, width in parameters}
            for line in attribute_lines:
                attributes[line.name] = attribute(node, line)
            children = []
            for line in child_lines:
                slot, axes = wholes[node + line.slot], len(line.indices)
                if not axes:
                    children += [tree(slot, ())] if slot else []
                    continue
                count = wholes[slot + at.ROWS] * wholes[slot + at.COLUMNS]
                for child in filter(None, wholes[slot + at.ITEMS : slot + at.ITEMS + count]):
                    children.append(tree(child, tuple(wholes[child + at.ROW : child + at.ROW + axes])))
            return Node(symbol, box, attributes, tuple(children), index, ordinal)

        return tree(wholes[at.ROOT], ())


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
