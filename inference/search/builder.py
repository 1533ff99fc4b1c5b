"""The steps of the search, on one word: build it, shake it, polish it."""

import numpy as np

from inference import codes
from inference import offsets as at
from inference.chain import count_sites, run_chain
from inference.sampler import Sampler
from inference.search.building import Steps, rebuild
from inference.search.matching import find_present
from inference.search.seams import find_seams
from inference.tables import Tables
from recognizers.evidence.scene import BOX, EVIDENCE, TERMINAL, Scene

_WORTHLESS = 1.0  # nats
_WEAK = 0.6  # of the typical candidate's evidence
_LEAST_SHARE = 0.1  # of its due, for a move that is never accepted
_LOCAL_WORK = 50  # cells written by a move of one terminal
_SLIDES = 6
_PATIENCE, _PATIENCE_A_NODE = 50_000, 1500  # work on the leftover candidates without a gain
_RETRIED = 4  # candidates that an earlier try left unexplained, in one shake
_CANDIDATES_A_CALL = 500  # Ctrl-C is heard between calls
_NODE_STEPS_A_CALL = 20_000_000


class Builder:
    def __init__(
        self,
        tables: Tables,
        scene: Scene,
        candidates: np.ndarray,
        size: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:
        is_reachable = tables.distances.min(axis=0) < codes.UNREACHABLE
        is_useful = (candidates[:, EVIDENCE] > _WORTHLESS) & is_reachable[candidates[:, TERMINAL].astype(int)]
        self.candidates = candidates[is_useful]
        self.sampler = Sampler(tables, size, rng, scene, self.candidates)
        evidence = self.candidates[:, EVIDENCE]
        self.typical = float(evidence @ evidence / evidence.sum()) if len(evidence) else 0.0
        self._is_strong = evidence >= _WEAK * self.typical
        self.strong_count = int(self._is_strong.sum())
        self._sites = np.zeros(len(tables.moves), np.int64)
        self._style = 0
        self._dividing, self._seams = self._find_seams(tables.edits)
        self.has_seams = self._dividing >= 0
        self._is_rigid = bool(tables.lines["is_stepwise"].any())  # only then is there anything to slide

    def _find_seams(self, edits: np.ndarray) -> tuple[int, np.ndarray]:
        """Arrays side by side can pass for one with many holes, so every other chain starts them apart."""
        strong = self.candidates[self._is_strong]
        for number in np.flatnonzero(edits["partner"] >= 0):
            if seams := find_seams(strong[:, TERMINAL], strong[:, BOX], edits["axis"][number]):
                return int(number), np.array(seams)
        return -1, np.zeros(0)

    @property
    def _rng(self) -> np.random.Generator:
        return self.sampler.machine.rng

    def build(self, rng: np.random.Generator, style: int) -> None:
        """A new word, from the strong candidates and then from those that are left, which come best first."""
        self.sampler.reseed(rng)
        self._style = style
        order = self._order(self._is_strong)
        self.sampler.grow_sparse(int(self.candidates[order[0], TERMINAL]) if len(order) else -1)
        self._rebuild(order, Steps(dividing=self._dividing if style % 2 else -1))
        is_missing = ~self.has(self.candidates)
        rest = np.concatenate(
            [self._order(is_missing & self._is_strong), np.flatnonzero(is_missing & ~self._is_strong)]
        )
        patience = _PATIENCE + _PATIENCE_A_NODE * int(self.sampler.machine.wholes[at.NODES])
        self._rebuild(rest, Steps(patience=patience, finishes=True, wide_pulls=3))
        self.climb(1)

    def shake(self) -> None:
        """Melt the word, ruin a part, or force in an edit that does not pay at once; then build on."""
        was_explained, chance, daring = self.has(self.candidates), self._rng.random(), 0.0
        if chance < 0.2 or not len(self.candidates):
            self._anneal()
        elif chance < 0.8 or was_explained[self._is_strong].all():
            cuts = int(2 ** (4 * self._rng.random() ** 2))
            self._rebuild(np.zeros(0, np.int64), Steps(cuts=cuts))
        else:
            daring = self.typical
        is_missing = ~self.has(self.candidates)
        is_retried = self._is_strong & is_missing & ~was_explained
        is_retried &= self._rng.random(len(is_missing)) * is_retried.sum() < _RETRIED
        steps = Steps(slides=_SLIDES * self._is_rigid, daring=daring, finishes=True, wide_pulls=1)
        self._rebuild(self._order(is_retried | (is_missing & was_explained)), steps)
        self.climb(1)

    def climb(self, sweeps: float) -> None:
        self._run(sweeps * self.remix(), 1.0, True)

    def has(self, boxes: np.ndarray) -> np.ndarray:
        """For each row of terminal and box, whether the word has it."""
        is_present = np.empty(len(boxes), bool)
        find_present(self.sampler.machine, boxes, is_present)
        return is_present

    def explains(self, share: float) -> bool:
        """Whether the word has this share of the strong candidates' evidence, and nothing plainly absent."""
        strong = self.candidates[self._is_strong]
        evidence = self.sampler.machine.reals[self.sampler.terminals() + at.KEPT_EVIDENCE]
        is_sound = evidence.min(initial=0) >= -self.typical / 4
        return bool(
            is_sound and strong[self.has(strong), EVIDENCE].sum() >= share * strong[:, EVIDENCE].sum()
        )

    def continuous_values(self) -> int:
        """How many the word had when it was last remixed."""
        moves, lines = self.sampler.machine.moves, self.sampler.machine.lines
        is_continuous = lines["family"][moves["line"]] < codes.BERNOULLI
        return int(self._sites[(moves["kind"] == codes.STEP) & is_continuous].sum())

    def remix(self) -> int:
        """Try each move as often as it has places; less if it costs much or keeps failing.

        Returns the number of steps in a sweep.
        """
        mix, moves = self.sampler.machine.mix, self.sampler.machine.moves
        count_sites(self.sampler.machine, self._sites)
        tries = moves["proposed"] + 2
        worth = np.clip(10 * (moves["accepted"] + 0.2) / tries, _LEAST_SHARE, 1)
        ends = np.cumsum(
            (self._sites + 0.2) * worth / np.sqrt(np.maximum(moves["work"] / tries / _LOCAL_WORK, 1))
        )
        mix[:] = np.searchsorted(ends, (np.arange(len(mix)) + self._rng.random()) * (ends[-1] / len(mix)))
        return max(int(ends[-1]), 200)

    def _rebuild(self, order: np.ndarray, steps: Steps) -> None:
        while len(order) > _CANDIDATES_A_CALL:
            rebuild(
                self.sampler.machine, order[:_CANDIDATES_A_CALL], self._seams, steps._replace(finishes=False)
            )
            order, steps = order[_CANDIDATES_A_CALL:], steps._replace(dividing=-1, daring=0.0, slides=0)
        rebuild(self.sampler.machine, order, self._seams, steps)

    def _order(self, is_chosen: np.ndarray) -> np.ndarray:
        """Each style of order suits some grammars, and chains that agree across styles are seldom wrong."""
        chosen = np.flatnonzero(is_chosen)
        if len(chosen) < 2:
            return chosen
        boxes = self.candidates[chosen, BOX]
        if self._style % 3 == 0:  # outwards from a strong one, so that each has a neighbour to build on
            odds = np.cumsum(self.candidates[chosen, EVIDENCE] ** 2)
            ranks = np.abs(boxes - boxes[np.searchsorted(odds, self._rng.random() * odds[-1])]).sum(axis=1)
        elif self._style % 3 == 1:  # from the top left, which is how most grammars count
            ranks = boxes[:, :2] @ self._rng.uniform(0.5, 1, 2)
        else:  # the largest first
            ranks = (boxes[:, :2] - boxes[:, 2:]).sum(axis=1) * self._rng.uniform(0.7, 1, len(boxes))
        return chosen[np.argsort(ranks, kind="stable")]

    def _anneal(self) -> None:
        hottest, steps = min(self._rng.uniform(4, 20) / max(self.typical, 20), 1.0), self.remix()
        for heat in (hottest, hottest**0.5, 2.0):
            self._run(steps, heat, False)

    def _run(self, steps: float, heat: float, climbs: bool) -> None:
        machine = self.sampler.machine
        chunk = _NODE_STEPS_A_CALL // (100 + int(machine.wholes[at.NODES]))
        for done in range(0, int(steps), chunk):
            run_chain(machine, min(chunk, int(steps) - done), heat, climbs, True)
