"""array.grammar beside its paper's Table 1, for docs/haar.md: python benchmarks/array_model.py"""

import runpy

from measuring import DATA, ROOT, SHARED, dsl, duration, publish

SPLIT = DATA / "ecp/dev"

if __name__ == "__main__":
    images = sorted((SPLIT / "images").iterdir())
    command = ("parse", "array.grammar", "--format", "jsonl", "--jobs", 1, images[0])
    start_up = min(dsl(*command).cpu for _ in range(2))  # the first may compile
    cost = dsl(*command, *images)
    figures = runpy.run_path(str(SHARED / "bench/score.py"))["score"](SPLIT, cost.output.splitlines()[1:])
    spent = f"{duration((cost.cpu - start_up) / len(images))}, {cost.megabytes:.0f} MB"
    rows = [
        ("window pixels found", figures["pixel_recall"], 78),
        ("wall pixels left alone", figures["wall_recall"], 89),
        ("F1 of the windows' boxes", figures["f1"], ""),
        ("CPU time for an image, and peak memory", spent, "10 minutes"),
    ]
    publish("array", ("", "`array.grammar`", "the paper"), rows, ROOT / "docs/haar.md")
