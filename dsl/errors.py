"""Places in a grammar's text, and the messages that point at them."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

from recognizers.errors import InputError

WIDEST = 120  # characters shown on each side of a caret
MOST_MISTAKES = 50  # checking stops after this many


@frozen(eq=False)
class Source:
    """One grammar file, or a text given to `loads`."""

    name: str
    text: str = field(repr=False)
    folder: Path


class Span(NamedTuple):
    """A stretch of a source: `text[start:end]`, which begins at `line` and `column` (from 1)."""

    source: Source
    line: int
    column: int
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def tail(self, length: int) -> "Span":
        """The last characters of this span; with none, the place just after it."""
        text, start = self.source.text, self.end - length
        line = self.line + text.count("\n", self.start, start)
        return Span(self.source, line, start - text.rfind("\n", 0, start), start, self.end)


@frozen
class Diagnostic:
    span: Span
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        span = self.span
        before = _printable(span.source.text[span.start - span.column + 1 : span.start][-WIDEST:])
        after = _printable(span.source.text[span.start : span.start + WIDEST].partition("\n")[0])
        line = ("..." if span.column - 1 > WIDEST else "") + before + after
        indent = " " * sum(map(_width, line[: len(line) - len(after)]))
        message = f"warning: {self.message}" if self.is_warning else self.message
        return f"{span.source.name}:{span.line}:{span.column}: {message}\n    {line}\n    {indent}^"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text.replace("\t", "    "))


def _width(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")


class GrammarError(InputError):
    """One or more mistakes in a grammar."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, span: Span, message: str) -> "GrammarError":
        return cls(Diagnostic(span, message))

    def __str__(self) -> str:
        stopped = ["too many mistakes; checking stopped here"] * (len(self.diagnostics) > MOST_MISTAKES)
        return "\n".join([*map(str, self.diagnostics), *stopped])


class LoadError(GrammarError):
    """A grammar cannot be loaded, and no line of it is to blame."""

    def __init__(self, message: str) -> None:
        super().__init__()
        self.args = (message,)

    def __str__(self) -> str:
        return str(self.args[0])


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message that offers the known name most like a misspelt one, or nothing."""
    from difflib import get_close_matches

    folded = {each.casefold(): each for each in known if each != name}
    wanted = name[:100].casefold()
    # difflib is slow, so it sees only the names that share most letters.
    likely = sorted(folded, key=lambda each: len(set(each) ^ set(wanted)))[:100]
    close = get_close_matches(wanted, likely, n=1, cutoff=0.7)
    return f"; did you mean `{folded[close[0]]}`?" if close else ""
