"""A whole grammar after loading and checking: what lowering starts from."""

from attrs import frozen

from dsl.errors import Diagnostic, Source
from dsl.syntax.rules import Pattern, Production, Terminals
from recognizers.evidence.looks import Look


@frozen
class Program:
    sources: tuple[Source, ...]  # the main file first
    constants: dict[str, float]
    terminals: dict[str, Terminals]  # the declaration of each, in declared order
    looks: tuple[Look, ...]  # one for each terminal, in the same order
    productions: tuple[Production, ...]  # those that `start` can reach, rule by rule
    patterns: tuple[Pattern, ...]
    start: str | None  # None if the main file has no production
    rectify: bool
    warnings: tuple[Diagnostic, ...] = ()
