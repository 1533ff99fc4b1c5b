"""Sliding a whole structure by a period or two, which no small step can do."""

import math

from inference import offsets as at
from inference.machine import Machine
from inference.prior.distributions import below
from inference.search.matching import is_explained, separation
from inference.search.pulling import stage_step
from inference.search.tidying import keep_if_better
from inference.search.unknowns import ALL, gather_unknowns
from inference.word.geometry import box_at, candidate_box, centre
from inference.word.ledger import score
from inference.word.memory import commit, element, length_of, real, set_whole
from inference.word.nodes import is_alive, roster
from recognizers.jit import kernel

_DRAWS = 30  # tries at finding a candidate or a terminal that is out of place


@kernel
def slide(m: Machine, tries: int) -> None:
    """Bring a terminal onto another candidate by one value alone, with nothing else holding on."""
    for _ in range(tries if len(m.candidates) else 0):
        terminal, candidate = _from_spare_terminal(m) if m.rng.random() < 0.5 else _from_spare_candidate(m)
        commit(m)
        for choice in range(gather_unknowns(m, terminal, 0, ALL) if terminal else 0):
            before = score(m)
            if not is_alive(m, terminal) or choice >= gather_unknowns(m, terminal, 0, ALL):
                break
            chosen, only = m.unknowns[choice], m.unknowns[0]
            only.node, only.line, only.number = chosen.node, chosen.line, chosen.number
            only.cell, only.spread = chosen.cell, chosen.spread
            set_whole(m, terminal + at.MATCH, candidate + 1)
            m.state.pulled, m.state.is_sliding = terminal, 1
            stage_step(m, 1)
            m.state.pulled = m.state.is_sliding = 0
            if keep_if_better(m, 0, before):
                commit(m)
                break


@kernel
def _rank(m: Machine, terminal: int, candidate: int) -> float:
    """Near pairs come first, and most of all those in line with each other."""
    own, box = box_at(m, terminal + at.LEFT), candidate_box(m, candidate)
    askew = min(abs(centre(own, 0) - centre(box, 0)), abs(centre(own, 1) - centre(box, 1)))
    return (separation(own, box) + 20 * askew) * (0.3 + m.rng.random())


@kernel
def _from_spare_candidate(m: Machine) -> tuple[int, int]:
    for _ in range(_DRAWS):
        candidate = below(m.rng, len(m.candidates))
        if not is_explained(m, candidate):
            holder, found, least = roster(m.candidates[candidate].terminal), 0, math.inf
            for place in range(length_of(m, holder)):
                rank = _rank(m, element(m, holder, place), candidate)
                if rank < least:
                    found, least = element(m, holder, place), rank
            return found, candidate
    return 0, 0


@kernel
def _from_spare_terminal(m: Machine) -> tuple[int, int]:
    for _ in range(_DRAWS):
        kind = m.candidates[below(m.rng, len(m.candidates))].terminal
        count = length_of(m, roster(kind))
        terminal = element(m, roster(kind), below(m.rng, count)) if count else 0
        if terminal and real(m, terminal + at.OWN_EVIDENCE) < 0:
            found, least = 0, math.inf
            for candidate in range(len(m.candidates)):
                rank = _rank(m, terminal, candidate) if m.candidates[candidate].terminal == kind else math.inf
                if rank < least:
                    found, least = candidate, rank
            return terminal, found
    return 0, 0
