"""What the benchmarks share: timing a process, naming the machine, and writing a table into the docs."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
PAGE = ROOT / "docs/performance.md"
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}

# A child starts with the peak memory of its parent, so a small process stands between the two.
_METER = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
with open(sys.argv[1], "w") as file:
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # at the peak, of the largest process
    output: str


def python(*words, status=0):
    """Runs the interpreter to its end, on one thread."""
    with tempfile.NamedTemporaryFile("r") as usage:
        command = [sys.executable, "-S", "-c", _METER, usage.name, sys.executable, *map(str, words)]
        start = time.perf_counter()
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        wall = time.perf_counter() - start
        if done.returncode != status:
            raise RuntimeError(f"{' '.join(command[6:])} ended with {done.returncode}:\n{done.stderr}")
        cpu, peak = map(float, usage.read().split())
    return Cost(cpu, wall, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout)


def dsl(*words, status=0):
    return python("-m", "dsl", *words, status=status)


def duration(seconds):
    if seconds >= 0.1:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    if seconds >= 0.001:
        return f"{seconds * 1e3:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds * 1e6:.0f} µs"


def hardware():
    facts = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", facts.read_text()) if facts.exists() else None
    processor = named[1] if named else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def publish(name, heading, rows, page=PAGE):
    """Prints a table, and puts it between the page's `<!-- name -->` and `<!-- end -->`."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, ["---"] * len(heading), *rows)]
    print(table := "\n".join(lines) + f"\n\nMeasured on {hardware()}.")
    before, mark, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    page.write_text(f"{before}{mark}{table}\n{rest[rest.index('<!-- end -->') :]}", encoding="utf-8")
