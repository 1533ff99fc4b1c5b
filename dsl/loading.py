"""From a grammar's path or text to a checked program."""

import gc
import os
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from dsl.checks.constants import Constants
from dsl.checks.evidence import read_looks
from dsl.checks.findings import Findings, in_reading_order
from dsl.checks.names import declare
from dsl.checks.productions import RuleChecker
from dsl.checks.usage import check_endings, reachable, warn_of_unused
from dsl.errors import Source
from dsl.program import Program
from dsl.sources import Gathering, find_grammar, make_source, read_source
from dsl.syntax.rules import Production, Rectify, Terminals

Overrides = Mapping[str, float | str]


def load_program(path: str | os.PathLike[str], constants: Overrides | None = None) -> Program:
    """Reads a grammar file, or the shipped grammar of that name."""
    return check_source(read_source(find_grammar(path)), constants)


def read_program(
    text: str, constants: Overrides | None = None, folder: str | os.PathLike[str] | None = None
) -> Program:
    """Reads a grammar's text, which may be indented as a whole. Paths in it are relative to `folder`."""
    source = make_source("<text>", text, Path(folder or "."))
    return check_source(evolve(source, text=textwrap.dedent(source.text)), constants)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles; looking for cycles would add a third to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def check_source(main: Source, overrides: Overrides | None = None) -> Program:
    findings = Findings()
    gathered = Gathering(main, findings)
    own = [each for each in gathered.declarations if each.span.source is main]
    first = next((each for each in own if isinstance(each, Production)), None)
    if first and first.parameters and not findings.errors:
        message = "the first production is where parsing starts, so it cannot have parameters"
        findings.error(first.parameters[0].span, message)
    start = first.symbol if first else None

    declared = declare(gathered.declarations, findings)
    constants = Constants(declared.constants, overrides or {}, findings)
    looks = read_looks(
        (each for each in gathered.declarations if isinstance(each, Terminals)), constants, findings
    )
    rules = RuleChecker(declared, constants, findings).check_all()
    check_endings(
        {name: each for name, each in declared.rules.items() if name not in findings.doubtful}, findings
    )
    findings.raise_errors()

    reached = reachable(start, declared.rules)
    program = Program(
        sources=tuple(gathered.sources),
        constants=constants.numbers,
        terminals=declared.terminals,
        looks=tuple(looks),
        productions=tuple(each for symbol in declared.rules if symbol in reached for each in rules[symbol]),
        patterns=tuple(declared.patterns.values()),
        start=start,
        rectify=any(isinstance(each, Rectify) for each in own),
    )
    if program.patterns:
        from dsl.patterns.checks import check_patterns  # grammars without patterns do not wait for it

        findings.add(check_patterns(program))
        findings.raise_errors()
    warn_of_unused(declared, main, start, gathered.mentions, findings)
    return evolve(program, warnings=in_reading_order(findings.warnings))
