"""Mistakes in patterns. Only what can be proved is reported, so no valid pattern is refused."""

import math
from collections.abc import Iterator
from contextlib import suppress

from dsl.errors import Diagnostic, GrammarError
from dsl.patterns.lowering import lower_pattern
from dsl.program import Program
from dsl.syntax import rules
from recognizers.patterns.expressions import (
    ANY,
    Are,
    Band,
    Either,
    Expression,
    Linear,
    Loop,
    Run,
    Series,
    walk,
)
from recognizers.patterns.regions import Region, TooHard, difference

Form = dict[str, float]  # coefficients by variable; the constant is under ""
TINY = 1e-7
MOST_WORK = 10_000  # after which a pattern of very many variables is given the benefit of the doubt
ANY_ROWS = [0.01 * 1.3**power for power in range(45)] + [row + 0.5 for row in range(60)]


def check_patterns(program: Program) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for pattern in program.patterns:
        try:
            with suppress(TooHard):
                found += _Checker(lower_pattern(pattern, program), pattern).diagnostics()
        except GrammarError as error:
            found += error.diagnostics
    return found


class _Checker:
    def __init__(self, are: Are, written: rules.Pattern) -> None:
        self.are = are
        self.rows = {row.name: row.span for row in written.rows}
        self.region = Region().meeting(
            ({name: 1.0}, 0, math.inf) for name in [*are.variables, are.unit] if name
        )
        self.first: tuple[Band, Form] | None = None
        self.found: list[Diagnostic] = []
        self.work = 0

    def diagnostics(self) -> list[Diagnostic]:
        are = self.are
        if len(are.symbols) < 2:
            held = "only `_`" if are.symbols <= {ANY} else "one terminal only"
            message = f"`{are.name}` has no transition to scan for: it holds {held}"
            return [Diagnostic(are.origin, message)]
        for condition in are.conditions:
            if not self._narrow(_form(condition.value, 0), float(condition.low), float(condition.high)):
                return [Diagnostic(condition.origin, f"no word of `{are.name}` can meet this")]
        self._head(are.head, 0.0, certain=True)
        used = {part.name for part in walk(are.head) if isinstance(part, Band)}
        for name in self.rows.keys() - used:
            self.found.append(Diagnostic(self.rows[name], f"the row `{name}` is not used", is_warning=True))
        return self.found

    def _narrow(self, form: Form, low: float, high: float, keep: bool = True) -> bool:
        """Whether the form can lie in the range; if `keep`, it does from now on."""
        terms = dict(form)
        constant = terms.pop("", 0.0)
        if (work := self.work + len(terms) * len(self.are.variables)) > MOST_WORK:
            raise TooHard
        self.work = work
        if not any(terms.values()):
            return low - TINY <= constant <= high + TINY
        region = self.region and self.region.meeting([(terms, low - constant, high - constant)])
        if region is None or region.is_empty:
            return False
        self.region = region if keep else self.region
        return True

    def _head(self, part: Expression, top: float, certain: bool) -> float:
        """Check the bands; `top` and the result are NaN where they vary. `certain`: every word has them."""
        match part:
            case Series(items):
                for item in items:
                    top = self._head(item, top, certain)
                return top
            case Either(options):
                bottoms = {self._head(option, top, False) for option in options}
                return bottoms.pop() if len(bottoms) == 1 else math.nan
            case Loop(body, count):
                self._exponent(part, count, [0], certain, "count")
                self._head(body, math.nan, certain and self._is_positive(count))
            case Band(height=height):
                self._exponent(part, height, [0], certain, "band's height")
                bottom = math.nan if height.terms else top + _form(height, 0)[""]
                self._band(part, top, bottom, certain and self._is_positive(height))
                return bottom
        return math.nan

    def _is_positive(self, form: Linear) -> bool:
        return not self._narrow(_form(form, 0), -math.inf, TINY, keep=False)

    def _band(self, band: Band, top: float, bottom: float, certain: bool) -> None:
        placed = not band.is_curved or not math.isnan(bottom)
        rows = ANY_ROWS if not placed else [0.0] if not band.is_curved else self._rows(top, bottom)
        for part, sure in _exponents(band.row, certain):
            form, what = (part.length, "run") if isinstance(part, Run) else (part.count, "count")
            self._exponent(part, form, rows, sure, what)
        for row in rows if placed and not self.found else ():
            if (width := _width(band.row, row)) is not None and not self._equal(band, width, certain):
                break

    def _rows(self, top: float, bottom: float) -> list[float]:
        inset = min(0.5, (bottom - top) / 2)
        return [top + inset] if top + 2 * inset >= bottom else [top + inset, bottom - inset]

    def _exponent(self, part: Expression, form: Linear, rows: list[float], certain: bool, what: str) -> None:
        if not form.is_curved:
            rows = rows[:1]
        forms = [_form(form, row) for row in rows]
        possible = [
            not math.isnan(sum(f.values())) and self._narrow(f, 0, math.inf, certain and len(rows) == 1)
            for f in forms
        ]
        if not any(possible):
            self.found.append(Diagnostic(part.origin, f"this {what} is always negative, or has no value"))
        elif not all(possible) and rows is not ANY_ROWS and certain:
            row = rows[possible.index(False)]
            self.found.append(
                Diagnostic(part.origin, f"this {what} is negative, or has no value, where `row` is {row:g}")
            )
        elif (
            not (form.terms or form.is_curved) and forms[0][""] % 1 and (what == "count" or not self.are.unit)
        ):
            advice = "" if what == "count" else "; add `scale u` for real lengths"
            self.found.append(Diagnostic(part.origin, f"this {what} is not a whole number{advice}"))

    def _equal(self, band: Band, width: Form, certain: bool) -> bool:
        if self.first is None:
            self.first = (band, width) if certain else None
            return True
        first, usual = self.first
        if self._narrow(difference(width, usual), 0, 0, keep=certain):
            return True
        other = "elsewhere" if first.name == band.name else f"`{first.name}`"
        message = (
            f"rows must be equally long, but `{band.name}` is {_shown(width)} and {other} is {_shown(usual)}"
        )
        self.found.append(Diagnostic(self.rows.get(band.name, band.origin), message))
        return False


def _form(linear: Linear, row: float) -> Form:
    constant, terms = linear.at(row)
    return {"": float(constant)} | {name: float(factor) for name, factor in terms.items()}


def _exponents(part: Expression, certain: bool) -> Iterator[tuple[Run | Loop, bool]]:
    match part:
        case Run():
            yield part, certain
        case Loop(body):
            yield part, certain
            yield from _exponents(body, False)
        case Series(items) | Either(items):
            for item in items:
                yield from _exponents(item, certain and isinstance(part, Series))


def _width(part: Expression, row: float) -> Form | None:
    """None where it is not linear, or not the same for every alternative."""
    match part:
        case Run(_, length):
            return _form(length, row)
        case Series(items):
            total: Form = {}
            for item in items:
                if (width := _width(item, row)) is None:
                    return None
                for name, factor in width.items():
                    total[name] = total.get(name, 0.0) + factor
            return total
        case Either(options):
            widths = [_width(option, row) for option in options]
            return widths[0] if widths.count(widths[0]) == len(widths) else None
        case Loop(body, count) if (each := _width(body, row)) is not None and each.keys() == {""}:
            return {name: factor * each[""] for name, factor in _form(count, row).items()}
    return None


def _shown(form: Form) -> str:
    terms = [f"{factor:g} * {name}".removeprefix("1 * ") for name, factor in form.items() if name and factor]
    if round(form.get("", 0), 6) or not terms:
        terms.append(f"{form.get('', 0):g}")
    return " + ".join(terms).replace("+ -", "- ")
