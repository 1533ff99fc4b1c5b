import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dsl.annotations import Annotated
from dsl.evaluation import Evaluation
from dsl.loading import read_program
from dsl.output.coco import Coco
from dsl.output.formats import Done, json_line
from dsl.output.pictures import label_mask, png
from dsl.output.shares import share_of_area
from dsl.output.table import Table
from dsl.results import Detection, Node, Result

PROGRAM = read_program("""
    terminal window
    Image -> House at b
        b ~ Inside(area = Beta(2, 2))
    House -> window at around(c[j], y, 10, 10) for j in bays
        bays ~ Integer(1, 3)
        number = 2 * bays
        c[j] ~ Spaced(left, right, size = 10, gaps = 3)
""")
WINDOWS = (Node("window", (0, 0, 10, 10), score=1.0), Node("window", (5, 0, 15, 10), score=0.5))
HOUSE = Node("House", (0, 0, 30, 10), {"bays": 2, "number": 4, "c": [5, 10]}, WINDOWS)
RESULT = Result(Node("Image", (0, 0, 60, 20), {}, (HOUSE,)), 60, 20, 0, 3.5)

boxes = st.tuples(*[st.integers(-5, 20)] * 2, *[st.integers(1, 12)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


def rows(symbol, image="a.png"):
    table = Table(PROGRAM, symbol)
    text = table.header() + table.result(image, RESULT, 0, []) + table.error("b.png", "the file is empty")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_row_for_each_image():
    good, bad = rows(None)
    assert list(good) == ["image", "width", "height", "log_odds", "window_count", "window_share", "error"]
    assert list(good.values()) == ["a.png", "60", "20", "3.5", "2", "0.125", ""]
    assert (bad["image"], bad["window_count"], bad["error"]) == ("b.png", "", "the file is empty")


def test_a_row_for_each_node():
    house = rows("House")[0]
    assert (house["number"], house["bays"], house["House.number"], house["window_share"]) == (
        "1",
        "2",
        "4",
        "0.5",
    )
    assert [row["score"] for row in rows("window")] == ["1", "0.5", ""]


@pytest.mark.parametrize(
    "name", ["=1+1.png", "+a.png", "-a.png", "@a.png", "\ta.png", "007", "1e5", "1-2", "TRUE"]
)
def test_names_stay_text_in_a_spreadsheet(name):
    assert rows(None, name)[0]["image"] == f"./{name}"


def test_awkward_names_survive():
    assert rows(None, name := 'a,"b";\n窓.png')[0]["image"] == name


@given(st.lists(boxes, max_size=6))
def test_shares_agree_with_masks(found):
    parts = [Detection("a", box, 1) for box in found]
    painted = np.asarray(label_mask((24, 16), parts, {"a": 1})).mean()
    assert share_of_area(Node("A", (0, 0, 24, 16)), parts) == pytest.approx(painted)


def test_shares_are_free_of_perspective():
    def seen(left, top, right, bottom):
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        return tuple((100 * x / (1 + x), 100 * y / (1 + x)) for x, y in corners)

    wall = Node("Wall", (0, 0, 50, 100), polygon=seen(0, 0, 1, 1))
    assert share_of_area(wall, [Detection("a", wall.box, 1, seen(0.5, 0.2, 1, 0.6))]) == pytest.approx(0.2)


@pytest.mark.parametrize("number", [3, 300])
def test_masks_hold_ids_and_later_labels_cover_earlier(number):
    found = [Detection("a", (0, 0, 2, 1), 1), Detection("b", (1, 0, 3, 1), 1)]
    content = png(label_mask((4, 1), found, {"a": 1, "b": number}), "mask")
    assert np.asarray(Image.open(io.BytesIO(content))).tolist() == [[1, number, number, 0]]


def test_json_stays_valid():
    record = {"image": 'NaN "Infinity".png', "values": [np.float32(0.5), np.int64(2), -np.inf, np.nan]}
    assert json.loads(json_line(record)) == record | {"values": [0.5, 2, None, None]}


@pytest.mark.parametrize("seed", range(4))
def test_ap_is_that_of_pycocotools(tmp_path, seed):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rng, ids = np.random.default_rng(seed), {"a": 1, "b": 2}
    layout, evaluation, done, truths = Coco(ids, {}), Evaluation(ids), [], []
    text = layout.header()
    for image_id in range(1, 6):
        corners = rng.uniform(0, 80, (8, 2))
        real = list(zip(rng.choice(list(ids), 8), np.hstack([corners, corners + 20]), strict=True))
        nodes = [Node(n, tuple(box + rng.normal(0, 3, 4)), score=rng.integers(5) / 4) for n, box in real * 2]
        result = Result(Node("Image", (0, 0, 100, 100), {}, tuple(nodes[3:])), 100, 100, 0, 0)
        text += layout.result(str(image_id), result, 0, done)
        done.append(Done(str(image_id), 100, 100, len(result.detections)))
        evaluation.add(Annotated(Path(), (100, 100), real[1:], crowds=real[:1]), result.detections)
        for n, (name, box) in enumerate(real):
            entry = {"image_id": image_id, "category_id": ids[name], "bbox": [*box[:2], 20, 20], "area": 400}
            truths.append(entry | {"id": len(truths) + 1, "iscrowd": int(n == 0)})
    (tmp_path / "found.json").write_text(text + layout.footer(done))
    found = COCO(tmp_path / "found.json")
    (tmp_path / "truth.json").write_text(json.dumps(found.dataset | {"annotations": truths}))
    judge = COCOeval(COCO(tmp_path / "truth.json"), found, "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    assert 0.2 < judge.stats[1] < 0.9
    assert evaluation.overall()["ap"] == pytest.approx(100 * judge.stats[1])


def test_figures_worked_by_hand():
    evaluation = Evaluation(["a"])
    truth = Annotated(Path(), (40, 10), (("a", (0, 0, 10, 10)), ("a", (20, 0, 30, 10))))
    evaluation.add(truth, [Detection("a", (0, 0, 8, 10), 0.9), *[Detection("a", (30, 0, 35, 10), 0.5)] * 2])
    expected = {"annotated": 2, "found": 3, "precision": 100 / 3, "recall": 50, "f1": 40, "ap": 5100 / 101}
    assert evaluation.overall() == pytest.approx(expected | {"pixel_recall": 40, "pixel_iou": 32})


def test_masks_decide_the_pixels_and_regions_have_no_box_figures(tmp_path):
    Image.fromarray(np.array([[1, 1, 2, 2, 0]], np.uint8)).save(tmp_path / "mask.png")
    truth = Annotated(Path(), (5, 1), (("a", (0, 0, 2, 1)),), tmp_path / "mask.png", {"a": 1, "sky": 2})
    evaluation = Evaluation(truth.categories)
    evaluation.add(truth, [Detection("a", (0, 0, 2, 1), 1), Detection("sky", (3, 0, 5, 1), 1)])
    sky = evaluation.by_label()["sky"]
    assert (sky["f1"], sky["pixel_iou"], evaluation.overall()["f1"]) == (None, 50, 100)
