"""What the constructs of a production mean, seen through sampled words."""

import math

import pytest
from attrs import evolve
from hypothesis import find, given, settings
from hypothesis import strategies as st
from random_grammars import grammar_texts

import dsl


def attributes(block):
    return dsl.loads(f"terminal t\nS -> t for i in 3\n{block}").sample((200, 100)).attributes


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("width + height * 2 - x / y", 398),
        ("-7 % 3 + floor(z + 0.9) + ceil(z + 0.1) + round(z + 2.5)", 6),
        ("abs(z - 2) * sqrt(z + 9) + log(exp(z + 1))", 7),
        ("min(z, 3, -1) + max(z, 3, 9)", 8),
        ("(z < 1) + (z <= 0) + (z > 0) + (z >= 1) + (z == 0) + (z != 0) + (not z)", 4),
        ("5 if z else 6", 6),
        ("(z and w[7]) + (2 or w[7]) + (w[7] if z else 1)", 2),
        ("sum(w) + mean(w) + w[2 - floor(z)]", 18),
        ("b.right + b.height + b.x + (b if z else box(1, 2, 3, 4)).top", 12 + 6 + 10 + 2),
        ("disjoint(near) + 2 * disjoint(far)", 2),
    ],
)
def test_expressions(expression, value):
    block = " z = left\n w[i] = 3 * i - (i == 1) + (i == 0)\n b = around(10, 10, 4, 6)\n"
    block += " near[i] = box(i, 0, i + 2, 1)\n far[i] = box(i, 0, i + 1, 1)\n"
    assert attributes(f"{block} v = {expression}")["v"] == pytest.approx(value)


def test_arguments_and_indices_reach_the_children():
    word = dsl.loads(
        "terminal t\nP0 -> P(n = i + j, b = box(i, j, 9, 9)) for i in 2 for j in 2 if i != j\n"
        "P(b, n) -> t at b"
    ).sample()
    assert [(child.index, child.attributes) for child in word.children] == [
        ((0, 1), {"b": [0, 1, 9, 9], "n": 1}),
        ((1, 0), {"b": [1, 0, 9, 9], "n": 1}),
    ]
    assert [found.box for found in word.detections] == [(0, 1, 9, 9), (1, 0, 9, 9)]


def test_more_lines_than_a_mask_has_bits():
    lines = "".join(f" a{n} ~ Normal({f'a{n - 1}' if n else 0}, 1)\n" for n in range(80))
    grammar = dsl.loads(f"terminal t\nS -> t at around(a79, y, 9, 9)\n{lines}")
    for word in grammar.samples(3, method="mcmc"):
        assert word in grammar


def test_a_changed_word_leaves_the_language():
    grammar = dsl.loads(
        "terminal t\nS -> t at box(0, 0, w, 9) for i in n\n w ~ Uniform(5, 9)\n n ~ Integer(1, 2)"
    )
    word = grammar.sample()
    assert grammar.log_prior(word) == pytest.approx(math.log(1 / 8))
    assert evolve(word, production=None) in grammar
    for wrong in (
        {"w": 10},
        {"w": word.attributes["w"] - 0.1},
        {"n": 3},
        {"n": 1.5},
        {"w": "wide"},
        {"w": [1, 2]},
    ):
        assert evolve(word, attributes=word.attributes | wrong) not in grammar
    assert evolve(word, children=()) not in grammar
    assert evolve(word, attributes={}) not in grammar


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("S -> t\n v ~ Uniform(0, 1)\n require v > 2", 4, "does not hold"),
        ("S -> S, S\n weight 1e9\nS -> t", 2, "deeper than 200"),
        ("S -> R for i in 400\nR -> t for j in 400", 3, "100,000 nodes"),
        ("S -> t for i in n\n n ~ Poisson(900000)", 2, "100,000 nodes"),
        ("S -> t for i in 90000\n b[i] = box(i, 0, i + 1, 9)\n require disjoint(b)", 4, "too many items"),
        ("S -> t at box(9, 0, left, 9)", 2, "no area"),
        ("S -> t for i in 9\n p[i] ~ Spaced(left, right, 99)", 3, "do not fit"),
        ("S -> t\n v ~ Normal(0, -width)", 3, "out of range"),
        ("S -> t for i in 2\n w[i] = i\n v = w[floor(width)]", 4, "subscript"),
        ("S -> t for i in floor(left - 1)", 2, "negative"),
        ("S -> t\n weight left", 3, "has weight"),
    ],
)
def test_a_grammar_with_no_words_blames_its_line(text, line, cause):
    with pytest.raises(dsl.GrammarError, match=f"(?s)^<text>:{line}:.*{cause}"):
        dsl.loads(f"terminal t\n{text}").sample()


def test_explain_reports_what_rejection_does():
    text = dsl.loads("terminal t\nS -> t for i in n\n n ~ Integer(0, 3)\n require n > 1").explain()
    rate, mean = (float(text.split(before)[1].split()[0].rstrip("%")) for before in ("rate", "valid word\n"))
    assert rate == pytest.approx(50, abs=3)
    assert mean == pytest.approx(2.5, abs=0.05)
    assert "line 3     birth and death in n" in text
    assert "fail at line 4" in text


@settings(max_examples=30)
@given(grammar_texts(), st.data())
def test_generated_words_are_in_the_language(text, data):
    grammar = dsl.loads(text)
    assert data.draw(dsl.strategies.words(grammar)) in grammar


@pytest.mark.parametrize(("name", "least"), [("scatter", 2), ("page", 3), ("solar-farm", 1), ("mirror", 5)])
def test_generated_words_shrink_to_the_smallest(name, least):
    words = dsl.strategies.words(dsl.load(f"examples/{name}.grammar"))
    assert len(find(words, lambda word: len(word.detections) >= least).detections) == least


def test_generated_words_meet_a_rare_requirement():
    grammar = dsl.loads("terminal t\nS -> t for i in n\n n ~ Poisson(0.2)\n require n >= 9")
    assert find(dsl.strategies.words(grammar), lambda word: True).attributes["n"] == 9
