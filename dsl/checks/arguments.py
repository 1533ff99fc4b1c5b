"""Matches the arguments of a call or a child to parameters."""

from attrs import evolve

from dsl.errors import GrammarError, suggestion
from dsl.syntax.expressions import Call, Expression, Number
from dsl.syntax.rules import Child
from dsl.syntax.signatures import Signature


def in_order(name: str, call: Call | Child, signature: Signature) -> tuple[Expression, ...]:
    """The arguments, in the order of the parameters, with defaults filled in."""
    parameters, usage = signature.parameters, f"`{signature.spell(name)}`"
    if len(call.arguments) > len(parameters):
        takes = f"{usage} takes {plural(len(parameters), 'argument')}, not {len(call.arguments)}"
        message = takes if parameters else f"`{name}` takes no arguments"
        raise GrammarError.at(call.arguments[len(parameters)].span, message)
    given = dict(zip(parameters, call.arguments, strict=False))
    for keyword, value in call.keywords:
        if keyword.name not in parameters:
            hint = suggestion(keyword.name, parameters)
            raise GrammarError.at(keyword.span, f"{usage} has no parameter `{keyword.name}`{hint}")
        if keyword.name in given:
            raise GrammarError.at(keyword.span, f"`{keyword.name}` is given twice")
        given[keyword.name] = value
    if missing := [each for each in parameters[: len(parameters) - signature.optional] if each not in given]:
        raise GrammarError.at(
            call.span, f"{usage} is missing {' and '.join(f'`{each}`' for each in missing)}"
        )
    for parameter, default in signature.defaults.items():
        given.setdefault(parameter, Number(default, span=call.span))
    return tuple(given[parameter] for parameter in parameters if parameter in given)


def positional(call: Call, signature: Signature) -> Call:
    if call.name in ("min", "max") and len(call.arguments) > 2 and not call.keywords:
        return call
    return evolve(call, arguments=in_order(call.name, call, signature), keywords=())


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count} {nouns or noun + 's'}"
