"""The standard layout of a grammar. Only spaces and blank lines change; line breaks are the writer's."""

from collections.abc import Iterator

from dsl.errors import GrammarError, Source
from dsl.syntax.lines import Line, Token
from dsl.syntax.reading import lexer, read

BLOCK, CONTINUATION = 4, 8
VALUE_ENDS = frozenset({"NAME", "NUMBER", "STRING", "RPAR", "RSQB"})


def formatted(source: Source) -> str:
    """Raises GrammarError if the syntax is wrong. Names need not resolve."""
    if mistakes := read(source).mistakes:
        raise GrammarError(*mistakes)
    code = _code_by_line(source)
    indents = _indents(source, code)
    lines: list[str] = []
    is_gap_due = False
    for number, tokens in enumerate(lexer().rows(source), 1):
        if not tokens:
            is_gap_due = True
            continue
        comment = tokens[-1].text.rstrip() if tokens[-1].type == "COMMENT" else ""
        text = "  ".join(filter(None, [code.get(number, "").strip(), comment]))
        follows_block = lines and indents[number] == 0 and lines[-1].startswith(" ")
        if lines and (is_gap_due or follows_block):
            lines.append("")
        lines.append(" " * indents[number] + text)
        is_gap_due = False
    return "".join(f"{line}\n" for line in lines)


def _code_by_line(source: Source) -> dict[int, str]:
    """The indented, spaced code of each line of the file that has any."""
    pieces: dict[int, list[str]] = {}
    in_pattern = False
    for line in lexer().lines(source):
        if not line.is_indented:
            in_pattern = line.tokens[0].text == "pattern"
        for token, is_spaced in zip(line.tokens, _spacing(line, in_pattern), strict=True):
            if token.span.line not in pieces:
                indent = BLOCK * line.is_indented if token is line.tokens[0] else CONTINUATION
                pieces[token.span.line] = [" " * indent]
            elif is_spaced:
                pieces[token.span.line].append(" ")
            pieces[token.span.line].append(token.span.text)
    return {number: "".join(parts) for number, parts in pieces.items()}


def _indents(source: Source, code: dict[int, str]) -> dict[int, int]:
    """A comment goes with the code below it, unless it is the indented last word of the block above."""
    indents = {number: len(text) - len(text.lstrip()) for number, text in code.items()}
    texts = source.text.split("\n")
    comments = [number for number, text in enumerate(texts, 1) if text.strip() and number not in code]
    below = 0
    for number in range(len(texts), 0, -1):
        below = indents.setdefault(number, below)
    for number in comments:
        ends_block = number > 1 and texts[number - 2].strip() and indents[number - 1] > 0
        if indents[number] == 0 and ends_block and texts[number - 1][0].isspace():
            indents[number] = BLOCK
    return indents


def _spacing(line: Line, in_pattern: bool) -> Iterator[bool]:
    """Whether a space goes before each token."""
    tokens = line.tokens
    regular: list[bool] = [False]  # for each open bracket: does it hold a pattern's items, not arithmetic?
    is_sign = False
    yield False
    for position, token in enumerate(tokens[1:], 1):
        previous = tokens[position - 1]
        if previous.text == "->":
            regular = [in_pattern]
        elif previous.text in ("(", "["):
            regular.append(regular[-1] and tokens[position - 2].text != "^")
        elif previous.text in (")", "]"):
            regular.pop()
        if is_sign or previous.text in ("(", "[", ".", "^") or token.text in (")", "]", ",", "[", "^"):
            yield False
        elif token.text == ".":
            yield previous.type == "NUMBER"
        elif regular[-1]:
            yield token.text != "*"
        elif token.text == "(":
            yield previous.type != "NAME"
        else:
            yield not any(_is_fraction(tokens[start : start + 3]) for start in (position - 2, position - 1))
        is_sign = token.text in ("-", "+") and previous.type not in VALUE_ENDS


def _is_fraction(tokens: list[Token]) -> bool:
    """`3/2` stays tight if it was written so."""
    if [token.type for token in tokens] != ["NUMBER", "SLASH", "NUMBER"]:
        return False
    return tokens[0].span.end + 1 == tokens[2].span.start
