"""Text into tokens, and tokens into logical lines."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import define, field

from dsl.errors import Diagnostic, Source, Span

DEEPEST = 100
TOO_DEEP = f"this is nested more than {DEEPEST} deep; give parts of it names"
UNCLOSED_TEXT = 'this text is never closed; add a `"`'
CLOSERS = {"(": ")", "[": "]"}
BARE_COLOUR = re.compile(r" *'?(#[0-9a-fA-F]{6})")
CONTINUES_AFTER = frozenset({",", "->", "|"})
CONTINUES_BEFORE = frozenset({"for", "at", "|", "if", "else"})
# A line that has one of these is no continuation, however the last one ended.
OPENS_A_LINE = frozenset({"->", "~", "import", "terminal", "pattern", "weight", "require", "tolerate"})


class Token(NamedTuple):
    type: str
    text: str
    span: Span


@define
class Line:
    """One statement, which may run over several lines of the file."""

    tokens: list[Token]
    mistake: Diagnostic | None = None
    open_brackets: list[Token] = field(factory=list)

    @property
    def is_indented(self) -> bool:
        return self.tokens[0].span.column > 1

    def extend(self, tokens: list[Token]) -> None:
        self.tokens += tokens
        for token in tokens:
            if token.text in CLOSERS:
                self.open_brackets.append(token)
                if len(self.open_brackets) > DEEPEST:
                    self.blame(token, TOO_DEEP)
            elif token.text in (")", "]"):
                self.close(token)

    def close(self, token: Token) -> None:
        if not self.open_brackets:
            self.blame(token, f"this `{token.text}` closes nothing")
        elif CLOSERS[(opener := self.open_brackets.pop()).text] != token.text:
            self.blame(
                opener, f"this `{opener.text}` needs a `{CLOSERS[opener.text]}`, but meets `{token.text}`"
            )

    def blame(self, token: Token, message: str) -> None:
        self.mistake = self.mistake or Diagnostic(token.span, message)

    def continues_with(self, tokens: list[Token]) -> bool:
        if (
            self.open_brackets
            or self.tokens[-1].text in CONTINUES_AFTER
            or tokens[0].text in CONTINUES_BEFORE
        ):
            return not any(token.text in OPENS_A_LINE for token in tokens)
        return False

    def finish(self) -> "Line":
        for token in self.tokens if self.open_brackets else ():
            if token.text == '"':
                self.blame(token, UNCLOSED_TEXT)
        if self.open_brackets:
            opener = self.open_brackets[-1]
            if colour := BARE_COLOUR.match(opener.span.source.text, opener.span.end):
                self.blame(opener, f'a colour needs quotes, or `#` starts a comment; write "{colour[1]}"')
            self.blame(opener, f"this `{opener.text}` is never closed; add a `{CLOSERS[opener.text]}`")
        return self


class Lexer:
    """Cuts text into the terminals of the Lark grammar. Any other character becomes an UNKNOWN token."""

    def __init__(self, literals: Mapping[str, str], expressions: Mapping[str, str]) -> None:
        self.literals = literals
        groups = [f"(?P<{name}>{expression})" for name, expression in expressions.items()]
        self.expression = re.compile("|".join([*groups, r"(?P<UNKNOWN>->|\S)"]))

    def rows(self, source: Source) -> Iterator[list[Token]]:
        """The tokens of each line of the file, comments included."""
        offset = 0
        for number, text in enumerate(source.text.split("\n"), 1):
            tokens = []
            for match in self.expression.finditer(text):
                word, (start, end) = match[0], match.span()
                kind = self.literals.get(word) or match.lastgroup or ""
                if kind == "NAME" and not word.isascii():
                    word = unicodedata.normalize("NFC", word)
                tokens.append(
                    Token(kind, word, Span(source, number, start + 1, offset + start, offset + end))
                )
            yield tokens
            offset += len(text) + 1

    def lines(self, source: Source) -> Iterator[Line]:
        line = None
        for tokens in self.rows(source):
            if tokens and tokens[-1].type == "COMMENT":
                tokens.pop()
            if not tokens:
                continue
            if line is None or not line.continues_with(tokens):
                if line:
                    yield line.finish()
                line = Line([])
            line.extend(tokens)
        if line:
            yield line.finish()
