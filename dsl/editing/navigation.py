"""What the name at a place in a grammar means. Works on tokens, since text being typed rarely parses."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, takewhile

from attrs import frozen

from dsl.checks.findings import Findings
from dsl.errors import GrammarError, Source, Span
from dsl.sources import Gathering
from dsl.syntax.blocks import blocks
from dsl.syntax.lines import Line, Token
from dsl.syntax.reading import lexer
from dsl.syntax.signatures import BOX_NAMES, DISTRIBUTIONS, EVIDENCE, FIELDS, FUNCTIONS

KEYWORDS = {
    "import": "Brings in another grammar's constants, terminals, rules and patterns.",
    "terminal": "Declares things that can be seen, and after `~` how they look.",
    "transparent": "These terminals hide only terminals of their own name.",
    "pattern": "Declares a picture as rows of runs of terminals.",
    "rectify": "Straightens an oblique photograph of a plane before parsing it.",
    "tolerate": "The `error`, `stretch` and `tilt` that a match of a pattern may have.",
    "scale": "Names the unit of a pattern's lengths, so that it is found at any size.",
    "weight": "The odds of this production among those of its rule.",
    "require": "Rules out the words that break a condition.",
    "fit": "Lets `train` estimate these numbers.",
    "empty": "No children.",
    "at": "Gives a child its box.",
    "for": "Repeats a child: `for i in n` counts from 0 to n - 1.",
} | dict.fromkeys(("in", "if", "else", "and", "or", "not"), "")
SYMBOLS = ("rule", "terminal", "pattern", "row")
CALLED = ("function", "distribution", "evidence")


@frozen
class Meaning:
    name: str
    role: str
    code: str
    summary: str = ""
    span: Span | None = None  # built-ins have none


BUILT_IN = [
    *(
        Meaning(name, role, signature.spell(name), signature.summary)
        for role, table in zip(CALLED, (FUNCTIONS, DISTRIBUTIONS, EVIDENCE), strict=True)
        for name, signature in table.items()
    ),
    *(Meaning(name, "box name", name, "Of the production's own box, in pixels.") for name in BOX_NAMES),
    *(Meaning(name, "keyword", name, summary) for name, summary in KEYWORDS.items()),
]
FIELD_NAMES = [Meaning(name, "field", name, f"Of {kind.value}.") for kind in FIELDS for name in FIELDS[kind]]
ROW = Meaning(
    "row", "variable", "row", "The distance from the pattern's top to the middle of a row of pixels."
)


class Outline:
    """The names that a source and its imports define."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.blocks = list(blocks(lexer().lines(source)))
        imported: list[Source] = []
        with suppress(GrammarError):
            if any(block[0].tokens[0].text == "import" for block in self.blocks):
                imported = Gathering(source, Findings()).sources[1:]
        others = [block for each in imported for block in blocks(lexer().lines(each))]
        self.declared = [meaning for block in self.blocks + others for meaning in _declared(block[0])]

    def visible(self, offset: int) -> list[Meaning]:
        """Innermost first."""
        started = [block for block in self.blocks if block[0].tokens[0].span.start <= offset]
        return [*(_local(started[-1]) if started else ()), *self.declared, *BUILT_IN]

    def completions(self, offset: int) -> list[Meaning]:
        line = self.source.text[:offset].rpartition("\n")[2]
        tokens = next(lexer().rows(Source("", line, self.source.folder)))
        if any(token.type == "COMMENT" or token.text == '"' for token in tokens):
            return []
        if tokens and tokens[-1].span.end == len(line) and tokens[-1].text.isidentifier():
            tokens.pop()
        if tokens and (tokens[-1].text == "." or (tokens[-1].type == "NUMBER" and line.endswith("."))):
            return FIELD_NAMES if tokens[-1].text == "." else []
        is_terminal_line = bool(tokens) and tokens[0].text == "terminal"
        distinct: dict[str, Meaning] = {}
        for meaning in self.visible(offset):
            if meaning.role in ("evidence", "constant") if is_terminal_line else meaning.role != "evidence":
                distinct.setdefault(meaning.name, meaning)
        return list(distinct.values())

    def meanings(self, offset: int) -> list[Meaning]:
        """Of the word at this place: one, or for a rule each of its productions."""
        for line in (line for block in self.blocks for line in block):
            for position, token in enumerate(line.tokens):
                if token.span.start <= offset <= token.span.end and token.text.isidentifier():
                    return self._meanings(line.tokens, position)
        return []

    def _meanings(self, tokens: list[Token], position: int) -> list[Meaning]:
        token, before = tokens[position], [each.text for each in tokens[:position]]
        after = tokens[position + 1].text if position + 1 < len(tokens) else ""
        is_bracketed = before.count("(") + before.count("[") > before.count(")") + before.count("]")
        if after == "=" and is_bracketed:
            return []
        known = FIELD_NAMES if before[-1:] == ["."] else self.visible(token.span.start)
        found = [meaning for meaning in known if meaning.name == token.text]
        is_symbol = not is_bracketed and before[-1:] in (["->"], [","], ["terminal"], ["pattern"])
        likely = SYMBOLS if is_symbol else CALLED if after == "(" else ()
        found.sort(key=lambda meaning: meaning.role not in likely)
        return [meaning for meaning in found if meaning.role == found[0].role]


def _meaning(token: Token, role: str, line: Line) -> Meaning:
    """The summary is the comment directly above the line, or beside it."""
    first, last = line.tokens[0].span, line.tokens[-1].span
    text = first.source.text
    start = first.start - first.column + 1
    above = reversed(text[max(start - 2000, 0) : start].splitlines())
    comments = [*takewhile(lambda each: each.lstrip().startswith("#"), above)][::-1]
    comments.append(text[last.end : last.end + 500].partition("\n")[0])
    summary = " ".join(comment.strip().lstrip("#").strip() for comment in comments).strip()
    return Meaning(token.text, role, text[first.start : last.end], summary, token.span)


def _names(tokens: list[Token], until: str) -> list[Token]:
    return [token for token in takewhile(lambda each: each.text != until, tokens) if token.type == "NAME"]


def _declared(head: Line) -> Iterator[Meaning]:
    first, *rest = head.tokens
    if first.text in ("terminal", "pattern"):
        until = "~" if first.text == "terminal" else "->"
        yield from (_meaning(token, first.text, head) for token in _names(rest, until))
    elif first.type == "NAME" and rest:
        yield _meaning(first, "constant" if rest[0].text == "=" else "rule", head)


def _local(block: list[Line]) -> Iterator[Meaning]:
    head, *lines = block
    in_pattern = head.tokens[0].text == "pattern"
    if in_pattern:
        yield ROW
    elif head.tokens[0].text[0].isupper():
        yield from (_meaning(token, "parameter", head) for token in _names(head.tokens[1:], "->"))
        indices = {name.text: name for word, name in pairwise(head.tokens) if word.text == "for"}
        yield from (_meaning(token, "index", head) for token in indices.values())
    for line in lines:
        first, *rest = line.tokens
        if first.text == "scale" and rest:
            yield _meaning(rest[0], "unit", line)
        elif first.type == "NAME" and rest and rest[0].text in ("->", "=", "~", "["):
            role = "row" if rest[0].text == "->" else "variable" if in_pattern else "attribute"
            yield _meaning(first, role, line)
