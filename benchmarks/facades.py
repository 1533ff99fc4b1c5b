"""The facade grammars beside free rectangles and the U-Net peer. Writes the tables of docs/facades.md.

    python benchmarks/facades.py [ART_DECO_GRAMMAR]

Needs ../shared. The argument is the result of training haussmann.grammar on artdeco/train.
"""

# ruff: noqa: E402

import json
import re
import sys
import time

from measuring import DATA, ROOT, SHARED, duration, publish

sys.path[:0] = [str(ROOT), str(SHARED / "bench")]

import numpy as np
import unet_peer
from PIL import Image
from score import score

import dsl
from dsl.annotations import read_annotations
from dsl.evaluation import Evaluation
from dsl.output.records import detection_record

PAGE = ROOT / "docs/facades.md"
FREE = ROOT / "benchmarks/free-windows.grammar"


def peer(name):
    network = unet_peer.load(str(SHARED / f"bench/unet-{name}.onnx"))

    def find(path):
        image = Image.open(path).convert("RGB")
        return list(unet_peer.boxes(unet_peer.probability(network, image), image.size))

    return find


def timed(finders, paths):
    """Each finder's outputs and mean CPU time. They take turns, so all meet the same load."""
    outputs, seconds = [[] for _ in finders], np.zeros(len(finders))
    for find in finders:
        find(paths[0])
    for path in paths:
        for number, find in enumerate(finders):
            start = time.process_time()
            outputs[number].append(find(path))
            seconds[number] += time.process_time() - start
    return outputs, seconds / len(paths)


def window_figures(split, paths, outputs):
    lines = []
    for path, found in zip(paths, outputs, strict=True):
        records = found if isinstance(found, list) else list(map(detection_record, found.detections))
        lines.append(json.dumps({"image": str(path), "detections": records}))
    figures = score(DATA / split / "dev", lines)
    return f"{'-' if split == 'ruemonge' else figures['f1']} / {figures['pixel_iou']}"


def annotated_floors(item):
    """Rows of two or more windows. A window joins a row if its middle is above the row's usual bottom."""
    rows = []
    for _, top, _, bottom in sorted(
        (b for label, b in item.boxes if label == "window"), key=lambda b: b[1] + b[3]
    ):
        if rows and (top + bottom) / 2 < np.median(rows[-1]):
            rows[-1].append(bottom)
        else:
            rows.append([bottom])
    return sum(len(row) > 1 for row in rows)


def other_figures(grammar, annotated, results):
    evaluation = Evaluation(name for name in grammar.program.terminals if name in annotated[0].categories)
    errors = []
    for item, result in zip(annotated, results, strict=True):
        evaluation.add(item, result.detections)
        floors = max(node.attributes.get("floors", 0) for node in result.tree.walk())
        errors.append(abs(floors - annotated_floors(item)))
    classes = [
        f"{label} {round(row['f1']) if row['annotated'] else '-'} / {row['pixel_iou'] or 0:.0f}"
        for label, row in evaluation.by_label().items()
        if label != "window"
    ]
    return ", ".join(classes), f"{np.mean(errors):.2f}", f"{np.mean(np.equal(errors, 0)):.0%}"


def on_the_peers_network():
    """The windows of facade.grammar, with the peer's probability map as their only evidence."""
    text = dsl.load("facade").program.sources[0].text
    look = f'terminal window ~ Onnx("{SHARED}/bench/unet-ecp.onnx")\nterminal balcony, door, shop'
    return dsl.loads(re.sub(r"^terminal .*", look, text, count=1, flags=re.MULTILINE))


def main(art_deco=None):
    cases = [
        ("`facade`", "facade", "cmp", "cmp"),
        ("`haussmann`", "haussmann", "ecp", "ecp"),
        ("`haussmann`", "haussmann", "hidden", "ecp"),
        ("`haussmann`", "haussmann", "ruemonge", "ecp"),
        *([("`haussmann` after `train`", art_deco, "artdeco", None)] if art_deco else []),
        ("`facade` on the peer's map", None, "ecp", "ecp"),
    ]
    windows, others = [], []
    for title, name, split, peer_name in cases:
        grammar = dsl.load(name) if name else on_the_peers_network()
        free = dsl.load(FREE, {"model": str(grammar.program.looks[0].terms[0].source.file)})
        annotated = read_annotations(DATA / split / "dev/annotations.json")
        paths = [item.image for item in annotated]
        outputs, seconds = timed(
            [grammar.parse, free.parse, *([peer(peer_name)] if peer_name else [])], paths
        )
        figures = [*(window_figures(split, paths, found) for found in outputs), "-"][:3]
        windows.append(
            (title, split, *figures, duration(seconds[0]), duration(seconds[2]) if peer_name else "-")
        )
        if name and split != "ruemonge":
            others.append((title, split, *other_figures(grammar, annotated, outputs[0])))
    heading = ("grammar", "data", "the grammar", "free rectangles", "U-Net", "time", "U-Net's time")
    publish("windows", heading, windows, PAGE)
    publish("others", ("grammar", "data", "other classes", "error in floors", "floors right"), others, PAGE)


if __name__ == "__main__":
    main(*sys.argv[1:])
