"""The scores that the kernels keep, against SciPy, plain recomputation and exact enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_grammars import grammar_texts
from scipy import stats

import dsl
from inference.chain import run_chain
from inference.sampler import Sampler
from inference.search.building import Steps, rebuild
from recognizers.evidence.labels import labelled_scene

LAWS = {
    "Uniform(-2, 5)": stats.uniform(-2, 7),
    "Normal(3, 0.5)": stats.norm(3, 0.5),
    "LogNormal(0.3, 0.6)": stats.lognorm(0.6, scale=math.exp(0.3)),
    "Beta(0.6, 2.5)": stats.beta(0.6, 2.5),
    "4 + Beta(3, 2) * 10": stats.beta(3, 2, loc=4, scale=10),
    "1 - 2 * Normal(0, 1)": stats.norm(1, 2),
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(9, 0.8)": stats.binom(9, 0.8),
    "2 + Poisson(3.5)": stats.poisson(3.5, loc=2),
    "Binomial(700, 0.3)": stats.binom(700, 0.3),
    "Poisson(0.4)": stats.poisson(0.4),
    "Poisson(900)": stats.poisson(900),
    "Integer(-1, 4)": stats.randint(-1, 5),
}


@pytest.mark.parametrize("text", LAWS)
def test_draws_and_densities_are_scipys(text):
    law, grammar = LAWS[text], dsl.loads(f"Start -> empty\n v ~ {text}")
    words = list(grammar.samples(3000))
    values = np.array([word.attributes["v"] for word in words])
    log_density = getattr(law, "logpmf", None) if values.dtype.kind == "i" else law.logpdf
    assert [grammar.log_prior(word) for word in words[:30]] == pytest.approx(log_density(values[:30]))
    quantiles = law.ppf(np.linspace(0.02, 0.98, 25))
    assert np.abs((values[:, None] <= quantiles).mean(axis=0) - law.cdf(quantiles)).max() < 0.035


def test_spaced_is_a_scaled_dirichlet():
    grammar = dsl.loads(
        "terminal t\nRow -> t at around(p[i], y, 1, 1) for i in 3\n p[i] ~ Spaced(10, 210, 5 + 10 * i, 2.5)"
    )
    sizes, free = np.array([5, 15, 25]), 155
    shares = []
    for word in grammar.samples(500):
        centres = np.array(word.attributes["p"])
        shares.append((np.r_[centres - sizes / 2, 210] - np.r_[10, centres + sizes / 2]) / free)
        expected = stats.dirichlet([2.5] * 4).logpdf(shares[-1]) - 3 * math.log(free)
        assert grammar.log_prior(word) == pytest.approx(expected)
    assert stats.kstest(np.array(shares)[:, 2], stats.beta(2.5, 7.5).cdf).pvalue > 0.001


def test_split_is_a_scaled_dirichlet():
    grammar = dsl.loads(
        "terminal t\nRow -> t at box(s[i].start, 0, s[i].end, 1) for i in 4\n s[i] ~ Split(10, 90, 3)"
    )
    for word in grammar.samples(20):
        starts, ends = np.array(word.attributes["s"]).T
        assert np.r_[starts, 90] == pytest.approx(np.r_[10, ends])
        expected = stats.dirichlet([3] * 4).logpdf((ends - starts) / 80) - 3 * math.log(80)
        assert grammar.log_prior(word) == pytest.approx(expected)


def test_inside_follows_its_area():
    grammar = dsl.loads("terminal t\nStart -> t at b\n b ~ Inside(area = Beta(3, 4))")
    left, top, right, bottom = np.array([w.attributes["b"] for w in grammar.samples(2000, (200, 100))]).T
    width, area = (right - left) / 200, (right - left) * (bottom - top) / 20_000
    assert top.min() >= 0 and right.max() <= 200
    for uniform in (stats.beta(3, 4).cdf(area), np.log(width) / np.log(area), left / (200 - 200 * width)):
        assert stats.kstest(uniform, "uniform").pvalue > 0.001


EXACT_MEANS = {
    # 2 * 1.5 windows in each of 3 * 0.5 rows, of which 4 in 5 are there
    "S -> R for i in m\n m ~ Binomial(3, 0.5)\nR -> t for j in 2 * n if on[j]\n n ~ Integer(1, 2)\n"
    " on[j] ~ Bernoulli(0.8)": 3.6,
    # a branching process: e = 3/4 + 2 e / 4
    "S -> t\n weight 3\nS -> S, S": 1.5,
    # Poisson(2) without 0 and 1: (2 - 2 / e^2) / (1 - 3 / e^2)
    "S -> t for i in n\n n ~ Poisson(2)\n require n >= 2": (2 - 2 / math.e**2) / (1 - 3 / math.e**2),
    # 0 to 3 items, of which only 0, 1 or 2 fit
    "S -> t at around(p[i], y, 1, 1) for i in n\n n ~ Integer(0, 3)\n p[i] ~ Spaced(0, 100, 40, 2)": 1.0,
}


@pytest.mark.parametrize("method", ["forward", "mcmc"])
@pytest.mark.parametrize("text", EXACT_MEANS, ids=range(len(EXACT_MEANS)))
def test_both_samplers_give_the_exact_mean(text, method):
    counts = [len(word.detections) for word in dsl.loads(f"terminal t\n{text}").samples(2500, method=method)]
    assert np.mean(counts) == pytest.approx(EXACT_MEANS[text], abs=4.5 * stats.sem(counts))


@settings(max_examples=25)
@given(grammar_texts(), st.integers(0, 99))
def test_the_running_score_equals_a_full_recomputation(text, seed):
    grammar, size = dsl.loads(text), (200, 150)
    scene, _ = grammar.scene_of(grammar.render(grammar.sample(size, seed)))
    candidates = grammar.evidence.candidates(scene)
    sampler = Sampler(grammar.scopes.lowered.tables, size, np.random.default_rng(seed), scene, candidates)
    sampler.draw()
    steps = Steps(cuts=2, slides=2, daring=5.0, finishes=True, wide_pulls=2)
    for turn in range(8):
        if turn % 2:
            rebuild(sampler.machine, np.arange(len(candidates)), np.zeros(0), steps)
        run_chain(sampler.machine, 300, 0.01, False, False)
        word = grammar.scopes.reader.read(sampler.memory)
        assert sampler.log_prior == pytest.approx(grammar.log_prior(word), abs=1e-4)
        assert sampler.score == pytest.approx(grammar.scopes.score(word, scene), abs=1e-4)


TINY = """
terminal t ~ 0.02 * Colour("#000000")
S -> t at box(20 * p[i], 0, 20 * p[i] + 20, 20) for i in n
    n ~ Binomial(2, 0.5)
    p[i] ~ Integer(0, 3)
"""


def test_with_an_image_the_chain_matches_enumeration():
    grammar, size = dsl.loads(TINY), (80, 20)
    pixels = np.full((20, 80, 3), 255, np.uint8)
    pixels[:, 20:40] = pixels[:, 60:] = 0
    scene, _ = grammar.scene_of(dsl.grammar.read_image(pixels))
    exact = {}
    for places in itertools.chain(*(itertools.product(range(4), repeat=n) for n in range(3))):
        children = tuple(dsl.Node("t", (20 * p, 0, 20 * p + 20, 20)) for p in places)
        word = dsl.Node("S", (0, 0, *size), {"n": len(places), "p": list(places)}, children)
        exact[places] = math.exp(grammar.score(word, pixels))
    assert exact[(1,)] > 3 * exact[(0,)]

    candidates = grammar.evidence.candidates(scene)
    sampler = Sampler(grammar.scopes.lowered.tables, size, np.random.default_rng(0), scene, candidates)
    sampler.grow_sparse(-1)
    rebuild(sampler.machine, np.arange(len(candidates)), np.zeros(0), Steps(daring=9.0))
    assert sorted(sampler.machine.aims[~np.isnan(sampler.machine.aims)]) == [1, 3]
    guided = np.flatnonzero(sampler.machine.moves["guided_end"])
    for moves in (guided, np.arange(len(sampler.machine.moves))):
        sampler.machine.mix[:] = np.resize(moves, len(sampler.machine.mix))
        seen = Counter()
        for _ in range(8000):
            run_chain(sampler.machine, 40, 1.0, False, False)
            seen[tuple(grammar.scopes.reader.read(sampler.memory).attributes["p"])] += 1
        expected = 8000 * np.array([*exact.values()]) / sum(exact.values())
        assert stats.chisquare([seen[places] for places in exact], expected).pvalue > 0.001


def test_repeating_a_terminal_adds_no_evidence():
    grammar = dsl.loads(
        'terminal t ~ Colour("#000000")\nS -> t at box(9, 9, 40, 40) for i in n\n n ~ Integer(0, 3)'
    )
    words = {word.attributes["n"]: word for word in grammar.samples(40, (60, 60))}
    scores = [grammar.score(words[n], grammar.render(words[1])) - math.log(1 / 4) for n in range(4)]
    assert scores[0] == pytest.approx(0) and scores[1] > 20
    assert scores[2:] == pytest.approx([scores[1]] * 2)


def test_a_transparent_terminal_hides_nothing_of_another():
    def score(block):
        grammar = dsl.loads(f'terminal t ~ Colour("#000000")\nterminal over{block}\nS -> t, over')
        return grammar.score(grammar.sample((30, 30)), np.zeros((30, 30, 3), np.uint8))

    assert score("") == pytest.approx(0)
    assert score("\n transparent") > 20


def test_alike_is_the_squared_difference_from_the_mean():
    grammar = dsl.loads("terminal t ~ Alike(0.1)\nS -> t at box(10 * i, 0, 10 * i + 10, 10) for i in 3")
    pixels = np.repeat(np.repeat(np.uint8([[0, 51, 153]]), 10, axis=0), 10, axis=1)
    greys = np.array([0, 0.2, 0.6])
    expected = -(((greys - greys.mean()) / 0.1) ** 2).sum() / 2
    assert grammar.score(grammar.sample((30, 10)), pixels) == pytest.approx(expected, rel=1e-4)


def test_a_word_is_scored_only_on_an_image_of_its_size():
    grammar = dsl.loads('terminal t ~ Colour("#000000")\nS -> t')
    with pytest.raises(dsl.InputError, match="size"):
        grammar.score(grammar.sample((30, 10)), np.zeros((30, 10, 3), np.uint8))


@given(st.lists(st.integers(-25, 25), min_size=8, max_size=8))
def test_two_boxes_on_one_detected_object_gain_nothing(shifts):
    def evidence(*boxes):
        grammar = dsl.loads("terminal t\nS -> " + ", ".join(f"t at box{tuple(box)}" for box in boxes))
        return grammar.scopes.score(grammar.sample((300, 300)), scene)

    exact = [100, 100, 200, 200]
    scene, _ = labelled_scene(1, [0], (300, 300), np.array([[0, *exact]], float))
    one, other = (np.reshape(shifts, (2, 4)) + exact).tolist()
    assert evidence(one, other) <= evidence(exact) + 1e-9
