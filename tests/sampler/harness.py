"""One statistical test for all moves: a move must leave exact draws from the prior exact."""

import numpy as np
from attrs import frozen

from inference import codes
from inference import offsets as at
from inference.chain import run_chain
from inference.sampler import Sampler

SIZE = (640, 480)
MOST_ERRORS = 5.0  # Monte Carlo standard errors


def run_moves(machine, steps):
    run_chain(machine, steps, 0.0, False, False)


@frozen
class Verdict:
    errors: float  # the largest drift of any statistic
    proposed: int
    accepted: int


class Harness:
    def __init__(self, grammar, words=300, seed=0):
        self.lowered = grammar.scopes.lowered
        guides = np.zeros((3, 6))
        self.sampler = Sampler(self.lowered.tables, SIZE, np.random.default_rng(seed), candidates=guides)
        self.starts = []
        for _ in range(2 * words):
            self.sampler.draw()
            self.starts.append((self.sampler.memory.copy(), self.statistics()))
            self._aim_at_this_word()
        self.starts, fresh = self.starts[:words], self.starts[words:]
        self.before = np.array([statistics for _, statistics in self.starts])
        self.fresh = np.array([statistics for _, statistics in fresh])

    def _aim_at_this_word(self):
        """Guided moves must be right whatever they aim at."""
        machine = self.sampler.machine
        for plan in self.lowered.plans:
            for node in self.sampler.nodes_of(self.lowered.symbols.index(plan.production.symbol))[:1]:
                for line in plan.lines if machine.wholes[node + at.PRODUCTION] == plan.number else ():
                    table = machine.wholes[node + line.slot] if line.indices else 0
                    if line.is_random and (not line.indices or machine.wholes[table : table + 2].all()):
                        item = table + at.ITEMS if line.indices else node + line.slot
                        item += line.stride * (line.kind == codes.SPLIT and machine.wholes[table] > 1)
                        first = item + line.value + line.is_discrete
                        machine.aims[machine.rng.integers(3), line.number] = machine.reals[first : first + 4]

    def statistics(self):
        """The priors, and for each symbol its count and the mean production and box of its nodes."""
        machine = self.sampler.machine
        found = [machine.reals[at.LOG_PRIOR], machine.reals[at.CAPPED_PRIOR]]
        for symbol in range(len(self.lowered.symbols)):
            nodes = self.sampler.nodes_of(symbol).tolist()
            found.append(len(nodes))
            reals, sums = machine.reals.data, [0.0] * 5
            for node in nodes:
                left, top, right, bottom = reals[node + at.LEFT : node + at.BODY]
                terms = left, top, right - left, bottom - top, machine.wholes.data[node + at.PRODUCTION]
                sums = [total + term for total, term in zip(sums, terms, strict=True)]
            found += [total / max(len(nodes), 1) for total in sums]
        return np.arcsinh(found)  # tames heavy tails

    def judge(self, moves, steps=12, run=run_moves):
        machine = self.sampler.machine
        machine.mix[:] = np.resize(moves, len(machine.mix))
        machine.moves["proposed"] = machine.moves["accepted"] = 0
        after = []
        for memory, _ in self.starts:
            self.sampler.restore(memory)
            run(machine, steps)
            after.append(self.statistics())
        # Against its own start a drift shows soonest; against fresh draws, so does a fault in those.
        errors = max(_drift(after - self.before), _drift(after - self.fresh))
        return Verdict(errors, int(machine.moves["proposed"].sum()), int(machine.moves["accepted"].sum()))


def _drift(differences):
    return (np.abs(differences.sum(axis=0)) / np.sqrt((differences**2).sum(axis=0) + 1e-9)).max()
