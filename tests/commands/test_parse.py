import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dsl.commands import COMMANDS

pytestmark = pytest.mark.usefixtures("project")
PARSE = ("parse", "tiles.grammar", "--jobs", 1, "--effort", 0.3)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_an_example(cli, command):
    done = cli(command, "--help")
    assert done.status == 0
    assert f"  python -m dsl {command}" in done.out.partition("Example")[2]
    assert "--set" in done.out


@pytest.mark.parametrize(
    "words",
    [
        "",
        "prase",
        "parse tiles.grammar",
        "parse tiles.grammar photos --jobs 0",
        "parse tiles.grammar photos --effort nan",
        "parse tiles.grammar photos --resume",
        "parse tiles.grammar photos --corners 1,2,3",
        "parse tiles.grammar photos --format jsonl --rows tile",
        "sample tiles.grammar --size 640",
        "check tiles.grammar --set most",
    ],
)
def test_bad_usage_has_status_2(cli, words):
    done = cli(*words.split())
    assert (done.status, done.out) == (2, "")
    assert "usage:" in done.err


def test_the_summary(cli):
    done = cli(*PARSE, "photos/2.png")
    assert done.status == 0
    assert done.out.startswith("photos/2.png: 2 tile (100x40, ")
    assert "n=2" in done.out


def test_jsonl(cli, records):
    found = records(cli(*PARSE, "photos", "--format", "jsonl").out)
    assert [(each["image"], len(each["detections"])) for each in found] == [
        (f"photos/{count}.png", count) for count in (1, 2, 3)
    ]
    assert found[0]["detections"][0]["box"] == pytest.approx([8, 10, 20, 30], abs=1)
    assert [child["index"] for child in found[1]["tree"]["children"]] == [[0], [1]]
    assert found[1]["tree"]["production"] == 0


def test_set_and_csv(cli):
    rows = list(csv.DictReader(io.StringIO(cli(*PARSE, "photos", "--format", "csv", "--set", "most=2").out)))
    assert [(row["n"], row["tile_count"], row["tile_share"]) for row in rows] == [
        ("1", "1", "0.06"),
        ("2", "2", "0.12"),
        ("2", "2", "0.12"),
    ]


def test_coco_with_the_ids_of_the_annotations_and_eval(cli):
    assert cli(*PARSE, "photos", "-o", "found.json", "--ids", "truth.json").status == 0
    found = json.loads(Path("found.json").read_text())
    assert [image["id"] for image in found["images"]] == [10, 20, 30]
    assert [(each["id"], each["image_id"], each["category_id"]) for each in found["annotations"]] == [
        (number, image, 7) for number, image in enumerate([10, 20, 20, 30, 30, 30], 1)
    ]
    figures = json.loads(cli("eval", *PARSE[1:], "truth.json", "--format", "json", "--set", "most=2").out)
    assert (figures["all"]["precision"], figures["all"]["recall"]) == (100, pytest.approx(500 / 6))
    assert cli("eval", *PARSE[1:], "truth.json").out.split()[9:14] == ["tile", "6", "6", "100.0", "100.0"]


def test_eval_needs_a_shared_label(cli):
    done = cli("eval", "array.grammar", "truth.json")
    assert done.status == 1
    assert "none of its labels (tile)" in done.err


def test_bad_images_get_their_own_lines(cli, records):
    Path("photos/0 empty.jpg").touch()
    Path("photos/1 text.png").write_text("hello")
    Path("photos/2 cut.png").write_bytes(Path("photos/3.png").read_bytes()[:80])
    Image.new("RGB", (1, 1)).save("photos/4 dot.png")
    done = cli(*PARSE, "photos", "gone.png", "--format", "jsonl")
    assert done.status == 1
    assert ["error" in each for each in records(done.out)] == [
        True,
        True,
        False,
        True,
        False,
        False,
        False,
        True,
    ]
    assert "photos/0 empty.jpg: the file is empty\n" in done.err
    assert "4 of 8 images parsed" in done.err


def test_a_missing_model_is_one_line(cli):
    Path("lost.grammar").write_text('terminal a ~ Haar("lost.npz")\nImage -> a\n')
    done = cli("parse", "lost.grammar", "photos")
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert "lost.npz" in done.err


def test_pictures_from_nested_folders(cli):
    Path("photos/more").mkdir()
    shutil.copy("photos/3.png", "photos/more/1.png")
    for _ in range(2):  # the second run replaces the first one's pictures, and does not parse them
        assert cli(*PARSE, "photos", "--masks", "photos/masks", "--overlay", "seen").out.count("tile (") == 4
    assert [np.asarray(Image.open(f"photos/masks/{name}.png")).sum() for name in ("1", "more/1")] == [
        240,
        720,
    ]
    assert json.loads(Path("photos/masks/mask-labels.json").read_text()) == {"tile": 1}
    assert Image.open("seen/more/1.png").tobytes() != Image.open("photos/3.png").tobytes()


def test_pictures_never_replace_a_users_files(cli):
    before = Path("photos/1.png").read_bytes()
    assert cli(*PARSE, "photos/1.png", "--overlay", "photos").status == 0
    assert Path("photos/1.overlay.png").exists()
    shutil.copytree("photos", "labelled")
    done = cli(*PARSE, "photos", "--masks", "labelled")
    assert (done.status, done.out) == (1, "")
    assert Path("photos/1.png").read_bytes() == Path("labelled/1.png").read_bytes() == before


@pytest.mark.parametrize("option", ["-o", "--overlay"])
def test_an_unwritable_place_is_named(cli, option):
    done = cli(*PARSE, "photos", option, "truth.json/out")
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("cannot write")


def test_maps(cli):
    Path("tiles.grammar").write_text(Path("tiles.grammar").read_text().replace('Colour("#d02020")', "Map()"))
    assert "--maps DIR is needed" in cli(*PARSE, "photos").err
    Path("maps/tile").mkdir(parents=True)
    Image.open("photos/3.png").convert("L").point(lambda grey: 255 * (grey < 150)).save("maps/tile/1.png")
    done = cli(*PARSE, "photos", "--maps", "maps")
    assert done.out.startswith("photos/1.png: 3 tile")
    assert "maps/tile/2.png: No such file" in done.err


@pytest.mark.parametrize("name", ["out.json", "out.csv"])
def test_resuming_with_more_images_gives_the_whole_runs_file(cli, name):
    cli(*PARSE, "photos", "-o", f"whole/{name}")
    cli(*PARSE, "photos/1.png", "-o", name)
    assert "exists already" in cli(*PARSE, "photos", "-o", name).err
    assert "--seed has changed" in cli(*PARSE, "photos", "-o", name, "--resume", "--seed", 1).err
    assert "--set has changed" in cli(*PARSE, "photos", "-o", name, "--resume", "--set", "most=4").err
    assert cli(*PARSE, "photos", "-o", name, "--resume").status == 0
    assert Path(name).read_text() == Path("whole", name).read_text()
    Path("tiles.grammar").write_text(Path("tiles.grammar").read_text().replace("gaps = 2", "gaps = 3"))
    assert "the grammar has changed" in cli(*PARSE, "photos", "-o", name, "--resume").err


def test_rendered_samples_parse_back(cli, records):
    words = records(
        cli(
            "sample", "tiles.grammar", "-n", 3, "--size", "300x40", "--render", "words", "--format", "jsonl"
        ).out
    )
    parses = records(cli(*PARSE, "words", "--format", "jsonl").out)
    assert [(w["image"], w["tree"]["attributes"]["n"]) for w in words] == [
        (p["image"], p["tree"]["attributes"]["n"]) for p in parses
    ]


def test_check_goes_on_after_a_bad_grammar(cli):
    Path("bad.grammar").write_text("Image -> tiel\n")
    done = cli("check", "bad.grammar", "tiles.grammar")
    assert (done.status, done.out) == (1, "tiles.grammar: ok\n")
    assert done.err.startswith("bad.grammar:1:10: ")


def test_the_papers_model_reaches_its_table(cli, shared):
    done = cli("eval", "array.grammar", shared / "data/ecp/dev", "--format", "json", "--jobs", 1)
    assert json.loads(done.out)["all"]["pixel_recall"] >= 78
