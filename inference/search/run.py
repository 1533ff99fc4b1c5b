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
_FOR_RECURSION = 8  # times as much, since many trees give nearly the same terminals
_POLISH_WORK = 300_000
_FEW_VALUES, _MANY_VALUES = 60, 100
_MOST_CHAINS = 30
_COMPLETE = 0.93  # the share of the strong candidates' evidence that leaves little to look for
_WITNESSES = 4  # the chains that must find a word again if it explains less
_MOST_WORK = 8_000_000
_MOST_WORK_A_CANDIDATE = 80_000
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
    sampler = builder.sampler
    sampler.grow_sparse(-1)  # "nothing here", or as near as the grammar allows
    plainest = _word(builder)
    chains = _Chains(builder, rng, effort)
    chains.run()
    best = _polished(builder, chains.best, effort)
    if best.score < max(plainest.score, 0):
        best = max(best, _polished(builder, plainest, effort), key=lambda word: word.score)
        sampler.restore(best.memory)
    traces = tuple(map(tuple, chains.traces))
    return Found(
        best.memory, best.score, _survey(builder, best), chains.agreed, traces, sampler.machine.moves
    )


def _polished(builder: Builder, word: _Word, effort: float) -> _Word:
    builder.sampler.restore(word.memory)
    builder.climb(effort)
    # Random steps are worth more of the time only where there are few values to step.
    state, has_few = builder.sampler.state, builder.continuous_values() <= _FEW_VALUES
    enough = state.work + _POLISH_WORK * effort
    while has_few and len(word.addresses) and state.work < enough:
        builder.climb(4)
    return _word(builder)


class _Chains:
    """Two quick chains settle a clear picture. Otherwise the better is improved, and more are run."""

    def __init__(self, builder: Builder, rng: np.random.Generator, effort: float) -> None:
        self._builder, self._rng, self._effort = builder, rng, effort
        # A detector always leaves false candidates, but a map can be explained in full: that is worth more.
        has_maps = bool(builder.sampler.machine.scene.additive.any())
        self._budget = effort * max(
            _MOST_WORK * (1 + has_maps), _MOST_WORK_A_CANDIDATE * builder.strong_count
        )
        is_recursive = builder.sampler.machine.symbols["is_recursive"].any()
        self._least = _LEAST_WORK * effort * (_FOR_RECURSION if is_recursive else 1)
        self.traces: list[list[float]] = []
        self.witnesses = 0  # the other chains that found the best word too
        self._build()
        self.best, self._trace = _word(builder), self.traces[0]
        self._is_complete = builder.explains(_COMPLETE)
        # A word with many free values that explains everything leaves another chain nothing to find.
        self._is_plain = (
            effort <= 1
            and not (is_recursive or builder.has_seams)
            and builder.continuous_values() > _MANY_VALUES
            and self._is_complete
        )

    @property
    def agreed(self) -> bool:
        return self._is_plain or self.witnesses > 0

    def run(self) -> None:
        self._budget = max(self._budget, self._effort * _MOST_WORK_IN_BUILDS * self._work)
        if self._may_go_on:
            self._build()
            self._compare()
        if self._may_go_on:
            self._builder.sampler.restore(self.best.memory)
            self._improve(self._trace)
            before, self.best = self.best, _word(self._builder)
            self.witnesses *= _agree(self._builder, self.best, before)
            self._is_complete = self._builder.explains(_COMPLETE)
        while self._may_go_on:
            self._build()
            self._improve(self.traces[-1])
            self._compare()

    @property
    def _work(self) -> int:
        return int(self._builder.sampler.state.work)

    @property
    def _may_go_on(self) -> bool:
        needed = 1 if self._is_complete else _WITNESSES if self._work < _MOST_WORK else 2
        if self._is_plain or (self.witnesses >= needed and self._work > self._least):
            return False
        return self._work < self._budget and len(self.traces) < _MOST_CHAINS * self._effort

    def _build(self) -> None:
        self._builder.build(self._rng.spawn(1)[0], len(self.traces))
        self.traces.append([self._builder.sampler.score])

    def _compare(self) -> None:
        word = _word(self._builder)
        is_same = _agree(self._builder, word, self.best)
        self.witnesses += is_same
        if word.score > self.best.score:
            self.best, self._trace, self.witnesses = word, self.traces[-1], self.witnesses * is_same
            self._is_complete = self._builder.explains(_COMPLETE)

    def _improve(self, trace: list[float]) -> None:
        """Shake the word for as long as that gains."""
        sampler, idle = self._builder.sampler, 0
        best, best_score = sampler.memory.copy(), sampler.score
        while idle < _PATIENCE * self._effort and self._work < self._budget:
            self._builder.shake()
            idle = 0 if sampler.score > best_score + _GAIN else idle + 1
            if sampler.score > best_score:
                best, best_score = sampler.memory.copy(), sampler.score
            else:
                sampler.restore(best)
            trace.append(best_score)


def _word(builder: Builder) -> _Word:
    sampler, machine = builder.sampler, builder.sampler.machine
    addresses = sampler.terminals()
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
