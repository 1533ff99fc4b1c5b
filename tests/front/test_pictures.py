"""The contact sheet, `--watch`, and pictures in notebooks."""

import io
import sys
from types import ModuleType

import pytest
from PIL import Image

from dsl.commands import watching
from dsl.output.notebook import backdrop, word_png
from dsl.results import Node

RED, BLUE = (255, 0, 0), (0, 0, 255)
SQUARE = "A -> a at around(x, y, 20, 20)\n"


def pixels(picture, colour):
    return {rgb: count for count, rgb in picture.getcolors(100_000)}.get(colour, 0)


def test_a_sheet_holds_every_word(cli, tmp_path):
    (grammar := tmp_path / "a.grammar").write_text(f'terminal a ~ Colour("#ff0000")\n{SQUARE}')
    sheet = tmp_path / "sheet.png"
    for options, count in (([], 12), (["-n", 7], 7), (["-n", 0], 0)):
        assert cli("sample", grammar, "--size", "80x60", "--sheet", sheet, *options).status == 0
        assert pixels(Image.open(sheet), RED) == 400 * count
    Image.new("RGB", (1, 1)).save(sheet)
    assert cli("sample", grammar, "--sheet", sheet).status == 1
    assert Image.open(sheet).size == (1, 1)


@pytest.mark.parametrize("command", ["sample", "parse"])
def test_watch_redraws_after_each_save_and_outlives_mistakes(cli, tmp_path, monkeypatch, command):
    main, looks, drawn = tmp_path / "a.grammar", tmp_path / "looks.grammar", tmp_path / "out/a.png"
    main.write_text(f'import "looks.grammar"\n{SQUARE}')
    Image.new("RGB", (80, 60), "grey").save(tmp_path / "a.png")
    saves = [
        (looks, 'terminal a ~ Colour("#ff0000")'),
        (main, 'import "looks.grammar"\nA -> b'),
        (main, f'import "looks.grammar"\n{SQUARE.replace("20", "30")}'),
    ]
    seen, wait = [], watching._wait_for_a_save

    def save_and_wait(stamps):
        seen.append(drawn.read_bytes() if drawn.exists() else None)
        if not saves:
            raise KeyboardInterrupt
        path, text = saves.pop(0)
        assert path in stamps
        path.write_text(text)
        wait(stamps)

    monkeypatch.setattr(watching, "_wait_for_a_save", save_and_wait)
    options = ["--sheet", drawn] if command == "sample" else [tmp_path / "a.png", "--overlay", drawn.parent]
    done = cli(command, main, *options, "--watch")
    assert (done.status, done.err.count("failed; watching"), done.err.count("done in")) == (130, 2, 2)
    assert seen[0] is None
    assert None is not seen[1] == seen[2] != seen[3]


def test_a_result_is_drawn_over_its_image_in_a_notebook_only(monkeypatch):
    image = Image.new("RGB", (1280, 640), BLUE)
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    assert backdrop(image) is None
    monkeypatch.setitem(sys.modules, "IPython", ModuleType("IPython"))
    word = Node("A", (0, 0, 1280, 640), children=(Node("a", (200, 200, 400, 400), score=1.0),))
    shown = Image.open(io.BytesIO(word_png(word, backdrop(image))))
    assert shown.size == (640, 320)
    assert shown.getpixel((400, 150)) == BLUE != shown.getpixel((150, 150))
