"""Collects the mistakes of one run, and orders definitions that need each other."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from attrs import define, field

from dsl.errors import MOST_MISTAKES, Diagnostic, GrammarError, LoadError, Span, suggestion
from dsl.syntax.expressions import Written


class Unsure(Exception):
    """A check cannot go on, because of a mistake that has been reported already."""


@define
class Findings:
    errors: list[Diagnostic] = field(factory=list)
    warnings: list[Diagnostic] = field(factory=list)
    doubtful: set[str] = field(factory=set)  # names whose declarations are wrong

    def error(self, span: Span, message: str) -> None:
        self.add([Diagnostic(span, message)])

    def add(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            (self.warnings if diagnostic.is_warning else self.errors).append(diagnostic)
            if len(self.errors) > MOST_MISTAKES:
                self.raise_errors()

    def warn(self, span: Span, message: str) -> None:
        self.warnings.append(Diagnostic(span, message, is_warning=True))

    def raise_errors(self) -> None:
        if self.errors:
            raise GrammarError(*in_reading_order(self.errors))

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Notes the error that ends a check, so that the next check still runs."""
        try:
            yield
        except LoadError:
            raise
        except GrammarError as error:
            self.add(error.diagnostics)
        except Unsure:
            pass

    def unknown(
        self, span: Span, name: str, message: str, known: Iterable[str], advice: str = ""
    ) -> Exception:
        if name in self.doubtful:
            return Unsure()
        return GrammarError.at(span, message + (suggestion(name, known) or (advice and f"; {advice}")))


def in_reading_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    distinct = dict.fromkeys(diagnostics)
    return tuple(sorted(distinct, key=lambda each: (each.span.source.name, each.span.start)))


def place(span: Span, seen_from: Span) -> str:
    return f"line {span.line}" + ("" if span.source is seen_from.source else f" of {span.source.name}")


def dependency_order(
    needs: Mapping[str, Iterable[str]], definitions: Mapping[str, Written], findings: Findings
) -> list[str]:
    """Written order, but with each name after those that it needs. Circles are reported."""
    ordered: dict[str, None] = {}
    path = {"": iter(needs)}
    while path:
        name = next(path[next(reversed(path))], None)
        if name is None:
            ordered[path.popitem()[0]] = None
        elif name in path:
            circle = [*list(path)[list(path).index(name) :], name]
            shown = " -> ".join(circle if len(circle) < 10 else [*circle[:8], "...", name])
            route = f" ({shown})" if len(circle) > 2 else ""
            findings.error(definitions[name].span, f"`{name}` is defined in terms of itself{route}")
        elif name in needs and name not in ordered:
            path[name] = iter(needs[name])
    return list(ordered)[:-1]
