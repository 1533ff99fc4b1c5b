"""`Colour`, `Map`, `Alike` and pattern matches, through the calls that the sampler makes."""

import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

from recognizers.errors import InputError
from recognizers.evidence.boxes import box_appearance, score_boxes, shared_evidence
from recognizers.evidence.looks import Alike, Colour, Look, Map, Term
from recognizers.evidence.prepare import Evidence
from recognizers.evidence.scene import blank_scene
from recognizers.jit import entry

RED, BLUE, PINK = (200, 40, 30), (30, 70, 160), (228, 148, 142)


def evidence_of(*sources):
    return Evidence([Look(f"t{number}", (Term(1.0, source),)) for number, source in enumerate(sources)])


def score(scene, terminal, box):
    rows = np.array([[terminal, *box, 0]], float)
    score_boxes(scene, rows)
    return rows[0, 5]


@entry
def given_up(scene, terminal, box, part, evidence):
    return shared_evidence(scene, terminal, box, part, evidence, False)


@entry
def appearance(scene, box):
    return box_appearance(scene, box[0], box[1], box[2], box[3])


def tiles(rows, columns, size=(640, 480), fill=0.6, kinds=1):
    width, height = size[0] / columns, size[1] / rows
    margin = (1 - fill) / 2
    corners = [
        (
            (i + j) % kinds,
            (j + margin) * width,
            (i + margin) * height,
            (j + 1 - margin) * width,
            (i + 1 - margin) * height,
        )
        for i in range(rows)
        for j in range(columns)
    ]
    return np.round(corners).astype(int)


def drawn(boxes, colours, background=(255, 255, 255), size=(640, 480), blur=0, noise=0, quality=None):
    image = Image.new("RGB", size, background)
    for terminal, *box in boxes:
        image.paste(colours[terminal], tuple(box))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur)), float)
    pixels = pixels + np.random.default_rng(0).normal(0, noise, pixels.shape)
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    if quality:
        image.save(saved := io.BytesIO(), "JPEG", quality=quality)
        image = Image.open(saved).convert("RGB")
    return image


def assert_found(evidence, scene, boxes, slack=1.01):
    found = evidence.candidates(scene)
    found = found[found[:, 5] > found[0, 5] * 0.6]
    assert len(found) == len(boxes)
    for box in boxes:
        assert np.abs(found[found[:, 0] == box[0], 1:5] - box[1:]).max(axis=1).min() <= slack


@pytest.mark.parametrize("shape", [(2, 2), (20, 20), (55, 72)])
def test_a_patch_is_worth_the_same_at_any_size(shape):
    boxes, evidence = tiles(*shape), evidence_of(Colour(RED))
    scene = evidence.prepare(drawn(boxes, [RED]))
    assert_found(evidence, scene, boxes, slack=0)
    assert evidence.candidates(scene)[:, 5] == pytest.approx(60, rel=0.01)


@pytest.mark.parametrize(
    "damage", [{"blur": 2}, {"noise": 25}, {"quality": 40}, {"blur": 1.2, "noise": 12, "quality": 70}]
)
@pytest.mark.parametrize(
    ("colours", "background"),
    [
        ([RED, BLUE], (90, 120, 80)),
        ([RED, PINK], (255, 255, 255)),  # pink is also the blend at red's edges
        ([RED, (200, 75, 30)], (20, 20, 20)),
        ([(215, 215, 215), BLUE], (250, 250, 250)),
    ],
)
def test_colours_are_found_through_damage(colours, background, damage):
    boxes, evidence = tiles(4, 5, (320, 240), kinds=2), evidence_of(*map(Colour, colours))
    image = drawn(boxes, colours, background, (320, 240), **damage)
    assert_found(evidence, evidence.prepare(image), boxes, slack=3)


@pytest.mark.parametrize("damage", [{}, {"blur": 0.8, "noise": 6, "quality": 80}])
@pytest.mark.parametrize("pen", [2, 3])
def test_ruled_lines_are_found_one_by_one(damage, pen):
    lines = [(0, 20, y, 620 + pen, y + pen) for y in range(20, 461, 40)] + [
        (0, x, 20, x + pen, 460 + pen) for x in range(20, 621, 100)
    ]
    evidence = evidence_of(Colour((0, 0, 0)))
    assert_found(evidence, evidence.prepare(drawn(lines, [(0, 0, 0)], **damage)), np.array(lines), slack=2)


def test_a_line_whose_edge_hovers_at_one_half_stays_whole():
    given = np.zeros((40, 600))
    given[10:13, 20:580] = 1
    given[13, 20:580] = np.random.default_rng(0).uniform(0.4, 0.6, 560)
    evidence = evidence_of(Map())
    scene = evidence.prepare(Image.new("RGB", (600, 40)), {"t0": given})
    assert evidence.candidates(scene)[:, [1, 3]].tolist() == [[20, 580]]
    assert 18 < score(scene, 0, (20, 10, 580, 13.5)) < 34


def test_neither_splitting_nor_merging_nor_repeating_gains():
    scene = evidence_of(Colour(RED)).prepare(drawn([(0, 10, 10, 210, 110), (0, 214, 10, 414, 110)], [RED]))
    box = (10.0, 10.0, 210.0, 110.0)
    whole = score(scene, 0, box)
    assert score(scene, 0, (10, 10, 99.5, 110)) + score(scene, 0, (99.5, 10, 210, 110)) == pytest.approx(
        whole
    )
    assert score(scene, 0, (10, 10, 414, 110)) < 2 * whole - 25
    assert given_up(scene, 0, box, box, whole) == pytest.approx(whole)
    assert score(scene, 0, (300, 300, 500, 400)) < -15
    assert score(scene, 0, (-300, -300, -10, 400)) == 0


def test_a_backdrop_under_other_terminals_is_a_candidate():
    boxes = [(0, 40, 40, 600, 440), *[(1, x, y, x + 50, y + 60) for x in (100, 250, 400) for y in (100, 300)]]
    evidence = evidence_of(Colour(RED), Colour(BLUE))
    found = evidence.candidates(evidence.prepare(drawn(boxes, [RED, BLUE])))
    assert list(boxes[0]) in found[found[:, 5] > 35, :5].tolist()


@pytest.mark.parametrize("noise", [0, 10, 60])
def test_nothing_is_found_in_a_blank_or_noisy_image(noise):
    evidence = evidence_of(Colour(RED), Colour(BLUE))
    scene = evidence.prepare(drawn([], [], (128, 128, 128), noise=noise))
    assert evidence.candidates(scene)[:, 5].max(initial=0) < 10


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 1)])
def test_tiny_images_work(size):
    scene = evidence_of(Colour(RED)).prepare(Image.new("RGB", size, RED))
    assert score(scene, 0, (0, 0, *size)) > 0


@pytest.mark.parametrize(
    ("dtype", "full"), [(float, 1), (bool, 1), (np.uint8, 255), (np.uint16, 65535), (int, 1)]
)
def test_a_map_may_have_any_type_and_size(dtype, full):
    given = np.zeros((48, 64), dtype)
    given[10:20, 30:40] = full
    evidence = evidence_of(Map())
    scene = evidence.prepare(Image.new("RGB", (640, 480)), {"t0": given})
    assert_found(evidence, scene, np.array([(0, 300, 100, 400, 200)]), slack=1e-6)
    assert evidence.pictures(scene)["t0"][15, 35] > 0.9


@pytest.mark.parametrize(
    "maps", [{}, {"t0": np.full((4, 4), np.nan)}, {"t0": np.zeros(4)}, {"t0": -np.ones((4, 4))}]
)
def test_a_missing_or_wrong_map_is_named(maps):
    with pytest.raises(InputError, match="t0"):
        evidence_of(Map()).prepare(Image.new("RGB", (64, 48)), maps)


def test_appearance_is_the_mean_colour_within_the_image():
    scene = evidence_of(Alike(0.1)).prepare(drawn([(0, 0, 0, 50, 100)], [RED], BLUE, (100, 100)))
    assert appearance(scene, (-20.0, 10.0, 50.0, 20.5)) == pytest.approx(np.array(RED) / 255)
    assert appearance(scene, (40.0, 10.0, 60.0, 20.5)) == pytest.approx(np.add(RED, BLUE) / 510)


def test_a_pattern_scores_its_best_match_times_their_overlap():
    matches = np.array([[2, 0, 0, 10, 10, 8], [2, 0, 0, 10, 20, 6], [1, 50, 50, 60, 60, 9]], float)
    evidence = evidence_of(Colour(RED))
    scene = evidence.prepare(Image.new("RGB", (100, 100)), matches=matches)
    assert score(scene, 2, (0, 0, 10, 16)) == pytest.approx(8 * 10 / 16)
    assert score(scene, 2, (50, 50, 60, 60)) == score(scene, 3, (50, 50, 60, 60)) == 0
    assert evidence.candidates(scene)[:, 5].tolist() == [9, 8, 6]


def test_a_blank_scene_scores_zero():
    assert score(blank_scene(2), 1, (0, 0, 5, 5)) == 0
