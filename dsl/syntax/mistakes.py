"""Says what is wrong with a line that does not parse."""

import unicodedata
from collections.abc import Collection

from attrs import evolve

from dsl.errors import Diagnostic
from dsl.syntax.lines import Token


def syntax_mistake(tokens: list[Token], position: int, expected: Collection[str]) -> Diagnostic:
    """`position` is that of the token that the parser refused, or the line's length."""
    if position == len(tokens):
        last = tokens[-1].span
        after = evolve(last, column=last.column + last.end - last.start, start=last.end)
        return Diagnostic(after, f"this line ends too early, after `{tokens[-1].text}`")
    token = tokens[position]
    if token.type == "UNKNOWN":
        return Diagnostic(token.span, f"unexpected character {unicodedata.name(token.text[0], '')}")
    return Diagnostic(token.span, f"`{token.text}` does not belong here")
