"""A cheap grammar, and folders of pictures for it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent.parent
GRAMMAR = """\
most = 5

terminal tile ~ Colour("#d02020")

Image -> tile at around(c[j], y, 12, 20) for j in n
    n ~ Integer(0, most)
    c[j] ~ Spaced(left, right, size = 12, gaps = 2)
"""


def tiles(count):
    return [(8 + 26 * j, 10, 20 + 26 * j, 30) for j in range(count)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working folder: `tiles.grammar`, `photos/N.png` with N tiles (1 to 3), and `truth.json`."""
    monkeypatch.chdir(tmp_path)
    Path("tiles.grammar").write_text(GRAMMAR)
    Path("photos").mkdir()
    truth = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "tile"}]}
    for count in (1, 2, 3):
        picture = Image.new("RGB", (100, 40), "#e0e0d0")
        for box in tiles(count):
            picture.paste("#d02020", box)
            truth["annotations"].append(
                {"image_id": 10 * count, "category_id": 7, "bbox": [*box[:2], 12, 20]}
            )
        picture.save(name := f"photos/{count}.png")
        truth["images"].append({"id": 10 * count, "file_name": name, "width": 100, "height": 40})
    Path("truth.json").write_text(json.dumps(truth))
    return tmp_path


@pytest.fixture
def start():
    """Starts `python -m MODULE ...` in a process group of its own, which ends with the test."""
    processes = []

    def started(*words, module="dsl", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
        command = [sys.executable, "-m", module, *map(str, words)]
        processes.append(subprocess.Popen(command, env=environment, start_new_session=True, **options))
        return processes[-1]

    yield started
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def records():
    """The objects of `jsonl` output, without their times."""
    return lambda text: [json.loads(line) | {"seconds": None} for line in text.splitlines()]
