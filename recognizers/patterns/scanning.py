"""Scanning labelled pixels for seeds, through noise, and solving each hit for a pose and sizes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizers.jit import entry, kernel
from recognizers.patterns.expressions import ANY, Tolerance
from recognizers.patterns.seeds import (
    ACROSS,
    ALONG,
    FIXED,
    MOST_ACROSS,
    MOST_RUNS,
    PROBES,
    RIM_PROBES,
    UNIT_ACROSS,
    UNIT_ALONG,
    Seed,
)

BACKGROUND = -3  # the label of a pixel that shows no terminal
SOURCE, MISFIT, TURN, SOLVED = range(4)  # a hit's columns; from SOLVED on, the seed's unknowns
MOST_PLACES = MOST_RUNS + 2 * MOST_ACROSS + 2
MOST_HITS = 100_000
TURN_STEP, WIDEST_TURN = math.radians(5), math.radians(11)
LENIENCY = 0.12  # share of probes that may fail beyond the tolerated error
RIM_WEIGHT = 0.25
BLUR = 3  # pixels of any label that may lie within a transition

_SEED = np.dtype(
    [
        *(
            (name, np.int64)
            for name in ("source", "runs", "anchor", "back", "forth", "unknowns", "probes", "rim", "turns")
        ),
        *((name, np.float64) for name in ("misses", "stretch")),
    ],
    align=True,
)


class SeedTable(NamedTuple):
    """The seeds of one direction, in order of the terminal of their first run."""

    first: np.ndarray
    seeds: np.ndarray
    symbols: np.ndarray  # [seed, way]: along the line, backwards across it, forwards across it
    design: np.ndarray
    solver: np.ndarray
    probes: np.ndarray
    probe_symbols: np.ndarray


def seed_table(entries: Sequence[tuple[int, Seed, Tolerance]], terminals: int, free: int) -> SeedTable:
    """Each seed comes with the number that its hits are to carry."""
    entries = sorted(entries, key=lambda entry: entry[1].symbols[1])
    count, unknowns, probes = len(entries), FIXED + free, PROBES + RIM_PROBES
    table = SeedTable(
        np.searchsorted([seed.symbols[1] for _, seed, _ in entries], np.arange(terminals + 1)),
        np.zeros(count, _SEED),
        np.zeros((count, 3, MOST_RUNS + 2), np.int64),
        np.zeros((count, MOST_PLACES, unknowns)),
        np.zeros((count, unknowns, MOST_PLACES)),
        np.zeros((count, probes, 2, 1 + free)),
        np.zeros((count, probes), np.int64),
    )
    for number, (source, seed, tolerance) in enumerate(entries):
        inner = len(seed.probes) - seed.rim_probes
        turns = round(min(math.radians(tolerance.tilt), WIDEST_TURN) / TURN_STEP)
        table.seeds[number] = (
            *(
                source,
                len(seed.lengths),
                seed.anchor,
                *map(len, seed.arms),
                len(seed.solver),
                inner,
                seed.rim_probes,
                turns,
            ),
            *(inner * min(tolerance.error + LENIENCY, 0.42), 1.25 + tolerance.stretch),
        )
        for way, symbols in enumerate(
            (seed.symbols, *((seed.symbols[seed.anchor + 1], *arm) for arm in seed.arms))
        ):
            table.symbols[number, way, : len(symbols)] = symbols
        for name in ("design", "solver", "probes", "probe_symbols"):
            values = getattr(seed, name)
            getattr(table, name)[(number, *map(slice, values.shape))] = values
    return table


def scan(table: SeedTable, labels: np.ndarray, turned: np.ndarray, runs: tuple[float, float]) -> np.ndarray:
    """The hits along the rows of `labels`; `turned` is its transpose.

    `runs` bounds their mean and their shortest run: other levels of the pyramid see the rest.
    """
    hits = np.empty((min(MOST_HITS, 4 * labels.size), SOLVED + table.design.shape[2]))
    return hits[: _scan(table, labels, turned, *runs, np.empty(MOST_PLACES), hits)].copy()


@entry
def _scan(
    table: SeedTable,
    labels: np.ndarray,
    turned: np.ndarray,
    finest: float,
    coarsest: float,
    places: np.ndarray,
    hits: np.ndarray,
) -> int:
    count = 0
    for y in range(len(labels)):
        line, before = labels[y], BACKGROUND
        for x in range(len(line)):
            symbol = line[x]
            if symbol != before and symbol >= 0:
                for number in range(table.first[symbol], table.first[symbol + 1]):
                    seed, symbols = table.seeds[number], table.symbols[number]
                    if not _begins(line, x, symbols[0, 0], places):
                        continue
                    if not _follow(line, x, 1, symbols[0, 1:], seed.runs, places[1:]):
                        continue
                    if (
                        places[seed.runs] - places[0] < finest * seed.runs
                        or _shortest(places, seed.runs) > coarsest
                    ):
                        continue
                    if _confirmed(table, number, labels, turned, y, places, hits[count]):
                        count += 1
                        if count == len(hits):
                            return count
            before = symbol
    return count


@kernel
def _shortest(places: np.ndarray, runs: int) -> float:
    shortest = np.inf
    for run in range(runs):
        shortest = min(shortest, places[run + 1] - places[run])
    return shortest


@kernel
def _begins(line: np.ndarray, x: int, before: int, places: np.ndarray) -> bool:
    places[0] = x
    for gap in range(min(BLUR + 1, x)):
        if line[x - 1 - gap] == before:
            places[0] -= gap / 2
            return True
        if line[x - 1 - gap] == line[x] and (gap < 2 or before != ANY):
            return False
    return before == ANY


@kernel
def _follow(
    line: np.ndarray, start: int, step: int, symbols: np.ndarray, runs: int, places: np.ndarray
) -> bool:
    """Walk through runs of these symbols, noting where each ends. Short gaps are noise."""
    at = start
    for run in range(runs):
        symbol, following = symbols[run], symbols[run + 1]
        begun, gap = at, 0
        while True:
            inside = 0 <= at < len(line)
            if inside and line[at] == following:
                break
            if inside and (line[at] == symbol or symbol == ANY):
                gap = 0
            elif inside and gap < (2 if following == ANY else BLUR) + abs(at - begun) // 6:
                gap += 1
            elif following == ANY:
                break
            else:
                return False
            at += step
        if following == ANY:
            at, gap = at - step * gap, 0
        places[run] = at + (step < 0) - step * gap / 2
    return True


@kernel
def _confirmed(
    table: SeedTable,
    number: int,
    labels: np.ndarray,
    turned: np.ndarray,
    y: int,
    places: np.ndarray,
    hit: np.ndarray,
) -> bool:
    """Look across the line, solve for the unknowns, and probe other rows. Fills in `hit`."""
    seed, symbols = table.seeds[number], table.symbols[number]
    x, known = (places[seed.anchor] + places[seed.anchor + 1]) / 2, seed.runs + 1
    for way in range(1, 3):
        runs = seed.back if way == 1 else seed.forth
        if runs and not _follow(turned[int(x)], y, 2 * way - 3, symbols[way], runs, places[known:]):
            return False
        known += runs
    places[known] = y + 0.5
    solved = hit[SOLVED:]
    for unknown in range(len(solved)):
        solved[unknown] = 0.0
        for place in range(known + 1):
            solved[unknown] += table.solver[number, unknown, place] * places[place]
    if not 0 < solved[UNIT_ALONG] / seed.stretch < solved[UNIT_ACROSS] < solved[UNIT_ALONG] * seed.stretch:
        return False
    room, worst = 0.9 + 0.15 * (places[seed.runs] - places[0]) / seed.runs, 0.0
    for place in range(known):
        expected = 0.0
        for unknown in range(seed.unknowns):
            expected += table.design[number, place, unknown] * solved[unknown]
        worst = max(worst, abs(expected - places[place]) / room)
    if worst > 1:
        return False
    hit[SOURCE], hit[MISFIT] = seed.source, np.inf
    for turn in range(-seed.turns, seed.turns + 1):
        misfit = (
            _misfit(table, number, labels, solved, x, y + 0.5, turn * TURN_STEP)
            + 0.05 * worst
            + 0.025 * abs(turn)
        )
        if misfit < hit[MISFIT]:
            hit[MISFIT], hit[TURN] = misfit, turn * TURN_STEP
    along, across, cos, sin = (
        solved[ALONG] - x,
        solved[ACROSS] - y - 0.5,
        math.cos(hit[TURN]),
        math.sin(hit[TURN]),
    )
    solved[ALONG], solved[ACROSS] = x + cos * along - sin * across, y + 0.5 + sin * along + cos * across
    return hit[MISFIT] < np.inf


@kernel
def _misfit(
    table: SeedTable, number: int, labels: np.ndarray, solved: np.ndarray, x: float, y: float, turn: float
) -> float:
    """The share of probes that fail, with the word turned about a point; infinite if too many do."""
    seed, probes = table.seeds[number], table.probes[number]
    cos, sin = 1 - turn * turn / 2, turn
    misses = spills = 0.0
    for probe in range(seed.probes + seed.rim):
        along = solved[ALONG] - x + solved[UNIT_ALONG] * probes[probe, 0, 0]
        across = solved[ACROSS] - y + solved[UNIT_ACROSS] * probes[probe, 1, 0]
        for free in range(FIXED, seed.unknowns):
            along += solved[free] * probes[probe, 0, free - FIXED + 1]
            across += solved[free] * probes[probe, 1, free - FIXED + 1]
        column, row = x + cos * along - sin * across, y + sin * along + cos * across
        inside = 0 <= row < labels.shape[0] and 0 <= column < labels.shape[1]
        same = inside and labels[int(row), int(column)] == table.probe_symbols[number, probe]
        if probe >= seed.probes:
            spills += same
        elif not same:
            misses += 1.0 if inside else 0.6
            if misses > min(seed.misses, 2.5 + 1.3 * seed.misses * probe / seed.probes):
                return np.inf
    return misses / seed.probes + RIM_WEIGHT * spills / max(seed.rim, 1)
