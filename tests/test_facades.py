"""The shipped facade grammars. Most of these tests need the annotated photographs."""

import numpy as np
import pytest
from PIL import Image

import dsl
from dsl.annotations import read_annotations
from dsl.evaluation import Evaluation
from recognizers.overlaps import ious


@pytest.fixture(scope="module")
def grammars():
    return {name: dsl.load(name) for name in ("facade", "haussmann")}


def windows(result, zoom=1):
    return np.reshape([found.box for found in result.detections if found.label == "window"], (-1, 4)) / zoom


def agreement(one, other):
    return 2 * (ious(one, other).max(axis=1, initial=0) >= 0.5).sum() / (len(one) + len(other))


@pytest.mark.parametrize("name", ["facade", "haussmann"])
def test_blank_walls_sky_and_noise_are_no_facade(grammars, name):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    plain = [Image.new("RGB", (640, 480), colour) for colour in ("black", "white", "#c8b89a", "#87b5e8")]
    for image in (noise, *plain, Image.new("RGB", (1, 1)), Image.new("RGB", (3000, 2))):
        assert grammars[name].parse(image).detections == []


@pytest.mark.parametrize("name", ["facade", "haussmann"])
def test_roads_and_trees_are_no_facade(grammars, shared, name):
    for path in sorted((shared / "data/gtsdb/dev/images").iterdir())[:6]:
        assert grammars[name].parse(path).detections == []


@pytest.mark.parametrize(
    ("name", "split", "figure", "least"),
    [
        ("facade", "cmp", "f1", 82),
        ("haussmann", "ecp", "f1", 90),
        ("haussmann", "hidden", "f1", 88),
        ("haussmann", "ruemonge", "pixel_iou", 66),
    ],
)
def test_windows_are_found(grammars, shared, name, split, figure, least):
    evaluation = Evaluation(["window"])
    for item in read_annotations(shared / f"data/{split}/dev/annotations.json")[:16]:
        evaluation.add(item, grammars[name].parse(item.image).detections)
    assert evaluation.overall()[figure] >= least


@pytest.fixture
def paris(shared):
    return Image.open(shared / "data/ecp/dev/images/monge_102.jpg")


@pytest.mark.parametrize("zoom", [0.5, 4])
def test_the_size_of_the_photograph_does_not_matter(grammars, paris, zoom):
    other = paris.resize((int(paris.width * zoom), int(paris.height * zoom)))
    parse = grammars["haussmann"].parse
    assert agreement(windows(parse(paris)), windows(parse(other), zoom)) > 0.95


def test_a_close_view_and_a_tower_give_the_same_windows(grammars, paris):
    parse = grammars["facade"].parse
    four = paris.crop((76, 149, 221, 301))
    assert len(windows(parse(four.resize((four.width * 5, four.height * 5))))) == 4
    tower = parse(np.tile(np.asarray(four), (20, 5, 1)))
    assert len(windows(tower)) == pytest.approx(400, abs=4)
    assert max(node.attributes.get("floors", 0) for node in tower.tree.walk()) == 40
