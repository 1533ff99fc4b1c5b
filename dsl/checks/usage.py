"""Checks of the grammar as a whole: that its rules can end, and that all of it is used."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from dsl.checks.findings import Findings
from dsl.checks.names import Declared
from dsl.checks.productions import expressions_of, uses
from dsl.errors import Source
from dsl.syntax.expressions import Number
from dsl.syntax.rules import Child, Draw, Production

Rules = Mapping[str, list[Production]]


def reachable(start: str | None, rules: Rules) -> set[str]:
    seen, pending = set(), [start] if start else []
    while pending:
        if (symbol := pending.pop()) not in seen:
            seen.add(symbol)
            pending += [child.symbol for each in rules.get(symbol, ()) for child in each.children]
    return seen


def check_endings(rules: Rules, findings: Findings) -> None:
    """Blames the rules that lie on an endless circle, not all those that lead to one."""
    needs = [
        (symbol, {child.symbol for child in each.children if _is_certain(child) and child.symbol in rules})
        for symbol, productions in rules.items()
        for each in [each for each in productions if not _is_switched_off(each)] or productions
    ]
    waiting = defaultdict(list)
    for symbol, needed in needs:
        for other in needed:
            waiting[other].append((symbol, needed))
    ending, pending = set(), [symbol for symbol, needed in needs if not needed]
    while pending:
        if (ended := pending.pop()) not in ending:
            ending.add(ended)
            for symbol, needed in waiting[ended]:
                needed.remove(ended)
                if not needed:
                    pending.append(symbol)
    leads_to = {symbol: min(needed) for symbol, needed in needs if symbol not in ending}
    first_seen_from: dict[str, str] = {}
    for origin in leads_to:
        symbol = origin
        while symbol not in first_seen_from:
            first_seen_from[symbol] = origin
            symbol = leads_to[symbol]
        if first_seen_from[symbol] == origin:
            message = f"`{symbol}` can never end, as it always grows again; add a way out, such as"
            findings.error(rules[symbol][0].span, f"{message} `{symbol} -> empty`")


def _is_certain(child: Child) -> bool:
    counts = [loop.count for loop in child.loops]
    return not child.condition and all(isinstance(count, Number) and count.value > 0 for count in counts)


def _is_switched_off(production: Production) -> bool:
    return isinstance(production.weight, Number) and production.weight.value == 0


def warn_of_unused(
    declared: Declared, main: Source, start: str | None, mentions: Counter[str], findings: Findings
) -> None:
    """Only in the main file, since a library holds more than any one of its users needs."""
    reached = reachable(start, declared.rules)
    for symbol, productions in declared.rules.items():
        if productions[0].span.source is main:
            if symbol not in reached:
                message = f"`{symbol}` is never reached from `{start}`, the rule of the first production"
                findings.warn(productions[0].span, message)
            _warn_of_unused_locals(productions, findings)
    if not declared.rules and not declared.patterns:
        return
    for name, constant in declared.constants.items():
        if constant.span.source is main and mentions[name] == 1:
            findings.warn(constant.span, f"the constant `{name}` is never used")
    for name, pattern in declared.patterns.items():
        if pattern.span.source is main and start and name not in reached:
            findings.warn(pattern.span, f"no production uses the pattern `{name}`, so it is never reported")
    # Beside a used terminal, an unused one may be there to take up a channel of their model.
    needed = {each.span for name, each in declared.terminals.items() if mentions[name] > 1 and each.evidence}
    for name, terminals in declared.terminals.items():
        if terminals.span.source is main and mentions[name] == 1 and terminals.span not in needed:
            findings.warn(declared.symbols[name], f"the terminal `{name}` is never used")


def _warn_of_unused_locals(productions: list[Production], findings: Findings) -> None:
    used_anywhere = set()
    for production in productions:
        lines = (*production.children, *production.attributes, *production.requirements)
        expressions = [expression for line in lines for expression in expressions_of(line)]
        used = {use.name for use in uses([*expressions, *filter(None, [production.weight])])}
        used_anywhere |= used
        # A derived attribute is not blamed: it may be there for the output.
        for attribute in production.attributes:
            if isinstance(attribute, Draw) and attribute.name not in used:
                findings.warn(attribute.span, f"`{attribute.name}` is drawn but never used")
    for parameter in productions[0].parameters:
        if parameter.name not in used_anywhere:
            findings.warn(parameter.span, f"the parameter `{parameter.name}` is never used")
