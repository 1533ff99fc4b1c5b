"""Times every command and API call on a small and a large input: python benchmarks/everything.py

It rewrites the tables and the plot of docs/performance.md, in two or three minutes. Needs ../shared.
Names after the command, such as `commands`, `api` or `effort`, choose among its parts.
"""

import contextlib
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import measuring
from hypothesis import HealthCheck, given, settings
from measuring import DATA, ROOT, duration, publish
from PIL import Image

sys.path.insert(0, str(ROOT))

import dsl
from dsl.output.coco import Coco
from dsl.output.formats import JsonLines, Text
from dsl.output.pictures import label_mask, overlay, png
from dsl.output.table import Table

FACADES, STREETS = (sorted((DATA / split / "train/images").iterdir()) for split in ("cmp", "gtsdb"))
LATTICE = """
side = 6
terminal cell ~ Colour("#203060")
Image -> Site at around(c[j], r[i], 10, 10) for i in m for j in n
    m ~ Integer(side - 1, side)
    n ~ Integer(side - 1, side)
    r[i] ~ Spaced(top, bottom, size = 12, gaps = 20)
    c[j] ~ Spaced(left, right, size = 12, gaps = 20)
Site -> cell
    weight 0.9
Site -> empty
    weight 0.1
"""


def long_grammar(rules):
    lines = ['terminal mark ~ Colour("#203060")', "Image -> " + ",\n    ".join(f"R{n}" for n in range(rules))]
    lines += [f"R{n} -> mark at around(x + d, y, 9, 9)\n    d ~ Normal({n % 90}, 5)" for n in range(rules)]
    return "\n".join(lines) + "\n"


def annotations(count):
    coco = json.loads((DATA / "cmp/train/annotations.json").read_text())
    images = [i | {"file_name": str(DATA / "cmp/train" / i["file_name"])} for i in coco["images"][:count]]
    boxes = [each for each in coco["annotations"] if each["image_id"] in {image["id"] for image in images}]
    Path(name := f"{count}.json").write_text(json.dumps(coco | {"images": images, "annotations": boxes}))
    return name


def enlarged(path, megapixels):
    image = Image.open(path)
    factor = (megapixels * 1e6 / image.width / image.height) ** 0.5
    image.resize((round(image.width * factor), round(image.height * factor))).save(name := f"{path.stem}.jpg")
    return name


def command_cases():
    """A name, what the two inputs are, and the words of each."""
    for rules in (10, 1000):
        Path(f"{rules}.grammar").write_text(long_grammar(rules))
    for command in ("check", "fmt", "explain"):
        yield f"`{command}`", "10 and 1,000 rules", [(command, f"{rules}.grammar") for rules in (10, 1000)]
    for command in ("check", "explain"):
        yield f"`{command}`", "`facade` and `signs`", [(command, name) for name in ("facade", "signs")]
    yield (
        "`sample`",
        "1 and 1,000 words",
        [("sample", "array", "--format", "jsonl", "-n", n) for n in (1, 1000)],
    )
    mcmc = ("sample", "array", "--method", "mcmc", "-n")
    yield "`sample --method mcmc`", "1 and 100 words", [(*mcmc, n) for n in (1, 100)]
    render = ("sample", "array", "--render", "words", "-n")
    yield "`sample --render`", "1 and 100 words", [(*render, n) for n in (1, 100)]
    facades, streets = ([photos[7], enlarged(photos[7], 12)] for photos in (FACADES, STREETS))
    for grammar, photos in (("facade", facades), ("array", facades), ("signs", streets)):
        yield f"`parse {grammar}`", "up to 1, and 12 megapixels", [("parse", grammar, p) for p in photos]
    yield "`parse --report`", "the same", [("parse", "facade", p, "--report", "why.html") for p in facades]
    yield "`eval`", "2 and 20 images", [("eval", "facade", annotations(n), "--jobs", 1) for n in (2, 20)]
    train = [("train", "facade", annotations(n), "--keep-models", "-o", f"fitted-{n}") for n in (2, 10)]
    yield "`train --keep-models`", "2 and 10 images", train
    train = [("train", "facade", annotations(2), "--effort", x, "-o", f"trained-{x}") for x in (0.002, 0.02)]
    yield "`train`", "2 images, effort 0.002 and 0.02", train
    drawings = sorted((DATA / "pictograms").rglob("*.png"))
    for number, drawing in enumerate(drawings[:8]):
        shutil.copy(drawing, f"new_{number}.png")
    learn = [
        ("learn", "signs", *(f"new_{k}.png" for k in range(n)), "-o", f"new-{n}.grammar") for n in (1, 8)
    ]
    yield "`learn`", "1 and 8 drawings", learn


def commands():
    for grammar in ("facade", "array", "signs"):  # so that nothing below compiles
        measuring.dsl("parse", grammar, FACADES[0])
        measuring.dsl("sample", grammar)
    measuring.dsl("sample", "array", "--method", "mcmc")
    for name, inputs, pair in command_cases():
        costs = [measuring.dsl(*words) for words in pair]
        yield name, inputs, *(f"{duration(cost.cpu)}, {cost.megabytes:.0f} MB" for cost in costs)


def seconds_a_call(call):
    call()
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.2:
        call()
        calls += 1
    return spent / calls


def hundred_examples(grammar, size):
    @settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(dsl.strategies.words(grammar, size=size))
    def run(word):
        pass

    run()


def lattice_calls(side):
    grammar, size, ids = dsl.loads(LATTICE, {"side": side}), (24 * side, 24 * side), {"cell": 1}
    word = grammar.sample(size)
    picture = grammar.render(word)
    result = dsl.Result(word, *size, 0, 0.0)
    formats = {
        "text": Text(),
        "jsonl": JsonLines(),
        "coco": Coco(ids, {}),
        "csv": Table(grammar.program, None),
    }
    return {
        "`loads`, then the first `sample`": lambda: dsl.loads(LATTICE, {"side": side}).sample(size),
        "`sample`": lambda: grammar.sample(size),
        "`log_prior`": lambda: grammar.log_prior(word),
        "`word in grammar`": lambda: word in grammar,
        "`render`": lambda: grammar.render(word),
        "`score`": lambda: grammar.score(word, picture),
        "`parse`": lambda: grammar.parse(picture),
        "`explain`": grammar.explain,
        **{
            f"output as `{name}`": lambda f=f: f.result("a.png", result, 0, []) for name, f in formats.items()
        },
        "a mask": lambda: png(label_mask(size, word.detections, ids), "mask"),
        "an overlay": lambda: png(overlay(picture, word, ids), "overlay"),
    }


def pattern_calls(side):
    signs = dsl.load("signs")
    word = signs.sample((side, side))
    nested = dsl.loads("terminal a, b\npattern p -> (a^n b^n)^m\n")
    row = [list("aabbab" * (side // 3))]
    return {
        "`sample` of a sign": lambda: signs.sample((side, side)),
        "`render` of a sign": lambda: signs.render(word),
        "`sign in grammar`": lambda: word in signs,
        "`[row] in grammar`, a row of twice that length": lambda: row in nested,
    }


def api():
    for make, sizes, inputs in (
        (lattice_calls, (6, 20), "about 30 and 340 terminals"),
        (pattern_calls, (60, 600), "60 and 600 pixels a side"),
    ):
        small, large = map(make, sizes)
        for name in small:
            yield name, inputs, *(duration(seconds_a_call(calls[name])) for calls in (small, large))
    array, sizes = dsl.load("array"), ((400, 600), (4000, 6000))
    times = (seconds_a_call(lambda size=size: list(array.samples(1000, size))) for size in sizes)
    yield "1,000 `samples` of `array`", "0.24 and 24 megapixels", *map(duration, times)
    times = (seconds_a_call(lambda g=g: hundred_examples(g, sizes[0])) for g in (array, dsl.load("facade")))
    yield "100 Hypothesis examples", "`array` and `facade`", *map(duration, times)


def main(chosen):
    for part in (commands, api):
        if part.__name__ in chosen:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                publish(part.__name__, ("what", "inputs", "small", "large"), list(part()))
    if "effort" in chosen:
        import effort

        effort.main()


if __name__ == "__main__":
    main(sys.argv[1:] or ("commands", "api", "effort"))
