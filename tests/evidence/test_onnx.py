"""Networks that users bring, and the reading of the maps of the project's own."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from recognizers.errors import InputError
from recognizers.evidence.boxes import score_boxes
from recognizers.evidence.layers import packed
from recognizers.evidence.layout import CENTRE, INSIDE, SIDES
from recognizers.evidence.looks import Look, Onnx, Term
from recognizers.evidence.onnx import METADATA_KEY
from recognizers.evidence.prepare import Evidence
from recognizers.evidence.scene import blank_scene
from recognizers.evidence.sightings import Calibration, find_sightings, sighted_layer


def network(path, shape=(1, 3, "h", "w"), gain=1.0, outputs=("maps",), metadata=None):
    """A network whose maps are the picture's red, green and blue."""
    nodes = [
        helper.make_node("Mul", ["x", "gain"], ["all"]),
        helper.make_node("Split", ["all"], outputs, axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "colours",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.float32(gain), "gain")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    path.write_bytes(model.SerializeToString())
    return path


def found(file, names, side=None):
    image = Image.new("RGB", (600, 400))
    image.paste("red", (100, 100, 200, 300))
    image.paste("lime", (300, 50, 500, 150))
    evidence = Evidence([Look(name, (Term(1, Onnx(file, n, side)),)) for n, name in enumerate(names)])
    return {names[int(row[0])]: row[1:5] for row in evidence.candidates(evidence.prepare(image))}


@pytest.mark.parametrize(
    ("shape", "side"), [((1, 3, "h", "w"), None), ((1, 3, "h", "w"), 200), ((1, 3, 224, 224), None)]
)
def test_channels_go_to_terminals_in_order(tmp_path, shape, side):
    boxes = found(network(tmp_path / "n.onnx", shape), ["a", "b"], side)
    assert boxes["a"] == pytest.approx((100, 100, 200, 300), abs=2)
    assert boxes["b"] == pytest.approx((300, 50, 500, 150), abs=2)


def test_named_outputs_go_to_the_terminals_of_their_names(tmp_path):
    boxes = found(network(tmp_path / "n.onnx", outputs=("red", "green", "blue")), ["green"])
    assert boxes["green"] == pytest.approx((300, 50, 500, 150), abs=2)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_bytes(b"no model"), "not a usable"),
        (lambda path: network(path), "too few"),
        (lambda path: network(path, (1, 4, "h", "w")), "failed on an RGB image"),
        (lambda path: network(path, (1, 3, "n")), "must take one input"),
        (lambda path: network(path, metadata={METADATA_KEY: '{"format": 99}'}), "newer release"),
        (lambda path: network(path, metadata={METADATA_KEY: "{"}), "damaged"),
    ],
)
def test_a_bad_model_is_named(tmp_path, write, message):
    write(tmp_path / "n.onnx")
    with pytest.raises(InputError, match=rf"n\.onnx: .*{message}"):
        found(tmp_path / "n.onnx", ["a", "b", "c", "d"])


def test_log_odds_are_not_taken_for_probabilities(tmp_path):
    with pytest.raises(InputError, match="sigmoid"):
        found(network(tmp_path / "n.onnx", gain=9), ["a"])


def test_touching_things_part_and_a_blocked_view_is_neutral():
    boxes = [(4, 4, 10, 14), (10, 4, 16, 14)]
    maps = np.full((6, 30, 40), -9, np.float32)
    y, x = np.mgrid[:30, :40] + 0.5
    for left, top, right, bottom in boxes:
        cells = np.s_[top:bottom, left:right]
        maps[INSIDE][cells] = 5
        maps[CENTRE][cells] = (2 - np.hypot(x - (left + right) / 2, y - (top + bottom) / 2))[cells]
        maps[SIDES][:, *cells] = np.log(
            [(side)[cells] for side in (x - left, y - top, right - x, bottom - y)]
        )
    blocked = (x > 28).astype(np.float32)
    maps[INSIDE, :, 28:] = -2
    layer = sighted_layer(maps, find_sightings(maps), blocked, Calibration())
    assert layer.boxes[:, 1:5] == pytest.approx(np.array(boxes), abs=0.02)
    rows = np.array(
        [(0, *box, 0) for box in (boxes[0], (4, 4, 16, 14), (4, 18, 10, 28), (30, 4, 36, 14))], float
    )
    score_boxes(packed(blank_scene(1), (40, 30), [[layer]], []), rows)
    one, merged, wall, hidden = rows[:, 5]
    assert one > max(12, 2 * merged)
    assert wall < -5
    assert hidden == pytest.approx(0, abs=1e-6)
