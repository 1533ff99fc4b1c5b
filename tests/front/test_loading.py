import math

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from dsl.checks.constants import evaluate
from dsl.checks.scope import kind_of
from dsl.errors import GrammarError
from dsl.loading import load_program, read_program
from dsl.syntax.expressions import Conditional, Number, walk
from dsl.syntax.reading import make_parser
from dsl.syntax.signatures import Kind
from recognizers.evidence.looks import Alike, Colour, Map, Onnx, Term

SHELVES = """\
terminal book ~ Colour("#c8281e")
most = 4
Shelf -> Slot(tall = i == 0) at around(c[i], y, w, height) for i in n
    c[i] ~ Spaced(left, right, size = w)
    n ~ 1 + Binomial(most, 0.5)
    w ~ Beta(2, 30) * width
Slot(tall) -> book
    weight 2 if tall else 1
"""


def first_production(text):
    return read_program(f"terminal a, b\n{text}").productions[0]


def test_the_syntax_has_no_conflict():
    assert make_parser(strict=True).rules


def test_attributes_follow_what_they_need_and_arguments_are_in_order():
    shelf = read_program(SHELVES).productions[0]
    assert [each.name for each in shelf.attributes] == ["n", "w", "c"]
    assert [each.span.text for each in shelf.children[0].arguments] == ["i == 0"]
    assert shelf.attributes[2].distribution.arguments[3].value == 3


@pytest.mark.parametrize(
    "text",
    ["1 + 2 * 3", "7 - 2 - 1", "8 / 2 / 2", "-7 % 3", "- -2", "1 < 2 < 2", "3 > 2 >= 2 != 1", "not 1 == 2",
     "1 if 0 else 2 if 1 else 3", "1 or 1 / 0", "0 and 1 / 0", "max(1, 5, 3) - min(2, 4)", "1.5e2 + .5 + 2."],
)  # fmt: skip
def test_arithmetic_is_as_in_python(text):
    assert read_program(f"n = {text}").constants["n"] == eval(text)


@given(
    st.lists(st.tuples(st.sampled_from("+-"), st.integers(0, 99)), min_size=30, max_size=90),
    st.integers(1, 9),
)
def test_a_long_sum_is_not_too_deep(terms, repeats):
    total = sum(int(f"{sign}{value}") for sign, value in terms) * repeats
    text = " ".join(f"{sign} {value}" for sign, value in terms * repeats)
    assert read_program(f"n = 0 {text}").constants["n"] == total


@pytest.mark.parametrize(
    "text",
    [
        "D",
        "-D",
        "2 + D",
        "D - 2",
        "2 - D",
        "3 * D + 2",
        "D / 4",
        "(1 + D) * 3",
        "5 - 2 * (D - 1) / 4",
        "-(2 - D)",
    ],
)
def test_every_affine_spelling_of_a_draw(text):
    (draw,) = first_production(f"A -> a\n  v ~ {text.replace('D', 'Normal(0, 1)')}").attributes
    offset = evaluate(draw.offset, {}) if draw.offset else 0
    factor = evaluate(draw.factor, {}) if draw.factor else 1
    for value in (0, 7):
        assert math.isclose(offset + value * factor, eval(text, {"D": value}))


def test_fit_marks_the_written_numbers_with_their_signs():
    production = first_production(
        "A -> a for i in 2\n  weight fit 0.5 * 2\n"
        "  v ~ 3 * fit Normal(-2.5, 1)\n  c[i] ~ fit Spaced(left, right, v)"
    )
    roots = [
        production.weight,
        production.attributes[0].factor,
        *(a.distribution for a in production.attributes),
    ]
    marked = [
        part.span.text for root in roots for part in walk(root) if isinstance(part, Number) and part.fit
    ]
    assert marked == ["0.5", "-2.5", "1"]


def test_parameters_take_the_kinds_of_their_arguments():
    text = """
        terminal a
        A -> C(s[i]) for i in 2
            s[i] ~ Split(left, right)
        B(place, span) -> a at place if span.end > 0
        C(span) -> B(span = span, place = box(span.start, top, span.end, bottom))
    """
    rule = next(each for each in read_program(text).productions if each.symbol == "B")
    assert rule.kinds == {"place": Kind.BOX, "span": Kind.INTERVAL}
    assert kind_of(rule.children[0].box, rule.kinds) is Kind.BOX


def test_if_after_a_box_chooses_a_box_or_guards_the_child():
    chosen, guarded = first_production(
        "A -> a at p if x > 1 else p for i in 2 if i, b at p if x > 1\n  p = box(0, 0, 1, 1)"
    ).children
    assert isinstance(chosen.box, Conditional)
    assert (chosen.condition.span.text, guarded.condition.span.text) == ("i", "x > 1")


def test_names_may_begin_with_keywords_or_match_functions():
    program = read_program(
        "terminal floor, terminals, transparent\nformat = 2\n"
        "A -> floor for row in format if floor(x) > row, terminals, transparent"
    )
    assert list(program.terminals) == ["floor", "terminals", "transparent"]


def test_evidence_becomes_looks(tmp_path):
    text = """
        brick = "#ff8000"
        terminal a, b ~ (Onnx("m.onnx", side = 64) + Alike(0.1)) / 2
            transparent
        terminal c ~ Onnx("./m.onnx") - 3 * Colour(brick) + Map()
    """
    program = read_program(text, folder=tmp_path)
    model = tmp_path / "m.onnx"
    assert program.looks[1].terms == (Term(0.5, Onnx(model, 1, 64)), Term(0.5, Alike(0.1)))
    assert program.looks[2].terms == (
        Term(1, Onnx(model, 2)),
        Term(-3, Colour((255, 128, 0))),
        Term(1, Map()),
    )
    assert [each.transparent for each in program.terminals.values()] == [True, True, False]


def test_an_override_reaches_the_constants_that_depend_on_it():
    assert read_program("m = 2 * n\nn = 1", {"n": "4"}).constants == {"n": 4, "m": 8}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"mots": 1}, "did you mean `most`"), ({"most": "many"}, "finite number"), ({"most": -1}, "but is -1")],
)
def test_a_wrong_override_is_refused(overrides, message):
    with pytest.raises(GrammarError, match=message):
        read_program(SHELVES, overrides)


def test_imports_count_once_and_keep_their_own_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/looks.grammar").write_text('terminal a ~ Haar("m.npz")\nrectify')
    (tmp_path / "parts/rules.grammar").write_text('import "looks.grammar"\nUnused -> a\nB -> a')
    (tmp_path / "main.grammar").write_text(
        'import "parts/rules.grammar"\nimport "parts/looks.grammar"\nA -> B'
    )
    program = load_program(tmp_path / "main.grammar")
    assert program.looks[0].terms[0].source.file == tmp_path / "parts/m.npz"
    assert (program.start, program.rectify, program.warnings, len(program.sources)) == ("A", False, (), 3)
    assert {each.symbol for each in program.productions} == {"A", "B"}


def test_a_mistake_in_an_import_names_that_file(tmp_path):
    (tmp_path / "part.grammar").write_text("\nn = q")
    with pytest.raises(GrammarError, match=r"part\.grammar:2:5: `q`"):
        read_program('import "part.grammar"', folder=tmp_path)


def test_a_pattern_takes_missing_tolerances_from_its_own_file(tmp_path):
    (tmp_path / "part.grammar").write_text(
        'terminal a ~ Colour("#000000")\nterminal b ~ Colour("#ffffff")\ntolerate error = 0.1, tilt = 5\n'
        "pattern p -> a^3 b^3 a^3\n  tolerate tilt = 7"
    )
    (pattern,) = read_program('import "part.grammar"\ntolerate error = 0.3', folder=tmp_path).patterns
    assert {name.name: value.value for name, value in pattern.tolerate.settings} == {"error": 0.1, "tilt": 7}


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("    ", "\t", 1).replace(" ~ ", "\t~\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n  \n"),
    "comments": lambda text: text.replace("\n", ' # окно "窓 (\n# نافذة \u2028 x\n'),
    "no last newline": str.rstrip,
    "continued": lambda text: text.replace("-> ", "->\n").replace(" at ", "\nat ").replace(", ", ",\n\n"),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_grammar_as_really_saved(saved, tmp_path):
    path = tmp_path / "полки 1.grammar"
    path.write_bytes(saved(SHELVES).encode())
    assert evolve(load_program(path), sources=()) == evolve(read_program(SHELVES), sources=())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHELVES.encode("utf-16"), ":1:1: .*saved as UTF-8"),
        (SHELVES.encode("utf-16-le"), ":1:2: .*saved as UTF-8"),
        ("n = 1\n# fenêtre".encode("cp1252"), ":2:6: .*saved as UTF-8"),
        (b"#" * (4 * 2**20 + 1), "larger than 4 MB"),
    ],
    ids=["utf-16", "utf-16-le", "cp1252", "too large"],
)
def test_a_file_that_cannot_be_read(content, message, tmp_path):
    (tmp_path / "a.grammar").write_bytes(content)
    with pytest.raises(GrammarError, match=message):
        load_program(tmp_path / "a.grammar")


def test_a_missing_file_suggests_its_neighbour(tmp_path, monkeypatch):
    (tmp_path / "shelves.grammar").touch()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GrammarError, match=r"did you mean `shelves\.grammar`"):
        load_program("shelfs.grammar")


@pytest.mark.parametrize(
    "nest",
    [lambda n: "(" * n + "x" + ")" * n, lambda n: "not " * n + "x", lambda n: "x" + " * x" * n,
     lambda n: "1 if x else " * n + "x", lambda n: "abs(" * n + "x" + ")" * n],
    ids=["brackets", "not", "product", "else", "calls"],
)  # fmt: skip
def test_the_limit_on_depth(nest):
    assert first_production(f"A -> a\n  v = {nest(99)}").attributes
    for depth in (110, 3000):
        for line in (f"v = {nest(depth)}", f"v ~ fit Normal({nest(depth)}, 1)"):
            with pytest.raises(GrammarError, match="more than 100 deep"):
                first_production(f"A -> a\n  {line}")


def test_long_chains_of_definitions_do_not_overflow():
    constants = "".join(f"c{n} = c{n + 1} + 1\n" for n in range(1500))
    rules = "".join(f"R{n} -> R{n + 1}\n" for n in range(1500))
    program = read_program(f"{constants}c1500 = 0\n{rules}R1500 -> empty")
    assert (program.constants["c0"], len(program.productions)) == (1500, 1501)
