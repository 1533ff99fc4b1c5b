"""The text of `explain` for a scope grammar: its priors, its moves, and what the priors come to."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from dsl.errors import Span
from dsl.lowering.lines import Plan
from dsl.lowering.moves import Move, describe_move
from dsl.scopes import REASONS, Scopes, Size
from inference import codes
from inference.sampler import NoValidWord

_WORDS = 2000
_MOST_WORK = 100_000_000  # cells written, after which fewer words will do


def explain_scopes(scopes: Scopes, size: Size) -> str:
    lowered = scopes.lowered
    lines = ["Productions and priors"]
    for plan in lowered.plans:
        lines += _production(plan, len(lowered.rules[plan.production.symbol]) > 1)
    lines += ["", "Moves"]
    by_line: dict[str, list[Move]] = {}
    for move in sorted(lowered.moves, key=lambda move: (move.span.source.name, move.span.line)):
        by_line.setdefault(_place(move.span, lowered.plans[0]), []).append(move)
    for place, moves in by_line.items():
        lines += [f"  {'' if n else place:<10} {describe_move(move)}" for n, move in enumerate(moves)]
    return "\n".join([*lines, "", *_forward_sampling(scopes, size)])


def _place(span: Span, main: Plan) -> str:
    return (
        f"line {span.line}"
        if span.source is main.production.span.source
        else f"{span.source.name}:{span.line}"
    )


def _one_line(span: Span) -> str:
    return " ".join(word for line in span.text.splitlines() for word in line.partition("#")[0].split())


def _production(plan: Plan, has_rivals: bool) -> Iterator[str]:
    production = plan.production
    parameters = ", ".join(parameter.name for parameter in production.parameters)
    children = ", ".join(_one_line(child.span) for child in production.children) or "empty"
    yield f"  {production.symbol}{parameters and f'({parameters})'} -> {children}"
    if has_rivals:
        yield f"      weight   {_one_line(production.weight.span) if production.weight else 1}"
    for line in plan.lines:
        if line.is_random:
            yield f"      random   {_one_line(line.span)}"
        elif line.kind == codes.DEFINITION:
            yield f"      derived  {_one_line(line.span)}"
    for requirement in production.requirements:
        yield f"      require  {_one_line(requirement.condition.span)}"


def _forward_sampling(scopes: Scopes, size: Size) -> Iterator[str]:
    lowered = scopes.lowered
    yield f"Forward sampling at {size[0]}x{size[1]}"
    totals, words = np.zeros(len(lowered.symbols)), 0
    sampler = scopes.sampler(size, np.random.default_rng(0))
    rejections, limit = np.zeros_like(sampler.rejections), sampler.state.work + _MOST_WORK
    while words < _WORDS and sampler.state.work < limit:
        try:
            sampler.draw()
        except NoValidWord:
            break
        finally:
            rejections += sampler.rejections
        words += 1
        totals += [len(sampler.nodes_of(symbol)) for symbol in range(len(totals))]
    attempts = words + int(rejections.sum())
    yield f"  acceptance rate {words / attempts:.1%} ({words:,} of {attempts:,} words were valid)"
    causes = Counter({cause: int(count) for cause, count in np.ndenumerate(rejections) if count})
    for (line, reason), count in causes.most_common(3):
        place = _place(lowered.lines[line].span, lowered.plans[0])
        yield f"  {count / attempts:6.1%} fail at {place}: {REASONS[reason]}"
    if words:
        yield "  mean counts in a valid word"
        used = {
            lowered.symbols[lowered.tables.start],
            *(c.name for plan in lowered.plans for c in plan.children),
        }
        for name, total in zip(lowered.symbols, totals, strict=True):
            if name in used:
                yield f"    {total / words:9.2f} {name}"
