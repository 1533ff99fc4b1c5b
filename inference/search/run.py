"""The search as a whole: independent chains, until two agree or the effort is spent."""

import numpy as np
from attrs import frozen

from inference import offsets as at
from inference.chain import run_chain
from inference.search.builder import Builder
from inference.tables import Tables
from recognizers.evidence.scene import EVIDENCE, Scene

# Effort is counted in cells written, not in seconds, so that a result never depends on the machine.
_LEAST_WORK = 500_000  # about 8 ms
_POLISH_WORK = 150_000
_MOST_CHAINS = 30
_COMPLETE = 0.9  # the share of the strong candidates' evidence that leaves little to look for
_WITNESSES = 4  # the chains that must find a word again if it explains less
_MOST_WORK = 7_000_000
_MOST_WORK_IN_BUILDS = 3  # for a large word
_PATIENCE = 5  # shakes without a gain, after which a chain stops
_GAIN = 2.0  # less than this is polish, not progress
_AGREEMENT = 0.93  # the share of their evidence that two words must have in common
_SURVEYS = 8


@frozen
class Found:
    memory: np.ndarray
    score: float
    support: dict[int, float]  # for each terminal's address, how often the posterior keeps it
    agreed: bool
    traces: tuple[tuple[float, ...], ...]
    moves: np.ndarray


@frozen
class _Word:
    score: float
    memory: np.ndarray
    addresses: np.ndarray  # of its terminals
    terminals: np.ndarray  # laid out as candidates


def search(
    tables: Tables, scene: Scene, candidates: np.ndarray, size: tuple[int, int], seed: int, effort: float
) -> Found:
    rng = np.random.default_rng(seed)
    builder = Builder(tables, scene, candidates, size, rng)
    sampler, state = builder.sampler, builder.sampler.state
    sampler.grow_sparse(-1)  # "nothing here", or as near as the grammar allows
    builder.climb(1)
    plainest = _word(builder)
    best, agreed, traces = _run_chains(builder, rng, effort)
    sampler.restore(best.memory)
    enough = state.work + _POLISH_WORK * effort
    builder.climb(2 * effort)
    while state.work < enough and len(best.addresses):
        builder.climb(4)
    if sampler.score < plainest.score:
        sampler.restore(plainest.memory)
    best = _word(builder)
    support = _survey(builder, best)
    return Found(best.memory, best.score, support, agreed, tuple(map(tuple, traces)), sampler.machine.moves)


def _run_chains(
    builder: Builder, rng: np.random.Generator, effort: float
) -> tuple[_Word, bool, list[list[float]]]:
    """The best word, whether another chain found it too, and each chain's scores."""
    sampler, state = builder.sampler, builder.sampler.state
    best, witnesses, is_complete, budget = None, 0, False, 0.0
    traces: list[list[float]] = []
    while True:
        builder.build(rng.spawn(1)[0], len(traces))
        budget = budget or effort * max(_MOST_WORK, _MOST_WORK_IN_BUILDS * state.work)
        traces.append([sampler.score])
        if len(traces) > 2 or effort > 1:  # two quick chains settle a clear picture
            traces[-1] += _improve(builder, _PATIENCE * effort, budget)
        word = _word(builder)
        is_same = best is not None and _agree(builder, word, best)
        witnesses += is_same
        if best is None or word.score > best.score:
            best, witnesses, is_complete = word, witnesses * is_same, builder.explained_share() > _COMPLETE
        is_sure = witnesses >= (1 if is_complete else _WITNESSES) and state.work > _LEAST_WORK * effort**2
        if is_sure or state.work > budget or len(traces) >= _MOST_CHAINS * effort:
            return best, witnesses > 0, traces


def _improve(builder: Builder, patience: float, budget: float) -> list[float]:
    """Shake the word for as long as that gains. Returns its score after each shake."""
    sampler, trace, idle = builder.sampler, [], 0
    best, best_score = sampler.memory.copy(), sampler.score
    while idle < patience and sampler.state.work < budget:
        builder.shake()
        idle = 0 if sampler.score > best_score + _GAIN else idle + 1
        if sampler.score > best_score:
            best, best_score = sampler.memory.copy(), sampler.score
        else:
            sampler.restore(best)
        trace.append(best_score)
    return trace


def _word(builder: Builder) -> _Word:
    sampler, machine = builder.sampler, builder.sampler.machine
    rosters = map(sampler.nodes_of, range(machine.distances.shape[1]))
    addresses = np.concatenate([*rosters, np.zeros(0, np.int64)])
    cells = np.array([at.LEFT, at.TOP, at.RIGHT, at.BOTTOM, at.KEPT_EVIDENCE])
    terminals = np.column_stack(
        [machine.wholes[addresses + at.SYMBOL], machine.reals[addresses[:, None] + cells]]
    )
    return _Word(sampler.score, sampler.memory.copy(), addresses, terminals)


def _agree(builder: Builder, current: _Word, other: _Word) -> bool:
    own, others = (np.abs(word.terminals[:, EVIDENCE]) for word in (current, other))
    return bool(others[builder.has(other.terminals)].sum() >= _AGREEMENT * max(own.sum(), others.sum()))


def _survey(builder: Builder, word: _Word) -> dict[int, float]:
    """Sample the posterior. Evidence is one more survey, to rank the terminals that are never dropped."""
    evidence = word.terminals[:, EVIDENCE]
    kept = 0.5 + 0.5 * evidence / (np.abs(evidence) + 10)
    steps = builder.remix() // 4
    for _ in range(_SURVEYS if len(kept) else 0):
        run_chain(builder.sampler.machine, steps, 1.0, False, False)
        kept += builder.has(word.terminals)
    return dict(zip(word.addresses.tolist(), (kept / (_SURVEYS + 1)).tolist(), strict=True))
