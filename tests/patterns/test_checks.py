"""Mistakes inside patterns, and what `explain` says."""

import pytest

import dsl


@pytest.mark.parametrize(
    ("block", "line", "message"),
    [
        ("a^n b^k\n    k = n * n", 3, "not linear in `n`"),
        ("a^n b^k\n    k = sqrt(n)", 3, "not linear in `n`"),
        ("a^n b^(6 / n)", 2, "not linear in `n`"),
        ("A B\n    A -> a^3 b\n    B -> b^5", 4, "`B` is 5 and `A` is 4"),
        ("A B\n    A -> a^n b\n    B -> b^n", 4, "equally long"),
        ("A B\n    A -> (a b)^n\n    B -> b (a b)^n", 4, "equally long"),
        ("A^4\n    scale u\n    A -> a^row b", 4, "equally long"),
        ("A\n    A -> a^(0 - 1 - n) b^n", 3, "always negative"),
        ("A\n    A -> a^(3 - n) b^n\n    require n >= 5", 3, "always negative"),
        ("A^4\n    scale u\n    A -> a^(row - 9) b^(19 - row)", 4, "always negative"),
        ("A^n\n    A -> a^n", 2, "no transition"),
        ("_^4", 2, "no transition"),
        ("a^n b\n    require n >= 3 and n < 2", 3, "can meet this"),
        ("a^n b\n    require n > 3 or n < 2", 3, "linear bounds"),
        ("a^n b\n    require m > 3", 3, "in no exponent"),
        ("a^1.5 b", 2, "scale u"),
        ("a^u b\n    scale u", 2, "already measured"),
        ("Edge\n    Egde -> a b", 2, "did you mean `Egde`"),
        ("A\n    A -> a bb", 3, "not a terminal"),
        ("A b\n    A -> a b", 2, "terminal among rows"),
        ("a^n b^k\n    n = k\n    k = n", 3, "in terms of itself"),
        ("a b\n    tolerate eror = 0.1", 3, "did you mean `error`"),
        ("a b\n    tolerate error = 20", 3, "from 0 to 1"),
    ],
)
def test_a_mistake_is_reported_at_its_line(block, line, message):
    with pytest.raises(dsl.GrammarError) as raised:
        dsl.loads(f"terminal a, b\npattern p -> {block}\n")
    first = raised.value.diagnostics[0]
    assert (first.span.line, message in first.message) == (line, True), first


def test_explain_shows_the_star_tree_relations_and_seeds_without_a_model():
    text = dsl.loads(
        'terminal a, b ~ Network("absent.npz")\n'
        "pattern p -> b^k (a^n b^n)^m\n    k = 3/2 * m + 1\n    require m >= 2\n"
    ).explain()
    for expected in (
        "the whole word: m",
        "each repeat of (a^n b^n)^m: n",
        "k = 3/2 * m + 1",
        "m >= 2",
        "row 0.5",
    ):
        assert expected in text
