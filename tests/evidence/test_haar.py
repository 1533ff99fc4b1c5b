import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from dsl.sources import SHIPPED
from recognizers.errors import InputError
from recognizers.evidence.haar import training
from recognizers.evidence.haar.boosting import FloatBoost
from recognizers.evidence.haar.boxes import blank_haar
from recognizers.evidence.haar.channels import channels, integral_image
from recognizers.evidence.haar.features import Shape
from recognizers.evidence.haar.model import HaarModel
from recognizers.evidence.haar.prepare import HaarEvidence, with_image, with_mixtures
from recognizers.evidence.haar.scanning import scores_of
from recognizers.evidence.looks import Haar, Look, Term
from recognizers.overlaps import ious

MODEL = SHIPPED / "models/haar-windows.npz"


def scene(seed):
    """Dark crossed frames to find, and plain dark patches to pass over."""
    rng = np.random.default_rng(seed)
    picture = Image.fromarray(rng.normal(180, 8, (400, 400, 3)).astype(np.uint8))
    draw, boxes = ImageDraw.Draw(picture), []
    for cell in range(16):
        left, top = np.array(divmod(cell, 4)) * 100 + rng.integers(15, 35, 2)
        right, bottom = left + rng.integers(28, 42), top + rng.integers(40, 55)
        draw.rectangle((left, top, right - 1, bottom - 1), (40, 50, 70))
        if rng.random() < 0.6:
            draw.line(((left + right) / 2, top, (left + right) / 2, bottom), "white", 4)
            boxes.append(("frame", (left, top, right, bottom)))
    return picture, boxes


def evidence_of(path, weight=1.0, terminal="window", channel=0):
    return HaarEvidence([Look("plain"), Look(terminal, (Term(weight, Haar(path, channel)),))])


@pytest.fixture(scope="module")
def prepared():
    return evidence_of(MODEL).prepare(scene(0)[0])


def test_the_integral_image_sums_the_channels():
    picture = scene(0)[0]
    integral = integral_image(picture)
    sums = integral[90, 70] - integral[20, 70] - integral[90, 10] + integral[20, 10]
    expected = [(channel - channel.mean())[20:90, 10:70].sum() for channel in channels(picture)]
    assert sums[:6] == pytest.approx(expected, abs=0.05)


def test_a_response_is_a_difference_of_means():
    picture = scene(0)[0]
    grids, _ = training._samples(
        (with_image(blank_haar(1), picture), np.empty((0, 4))), np.array([[50.0, 50, 100, 150]])
    )
    margin_against_box = Shape((0, 1, 1, 7), (1, 1, 7, 7))
    expected = [
        channel[50:150, 40:50].mean() - channel[50:150, 50:100].mean() for channel in channels(picture)
    ]
    assert margin_against_box.responses(grids)[:, 0] == pytest.approx(expected, abs=1e-3)


def test_the_kernel_agrees_with_the_booster():
    picture, labelled = scene(1)
    rng, view = (
        np.random.default_rng(0),
        (with_image(blank_haar(1), picture), np.array([b for _, b in labelled], float)),
    )
    boxes = training._first_boxes(view, sizes := np.array([[30.0, 40.0]]), 100, rng)
    booster = FloatBoost(*training._samples(view, boxes), [])
    for _ in range(6):
        booster.step(rng, most=4)
    assert len(booster.chosen) <= 4
    inside = (boxes.min(axis=1) >= 0) & (boxes.max(axis=1) <= 400)
    scores = scores_of(with_mixtures(view[0], [[booster.mixture(sizes)]]), 0, boxes)
    assert scores[inside] == pytest.approx(booster.log_odds[inside], abs=0.02)


def test_training_finds_and_localises(tmp_path, monkeypatch):
    for name, value in {"_STEPS": 8, "_ROUNDS": 2, "_SAMPLES": 60}.items():
        monkeypatch.setattr(training, name, value)
    examples = [(picture.copy, boxes) for picture, boxes in map(scene, range(4))]
    training.train_haar(examples, ["frame"]).save(tmp_path / "frames.npz")
    evidence, (picture, labelled) = evidence_of(tmp_path / "frames.npz", terminal="frame"), scene(9)
    truth = np.array([box for _, box in labelled], float)
    for factor in (1, 3):
        found = evidence.candidates(evidence.prepare(picture.resize((400 * factor,) * 2)))
        assert (found[: len(truth), 5] > 0).all()
        assert ious(truth * factor, found[: len(truth), 1:5]).max(axis=1).min() > 0.75
    with pytest.raises(InputError, match="no box of `door`"):
        training.train_haar(examples, ["door"])


@given(st.lists(st.floats() | st.floats(-500, 900), min_size=4, max_size=4))
def test_any_box_has_finite_evidence(prepared, box):
    assert np.isfinite(scores_of(prepared, 1, np.array([box]))).all()


def test_the_outside_and_other_terminals_score_zero(prepared):
    assert scores_of(prepared, 1, np.array([[-50, 10, -5, 60]])) == 0
    assert scores_of(prepared, 0, np.array([[10, 10, 50, 60]])) == 0


def test_the_weight_scales_the_evidence(prepared):
    box, halved = np.array([[10, 10, 50, 60]]), evidence_of(MODEL, 0.5).prepare(scene(0)[0])
    assert scores_of(halved, 1, box) == pytest.approx(scores_of(prepared, 1, box) / 2, abs=1e-3)


@pytest.mark.parametrize("size", [(300, 500), (1, 1), (3000, 1)])
def test_a_blank_wall_shows_nothing(size):
    evidence = evidence_of(MODEL)
    assert (evidence.candidates(evidence.prepare(Image.new("RGB", size, "tan")))[:, 5] < 0).all()


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("a model file ran code",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"kind": "Network"}, "a Network model"),
        ({"corners_0": np.full((32, 8), 200)}, "damaged"),
        ({"factors_0": np.zeros(3)}, "damaged"),
        ({"bias_0": np.nan}, "damaged"),
        ({"bias_0": np.array([Bomb()])}, "damaged"),
    ],
)
def test_bad_models_are_refused(tmp_path, change, message):
    with np.load(MODEL) as arrays:
        np.savez(tmp_path / "bad.npz", **(dict(arrays) | change))
    with pytest.raises(InputError, match=rf"bad\.npz: .*{message}"):
        HaarModel.load(tmp_path / "bad.npz")


def test_cut_and_missing_models_are_named(tmp_path):
    (tmp_path / "cut.npz").write_bytes(MODEL.read_bytes()[:-100])
    for name in ("cut.npz", "gone.npz"):
        with pytest.raises(InputError, match=name):
            evidence_of(tmp_path / name)
    with pytest.raises(InputError, match="nothing for the terminal `door`"):
        evidence_of(MODEL, terminal="door", channel=1)
