"""The `train` command, on pictures drawn here."""

import json
import re

import numpy as np
import pytest
from PIL import Image

import dsl
from dsl.sources import SHIPPED

TILES = """\
# Tiles in a row.
terminal tile ~ Colour("#c8281e")   # red
terminal lamp ~ Colour("#1e46a0")

Row -> tile at around(c[k], y, w, 30) for k in n, lamp at around(x, 8, glow, 6)
    n    ~ 1 + fit Poisson(9)   # too many
    w    ~ fit LogNormal(2.5, 0.9)
    c[k] ~ Spaced(left, right, size = w, gaps = 3)
    glow ~ fit LogNormal(1.5, 0.25)
"""


def annotated(folder, label="tile", count=6):
    """Pictures of three red tiles, about 20 pixels wide."""
    (folder / "images").mkdir()
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": label}]}
    for number in range(count):
        image = Image.new("RGB", (160, 80), "white")
        for left in (15, 70, 120):
            width = 18 + number
            image.paste((200, 40, 30), (left, 25, left + width, 55))
            box = {"id": len(coco["annotations"]), "image_id": number, "bbox": [left, 25, width, 30]}
            coco["annotations"].append(box | {"category_id": 1})
        image.save(folder / f"images/{number}.png")
        coco["images"].append({"id": number, "file_name": f"images/{number}.png", "width": 160, "height": 80})
    (folder / "coco.json").write_text(json.dumps(coco))
    return folder / "coco.json"


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_numbers_are_fitted_and_all_else_stays(cli, tmp_path):
    grammar = saved(tmp_path / "tiles.grammar", TILES)
    done = cli("train", grammar, annotated(tmp_path), "-o", tmp_path / "out")
    assert (done.status, done.out.strip()) == (0, str(tmp_path / "out/tiles.grammar"))
    text = (tmp_path / "out/tiles.grammar").read_text()
    assert float(re.search(r"Poisson\((.*?)\)", text)[1]) == pytest.approx(2, abs=0.7)
    assert np.exp(float(re.search(r"LogNormal\((.*?),", text)[1])) == pytest.approx(20.5, abs=2)
    assert "LogNormal(1.5, 0.25)" in text
    assert re.sub(r"[\d.]+", "", text) == re.sub(r"[\d.]+", "", TILES)
    assert grammar.read_text() == TILES


def test_evidence_too_weak_for_the_prior_is_given_more_weight(cli, tmp_path):
    text = """\
terminal tile ~ 0.1 * Colour("#c8281e")
Row -> tile at around(c[k], y, w, 30) for k in n
    n ~ Poisson(0.005)
    w ~ Uniform(15, 25)
    c[k] ~ Uniform(left, right)
"""
    cli("train", saved(tmp_path / "weak.grammar", text), annotated(tmp_path, count=2), "-o", tmp_path / "out")
    assert len(dsl.load(tmp_path / "out/weak.grammar").parse(tmp_path / "images/0.png").detections) == 3


def test_imports_and_models_from_elsewhere_come_along(cli, tmp_path):
    model = (SHIPPED / "models/facade.onnx").as_posix()
    saved(tmp_path / "parts/a.grammar", TILES + f'terminal door ~ Onnx("{model}")\n')
    main = saved(tmp_path / "main/a.grammar", 'import "../parts/a.grammar"\nImage -> Row\n')
    assert cli("train", main, annotated(tmp_path, count=2), "-o", tmp_path / "out").status == 0
    program = dsl.load(tmp_path / "out/a.grammar").program
    assert {source.folder for source in program.sources} == {tmp_path / "out"}
    assert "Poisson(9)" not in program.sources[1].text
    assert program.looks[2].terms[0].source.file == tmp_path / "out/models/facade.onnx"
    assert (tmp_path / "out/models/facade.onnx").read_bytes() == (SHIPPED / "models/facade.onnx").read_bytes()


@pytest.mark.parametrize(
    ("label", "damage", "message"),
    [
        ("tile", lambda folder: (folder / "images/1.png").unlink(), "1.png"),
        ("tile", lambda folder: Image.new("RGB", (9, 9)).save(folder / "images/1.png"), "9x9"),
        ("cat", lambda folder: None, "no annotation names a terminal"),
        ("tile", lambda folder: (folder / "out").write_text("a file"), "cannot write"),
    ],
)
def test_bad_input_is_reported_before_training(cli, tmp_path, label, damage, message):
    coco = annotated(tmp_path, label)
    damage(tmp_path)
    done = cli("train", saved(tmp_path / "tiles.grammar", TILES), coco, "-o", tmp_path / "out")
    assert done.status == 1
    assert message in done.err
    assert "fitting" not in done.err
    assert not (tmp_path / "out").is_dir()


def test_the_input_is_never_overwritten(cli, tmp_path):
    grammar = saved(tmp_path / "tiles.grammar", TILES)
    done = cli("train", grammar, annotated(tmp_path), "-o", tmp_path / "images/..")
    assert (done.status, grammar.read_text()) == (1, TILES)


def test_an_interruption_leaves_nothing(cli, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("dsl.training.run.best_factor", interrupt)
    done = cli("train", saved(tmp_path / "tiles.grammar", TILES), annotated(tmp_path), "-o", tmp_path / "out")
    assert done.status == 130
    assert not (tmp_path / "out").exists()


def test_a_network_is_trained_further_from_its_own_file(cli, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from recognizers.evidence.onnx import OnnxModel

    monkeypatch.setattr("recognizers.segmenter.training._BATCHES_FOR_RANGES", 1)
    model = SHIPPED / "models/facade.onnx"
    text = f'terminal door, window, tile ~ Onnx("{model.as_posix()}")\nImage -> tile\n'
    grammar = saved(tmp_path / "own.grammar", text)
    assert cli("train", grammar, annotated(tmp_path), "-o", tmp_path / "out", "--effort", 0.002).status == 0
    old, new = OnnxModel(model), OnnxModel(tmp_path / "out/models/facade.onnx")
    assert new.names == ("door", "window", "tile")
    assert new.channels[1] == old.channels[0]
    image = Image.open(tmp_path / "images/0.png")
    before, after = old.look(image, 2)[0][0], new.look(image, 2)[0][1]
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.95
