"""Large photographs and long batches: python benchmarks/batches.py. Needs two idle cores and ../shared."""

import contextlib
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import DATA, ENVIRONMENT, dsl, duration, publish
from PIL import Image

PHOTO = DATA / "cmp/dev/images/cmp_b0126.jpg"
TILES = """
terminal tile ~ Colour("#d02020")
Image -> tile at around(c[j], y, 12, 20) for j in n
    n ~ Integer(0, 5)
    c[j] ~ Spaced(left, right, size = 12, gaps = 2)
"""


def save_as_a_phone_would(source, path):
    """48 megapixels with sensor noise, stored sideways."""
    pixels = np.array(Image.open(source).resize((8000, 6000)).transpose(Image.Transpose.ROTATE_90))
    pixels ^= np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(path, quality=92, exif=exif)


def large_photographs():
    for grammar, source in (("facade", PHOTO), ("signs", DATA / "gtsdb/dev/images/00400.jpg")):
        save_as_a_phone_would(source, "large.jpg")
        dsl("parse", grammar, source)
        cost = dsl("parse", grammar, source, "large.jpg", "--format", "jsonl", "--jobs", 1)
        seconds = json.loads(cost.output.splitlines()[1])["seconds"]
        yield (
            f"a 48-megapixel JPEG, `{grammar}.grammar`, warm",
            f"{duration(seconds)}, {cost.megabytes:.0f} MB",
        )
    Path("cut.jpg").write_bytes(Path("large.jpg").read_bytes()[:-1000])
    whole, cut = (dsl("parse", "facade", name, status=1).wall for name in ("missing.jpg", "cut.jpg"))
    yield "the error line of that JPEG cut short", duration(cut - whole)


def two_cores():
    Path("city.txt").write_text(f"{PHOTO.parent}\n" * 20)
    one, two = (dsl("parse", "facade", "@city.txt", "--format", "csv", "--jobs", jobs) for jobs in (1, 2))
    assert one.output == two.output
    times = f"{duration(one.wall)} and {duration(two.wall)}: {one.wall / two.wall:.2f} times"
    yield "1,000 facades with `--jobs 1` and `--jobs 2`, start-up included", times


def long_batches():
    Path("tiles.grammar").write_text(TILES)
    picture, peaks = Image.new("RGB", (100, 40), "white"), []
    picture.paste("#d02020", (30, 10, 42, 30))
    for count in (500, 5000):
        Path(folder := f"batch-{count}").mkdir()
        for number in range(count):
            picture.save(f"{folder}/{number}.png")
        peaks.append(
            dsl("parse", "tiles.grammar", folder, "--effort", 0.1, "-o", f"{folder}.jsonl").megabytes
        )
    yield "peak memory over 500 and 5,000 small images", "{:.0f} MB and {:.0f} MB".format(*peaks)


def interruption():
    for jobs in ("1", "2"):
        command = [
            sys.executable,
            "-m",
            "dsl",
            "parse",
            "facade",
            PHOTO.parent,
            "--effort",
            "10",
            "--jobs",
            jobs,
        ]
        with subprocess.Popen(
            command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            time.sleep(0.5)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
            process.communicate()
        yield f"from Ctrl-C to the last process's end, `--jobs {jobs}`", duration(time.perf_counter() - start)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        rows = [*large_photographs(), *two_cores(), *long_batches(), *interruption()]
    publish("batches", ("what", "measured"), rows)
