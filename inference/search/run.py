"""The search as a whole: independent chains, each of which builds, ruins, rebuilds and polishes a word."""

import numpy as np
from attrs import frozen

from inference import codes
from inference import offsets as at
from inference.chain import count_sites, run_chain
from inference.sampler import Sampler
from inference.search.building import rebuild
from inference.search.matching import find_present
from inference.tables import Tables
from recognizers.evidence.scene import BOX, EVIDENCE, Scene

_MOST_CHAINS = 6
_PATIENCE = 4  # rounds without a gain, after which a chain stops
_MOST_ROUNDS = 40
_GAIN = 1.0  # less than this is polish, not progress
_WEAK = 0.3  # of the typical candidate's evidence
_WORTHLESS = 1.0
_SURVEYS = 12


@frozen
class Found:
    memory: np.ndarray
    score: float
    support: dict[int, float]  # for each terminal's address, how often the posterior keeps it
    agreed: bool
    traces: tuple[tuple[float, ...], ...]
    moves: np.ndarray


@frozen
class _Outcome:
    score: float
    memory: np.ndarray
    terminals: np.ndarray


def search(
    tables: Tables, scene: Scene, candidates: np.ndarray, size: tuple[int, int], seed: int, effort: float
) -> Found:
    return _Search(tables, scene, candidates[candidates[:, EVIDENCE] > _WORTHLESS], size, seed, effort).run()


class _Search:
    def __init__(
        self,
        tables: Tables,
        scene: Scene,
        candidates: np.ndarray,
        size: tuple[int, int],
        seed: int,
        effort: float,
    ) -> None:
        self.seeds, self.size, self.effort = np.random.SeedSequence(seed), size, effort
        reachable = tables.distances.min(axis=0) < codes.UNREACHABLE
        self.candidates = candidates[reachable[candidates[:, 0].astype(int)]]
        self.rng = np.random.default_rng(self.seeds)
        self.sampler = Sampler(tables, size, self.rng, scene, self.candidates)
        evidence = self.candidates[:, EVIDENCE]
        self.typical = float(evidence @ evidence / evidence.sum()) if len(evidence) else 0.0
        self.is_strong = evidence >= min(_WEAK * self.typical, np.median(evidence) if len(evidence) else 0)
        self.sites = np.zeros(len(tables.moves), np.int64)
        self.traces: list[list[float]] = []

    def run(self) -> Found:
        sampler = self.sampler
        sampler.grow_sparse(-1)
        self._climb(4)
        best, agreed = self._outcome(), False
        for _ in range(max(round(_MOST_CHAINS * self.effort), 1)):
            self.rng = np.random.default_rng(self.seeds.spawn(1)[0])
            sampler.restart(self.size, self.rng)
            self._run_chain()
            agreed = len(self.traces) > 1 and self._agrees_with(best)
            if sampler.score > best.score:
                best = self._outcome()
            if agreed and len(self.traces) >= 2 * self.effort:
                break
        sampler.restore(best.memory)
        self._climb(20 * self.effort)
        best = self._outcome()
        support = self._survey(best.terminals)
        return Found(
            best.memory, best.score, support, agreed, tuple(map(tuple, self.traces)), sampler.machine.moves
        )

    def _run_chain(self) -> None:
        sampler = self.sampler
        order = self._order(np.flatnonzero(self.is_strong))
        sampler.grow_sparse(int(self.candidates[order[0], 0]) if len(order) else -1)
        rebuild(sampler.machine, 0, order, 0.0, -1)
        self._rebuild(~self._present(self.candidates), wide_pulls=4)
        self._climb(6)
        best, best_score, idle = sampler.memory.copy(), sampler.score, 0
        self.traces.append([best_score])
        for _ in range(round(_MOST_ROUNDS * self.effort)):
            self._shake()
            idle = 0 if sampler.score > best_score + _GAIN else idle + 1
            if sampler.score > best_score:
                best, best_score = sampler.memory.copy(), sampler.score
            else:
                sampler.restore(best)
            self.traces[-1].append(best_score)
            if idle >= _PATIENCE * self.effort:
                break

    def _rebuild(self, chosen: np.ndarray, cuts: int = 0, daring: float = 0.0, wide_pulls: int = -1) -> None:
        order = self._order(np.flatnonzero(chosen))
        rebuild(self.sampler.machine, cuts, order, daring, wide_pulls)

    def _shake(self) -> None:
        was_present = self._present(self.candidates)
        kind, daring = self.rng.random(), 0.0
        if kind < 0.3 or not len(self.candidates):
            self._anneal()
        elif kind < 0.8:
            self._rebuild(np.zeros(0), cuts=int(self.rng.choice([1, 1, 2, 4, 16])))
        else:
            daring = self.typical
        is_missing = ~self._present(self.candidates)
        retried = self.is_strong & (self.rng.random(len(is_missing)) * (is_missing & ~was_present).sum() < 4)
        self._rebuild(is_missing & (was_present | retried), daring=daring, wide_pulls=1)
        self._climb(3)

    def _order(self, chosen: np.ndarray) -> np.ndarray:
        """Outwards from one of the candidates, so that each has a neighbour to build on."""
        if not len(chosen):
            return chosen
        boxes, odds = self.candidates[chosen, BOX], self.candidates[chosen, EVIDENCE] ** 2
        first = boxes[np.searchsorted(odds.cumsum(), self.rng.random() * odds.sum())]
        return chosen[np.argsort(np.abs(boxes - first).sum(axis=1), kind="stable")]

    def _remix(self) -> int:
        """Try each move in proportion to the places where it applies. Returns their number."""
        machine = self.sampler.machine
        count_sites(machine, self.sites)
        ends = np.cumsum(self.sites + 0.2)
        machine.mix[:] = np.searchsorted(
            ends, (np.arange(len(machine.mix)) + 0.5) * ends[-1] / len(machine.mix)
        )
        return max(int(ends[-1]), 100)

    def _sweep(self, sweeps: float, heat: float, climbs: bool) -> None:
        steps = int(sweeps * self._remix())
        chunk = max(2_000_000 // (100 + int(self.sampler.machine.wholes[at.NODES])), 100)
        for done in range(0, steps, chunk):  # Ctrl-C is heard between chunks
            run_chain(self.sampler.machine, min(chunk, steps - done), heat, climbs, True)

    def _climb(self, sweeps: float) -> None:
        self._sweep(sweeps, 1.0, True)

    def _anneal(self) -> None:
        hottest = min(self.rng.uniform(4, 20) / max(self.typical, 20), 1.0)
        for heat in np.geomspace(hottest, 2.0, 4):
            self._sweep(2, float(heat), False)

    def _present(self, boxes: np.ndarray) -> np.ndarray:
        is_present = np.empty(len(boxes), bool)
        find_present(self.sampler.machine, boxes, is_present)
        return is_present

    def _addresses(self) -> np.ndarray:
        rosters = map(self.sampler.nodes_of, range(self.sampler.machine.distances.shape[1]))
        return np.concatenate([*rosters, np.zeros(0, np.int64)])

    def _outcome(self) -> _Outcome:
        """The terminals are laid out as candidates, with their addresses for evidence."""
        machine, addresses = self.sampler.machine, self._addresses()
        boxes = machine.reals[addresses[:, None] + np.arange(at.LEFT, at.BODY)]
        terminals = np.column_stack([machine.wholes[addresses + at.SYMBOL], boxes, addresses])
        return _Outcome(self.sampler.score, self.sampler.memory.copy(), terminals)

    def _agrees_with(self, other: _Outcome) -> bool:
        """Whether the word has the other's terminals, but for one in twenty."""
        shared, own = int(self._present(other.terminals).sum()), len(self._addresses())
        return 2 * shared >= 0.95 * (own + len(other.terminals))

    def _survey(self, terminals: np.ndarray) -> dict[int, float]:
        """Terminals that are never dropped are ranked by their evidence, as one more survey."""
        addresses = terminals[:, EVIDENCE].astype(int)
        evidence = self.sampler.machine.reals[addresses + at.KEPT_EVIDENCE]
        kept = 0.5 + 0.5 * evidence / (np.abs(evidence) + 10)
        steps = self._remix() // 2
        for _ in range(_SURVEYS if len(terminals) else 0):
            run_chain(self.sampler.machine, steps, 1.0, False, False)
            kept += self._present(terminals)
        return dict(zip(addresses.tolist(), (kept / (_SURVEYS + 1)).tolist(), strict=True))
