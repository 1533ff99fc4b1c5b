"""No text crashes the front end, and `fmt` keeps the meaning of any that it accepts."""

import re
import runpy
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark
from lark import Lark

from dsl.syntax.reading import SYNTAX

HERE = Path(__file__).parent
exercise = runpy.run_path(str(HERE / "fuzz.py"))["exercise"]

VALID = (HERE / "everything.grammar").read_text("utf-8")
PIECES = re.findall(r'"[^"\n]*"|[\w.]+|->|[<>=!]=|\s+|.', VALID)
NAMES = [
    "a",
    "b",
    "A",
    "B",
    "i",
    "n",
    "w",
    "x",
    "row",
    "box",
    "sum",
    "start",
    "Normal",
    "Spaced",
    "Colour",
    "_",
]
EXPLICIT = {
    "NAME": st.sampled_from(NAMES).map(" {} ".format),
    "NUMBER": st.sampled_from([" 0 ", " 1 ", " 2.5 ", " 1e308 "]),
    "STRING": st.sampled_from(['"#102030"', '""', '"m.npz"']),
    "COMMENT": st.just(" "),
}
LEAVES = st.sampled_from(["n", "w", "i", "2", "0.5", "width", "v[i]", "Normal(0, 1)", "box(0, 0, 1, 1)"])


def phrases(start, cut, leaves=LEAVES):
    """Phrases of the syntax, with leaves in place of the rule `cut`: uncut, nearly all would be too large."""
    syntax = re.sub(
        rf"^\?{cut}:.*(\n +\|.*)*", f"?{cut}: LEAF", SYNTAX.read_text("utf-8"), flags=re.MULTILINE
    )
    lark = Lark(syntax + '\nLEAF: "leaf"', parser="lalr", start=start)
    explicit = EXPLICIT | {"LEAF": leaves.map(" {} ".format)}
    used = {
        terminal.name: explicit[terminal.name] for terminal in lark.terminals if terminal.name in explicit
    }
    return from_lark(lark, explicit=used).map(str.strip)


PRODUCTS = phrases("product", cut="disjunction")
EXPRESSIONS = phrases("expression", cut="product")


@given(st.lists(st.tuples(st.sampled_from(["", "  "]), phrases("line", cut="disjunction")), max_size=2))
def test_lines_from_the_syntax(lines):
    exercise("terminal a, b\nA -> a for i in 2\n" + "\n".join(map("".join, lines)))


@given(phrases("children", cut="disjunction"), phrases("row", cut="disjunction"))
def test_children_and_rows_from_the_syntax(children, row):
    exercise(f"terminal a, b\nA -> {children}\n  n = 2\n  w = 3")
    exercise(f"terminal a, b\npattern p -> A^n\n  {row}")


@given(PRODUCTS | EXPRESSIONS)
def test_expressions_from_the_syntax(expression):
    exercise(f"n = {expression}\nw = 2\ni = 0")
    exercise(f"terminal a\nA -> a for i in 2\n  n = 2\n  w = 3\n  v[i] = i\n  u[i] = {expression}")
    exercise(f"terminal a, b\npattern p -> a^n b^w\n  w = {expression}")


@settings(max_examples=150)
@given(st.randoms(use_true_random=False), st.text(max_size=2))
def test_mutations_of_a_valid_grammar(random, noise):
    pieces = list(PIECES)
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(pieces))
        pieces[place : place + random.randint(0, 2)] = [random.choice([random.choice(PIECES), noise, ""])]
    exercise("".join(pieces))


@given(st.randoms(use_true_random=False))
def test_other_spacing_and_comments(random):
    def respaced(piece):
        if "\n" in piece:
            return random.choice(["", " ", "#x", "\n\n", "\n#x", "\n\t# x "]) + piece
        return piece + random.choice(["", "", " ", "\t "]) if piece.strip() else piece

    exercise("".join(map(respaced, PIECES)))
