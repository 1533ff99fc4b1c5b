"""Generation and membership."""

import itertools

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import dsl
from dsl.strategies import words
from recognizers.errors import InputError
from recognizers.patterns import membership

TERMINALS = "terminal a, b, c\n"
PATTERNS = {
    "triangle": """Solid Hollow^4 Solid^2
    scale u
    Solid -> _^x a^(8 - 2 * x) _^x
    Hollow -> _^x a^rim b^(8 - 2 * x - 2 * rim) a^rim _^x
    x = 4/7 * row
    rim = 8/7""",
    "disc": """Cap^4 Bar^2 Cap^4
    scale u
    Cap -> _^x a^(10 - 2 * x) _^x
    Bar -> _^x a^(1 - x) b^8 a^(1 - x) _^x
    x = 5 - sqrt(row * (10 - row))""",
    "stripes": "(a^2 b^2)^n a^2\n    scale u\n    require n >= 2",
    "frame": """Edge^p Side^q Edge^p
    Edge -> a^(2 * p + q)
    Side -> a^p b^q a^p
    q = 3/2 * p + 1
    require p >= 2""",
    "counted": "(a^n b^n | c^k)^m a^m\n    require n >= 1 and k >= 1 and m >= 1",
    "window": "Edge Side^h Edge\n    scale u\n    Edge -> a^(w + 2)\n    Side -> a b^w a",
    "board": "Top (A B)* Top\n    Top -> c*\n    A -> c (a b)* c\n    B -> c (b a)* c",
    "wedge": "R^6\n    R -> (a b)^(row + 1/2) _^(11 - 2 * row)",
    "stairs": "Step^n\n    Step -> a^k b^(n - k)\n    k = row + 1/2\n    require n >= 1",
}


def grammar(text):
    return dsl.loads(f"{TERMINALS}pattern p -> {text}\n")


def rows(text):
    return [list(row) for row in text.split()]


@pytest.mark.parametrize("name", PATTERNS)
@given(data=st.data())
def test_every_generated_word_is_a_member(name, data):
    language = grammar(PATTERNS[name])
    word = data.draw(words(language, size=(24, 20)))
    left, top, right, bottom = word.box
    assert 0 <= left < right <= 24 and 0 <= top < bottom <= 20
    assert word in language
    assert [["abc_"[cell] for cell in row] for row in language.patterns.cells(word)] in language


def test_free_variables_are_drawn_evenly_among_the_values_that_fit():
    drawn = [word.attributes["p"] for word in grammar(PATTERNS["frame"]).samples(240, (30, 30))]
    assert {p: 40 < drawn.count(p) < 80 for p in set(drawn)} == {2: True, 4: True, 6: True, 8: True}


@pytest.mark.parametrize(
    ("pattern", "members", "others"),
    [
        ("(a^n b^n)^m", ["abaabb", "ab"], ["aab", "abb"]),
        ("c^n (a^n b)^m", ["ccaabaab", "cab"], ["ccaabab"]),
        ("c^k (a^n b)^m\n    k = n + 1", ["ccabab"], ["ccabaab"]),
        ("a^n a^k b^n c^k", ["aaabcc", "aaabbb"], ["aaabc"]),
        ("(a^n)^m b^m c", ["bbbc", "aaabc"], ["ac"]),
        ("R^3\n    R -> a^n b^k", ["aab aab aab"], ["aab abb aab"]),
        ("(R)^3\n    R -> a^n b^k", ["aab abb aab"], ["aab aba aab", "aab abb"]),
        ("a _^2 b", ["acab", "a??b"], ["acb"]),
        ("a^q b^p\n    q = 3/2 * p + 1", ["aaaabb"], ["aab", "aaab"]),
        (PATTERNS["stripes"], ["aabbaabbaa", "aaabbaaabbaaa"], ["aabbaa", "aaaaaaaaaa", "aabbbbbaabbaa"]),
        (PATTERNS["window"], ["aaaa abba aaaa"], ["aaaa abba abaa aaaa", "aaaaaa abbaaa aaaaaa"]),
    ],
)
def test_membership(pattern, members, others):
    language = grammar(pattern)
    assert [word for word in members + others if rows(word) in language] == members


def test_a_node_with_wrong_variables_is_no_member():
    language = grammar(PATTERNS["frame"])
    word = language.sample((30, 30))
    assert evolve(word, attributes={"p": 3}) not in language
    assert evolve(word, attributes={}) not in language
    assert evolve(word, box=(0, 0, 100, 100)) not in language


exponents = st.sampled_from(["1", "2", "n", "k", "n + 1", "2 * k", "n + k"])
trees = st.recursive(
    st.tuples(st.sampled_from("ab_"), exponents),
    lambda inner: (
        st.tuples(st.sampled_from([" ", "|"]), inner, inner) | st.tuples(st.just("^"), inner, exponents)
    ),
    max_leaves=4,
)
LONGEST = 4


def written(tree):
    if len(tree) == 2:
        return f"{tree[0]}^({tree[1]})"
    if tree[0] == "^":
        return f"({written(tree[1])})^({tree[2]})"
    return f"({written(tree[1])} {tree[0]} {written(tree[2])})"


def uses(tree, name):
    return tree.count(name) if isinstance(tree, str) else sum(uses(part, name) for part in tree)


def joined(firsts, seconds):
    return {first + second for first in firsts for second in seconds if len(first + second) <= LONGEST}


def expand(tree, values, whole):
    """Every short string. A variable is bound in the innermost repeat that holds all its uses."""

    def inner_repeats(tree):
        if len(tree) == 3:
            yield from [tree[1]] if tree[0] == "^" else [*inner_repeats(tree[1]), *inner_repeats(tree[2])]

    def strings(tree, values):
        if len(tree) == 2:
            length = eval(tree[1], {}, values)
            return {tree[0] * length} if length <= LONGEST else set()
        if tree[0] == "^":
            body, result = expand(tree[1], values, whole), {""}
            for _ in range(eval(tree[2], {}, values)):
                result = joined(result, body)
            return result
        first, second = strings(tree[1], values), strings(tree[2], values)
        return first | second if tree[0] == "|" else joined(first, second)

    deeper = {name for name in "nk" for body in inner_repeats(tree) if uses(body, name) == uses(whole, name)}
    own = [name for name in "nk" if name not in values and name not in deeper and uses(tree, name)]
    choices = itertools.product(range(LONGEST + 1), repeat=len(own))
    return set().union(*(strings(tree, values | dict(zip(own, choice, strict=True))) for choice in choices))


@given(trees)
def test_membership_agrees_with_brute_force(tree):
    language = grammar(f"{written(tree)} c^0 b^0")
    shapes = expand(tree, {}, tree)
    for length in range(1, LONGEST + 1):
        for word in itertools.product("ab", repeat=length):
            fits = (
                all(s in (w, "_") for s, w in zip(shape, word, strict=True))
                for shape in shapes
                if len(shape) == length
            )
            assert ([list(word)] in language) == any(fits), word


def test_an_ambiguous_pattern_takes_polynomial_time():
    assert [["a"] * 60 + ["c"]] not in grammar("((a | a a)* | _^0)* b")


def test_membership_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(membership, "MOST_STEPS", 1000)
    with pytest.raises(InputError, match="takes over"):
        [["a"] * 50] in grammar("a^n a^k a^j b")  # noqa: B015


def test_a_pattern_that_cannot_fit_names_its_line():
    with pytest.raises(dsl.GrammarError, match=r":2:.*fits in 5x5"):
        grammar(PATTERNS["frame"]).sample((5, 5))
