"""Render words of each gallery grammar with blur, noise and JPEG, and parse them back.

    python benchmarks/gallery.py [GRAMMAR...] [-n WORDS] [--seed FIRST] [--failures DIR]

A search error is a parse that scores over one nat less than the true word. With no arguments,
it writes the table in docs/gallery.md.
"""

import argparse
import io
import sys
import time
from pathlib import Path

import numpy as np
from measuring import ROOT, publish
from PIL import Image, ImageDraw, ImageFilter

import dsl
from recognizers.overlaps import ious

GALLERY = ("solar-farm", "scatter", "page", "table", "mirror", "pole", "house")
TOLERANCE = 1.0  # nats


def degraded(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(1))) + rng.normal(
        0, 8, (*picture.size[::-1], 3)
    )
    saved = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=75)
    return Image.open(saved).convert("RGB")


def hits(truth: list[dsl.Detection], found: list[dsl.Detection]) -> int:
    """Pairs with the same label and an overlap of one half, each box used once."""
    if not (truth and found):
        return 0
    overlaps = ious(np.array([d.box for d in truth]), np.array([d.box for d in found]))
    overlaps *= np.array([[one.label == other.label for other in found] for one in truth])
    count = 0
    for row in overlaps:
        if row.max() >= 0.5:
            overlaps[:, row.argmax()], count = 0, count + 1
    return count


def measure(name: str, words: int, first_seed: int, failures: Path | None) -> tuple[str, ...]:
    grammar = dsl.load(name)
    grammar.parse(grammar.render(grammar.sample()))
    right = total = errors = 0
    seconds = []
    for seed in range(first_seed, first_seed + words):
        word = grammar.sample(seed=seed)
        picture = degraded(grammar.render(word), np.random.default_rng(seed))
        start = time.process_time()
        result = grammar.parse(picture)
        seconds.append(time.process_time() - start)
        matched, boxes = (
            2 * hits(word.detections, result.detections),
            len(word.detections + result.detections),
        )
        shortfall = grammar.score(word, picture) - result.log_odds
        right, total, errors = right + matched, total + boxes, errors + (shortfall > TOLERANCE)
        if failures and (matched < boxes or shortfall > TOLERANCE):
            for detection in result.detections:
                ImageDraw.Draw(picture).rectangle(detection.box, outline="lime", width=2)
            picture.save(failures / f"{Path(name).stem}-{seed}-short{shortfall:.0f}.png")
    f1 = 100 * right / max(total, 1)
    return (
        Path(name).stem,
        f"{f1:.1f}",
        f"{errors} of {words}",
        f"{np.mean(seconds):.2f}",
        f"{max(seconds):.2f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("grammars", nargs="*")
    parser.add_argument("-n", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--failures", type=Path, help="write pictures of the wrong parses here")
    arguments = parser.parse_args()
    names = arguments.grammars or [f"examples/{name}.grammar" for name in GALLERY]
    rows = [measure(name, arguments.n, arguments.seed, arguments.failures) for name in names]
    heading = "grammar", "F1", "search errors", "mean seconds", "most seconds"
    if len(sys.argv) == 1:
        publish("gallery", heading, rows, ROOT / "docs/gallery.md")
    else:
        for row in (heading, *rows):
            print(*row, sep="\t")
