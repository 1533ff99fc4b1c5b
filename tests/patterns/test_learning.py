"""`learn`, and the training of a `Network`."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFilter

import dsl
from dsl.annotations import read_annotations
from dsl.patterns.learning import learn_patterns
from dsl.patterns.training import train_network
from dsl.patterns.writing import pattern_text
from recognizers.evidence.network import NetworkModel
from recognizers.patterns.expressions import Tolerance
from recognizers.patterns.pictures import picture

COLOURS = {"red": (208, 32, 32), "white": (255, 255, 255), "black": (0, 0, 0)}
TERMINALS = "".join(f'terminal {name} ~ Colour("#{bytes(rgb).hex()}")\n' for name, rgb in COLOURS.items())


@pytest.fixture
def base(tmp_path):
    (path := tmp_path / "base.grammar").write_text(TERMINALS)
    return path


def ring(bar=(45, 65, 115, 95)):
    image = Image.new("RGBA", (160, 160))
    pen = ImageDraw.Draw(image)
    pen.ellipse((0, 0, 159, 159), "white", COLOURS["red"], 24)
    pen.rectangle(bar, "black")
    return image


def photograph(drawing, seed):
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(60, 170, (6, 8, 3), np.uint8)).resize((160, 120))
    side, left, top = rng.integers([50, 5, 5], [80, 70, 35]).tolist()
    small = drawing.resize((side, side)).rotate(rng.uniform(-4, 4), Image.Resampling.BILINEAR)
    image.paste(small, (left, top), small)
    return image.filter(ImageFilter.GaussianBlur(0.6)), [left, top, side, side]


def annotated(folder, drawings, each):
    coco = {
        "images": [],
        "annotations": [],
        "categories": [{"id": n, "name": name} for n, name in enumerate(drawings)],
    }
    for number in range(each * len(drawings)):
        image, box = photograph(list(drawings.values())[number // each], number)
        image.save(folder / f"{number}.png")
        coco["images"].append({"id": number, "file_name": f"{number}.png", "width": 160, "height": 120})
        coco["annotations"].append(
            {"id": number, "image_id": number, "category_id": number // each, "bbox": box}
        )
    (path := folder / "coco.json").write_text(json.dumps(coco))
    return path


@settings(max_examples=12)
@given(arrays(np.int8, st.tuples(st.integers(3, 6), st.integers(3, 6)), elements=st.integers(0, 2)))
def test_a_learned_pattern_accepts_its_sample(tmp_path_factory, blocks):
    blocks[0, :3], blocks[-1, -1], blocks[1, 1] = (0, 1, 2), 2, 2
    pixels = np.array(list(COLOURS.values()), np.uint8)[blocks.repeat(12, 0).repeat(12, 1)]
    Image.fromarray(pixels).save(path := tmp_path_factory.mktemp("sample") / "tag.png")
    grammar = dsl.loads(TERMINALS + learn_patterns(dsl.loads(TERMINALS).program, [path])["tag"])
    assert np.array(list(COLOURS))[blocks].tolist() in grammar
    assert "tag" in [detection.label for detection in grammar.parse(path).detections]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["ellipse", "line", "polygon"]),
            st.lists(st.integers(0, 39), min_size=6, max_size=6),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_the_text_of_a_picture_is_valid_and_shows_that_picture(shapes):
    image = Image.new("L", (40, 40))
    image.putpixel((20, 20), 3)
    for colour, (shape, numbers) in enumerate(shapes, 1):
        getattr(ImageDraw.Draw(image), shape)(sorted(numbers[:4]) if shape == "ellipse" else numbers, colour)
    cells = np.asarray(image).astype(np.int16) - 1
    book = dsl.loads(TERMINALS + pattern_text("p", cells, list(COLOURS), Tolerance(), set())).patterns
    word = book.simplest(book.ares["p"])
    assert word.is_valid(7.0)
    assert (picture(word, 40, 40) != cells).mean() < 0.04


@pytest.mark.parametrize("page", [None, "white", "grey"])
def test_a_drawing_becomes_a_short_pattern_with_arcs(cli, base, tmp_path, page):
    drawing = ring()
    if page:
        drawing = Image.new("RGB", (200, 190), page)
        drawing.paste(ring(), (20, 10), ring())
    drawing.save(tmp_path / "Barred Ring.png")
    assert cli("learn", base, tmp_path / "Barred Ring.png", "-o", tmp_path / "out/ring.grammar").status == 0
    text = (tmp_path / "out/ring.grammar").read_text()
    assert text.count("sqrt") == 2 and text.count("->") <= 7
    found = dsl.load(tmp_path / "out/ring.grammar").parse(photograph(ring(), 1)[0])
    assert [detection.label for detection in found.detections] == ["barred_ring"]


def test_photographs_give_patterns_that_tell_their_kinds_apart_and_can_be_refined(cli, base, tmp_path):
    drawings = {"lying": ring(), "standing": ring((65, 45, 95, 115))}
    coco = annotated(tmp_path, drawings, 4)
    assert cli("learn", base, coco, "-o", tmp_path / "first.grammar").status == 0
    assert cli("learn", tmp_path / "first.grammar", coco, "-o", tmp_path / "second.grammar").status == 0
    for file in ("first.grammar", "second.grammar"):
        grammar = dsl.load(tmp_path / file)
        for name, drawing in drawings.items():
            assert [
                detection.label for detection in grammar.parse(photograph(drawing, 99)[0]).detections
            ] == [name]


@pytest.mark.parametrize(("colour", "reason"), [((0, 0, 0, 0), "blank"), ("red", "only `red`")])
def test_no_usable_sample_says_why_and_writes_nothing(cli, base, tmp_path, colour, reason):
    Image.new("RGBA", (50, 50), colour).save(tmp_path / "plain.png")
    result = cli("learn", base, tmp_path / "plain.png", "-o", tmp_path / "out.grammar")
    assert (result.status, reason in result.err, (tmp_path / "out.grammar").exists()) == (1, True, False)


def test_learning_replaces_no_file_unasked(cli, base, tmp_path):
    ring().save(tmp_path / "ring.png")
    (edited := tmp_path / "edited.grammar").write_text("# mine")
    assert cli("learn", base, tmp_path / "ring.png", "-o", edited).status == 1
    assert cli("learn", base, tmp_path / "ring.png", "-o", base, "--force").status == 1
    assert (edited.read_text(), base.read_text()) == ("# mine", TERMINALS)


def test_a_trained_network_has_the_terminals_channels_and_sees_the_thing(tmp_path):
    pytest.importorskip("torch")
    ring().save(tmp_path / "ring.png")
    text = learn_patterns(dsl.loads(TERMINALS).program, [tmp_path / "ring.png"])["ring"]
    file = tmp_path / "model.npz"
    program = dsl.loads(f'terminal red, white, black ~ Network("{file.as_posix()}")\n{text}').program
    train_network(
        program, file, read_annotations(annotated(tmp_path, {"ring": ring()}, 6)), file, effort=0.004
    )
    model, (image, (left, top, side, _)) = NetworkModel(file), photograph(ring(), 99)
    seen = model.coarse(np.asarray(image)).max(0)
    assert model.names == ("red", "white", "black")
    assert seen[top // 2 :, left // 2 :][: side // 2, : side // 2].mean() > seen.mean()
