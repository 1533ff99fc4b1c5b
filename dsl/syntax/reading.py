"""From a source to its declarations. A line that is wrong is reported, and the others are still read."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import lark
from attrs import define, evolve, field

from dsl.errors import MOST_MISTAKES, Diagnostic, GrammarError, Source
from dsl.syntax import rules
from dsl.syntax.blocks import blocks
from dsl.syntax.building import Builder, Scale, Transparent, Weight, refuse_depth
from dsl.syntax.expressions import Name, Written
from dsl.syntax.lines import DEEPEST, Lexer, Line
from dsl.syntax.mistakes import Refusal, syntax_mistake

SYNTAX = Path(__file__).with_name("grammar.lark")

# What a line is called, and the declarations in whose blocks it may stand.
BLOCK_LINES: dict[type, tuple[str, tuple[type, ...]]] = {
    rules.Draw: ("a random attribute", (rules.Production,)),
    rules.Definition: ("a definition", (rules.Production, rules.Pattern)),
    Weight: ("`weight`", (rules.Production,)),
    rules.Requirement: ("`require`", (rules.Production, rules.Pattern)),
    rules.Row: ("a row", (rules.Pattern,)),
    Scale: ("`scale`", (rules.Pattern,)),
    rules.Tolerate: ("`tolerate`", (rules.Pattern,)),
    Transparent: ("`transparent`", (rules.Terminals,)),
}
OWNERS = {rules.Production: "a production", rules.Pattern: "a pattern", rules.Terminals: "a `terminal` line"}


@define
class Reading:
    """What one source says."""

    declarations: list[rules.Declaration] = field(factory=list)
    mistakes: list[Diagnostic] = field(factory=list)
    mentions: Counter[str] = field(factory=Counter)  # how often each word is written
    doubtful: set[str] = field(factory=set)  # the words of declarations that could not be read


class _FedByHand(lark.lexer.Lexer):
    """Stands in for Lark's lexer, which knows nothing of lines and blocks."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: Any, parser_state: Any) -> Iterator[Any]:
        return iter(())


def make_parser(strict: bool = False) -> lark.Lark:
    syntax = SYNTAX.read_text(encoding="utf-8")
    options = {"start": ["line", "row"], "keep_all_tokens": True, "transformer": Builder(), "strict": strict}
    return lark.Lark(syntax, parser="lalr", lexer=_FedByHand, **options)


parser = cache(make_parser)


@cache
def lexer() -> Lexer:
    terminals = parser().terminals
    literals = {each.pattern.value: each.name for each in terminals if each.pattern.type == "str"}
    del literals["transparent"]  # a keyword only when alone on its line
    return Lexer(literals, {each.name: each.pattern.value for each in terminals if each.pattern.type == "re"})


def read(source: Source) -> Reading:
    reading = Reading()
    for lines in blocks(lexer().lines(source)):
        words = [token.text for line in lines for token in line.tokens]
        reading.mentions.update(words)
        mistakes: list[Diagnostic] = []
        declaration = _declaration(lines, mistakes)
        if declaration and not mistakes:
            reading.declarations.append(declaration)
        else:
            reading.doubtful.update(words)
            reading.mistakes += mistakes
        if len(reading.mistakes) > MOST_MISTAKES:
            raise GrammarError(*reading.mistakes)
    return reading


def _declaration(lines: list[Line], mistakes: list[Diagnostic]) -> rules.Declaration | None:
    in_pattern = lines[0].tokens[0].text == "pattern"
    statements: list[Any] = []
    for line in lines:
        if statements[:1] == [None] and not in_pattern and any(token.text == "->" for token in line.tokens):
            continue  # perhaps a row of a pattern whose keyword is misspelt
        try:
            statement = _parse(line, in_pattern and line is not lines[0])
            if line is lines[0]:
                statement = _as_head(statement, line)
            elif statements[0]:
                _check_place(statement, line, statements[0])
            statements.append(statement)
        except GrammarError as error:
            mistakes += error.diagnostics
            statements.append(None)
            if len(mistakes) > MOST_MISTAKES:
                break
    return statements[0] and _with_block(statements[0], statements[1:], mistakes)


def _parse(line: Line, in_pattern: bool) -> Written:
    if line.mistake:
        raise GrammarError(line.mistake)
    tokens = line.tokens
    if len(tokens) == 1 and tokens[0].text == "transparent":
        tokens = [tokens[0]._replace(type="TRANSPARENT")]
    is_row = in_pattern and tokens[0].type == "NAME" and len(tokens) > 1 and tokens[1].text == "->"
    state: Any = parser().parse_interactive("", start="row" if is_row else "line").parser_state
    try:
        for token in tokens:
            state.feed_token(token)
        statement = state.feed_token(tokens[-1]._replace(type="$END"), True)
    except lark.UnexpectedToken as error:
        refused: Any = error.token
        position = len(tokens) if refused.type == "$END" else tokens.index(refused)
        raise GrammarError(syntax_mistake(Refusal(tokens, position, error.expected, is_row))) from None
    if len(tokens) > DEEPEST:
        refuse_depth(statement)
    return statement


def _owners(statement: Written) -> str:
    return " or ".join(OWNERS[owner] for owner in BLOCK_LINES[type(statement)][1])


def _as_head(statement: Written, line: Line) -> Written:
    start = line.tokens[0].span
    is_capitalised = line.tokens[0].text[0].isupper()
    if is_capitalised and isinstance(statement, rules.Definition) and isinstance(statement.value, Name):
        raise GrammarError.at(line.tokens[1].span, "the arrow is written `->`, not `=`")
    if isinstance(statement, rules.Definition) and not statement.indices:
        statement = rules.Constant(statement.name, statement.value, span=statement.span)
    if not isinstance(statement, rules.Declaration):
        raise GrammarError.at(start, f"{BLOCK_LINES[type(statement)][0]} belongs under {_owners(statement)}")
    if line.is_indented:
        raise GrammarError.at(start, "a declaration starts in column 1; remove the indentation")
    return statement


def _check_place(statement: Written, line: Line, head: Written) -> None:
    start = line.tokens[0].span
    if isinstance(statement, rules.Production) and not statement.symbol[0].isupper():
        message = f"write `=` to define `{statement.symbol}`, or `~` to draw it, not `->`"
        raise GrammarError.at(line.tokens[1].span, message)
    if type(statement) not in BLOCK_LINES or type(head) not in OWNERS:
        if line.is_indented and isinstance(statement, rules.Declaration | rules.Definition):
            raise GrammarError.at(start, "a declaration starts in column 1; remove the indentation")
    elif isinstance(head, BLOCK_LINES[type(statement)][1]):
        if line.is_indented:
            return
        raise GrammarError.at(start, f"indent this line: it belongs to the block of line {head.span.line}")
    raise GrammarError.at(start, f"{BLOCK_LINES[type(statement)][0]} belongs under {_owners(statement)}")


def _with_block(head: rules.Declaration, block: list[Any], mistakes: list[Diagnostic]) -> rules.Declaration:
    def every(*kinds: type) -> tuple[Any, ...]:
        return tuple(statement for statement in block if isinstance(statement, kinds))

    def only(kind: type) -> Any:
        first, *others = every(kind) or (None,)
        for other in others:
            message = f"this block already has {BLOCK_LINES[kind][0]}, on line {first.span.line}"
            mistakes.append(Diagnostic(other.span, message))
        return first

    match head:
        case rules.Production():
            weight = only(Weight)
            return evolve(
                head,
                attributes=every(rules.Draw, rules.Definition),
                requirements=every(rules.Requirement),
                weight=weight and weight.value,
            )
        case rules.Pattern():
            scale = only(Scale)
            return evolve(
                head,
                rows=every(rules.Row),
                relations=every(rules.Definition),
                requirements=every(rules.Requirement),
                scale=scale and scale.unit,
                tolerate=only(rules.Tolerate),
            )
        case rules.Terminals():
            return evolve(head, transparent=bool(only(Transparent)))
    return head
