"""Places in a grammar's text, and the messages that point at them."""

from pathlib import Path

from attrs import field, frozen

from recognizers.errors import InputError


@frozen(eq=False)
class Source:
    """One grammar file, or a text given to `loads`."""

    name: str
    text: str = field(repr=False)
    folder: Path


@frozen
class Span:
    """A stretch of a source: `text[start:end]`, which begins at `line` and `column` (from 1)."""

    source: Source
    line: int
    column: int
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


@frozen
class Diagnostic:
    span: Span
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        span = self.span
        line = span.source.text[span.start - span.column + 1 :].partition("\n")[0]
        indent = "".join(c if c == "\t" else " " for c in line[: span.column - 1])
        message = f"warning: {self.message}" if self.is_warning else self.message
        return f"{span.source.name}:{span.line}:{span.column}: {message}\n    {line}\n    {indent}^"


class GrammarError(InputError):
    """One or more mistakes in a grammar."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, span: Span, message: str) -> "GrammarError":
        return cls(Diagnostic(span, message))

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
