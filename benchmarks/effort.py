"""Accuracy against time over `--effort`, beside the peers: python benchmarks/effort.py"""

import json
import runpy
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from measuring import DATA, ROOT, SHARED, duration, publish, python

EFFORTS = (0.25, 1, 2, 4)
MOST_IMAGES = 50
BENCH = SHARED / "bench"
CONTESTS = (
    ("facade.grammar", "cmp", "U-Net", (BENCH / "unet_peer.py", BENCH / "unet-cmp.onnx")),
    ("haussmann.grammar", "ecp", "U-Net", (BENCH / "unet_peer.py", BENCH / "unet-ecp.onnx")),
    ("signs.grammar", "gtsdb", "MSER and HOG", (BENCH / "hog_peer.py", "run", BENCH / "hog-signs.npz")),
)


def first_images(split, folder):
    """Writes the annotations of a split's first images to `folder`, and returns their paths."""
    coco = json.loads((split / "annotations.json").read_text())
    coco["images"] = [i | {"file_name": str(split / i["file_name"])} for i in coco["images"][:MOST_IMAGES]]
    kept = {image["id"] for image in coco["images"]}
    coco["annotations"] = [each for each in coco["annotations"] if each["image_id"] in kept]
    (folder / "annotations.json").write_text(json.dumps(coco))
    return [image["file_name"] for image in coco["images"]]


def measure(command, images, folder, start_up):
    """CPU seconds an image, and F1."""
    cost = python(*command, images[0], *images)
    score = runpy.run_path(str(BENCH / "score.py"))["score"]
    return (cost.cpu - start_up) / len(images), score(folder, cost.output.splitlines()[1:])["f1"]


def contest(grammar, split, peer):
    ours = ("-m", "dsl", "parse", grammar, "--format", "jsonl", "--jobs", 1)
    with tempfile.TemporaryDirectory() as scratch:
        images = first_images(DATA / split / "dev", folder := Path(scratch))
        start_up = min(python(*ours, images[0]).cpu for _ in range(2))  # the first may compile
        points = [measure((*ours, "--effort", effort), images, folder, start_up) for effort in EFFORTS]
        return points, measure(peer, images, folder, python(*peer, images[0]).cpu), len(images)


def draw(axes, title, points, peer, peer_point):
    seconds, scores = zip(*points, strict=True)
    axes.plot(seconds, scores, "o-", label="by --effort")
    for effort, point in zip(EFFORTS, points, strict=True):
        offset = (0, 7) if effort >= 1 else (0, -13)  # the low efforts lie close together
        axes.annotate(effort, point, offset, textcoords="offset points", ha="center", fontsize=8)
    axes.plot(*peer_point, "s", label=peer)
    low, high = min(*scores, peer_point[1]), max(*scores, peer_point[1])
    axes.set(title=title, xlabel="CPU seconds an image", ylim=(low - 5, min(high + 3, 101)))
    axes.set_xlim(0, 1.1 * max(*seconds, peer_point[0]))
    axes.legend(loc="lower left", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)


def main():
    figure, rows = Figure((11, 3.4), layout="constrained"), []
    for axes, (grammar, split, peer, command) in zip(figure.subplots(1, 3), CONTESTS, strict=True):
        points, peer_point, count = contest(grammar, split, command)
        draw(axes, f"{grammar} on {split}", points, peer, peer_point)
        cells = (f"{score} in {duration(seconds)}" for seconds, score in (*points, peer_point))
        rows.append((f"`{grammar}`, {count} of `{split}/dev`", *cells))
    figure.axes[0].set_ylabel("F1")
    figure.savefig(ROOT / "docs/pictures/effort.png", dpi=90)
    publish("effort", ("F1 and time", *(f"effort {effort}" for effort in EFFORTS), "peer"), rows)


if __name__ == "__main__":
    main()
