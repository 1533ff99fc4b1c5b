"""Installs the project as users do, and runs it outside the checkout: python benchmarks/installation.py

It installs the last commit from a local git URL and then from a wheel, so it needs pip's index. Two
first runs compile into one empty cache at once, and the wheel's files are made read-only.
"""

import json
import os
import resource
import subprocess
import tempfile
import venv
from pathlib import Path

from measuring import ROOT, duration, publish

GRAMMARS = ("facade.grammar", "array.grammar", "signs.grammar")
PICTURE = ROOT / "docs/pictures/house.png"


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check(scratch):
    venv.create(scratch / "venv", with_pip=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["NUMBA_CACHE_DIR"] = str(scratch / "cache")

    def start(*words):
        command = [scratch / "venv/bin/python", "-m", *words]
        return subprocess.Popen(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, text=True)

    def finish(process):
        output = process.communicate()[0]
        assert process.returncode == 0, process.args
        return output

    def parse(grammar):
        return start("dsl", "parse", grammar, PICTURE, "--format", "jsonl")

    finish(start("pip", "install", "-q", f"git+{ROOT.as_uri()}"))
    finish(start("pip", "wheel", "-q", "--no-deps", "-w", "wheels", ROOT))
    [wheel] = (scratch / "wheels").iterdir()
    yield "the wheel", f"{wheel.stat().st_size / 1e6:.1f} MB"

    before = cpu_of_children()
    first, second = (json.loads(finish(process)) for process in [parse(GRAMMARS[0]), parse(GRAMMARS[0])])
    assert first["detections"] and first["tree"] == second["tree"]
    yield f"the first parse with `{GRAMMARS[0]}`, which compiles", duration((cpu_of_children() - before) / 2)
    for grammar in GRAMMARS[1:]:
        before = cpu_of_children()
        finish(parse(grammar))
        yield f"then the first with `{grammar}`", duration(cpu_of_children() - before)

    finish(start("pip", "install", "-q", "--no-deps", "--force-reinstall", wheel))
    subprocess.run(["chmod", "-R", "a-w", scratch / "venv"], check=True)
    try:
        files = set((scratch / "venv").rglob("*"))  # root may write regardless, so look as well
        outputs = [json.loads(finish(parse(grammar))) for grammar in GRAMMARS]
        assert outputs[0]["tree"] == first["tree"]
        assert files == set((scratch / "venv").rglob("*"))
    finally:
        subprocess.run(["chmod", "-R", "u+w", scratch / "venv"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        publish("installation", ("what", "measured"), list(check(Path(folder))))
