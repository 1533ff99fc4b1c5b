"""Says what is wrong with a line that does not parse: its likely cause, else what was due."""

# ruff: noqa: RUF001

import unicodedata
from collections.abc import Collection
from itertools import takewhile

from attrs import frozen

from dsl.errors import Diagnostic, Span, suggestion
from dsl.syntax.lines import UNCLOSED_TEXT, Token

LINE_KEYWORDS = ("import", "terminal", "pattern", "rectify", "tolerate", "weight", "require", "scale")
ARROW_PARTS = frozenset({"-", ">", "<", "=", ":", "~", "==", ">=", "<=", "->", *"→⇒⟶➔–—"})
OPERANDS = frozenset({"NAME", "NUMBER", "STRING"})

# What the rest of the line starts with, in an expression, and the mend.
FOREIGN = {
    "//": "a comment starts with `#`, and whole division is `floor(a / b)`",
    "/*": "a comment starts with `#`",
    "&": "write `and`",
    "||": "write `or`",
    "!": "write `not`",
    "?": "a choice of two values is written `a if condition else b`",
    "..": "there are no ranges: `for i in n` counts from 0 to n - 1, and `Integer(lo, hi)` draws from one",
    "=<": "write `<=`",
    "=>": "write `>=`",
    "<>": "write `!=`",
    "**": "there is no power operator; write `a * a`, `sqrt(a)` or `exp(b * log(a))`",
    "^": "there is no power operator; write `a * a`, `sqrt(a)` or `exp(b * log(a))`",
    ";": "remove this `;`: each statement has a line of its own",
    ":": "remove this `:`",
    "{": "a block is indented, without braces",
    "}": "a block is indented, without braces",
    "\\": "remove this `\\`: a line continues inside brackets, or after `,` or `->`",
    '"': UNCLOSED_TEXT,
}
FOREIGN |= dict.fromkeys("'`“”‘’„«", 'text goes in straight double quotes, like "this"')
PLAIN = dict(zip("−–—×·÷≤≥≠∼˜", [*"---**/", "<=", ">=", "!=", "~", "~"], strict=True))
FOREIGN |= {lookalike: f"write a plain `{plain}` here" for lookalike, plain in PLAIN.items()}
FOREIGN_IN_ROWS = {
    ",": "the items of a pattern are separated by spaces, not commas",
    "+": "for one or more, write `a^n` and `require n >= 1`; a sum in an exponent needs brackets",
    "?": "for an optional item, write `a^n` and `require n <= 1`",
    "{": "a number of repeats is written `a^3`",
    ".": "any pixel is written `_`",
    "[": "a choice is written `(a | b)`",
}
DUE = {
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "text in double quotes",
    "IN": "`in`",
    "EQUAL": "`=`",
}


@frozen
class Refusal:
    """A line, and the place in it where the parser stopped."""

    tokens: list[Token]
    position: int  # the line's length if it ended too early
    expected: Collection[str]
    is_row: bool

    @property
    def token(self) -> Token:
        if self.position < len(self.tokens):
            return self.tokens[self.position]
        return Token("END", "", self.tokens[-1].span.tail(0))

    @property
    def before(self) -> list[str]:
        return [token.text for token in self.tokens[: self.position]]

    @property
    def previous(self) -> Token:
        return self.tokens[max(self.position - 1, 0)]

    @property
    def bracket(self) -> int | None:
        """The position of the innermost bracket that is open here."""
        opened: list[int] = []
        for position, text in enumerate(self.before):
            if text in ("(", "["):
                opened.append(position)
            elif text in (")", "]"):
                opened.pop()
        return opened[-1] if opened else None

    @property
    def in_regular(self) -> bool:
        """Whether this is in a pattern's head or row, outside its exponents."""
        if not (self.is_row or self.tokens[0].text == "pattern") or "->" not in self.before:
            return False
        return self.previous.text == "^" or not ("SLASH" in self.expected or "NOT" in self.expected)

    def here(self, message: str) -> Diagnostic:
        return Diagnostic(self.token.span, message)


def syntax_mistake(refusal: Refusal) -> Diagnostic:
    causes = (
        _wrong_start,
        _wrong_arrow,
        _in_regular,
        _foreign,
        _in_declaration,
        _in_children,
        _in_expression,
    )
    return next(filter(None, (cause(refusal) for cause in causes)), None) or _unexpected(refusal)


def _is_keyword(token: Token) -> bool:
    return token.type != "NAME" and token.text.isalpha()


def _text_from(span: Span) -> str:
    return span.source.text[span.start : span.start + 2]


def _wrong_start(refusal: Refusal) -> Diagnostic | None:
    first, token = refusal.tokens[0], refusal.token
    second = refusal.tokens[1].text if len(refusal.tokens) > 1 else ""
    if first.text == "weight" and second in ("=", ":"):
        return refusal.here(f"`weight` is a keyword and takes no `{second}`; write it as in `weight 0.5`")
    if _is_keyword(first) and second in ("=", "~", "[", "->"):
        return Diagnostic(first.span, f"`{first.text}` is a keyword; choose another name")
    if first.type == "NAME" and refusal.position == 1 and token.text not in ARROW_PARTS:
        if hint := suggestion(first.text, (*LINE_KEYWORDS, "transparent")):
            return Diagnostic(first.span, f"`{first.text}` is not a keyword{hint}")
        if not first.text[0].isupper() and token.type in (*OPERANDS, "END"):
            return refusal.here(f"`{first.text}` needs `=` and a value, or `~` and a distribution")
    return None


def _wrong_arrow(refusal: Refusal) -> Diagnostic | None:
    tokens, first = refusal.tokens, refusal.tokens[0]
    texts = [token.text for token in tokens]
    if first.text == "pattern" and refusal.position >= 2:
        due = 2
    elif first.type == "NAME":
        closer = {"(": ")", "[": "]"}.get(texts[1] if len(texts) > 1 else "")
        due = texts.index(closer) + 1 if closer in texts else 1
    else:
        return None
    written = list(takewhile(lambda token: token.text in ARROW_PARTS, tokens[due : due + 3]))
    arrow = "".join(token.text for token in written)
    if refusal.position < due or texts[due : due + 1] == ["->"]:
        return None
    span = tokens[due].span if due < len(tokens) else refusal.token.span
    if first.text != "pattern" and not first.text[0].isupper():
        if arrow and refusal.position <= due + 1 and arrow not in ("=", "~", "=-", "~-"):
            return Diagnostic(span, f"write `=` to define `{first.text}`, or `~` to draw it, not `{arrow}`")
        return None
    if arrow == "->":
        return Diagnostic(span, "the arrow `->` has no space in it")
    return Diagnostic(
        span, f"the arrow is written `->`, not `{arrow}`" if arrow else "an arrow `->` is needed here"
    )


def _in_regular(refusal: Refusal) -> Diagnostic | None:
    token = refusal.token
    if not refusal.in_regular:
        return None
    if refusal.previous.text == "^":
        return refusal.here("an exponent is a name, a number, or an expression in brackets")
    if token.text in FOREIGN_IN_ROWS:
        return refusal.here(FOREIGN_IN_ROWS[token.text])
    if token.text in ("-", "/", "%") or (token.type == "NUMBER" and refusal.previous.text == "*"):
        return refusal.here("arithmetic in an exponent needs brackets, as in `a^(2 * n - 1)`")
    if token.type == "NUMBER":
        return refusal.here(f"a number of repeats follows `^`, as in `a^{token.text}`")
    return None


def _foreign(refusal: Refusal) -> Diagnostic | None:
    token, previous = refusal.token, refusal.previous
    for span in (previous.span, token.span):
        if len(pair := _text_from(span)) == 2 and pair in FOREIGN:
            return Diagnostic(span, FOREIGN[pair])
    if (
        token.text in ("^", "*")
        and "->" in refusal.before
        and refusal.bracket is None
        and "at" not in refusal.before
    ):
        return refusal.here(f"`{token.text}` repeats only in patterns; repeat a child with `for i in n`")
    if token.text in FOREIGN:
        return refusal.here(FOREIGN[token.text])
    if token.type == "UNKNOWN" and token.text != "->":
        name = unicodedata.name(token.text, f"U+{ord(token.text):04X}")
        shown = f"`{token.text}`" if token.text.isascii() and token.text.isprintable() else name
        return refusal.here(f"the character {shown} has no meaning here")
    return None


def _in_declaration(refusal: Refusal) -> Diagnostic | None:
    first, token, before = refusal.tokens[0].text, refusal.token, refusal.before
    is_name_due = "NAME" in refusal.expected and "NUMBER" not in refusal.expected
    if token.text == "empty" and "->" in before:
        return refusal.here("`empty` stands alone: it means that there are no children")
    lacks_symbol = "->" in before and token.text in ("at", "for", "if")
    if is_name_due and _is_keyword(token) and before and not lacks_symbol:
        return refusal.here(f"`{token.text}` is a keyword; choose another name")
    if first == "import":
        return refusal.here('`import` takes one file name in quotes, as in `import "signs.grammar"`')
    if first == "rectify":
        return refusal.here("`rectify` stands alone on its line")
    if first == "scale":
        return refusal.here("`scale` takes just a name for the unit, as in `scale u`")
    if first == "tolerate" and (refusal.previous.text in ("tolerate", ",") or "EQUAL" in refusal.expected):
        return refusal.here("`tolerate` takes named values, as in `tolerate error = 0.2, tilt = 10`")
    if first == "terminal" and "~" not in before and len(before) > 1 and before[-1] != ",":
        if token.text == "-":
            return refusal.here("a name cannot contain `-`; use `_`")
        if token.type == "NAME" and not token.text[0].isupper():
            return refusal.here("terminals are separated by commas, and a name has no spaces")
        return refusal.here(
            'write `~` between terminals and their evidence, as in `terminal a ~ Colour("#c8281e")`'
        )
    if before[1:2] == ["["] and "]" not in before:
        return refusal.here(
            "here the brackets hold only names of indices, as in `a[i, j]`; a `for` gives the count"
        )
    if before[1:2] == ["("] and ")" not in before and refusal.tokens[0].type == "NAME":
        return refusal.here(
            "before `->` the brackets hold only names of parameters; a child gives their values"
        )
    return None


def _in_children(refusal: Refusal) -> Diagnostic | None:
    token, before, bracket = refusal.token, refusal.before, refusal.bracket
    if "->" not in before or refusal.is_row or before[0] == "pattern":
        return None
    if bracket is not None:
        if before[bracket - 1] == "at" and token.text == ",":
            message = "write `box` before edges, or `around` before a centre and a size"
            return Diagnostic(refusal.tokens[bracket].span, message)
        return None
    if before[-1] == "->" and token.type == "END":
        return refusal.here("children are needed after `->`; for none, write `empty`")
    if before[-1] == "empty":
        return refusal.here("`empty` stands alone: it means that there are no children")
    if token.text in ("|", "or") and "OR" not in refusal.expected:
        return refusal.here(f"write each alternative as a production of its own, starting `{before[0]} ->`")
    if token.text == "in" or (token.text == "," and "IN" in refusal.expected):
        return refusal.here("each index has its own `for`, as in `for i in m for j in n`")
    if token.text == "else":
        return refusal.here("a child's `if` has no `else`; write two children, as in `a if c, b if not c`")
    if token.text in ("at", "for"):
        return refusal.here("a child is written in this order: `Symbol at BOX for i in n if condition`")
    if token.type == "NAME" and "COMMA" in refusal.expected:
        if token.text in ("box", "around"):
            return refusal.here("write `at` before a child's box")
        return refusal.here("children are separated by commas")
    return None


def _in_expression(refusal: Refusal) -> Diagnostic | None:
    token, previous, expected = refusal.token, refusal.previous, refusal.expected
    if previous.text == "fit" or (refusal.before[-2:-1] == ["fit"] and previous.type == "NAME"):
        return refusal.here("`fit` goes directly before a distribution, or before a number in a weight")
    if previous.text == "%" and token.type not in OPERANDS:
        return Diagnostic(
            previous.span, "`%` is the remainder; write a percentage as a fraction, such as 0.25"
        )
    if token.text == "=" and "COMPARISON" in expected and "terminal" not in refusal.before:
        return refusal.here("to compare, write `==`")
    if token.text == "[" and previous.text == "]":
        return refusal.here("two subscripts share their brackets, as in `a[i, j]`")
    if token.text == "for":
        return refusal.here("`for` belongs to a child; an attribute takes an index, as in `a[i]`")
    unanswered = refusal.before.count("if") > refusal.before.count("else")
    if unanswered and token.text in ("", ")", "]", ",") and "ELSE" in expected:
        return refusal.here("this `if` needs an `else`, as in `a if condition else b`")
    if token.text == "," and previous.type == "NUMBER" and _text_from(token.span)[1:].isdigit():
        return refusal.here("a decimal is written with a point, as in 0.5")
    if token.text == "," and refusal.tokens[0].text == "require":
        return refusal.here("join conditions with `and`")
    if previous.type == "NUMBER" and token.text in ("px", "deg"):
        return refusal.here("numbers have no units: lengths are in pixels, and angles in degrees")
    if (token.type in OPERANDS or token.text == "(") and "SLASH" in expected:
        return refusal.here(f"an operator or a comma is missing between `{previous.text}` and `{token.text}`")
    return None


def _unexpected(refusal: Refusal) -> Diagnostic:
    token, previous = refusal.token, refusal.previous
    if refusal.position == 0:
        return refusal.here(f"a line cannot start with `{token.text}`; to continue one, use brackets")
    due = next((words for kind, words in DUE.items() if kind in refusal.expected), None)
    if due is None or "$END" in refusal.expected:
        unexpected = (
            "this line ends too early" if token.type == "END" else f"`{token.text}` does not belong here"
        )
        return refusal.here(unexpected)
    found = "but the line ends" if token.type == "END" else f"not `{token.text}`"
    return refusal.here(f"{due} is needed after `{previous.text}`, {found}")
