"""The shipped signs."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import dsl
from dsl.annotations import read_annotations
from dsl.results import Node
from recognizers.overlaps import ious

PAINTS = {
    "red": (170, 35, 40),
    "white": (215, 215, 210),
    "black": (30, 30, 30),
    "blue": (25, 70, 150),
    "yellow": (220, 170, 20),
}


@pytest.fixture(scope="module")
def signs():
    return dsl.load("signs.grammar")


def street(size):
    return (
        Image.fromarray(np.random.default_rng(0).integers(70, 130, (20, 20), np.uint8))
        .convert("RGB")
        .resize(size)
    )


def painted(grammar, image, name, left, top, side):
    word = grammar.patterns.simplest(grammar.patterns.ares[name])
    box = (left, top, left + side, top + round(side * word.height / word.width))
    grammar.patterns.paint(Node(name, box, {"u": side / word.width}), image, PAINTS)
    return box[3]


def labels(result):
    return [detection.label for detection in sorted(result.detections, key=lambda each: each.box[1])]


def test_every_sign_is_named_in_a_blurred_picture(signs):
    for name in signs.patterns.ares:
        painted(signs, image := street((90, 90)), name, 17, 20, 56)
        assert labels(signs.parse(image.filter(ImageFilter.GaussianBlur(0.6)))) == [name]


def test_rendered_words_parse_back(signs):
    for word in signs.samples(6, (200, 150)):
        assert labels(signs.parse(signs.render(word))) == [word.symbol]


def test_signs_that_touch_on_one_pole_are_told_apart(signs):
    image, top, names = street((200, 240)), 20, ["road_works", "speed_60", "no_overtaking"]
    for name in names:
        top = painted(signs, image, name, 80, top, 44)
    assert labels(signs.parse(image.filter(ImageFilter.GaussianBlur(0.6)))) == names


def test_a_sign_is_added_by_a_drawing_with_no_training(cli, tmp_path):
    drawing = Image.new("RGBA", (200, 200), (20, 75, 140))
    ImageDraw.Draw(drawing).rectangle((85, 70, 115, 180), "white")
    ImageDraw.Draw(drawing).rectangle((40, 30, 160, 70), (195, 20, 30), "white", 8)
    drawing.save(tmp_path / "dead_end.png")
    assert (
        cli("learn", "signs.grammar", tmp_path / "dead_end.png", "-o", tmp_path / "more.grammar").status == 0
    )
    more, image = dsl.load(tmp_path / "more.grammar"), street((200, 200))
    image.paste(drawing.resize((48, 48)), (30, 20))
    painted(more, image, "ahead_only", 120, 110, 48)
    assert labels(more.parse(image.filter(ImageFilter.GaussianBlur(0.6)))) == ["dead_end", "ahead_only"]


def test_real_scenes(signs, shared):
    right = total = 0
    for scene in read_annotations(shared / "data/gtsdb/dev/annotations.json")[::8]:
        found = signs.parse(scene.image).detections
        total += len(found) + len(scene.boxes)
        for label, box in scene.boxes:
            right += any(
                d.label == label and ious(np.array([box]), np.array([d.box]))[0, 0] >= 0.5 for d in found
            )
    assert 2 * right / total > 0.85
