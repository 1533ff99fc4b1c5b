"""The figures of docs/signs.md, beside the peer. Times are CPU seconds on one thread.

OMP_NUM_THREADS=1 python benchmarks/signs.py ../shared [scenes crops hardships scale unseen]

`unseen` trains a model without ten kinds of sign, which takes as long as a rebuild; it is kept in --work.
"""

import argparse
import io
import json
import resource
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageEnhance
from rebuild_signs import MODEL, rebuild, training_splits

import dsl
from dsl.annotations import read_annotations
from dsl.commands import main
from dsl.patterns.writing import pattern_text
from dsl.sources import SHIPPED
from recognizers.images import read_image
from recognizers.patterns.families import figures_of

LEFT_OUT = slice(2, 42, 4)  # of the categories: ten, from every family


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def line(path, detections):
    found = [{"label": d.label, "box": d.box, "score": d.score} for d in detections]
    return json.dumps({"image": str(path), "detections": found})


def top1(grammar, crops, change=lambda image, box, rng: image):
    rng = np.random.default_rng(0)
    results = (grammar.parse(change(read_image(crop.image), crop.boxes[0][1], rng)) for crop in crops)
    best = [max(result.detections, key=lambda d: d.score, default=None) for result in results]
    return round(
        100 * np.mean([bool(d) and d.label == crop.boxes[0][0] for d, crop in zip(best, crops, strict=True)]),
        1,
    )


def scenes(grammar, shared):
    import hog_peer
    import score

    split, model = shared / "data/gtsdb/dev", dict(np.load(shared / "bench/hog-signs.npz"))
    examples = read_annotations(split / "annotations.json")
    grammar.parse(examples[0].image)
    ours, theirs, seconds, strays = [], [], np.zeros(2), []
    for example in examples:
        result, own = timed(grammar.parse, example.image)
        found, peer = timed(lambda path: hog_peer.detect(hog_peer.read(path), model, 0.8), example.image)
        ours.append(line(example.image, result.detections))
        theirs.append(json.dumps({"image": str(example.image), "detections": found}))
        seconds += own, peer
        strays += [] if example.boxes else [len(result.detections)]
    for name, lines, total in zip(("grammar", "peer"), (ours, theirs), seconds, strict=True):
        print(name, score.score(split, lines), f"{total / len(examples):.4f} s an image")
    print(f"{sum(strays)} detections in {len(strays)} scenes without signs")
    print(f"peak memory, with the peer's: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def covered(place):
    """Paint a muted colour of its own over the box that `place` gives in shares of the sign's."""

    def change(image, box, rng):
        left, top, right, bottom = box
        part = np.multiply(place(rng), [right - left, bottom - top] * 2) + [left, top] * 2
        image = image.copy()
        image.paste(
            tuple((rng.integers(60, 160) + rng.integers(-30, 30, 3)).tolist()),
            part.round().astype(int).tolist(),
        )
        return image

    return change


def strip(rng):
    return [(0, 0, 0.2, 1), (0.8, 0, 1, 1), (0, 0, 1, 0.2), (0, 0.8, 1, 1)][rng.integers(4)]


def corner(rng):
    return np.tile(rng.integers(2, size=2) * (1 - 0.2**0.5), 2) + np.array([0, 0, 1, 1]) * 0.2**0.5


def anywhere(rng):
    return np.tile(rng.uniform(0, 1 - 0.2**0.5, 2), 2) + np.array([0, 0, 1, 1]) * 0.2**0.5


def crops(grammar, shared):
    examples = read_annotations(shared / "data/gtsrb/dev/annotations.json")
    print("top1", top1(grammar, examples))
    for place in (strip, corner, anywhere):
        print(f"top1, a fifth of the box covered ({place.__name__})", top1(grammar, examples, covered(place)))


def faded(image, box, rng):
    return ImageEnhance.Color(image).enhance(0.35)


def dusk(image, box, rng):
    return Image.fromarray(
        (np.asarray(image) * [0.25, 0.27, 0.35] + rng.normal(2, 1.5, (image.height, image.width, 3)))
        .clip(0)
        .astype(np.uint8)
    )


def broken_ring(image, box, rng):
    return covered(lambda rng: (0.35, 0.8, 0.65, 1.02))(image, box, rng)


def cut_by_the_edge(image, box, rng):
    return image.crop((round(0.85 * box[0] + 0.15 * box[2]), 0, *image.size))


def filling_the_frame(image, box, rng):
    return image.crop(tuple(map(round, box))).resize((1200, 1200), Image.Resampling.BICUBIC)


def hardships(grammar, shared):
    examples = read_annotations(shared / "data/gtsrb/dev/annotations.json")[::4]
    for change in (faded, dusk, broken_ring, cut_by_the_edge, filling_the_frame):
        print(f"top1, {change.__name__}", top1(grammar, examples, change))


def scale(grammar, shared):
    """Ten times the patterns, made by turning and recolouring the signs; and a 48-megapixel photograph."""
    book, paths = grammar.patterns, sorted((shared / "data/gtsdb/dev/images").iterdir())[:30]
    text = 'import "signs.grammar"\n'
    for name, are in book.ares.items():
        cells = figures_of(are)[0].cells
        recoloured = np.array([3, 1, 2, 0, 4, -1], np.int16)[cells]
        others = [
            cells[::-1],
            cells[:, ::-1],
            cells.T,
            cells.T[::-1],
            *(np.rot90(recoloured, n) for n in range(4)),
            recoloured.T,
        ]
        text += "".join(
            pattern_text(f"{name}_{n}", other, book.terminals, are.tolerance, set())
            for n, other in enumerate(others)
        )
    for each in (grammar, dsl.loads(text)):
        each.parse(paths[0])
        print(
            len(each.patterns.ares),
            "patterns:",
            f"{np.mean([timed(each.parse, path)[1] for path in paths]):.4f} s an image",
        )
    read_image(paths[0]).resize((9040, 5310), Image.Resampling.BICUBIC).save(
        large := io.BytesIO(), "JPEG", quality=90
    )
    result, seconds = timed(lambda: grammar.parse(Image.open(large)))
    print(f"48 megapixels: {seconds:.2f} s", [d.label for d in result.detections])


def unseen(shared, work, effort):
    """Ten kinds are left out of the drawings and of the training, then learned from five crops each."""
    work.mkdir(parents=True, exist_ok=True)
    files = []
    for number, file in enumerate(training_splits(shared / "data")):
        coco = json.loads(file.read_text())
        out = {category["id"]: category["name"] for category in coco["categories"][LEFT_OUT]}
        tainted = {box["image_id"] for box in coco["annotations"] if box["category_id"] in out}
        clean = [box for box in coco["annotations"] if box["image_id"] not in tainted]
        images = [image for image in coco["images"] if image["id"] not in tainted]
        files.append(
            _part(
                work / f"known-{number}.json",
                file,
                images,
                clean,
                [c for c in coco["categories"] if c["id"] not in out],
            )
        )
    rebuild(shared / "data", work, files, None if (work / MODEL).exists() else effort)
    dev = read_annotations(shared / "data/gtsrb/dev/annotations.json")
    for seed in range(3):
        rng = np.random.default_rng(seed)
        five = [
            box
            for kind in out
            for box in rng.permutation([b for b in coco["annotations"] if b["category_id"] == kind])[:5]
        ]
        images = [image for image in coco["images"] if image["id"] in {box["image_id"] for box in five}]
        samples = _part(work / "five.json", file, images, five, coco["categories"])
        main(["learn", str(work / "signs.grammar"), str(samples), "-o", str(work / "all.grammar"), "--force"])
        print(
            "top1 of the ten kinds, among 43:",
            top1(dsl.load(work / "all.grammar"), [c for c in dev if c.boxes[0][0] in out.values()]),
        )


def _part(path, source, images, boxes, categories):
    images = [image | {"file_name": str(source.resolve().parent / image["file_name"])} for image in images]
    path.write_text(json.dumps({"images": images, "annotations": boxes, "categories": categories}))
    return path


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scenes, crops, hardships, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--grammar", default=SHIPPED / "signs.grammar")
    parser.add_argument("--work", type=Path, default=Path("unseen-signs"))
    parser.add_argument("--effort", type=float, default=0.5, help="scales the training of `unseen`")
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "bench"))
    cv2.setNumThreads(1)
    for name in options.parts:
        if name == "unseen":
            unseen(options.shared, options.work, options.effort)
        else:
            parts[name](dsl.load(options.grammar), options.shared)
