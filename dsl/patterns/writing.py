"""A picture of terminals as the text of a pattern."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recognizers.patterns.expressions import ANY, Tolerance
from recognizers.patterns.learning.outlines import Arc, Edge, Row, Slope, bands_of

LONGEST_LINE = 100
_CURVE_NAMES = "abcdefghijklmnopqrst"


def pattern_text(
    name: str, cells: np.ndarray, terminals: Sequence[str], tolerance: Tolerance, taken: set[str]
) -> str:
    """`taken` holds the names, of constants and terminals, that the pattern's variables must avoid."""
    bands = bands_of(cells)
    distinct = list(dict.fromkeys(row for row, _ in bands))
    rows = {row: _row_name(number) for number, row in enumerate(distinct)}
    used = dict.fromkeys(edge.curve for row in distinct for edge in row.edges if edge.curve)
    free = (
        each for suffix in ("", "_edge") for letter in _CURVE_NAMES if (each := letter + suffix) not in taken
    )
    curves = dict(zip(used, free, strict=False))
    symbols = dict(enumerate(terminals)) | {ANY: "_"}
    head = _folded([_power(rows[row], f"{height}") for row, height in bands])
    lines = [
        f"scale {'unit_size' if 'u' in taken else 'u'}",
        f"tolerate error = {tolerance.error:g}, stretch = {tolerance.stretch:g}, tilt = {tolerance.tilt:g}",
        *(f"{variable} = {_curve(curve)}" for curve, variable in curves.items()),
        *(f"{rows[row]} -> {_runs(row, symbols, curves)}" for row in distinct),
    ]
    gap = " " if len(name) + len(head) < LONGEST_LINE else "\n        "
    return f"pattern {name} ->{gap}{head}\n" + "".join(f"    {line}\n" for line in lines)


def _row_name(number: int) -> str:
    return chr(ord("A") + number % 26) + (str(number // 26 + 1) if number >= 26 else "")


def _runs(row: Row, symbols: dict[int, str], curves: dict[Slope | Arc, str]) -> str:
    spans = zip(row.symbols, pairwise(row.edges), strict=True)
    return _folded([_power(symbols[symbol], _length(start, end, curves)) for symbol, (start, end) in spans])


def _length(start: Edge, end: Edge, curves: dict[Slope | Arc, str]) -> str:
    terms = {"": end.offset - start.offset}
    for edge, sign in ((end, 1), (start, -1)):
        if edge.curve:
            terms[curves[edge.curve]] = terms.get(curves[edge.curve], 0) + sign * edge.sign
    return _sum(terms)


def _sum(terms: dict[str, float]) -> str:
    text = ""
    for name, factor in sorted(terms.items(), key=lambda term: term[1] < 0):
        if factor:
            term = f"{abs(factor):g} * {name}".removeprefix("1 * ") if name else f"{abs(factor):g}"
            text += f" {'-' if factor < 0 else '+'} {term}"
    return text[3:] if text.startswith(" +") else f"-{text[3:]}" if text else "0"


def _curve(curve: Slope | Arc) -> str:
    if isinstance(curve, Slope):
        return _sum({"": curve.start, "row": curve.slope})
    top, bottom = curve.y - curve.radius, curve.y + curve.radius
    root = f"sqrt(max(0, (row - {top:g}) * ({bottom:g} - row)))" if top else f"sqrt(row * ({bottom:g} - row))"
    return _sum({"": curve.x, root: -curve.widening})


def _power(base: str, exponent: str) -> str:
    return (
        base
        if exponent == "1"
        else f"{base}^{exponent if exponent.replace('_', '').isalnum() else f'({exponent})'}"
    )


def _folded(items: list[str]) -> str:
    """The items, with a stretch that comes three times or more written as a repeat."""
    for start in range(len(items)):
        for period in range(2, min(6, (len(items) - start) // 3) + 1):
            body, times = items[start : start + period], 1
            while items[start + times * period : start + (times + 1) * period] == body:
                times += 1
            if times >= 3:
                rest = _folded(items[start + times * period :])
                return " ".join([*items[:start], f"({' '.join(body)})^{times}", rest]).strip()
    return " ".join(items)
