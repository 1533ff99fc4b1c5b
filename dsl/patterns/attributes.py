"""A word's variables as a node's attributes, and back.

A variable of a repetition is a list with an entry for each repeat, None where that repeat has no use
for it. The unnamed ones are `*1`, `*2` (counts) and `|1`, `|2` (options, from 0) in written order.
"""

from collections.abc import Mapping
from typing import Any

from recognizers.patterns.expressions import Are
from recognizers.patterns.solving import word_of
from recognizers.patterns.words import Key, Path, Word, is_whole


def attributes_of(word: Word, unit: float) -> dict[str, Any]:
    are = word.are
    found: dict[str, Any] = {are.unit: unit} if are.unit else {}
    used = dict(word.used)
    for name, path in used:
        value = word.values[word.key(name, path)]
        _put(found, name, path, round(value) if are.variables[name].is_whole else value)
    for name, (form, scope) in are.derived.items():
        for path in word.repeats.get(scope, ()) if form.terms else ():
            if all((free, path[: len(are.variables[free].scope)]) in used for free in form.names):
                value = word.value(form, path)
                _put(found, name, path, value if are.unit else round(value))
    return found


def _put(attributes: dict[str, Any], name: str, path: Path, value: float) -> None:
    if not path:
        attributes[name] = value
        return
    entries = attributes.setdefault(name, [])
    for depth, index in enumerate(path, 1):
        entries += [None] * (index + 1 - len(entries))
        entries[index] = value if depth == len(path) else entries[index] or []
        entries = entries[index]


def word_from(are: Are, attributes: Mapping[str, Any]) -> Word | None:
    """None if a variable is missing or is no value that it could have."""
    values: dict[Key, float] = {}
    pending = [(name, (), attributes.get(name)) for name in are.variables]
    while pending:
        name, path, value = pending.pop()
        variable = are.variables[name]
        if isinstance(value, list | tuple):
            pending += [(name, (*path, index), entry) for index, entry in enumerate(value)]  # type: ignore[misc]
        elif isinstance(value, int | float):
            if not 0 <= value + 1e-7 < (variable.options or 1e9) or (
                variable.is_whole and not is_whole(value)
            ):
                return None
            values[name, path] = value
    try:
        return word_of(are, values)
    except KeyError:
        return None
