"""Every derived move leaves the prior invariant, and the harness notices one that does not."""

from pathlib import Path

import numba
import numpy as np
import pytest
from harness import MOST_ERRORS, Harness
from hypothesis import Phase, given, settings
from random_grammars import BODIES, HEAD, grammar_texts

import dsl
from dsl.lowering.moves import describe_move
from inference import codes
from inference import offsets as at
from inference.chain import accepts, conclude, stage, standing
from inference.prior.propagation import finish_edit
from recognizers.reference import by_reference

GRAMMARS = Path(__file__).parents[2] / "grammars"
SHIPPED = [path for path in sorted(GRAMMARS.rglob("*.grammar")) if dsl.load(path).program.start]


def check_each_move(grammar, words, least_accepted):
    harness = Harness(grammar, words)
    moves = harness.lowered.moves
    for number, move in enumerate(moves):
        verdict = harness.judge([number])
        if verdict.accepted < least_accepted:
            verdict = harness.judge([number], steps=300)
        assert verdict.errors < MOST_ERRORS, describe_move(move)
        if verdict.proposed > 4 * words:
            assert verdict.accepted >= least_accepted, describe_move(move)
    mixed = harness.judge(range(len(moves)), steps=100)
    assert mixed.errors < MOST_ERRORS
    assert mixed.accepted > 0.1 * mixed.proposed


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_moves_of_shipped_grammars(path):
    check_each_move(dsl.load(path), words=120, least_accepted=5)


@pytest.mark.parametrize("body", BODIES, ids=range(len(BODIES)))
def test_moves_of_each_construct(body):
    body = body.format(child="Leaf", count="Binomial(3, 0.5)", share="Beta(3, 12)")
    text = f"{HEAD}Start -> Part at own\n own ~ Inside(area = Beta(5, 2))\nPart -> {body}\n"
    check_each_move(dsl.loads(text + "Leaf(k) -> a\n weight width / 99\nLeaf(k) -> b\n weight k\n"), 500, 20)


@settings(max_examples=12, phases=[Phase.generate])
@given(grammar_texts())
def test_moves_of_random_grammars(text):
    check_each_move(dsl.loads(text), words=150, least_accepted=0)


@numba.njit(_nrt=False, error_model="numpy")
def run_with_correction(machine, steps, factor, excess):
    m = by_reference(machine)
    move = m.moves[m.mix[0]]
    for _ in range(steps):
        before, nodes = standing(m, move, 0.0), m.wholes[at.NODES]
        if stage(m, move):
            is_valid = finish_edit(m)
            m.state.correction = factor * m.state.correction + excess * np.sign(m.wholes[at.NODES] - nodes)
            conclude(m, is_valid and accepts(m, move, 0.0, before))


BREAKABLE = f"""{HEAD}
Start -> Row at scope
    scope ~ Inside(area = Beta(3, 3))
Row -> Part at around(p[i], y, 9, height) for i in n
    n ~ Binomial(4, 0.5)
    p[i] ~ Spaced(left, right, size = 9, gaps = 2)
Part -> a at box(left, s[i].start, right, s[i].end) for i in m
    m ~ Poisson(2)
    s[i] ~ Split(top, bottom, 2)
Part -> Leaf
    spare ~ Normal(0, 9)
Leaf -> b at around(x, y + dy, width, height)
    dy ~ Normal(0, 9)
Leaf -> empty
"""
JUMPS = [
    "regrow Row",
    "switch the production of Part",
    "switch the production of Leaf, guided by the evidence",
    "birth and death in n",
    "birth and death in m",
    "birth and death in m, guided by the evidence",
    "birth and death at the ends of p, moving an edge of scope",
    "step n",
    "redraw m",
]


@pytest.fixture(scope="module")
def breakable():
    return Harness(dsl.loads(BREAKABLE), 1000)


def errors_with(harness, name, factor, excess):
    number = [describe_move(move) for move in harness.lowered.moves].index(name)
    return harness.judge([number], 30, lambda m, steps: run_with_correction(m, steps, factor, excess)).errors


@pytest.mark.parametrize("name", JUMPS)
def test_a_broken_proposal_ratio_is_noticed(breakable, name):
    assert errors_with(breakable, name, 1.0, 0.0) < MOST_ERRORS
    assert errors_with(breakable, name, 0.0, 0.0) > MOST_ERRORS  # left out
    assert errors_with(breakable, name, 1.0, np.log(3)) > MOST_ERRORS  # off by a factor of three


def test_a_missing_jacobian_is_noticed(breakable):
    assert errors_with(breakable, "step scope", 1.0, 0.0) < MOST_ERRORS
    assert errors_with(breakable, "step scope", 0.0, 0.0) > MOST_ERRORS


def test_births_visit_zero_and_the_maximum():
    harness = Harness(dsl.loads(BREAKABLE), 1)
    births = [n for n, move in enumerate(harness.lowered.moves) if move.kind == codes.BIRTH]
    counts = set()
    for _ in range(300):
        harness.judge(births, 20)
        harness.starts = [(harness.sampler.memory.copy(), None)]
        counts.add(len(harness.sampler.nodes_of(harness.lowered.symbols.index("Part"))))
    assert counts == {0, 1, 2, 3, 4}
