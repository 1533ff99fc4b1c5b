"""The sampler's speed, in CPU time on one thread. Writes its table in docs/performance.md."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, given, settings
from measuring import DATA, duration, publish

import dsl
from inference import codes
from inference.chain import run_chain
from inference.sampler import Sampler
from inference.search.builder import Builder
from inference.search.run import search
from recognizers.images import read_image

LATTICE = """
terminal tile ~ Colour("#203060")
rows = 5
columns = 8
Wall -> Slot at around(c[j], r[i], 0.5 * width / columns, 0.5 * height / rows) for i in rows for j in columns
    r[i] ~ Spaced(top, bottom, size = 0.8 * height / rows, gaps = 30)
    c[j] ~ Spaced(left, right, size = 0.8 * width / columns, gaps = 30)
Slot -> tile at around(x + dx, y, width, height)
    dx ~ Normal(0, 0.05 * width)
"""


def seconds(work: Callable[[], object]) -> float:
    work()  # loads the kernels
    start = time.process_time()
    work()
    return time.process_time() - start


def proposals_a_second(grammar: dsl.Grammar, path: Path) -> float:
    """From the parse of a photograph, with the mix of moves that the search uses."""
    picture, rng = read_image(path), np.random.default_rng(0)
    scene, _ = grammar.scene_of(picture)
    builder = Builder(
        grammar.scopes.lowered.tables, scene, grammar.evidence.candidates(scene), picture.size, rng
    )
    builder.sampler.restore(
        search(grammar.scopes.lowered.tables, scene, builder.candidates, picture.size, 0, 1).memory
    )
    machine = builder.sampler.machine
    for _ in range(10):  # the warm-up, which sets the steps and the mix
        run_chain(machine, builder.remix(), 1.0, False, True)
    machine.moves["proposed"] = 0
    taken = seconds(lambda: run_chain(machine, 200_000, 1.0, False, True))
    return machine.moves["proposed"].sum() / 2 / taken


def local_move(rows: int, columns: int) -> tuple[float, float]:
    """Microseconds for a step of one terminal, and kilobytes for the word."""
    grammar, size = dsl.loads(LATTICE, {"rows": rows, "columns": columns}), (1200, 1000)
    scene, _ = grammar.scene_of(grammar.render(grammar.sample(size)))
    sampler = Sampler(grammar.scopes.lowered.tables, size, np.random.default_rng(0), scene)
    sampler.draw()
    moves = grammar.scopes.lowered.moves
    sampler.machine.mix[:] = next(
        n for n, m in enumerate(moves) if m.kind == codes.STEP and m.symbol == "Slot"
    )
    return seconds(lambda: run_chain(sampler.machine, 10**6, 1.0, False, True)), sampler.memory.nbytes / 1000


def hundred_examples(grammar: dsl.Grammar) -> None:
    @settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(dsl.strategies.words(grammar))
    def take(word: dsl.Node) -> None:
        pass

    take()


if __name__ == "__main__":
    array = dsl.load("array.grammar")
    photographs = sorted((DATA / "ecp/dev/images").iterdir())[:10]
    rate = 1 / np.mean([1 / proposals_a_second(array, path) for path in photographs])
    together = seconds(lambda: sum(1 for _ in array.samples(5000)))
    kept = seconds(lambda: list(array.samples(2000)))
    one_by_one = seconds(lambda: sum(1 for seed in range(5000) if array.sample(seed=seed)))
    rows = [
        ("proposals a second", f"{round(rate, -4):,.0f}"),
        ("words a second, from `samples`", f"{round(5000 / together, -2):,.0f}"),
        ("words a second, from `samples`, kept in a list", f"{round(2000 / kept, -2):,.0f}"),
        ("words a second, from calls of `sample`", f"{round(5000 / one_by_one, -2):,.0f}"),
        ("100 Hypothesis examples", duration(seconds(lambda: hundred_examples(array)))),
    ]
    for shape in ((5, 8), (20, 20), (50, 80)):
        microseconds, kilobytes = local_move(*shape)
        what = f"a local move, and the word's memory, with {np.prod(shape):,} terminals"
        rows.append((what, f"{microseconds:.2f} µs, {kilobytes:,.0f} kB"))
    publish("sampler", ("what", "figure"), rows)
