"""The labels that a grammar's detections can have, and their numbers."""

from collections.abc import Mapping
from itertools import count

from dsl.program import Program


def labels_of(program: Program) -> list[str]:
    """In declared order. Terminals that only colour the pixels of patterns are never detections."""
    patterns = [pattern.name for pattern in program.patterns]
    if program.start is None:
        return patterns
    used = {child.symbol for production in program.productions for child in production.children}
    return [name for name in (*program.terminals, *patterns) if name in used]


def label_ids(program: Program, given: Mapping[str, int] | None = None) -> dict[str, int]:
    """The given ids where there are any; else counting on from the highest, or from 1."""
    given = given or {}
    fresh = count(max(given.values(), default=0) + 1)
    return {label: given[label] if label in given else next(fresh) for label in labels_of(program)}
