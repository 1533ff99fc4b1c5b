"""Results as CSV: a row for each image, or for each node of one symbol."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

from attrs import astuple, has

from dsl.errors import suggestion
from dsl.output.formats import Done, Format
from dsl.output.labels import labels_of
from dsl.output.shares import share_of_area
from dsl.program import Program
from dsl.results import Node, Result
from dsl.syntax.expressions import Name
from dsl.syntax.rules import Draw
from recognizers.errors import InputError

_PLACE = ("left", "top", "right", "bottom")
# A spreadsheet would run these, or read them as a number, a date or a truth value.
_NOT_TEXT = re.compile(r"[=+\-@\s]|[\d\W]+(e\d+)?$|(true|false)$", re.IGNORECASE)


class Table(Format):
    def __init__(self, program: Program, symbol: str | None, byte_order_mark: bool = False) -> None:
        self._symbol, self._mark = symbol, "\ufeff" * byte_order_mark
        labels = labels_of(program)
        known = [*dict.fromkeys(production.symbol for production in program.productions), *labels]
        if symbol and symbol not in known:
            hint = suggestion(symbol, known) or f"; it has {', '.join(known)}"
            raise InputError(f"--rows: the grammar has no symbol `{symbol}`{hint}")
        self._is_label = symbol in labels
        self._labels = [] if self._is_label else labels
        self._attributes = list(dict.fromkeys(_scalar_attributes(program, symbol or program.start)))
        own = ["number", *_PLACE, *["score"] * self._is_label] if symbol else ["width", "height", "log_odds"]
        tallies = [f"{label}_{figure}" for label in self._labels for figure in ("count", "share")]
        taken = {"image", "error", *own, *tallies}
        named = [f"{symbol or program.start}.{name}" if name in taken else name for name in self._attributes]
        self._columns = ["image", *own, *named, *tallies, "error"]

    def header(self) -> str:
        return self._mark + _lines([self._columns], csv.QUOTE_MINIMAL)

    def result(self, image: str, result: Result, seconds: float, before: Sequence[Done]) -> str:
        if not self._symbol:
            rows = [[result.width, result.height, result.log_odds, *self._contents(result.tree)]]
        else:
            nodes = (node for node in result.tree.walk() if node.symbol == self._symbol)
            rows = [
                [number, *node.box, *[node.score or 0.0] * self._is_label, *self._contents(node)]
                for number, node in enumerate(nodes, 1)
            ]
        return _lines([_as_text(image), *map(_cell, row), ""] for row in rows)

    def error(self, image: str, message: str) -> str:
        message = " ".join(message.split())
        return _lines([[_as_text(image), *[""] * (len(self._columns) - 2), _as_text(message)]])

    def _contents(self, node: Node) -> Iterator[Any]:
        yield from map(node.attributes.get, self._attributes)
        detections = node.detections
        for label in self._labels:
            parts = [detection for detection in detections if detection.label == label]
            yield from (len(parts), share_of_area(node, parts))


def _scalar_attributes(program: Program, symbol: str | None) -> Iterator[str]:
    for production in (each for each in program.productions if each.symbol == symbol):
        yield from (parameter.name for parameter in production.parameters)
        for line in sorted(production.attributes, key=lambda line: line.span.start):
            value = line.distribution if isinstance(line, Draw) else line.value
            if not line.indices and getattr(value, "name", None) not in ("Inside", "box", "around"):
                yield line.name
    for pattern in (each for each in program.patterns if each.name == symbol):
        names = _names_in((pattern.head, pattern.rows, pattern.relations, pattern.scale))
        yield from (name for name in names if name != "row" and name not in program.constants)
        yield from ("error", "area_error")


def _names_in(part: Any) -> Iterator[str]:
    if isinstance(part, Name):
        yield part.name
    elif isinstance(part, tuple):
        for item in part:
            yield from _names_in(item)
    elif has(type(part)):
        yield from _names_in(astuple(part, recurse=False, filter=lambda field, _: field.name != "span"))


def _cell(value: Any) -> float | str:
    if not isinstance(value, Real):
        return ""
    number = round(float(value), 9)
    return int(number) if number.is_integer() else float(f"{number:.6g}")


def _as_text(path: str) -> str:
    """`./` keeps a spreadsheet from interpreting a name, and it still names the same file."""
    return f"./{path}" if _NOT_TEXT.match(path) and not path.startswith("/") else path


def _lines(rows: Iterable[Sequence[Any]], quoting: Any = csv.QUOTE_NONNUMERIC) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=quoting, lineterminator="\n").writerows(rows)
    return buffer.getvalue()
