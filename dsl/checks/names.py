"""What may be called what, and the table of a grammar's declarations."""

from collections.abc import Iterable
from typing import TypeVar

from attrs import define, field

from dsl.checks.findings import Findings, place
from dsl.errors import Span
from dsl.syntax.expressions import Written
from dsl.syntax.rules import Constant, Declaration, Pattern, Production, Terminals
from dsl.syntax.signatures import BOX_NAMES

Defined = TypeVar("Defined", bound=Written)


@define
class Declared:
    constants: dict[str, Constant] = field(factory=dict)
    terminals: dict[str, Terminals] = field(factory=dict)
    patterns: dict[str, Pattern] = field(factory=dict)
    rules: dict[str, list[Production]] = field(factory=dict)
    symbols: dict[str, Span] = field(factory=dict)  # where each terminal, pattern and rule is first declared


def claim(name: str, span: Span, role: str, taken: dict[str, Span], findings: Findings) -> bool:
    """Enters a lower-case name, and says whether it was free."""
    if name in BOX_NAMES:
        findings.error(
            span, f"`{name}` already describes a production's own box; give this {role} another name"
        )
    elif name in taken:
        findings.error(span, f"`{name}` is already defined, on {place(taken[name], span)}")
    elif name == "_":
        findings.error(span, f"`_` stands for any pixel; give this {role} another name")
    else:
        if name[0].isupper():
            findings.error(span, f"only rules and rows are Capitalised; call this {role} `{name.lower()}`")
        taken[name] = span
        return True
    return False


def declare(declarations: Iterable[Declaration], findings: Findings) -> Declared:
    declared = Declared()
    constants: dict[str, Span] = {}
    for each in declarations:
        match each:
            case Constant(name) if claim(name, each.span, "constant", constants, findings):
                declared.constants[name] = each
            case Pattern(name) if claim(name, each.span, "pattern", declared.symbols, findings):
                declared.patterns[name] = each
            case Terminals(names):
                for terminal in names:
                    if claim(terminal.name, terminal.span, "terminal", declared.symbols, findings):
                        declared.terminals[terminal.name] = each
            case Production():
                _declare_production(each, declared, findings)
    return declared


def _declare_production(production: Production, declared: Declared, findings: Findings) -> None:
    symbol, span = production.symbol, production.span
    if not symbol[0].isupper():
        findings.error(span, f"a rule's name starts with a capital letter, as in `{symbol.capitalize()}`")
    declared.symbols.setdefault(symbol, span)
    siblings = declared.rules.setdefault(symbol, [])
    if siblings and siblings[0].parameters != production.parameters:
        names = ", ".join(parameter.name for parameter in siblings[0].parameters)
        first = f"`{symbol}({names})`" if names else f"`{symbol}`"
        message = (
            f"all productions of a rule have the same parameters, and {place(siblings[0].span, span)} has"
        )
        findings.error(span, f"{message} {first}")
    else:
        siblings.append(production)
