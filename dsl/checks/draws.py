"""Checks one `~` line."""

from collections.abc import Callable

from attrs import evolve

from dsl.checks.arguments import positional
from dsl.checks.constants import names_in
from dsl.checks.scope import Scope
from dsl.errors import GrammarError, suggestion
from dsl.syntax.expressions import Call, Expression
from dsl.syntax.rules import Draw
from dsl.syntax.signatures import DISCRETE, DISTRIBUTIONS, EVIDENCE, LAYOUTS

Range = tuple[str, Callable[[float], bool]]
POSITIVE: Range = ("above 0", lambda value: value > 0)
NOT_NEGATIVE: Range = ("0 or more", lambda value: value >= 0)
PROBABILITY: Range = ("from 0 to 1", lambda value: 0 <= value <= 1)
WHOLE: Range = ("a whole number", float.is_integer)
RANGES: dict[str, dict[str, Range]] = {
    "Normal": {"sd": POSITIVE},
    "LogNormal": {"sigma": POSITIVE},
    "Beta": {"a": POSITIVE, "b": POSITIVE},
    "Bernoulli": {"p": PROBABILITY},
    "Binomial": {"p": PROBABILITY},
    "Poisson": {"mean": NOT_NEGATIVE},
    "Integer": {"lo": WHOLE, "hi": WHOLE},
    "Spaced": {"size": NOT_NEGATIVE, "gaps": POSITIVE},
    "Split": {"evenness": POSITIVE},
}


def check_draw(draw: Draw, scope: Scope) -> Draw:
    call = _bound(draw.distribution)
    if call.name in LAYOUTS and (extra := draw.offset or draw.factor):
        raise GrammarError.at(extra.span, f"`{call.name}` cannot be shifted or scaled; change its arguments")
    if call.name == "Inside":
        call = evolve(call, arguments=(_share(call.arguments[0], scope),))
    else:
        if call.name in LAYOUTS:
            _check_layout(draw, call)
        call = _checked(call, scope)
    offset, factor = (part and scope.expect(part) for part in (draw.offset, draw.factor))
    if factor and scope.value(factor) == 0:
        raise GrammarError.at(
            factor.span, "a factor of 0 leaves nothing random; define the attribute with `=`"
        )
    return evolve(draw, distribution=call, offset=offset, factor=factor)


def _bound(call: Call) -> Call:
    if call.name in EVIDENCE:
        raise GrammarError.at(call.span, f"`{call.name}` is evidence, which belongs on a `terminal` line")
    if call.name not in DISTRIBUTIONS:
        hint = suggestion(call.name, DISTRIBUTIONS) or f"; there are {', '.join(DISTRIBUTIONS)}"
        raise GrammarError.at(call.span, f"`{call.name}` is not a distribution{hint}")
    return positional(call, DISTRIBUTIONS[call.name])


def _checked(call: Call, scope: Scope) -> Call:
    arguments, values = [], {}
    for parameter, argument in zip(DISTRIBUTIONS[call.name].parameters, call.arguments, strict=True):
        checked = scope.whole(argument, "`n`") if parameter == "n" else scope.expect(argument)
        arguments.append(checked)
        if (value := scope.value(checked)) is None:
            if call.name == "Integer" and scope.is_fractional(checked):
                raise GrammarError.at(checked.span, f"`{parameter}` must be a whole number; use `floor(...)`")
            continue
        values[parameter] = value
        wanted, holds = RANGES.get(call.name, {}).get(parameter, ("", None))
        if holds and not holds(value):
            raise GrammarError.at(
                checked.span, f"`{parameter}` of `{call.name}` must be {wanted}, but is {value:g}"
            )
    if "lo" in values and "hi" in values:
        lo, hi = values["lo"], values["hi"]
        if lo > hi or (lo == hi and call.name != "Integer"):
            raise GrammarError.at(
                arguments[1].span, f"`hi` must be above `lo`, which is {lo:g}, but is {hi:g}"
            )
    return evolve(call, arguments=tuple(arguments))


def _share(area: Expression, scope: Scope) -> Call:
    if not isinstance(area, Call) or not area.name[0].isupper() or area.name in DISCRETE + LAYOUTS:
        raise GrammarError.at(
            area.span, "`area` must be a continuous distribution alone, such as `Beta(10, 1)`"
        )
    share = _checked(_bound(area), scope)
    if share.name == "Uniform" and (scope.value(share.arguments[0]) or 0) >= 1:
        raise GrammarError.at(area.span, "`area` is a share of the box, so it must be able to lie below 1")
    return share


def _check_layout(draw: Draw, call: Call) -> None:
    if len(draw.indices) != 1:
        message = f"`{call.name}` lays out one run of items, so it needs one index: `{draw.name}[i] ~ ...`"
        raise GrammarError.at(draw.span, message)
    for parameter, argument in zip(DISTRIBUTIONS[call.name].parameters, call.arguments, strict=True):
        for use in names_in(argument):
            if use.name == draw.indices[0].name and parameter != "size":
                message = f"`{parameter}` is shared by all the items, so it cannot use `{use.name}`"
                raise GrammarError.at(use.span, message)
