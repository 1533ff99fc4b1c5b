"""Fitting recovers the numbers that made the boxes."""

import pytest

import dsl
from dsl.fitting import fit_priors

TEXT = """
terminal box, unseen
Shelf -> Place at around(p[i], y, w, 40) for i in n, unseen at around(x, lost, 9, 9)
    n ~ fit Poisson({count})
    w ~ fit LogNormal({size}, 0.2) * width
    p[i] ~ Spaced(left, right, size = w, gaps = 8)
    lost ~ fit Normal(77, 11)
Place -> box at around(x, y + dy, width, height)
    dy ~ fit Normal(0, {jitter})
"""


def test_fitting_recovers_the_true_numbers():
    truth = dsl.loads(TEXT.format(count=6, size=-3.2, jitter=3))
    examples = [
        ((640, 480), [(found.label, found.box) for found in word.detections if found.label == "box"])
        for word in truth.samples(40)
    ]
    start = dsl.loads(TEXT.format(count=3, size=-2.8, jitter=8))
    fitted = {span.text: value for span, value in fit_priors(start.program, examples).items()}
    assert fitted["3"] == pytest.approx(6, abs=0.8)
    assert fitted["-2.8"] == pytest.approx(-3.2, abs=0.1)
    assert fitted["8"] == pytest.approx(3, abs=0.5)
    assert "77" not in fitted  # it concerns only a terminal without annotations


def test_weights_follow_the_labels():
    grammar = dsl.loads("terminal a, b\nS -> a\n weight fit 0.5\nS -> b\n weight fit 0.50")
    examples = [((9, 9), [("a" if n % 4 else "b", (0, 0, 9, 9))]) for n in range(200)]
    for_a, for_b = fit_priors(grammar.program, examples, rounds=1).values()
    assert for_a / for_b == pytest.approx(3, rel=0.05)


def test_a_terminal_without_annotations_keeps_its_share():
    grammar = dsl.loads(
        "terminal a, b, c\nS -> a\n weight fit 0.5\nS -> b\n weight fit 0.3\nS -> c\n weight 0.2"
    )
    examples = [((9, 9), [("a" if n % 4 else "b", (0, 0, 9, 9))]) for n in range(80)]
    assert list(fit_priors(grammar.program, examples, rounds=1).values()) == pytest.approx(
        [0.6, 0.2], abs=0.02
    )
