"""What `explain` says of patterns: each one's star tree, relations and seeds."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from recognizers.patterns.expressions import ANY, Are, Condition, Linear, Loop, Number, Scope, walk
from recognizers.patterns.families import Family, families_of, figures_of
from recognizers.patterns.seeds import Seed


def explain_patterns(ares: Sequence[Are], terminals: Sequence[str]) -> str:
    names = dict(enumerate(terminals)) | {ANY: "_"}
    families = families_of([figure for are in ares for figure in figures_of(are)])
    return "\n\n".join("\n".join(_pattern(are, families, names)) for are in ares)


def _pattern(are: Are, families: list[Family], names: dict[int, str]) -> Iterator[str]:
    tolerance = are.tolerance
    yield f"pattern {are.name}  ({are.origin.source.name}:{are.origin.line})"
    yield f"  tolerates error {tolerance.error:g}, stretch {tolerance.stretch:g}, tilt {tolerance.tilt:g}"
    yield "  star tree"
    outermost = [*filter(None, [are.unit]), *_living_in(are, ())]
    yield f"    the whole word: {', '.join(outermost) or 'no variable'}"
    for loop in {part.scope: part for part in walk(are.head) if isinstance(part, Loop)}.values():
        own = ", ".join(_living_in(are, loop.scope)) or "no variable"
        yield f"    {'  ' * len(loop.scope)}each repeat of {' '.join(loop.origin.text.split())}: {own}"
    if are.derived or are.conditions:
        yield "  relations"
    yield from (f"    {name} = {_linear(form)}" for name, (form, _) in are.derived.items())
    for condition in are.conditions:
        if not condition.is_whole:
            yield f"    {_condition(condition)}"
    for family in families:
        kin = list(dict.fromkeys(member.word.are.name for member in family.members))
        if are.name in kin[1:]:
            yield f"  seeds: those of {kin[0]}"
        elif are.name == kin[0]:
            word = family.word
            values = ", ".join(
                f"{name} = {value:g}" for (name, path), value in word.values.items() if not path
            )
            yield (
                "  seeds"
                + (f", from the word with {values}" if values else "")
                + (f", shared with {', '.join(kin[1:])}" if kin[1:] else "")
            )
            yield from dict.fromkeys(f"    {_seed(seed, names)}" for seed in family.seeds)


def _living_in(are: Are, scope: Scope) -> list[str]:
    return [
        f"{name} (which of {variable.options} options)" if variable.options else name
        for name, variable in are.variables.items()
        if variable.scope == scope
    ]


def _seed(seed: Seed, names: dict[int, str]) -> str:
    runs = [
        f"{names[symbol]}^{length:.3g}"
        for symbol, length in zip(seed.symbols[1:], seed.lengths, strict=False)
    ]
    along = " ".join([names[seed.symbols[0]], *runs, names[seed.symbols[-1]]])
    text = f"{'column' if seed.by_columns else 'row'} {seed.line:.3g}: {along}"
    if any(seed.arms):
        across = [*reversed(seed.arms[0]), seed.symbols[seed.anchor + 1], *seed.arms[1]]
        text += f"; across it: {' '.join(names[symbol] for symbol in across)}"
    return text


def _condition(condition: Condition) -> str:
    low, high = condition.low, condition.high
    sign = "==" if low == high else (">" if low >= 0 else "<") + "=" * (0 in (low, high))
    return f"{_linear(Linear(0, condition.value.terms))} {sign} {_number(-condition.value.at(0)[0])}"


def _linear(form: Linear) -> str:
    constant, terms = form.at(0)
    parts = [f"{_number(factor)} * {name}".removeprefix("1 * ") for name, factor in terms.items()]
    return (
        " + ".join(parts + [_number(constant)] * bool(constant or not parts))
        .replace("+ -", "- ")
        .replace("- 1 * ", "- ")
    )


def _number(value: Number) -> str:
    return str(value) if isinstance(value, Fraction) and value.denominator <= 100 else f"{float(value):g}"
