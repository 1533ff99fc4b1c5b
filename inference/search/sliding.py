"""Sliding a whole structure by a period or two, which no small step can do."""

import math

from inference import offsets as at
from inference.machine import Machine
from inference.moves.step import nudge
from inference.prior.distributions import below
from inference.prior.propagation import abandon, begin_edit, propagate
from inference.search.matching import is_explained, match_of, separation, terminal_at
from inference.search.pulling import stage_step
from inference.search.tidying import keep_if_better
from inference.search.unknowns import ALL, gather_unknowns
from inference.word.geometry import box_at, candidate_box
from inference.word.items import is_discrete, lines_of
from inference.word.ledger import score
from inference.word.memory import commit, element, length_of, real, set_whole, whole
from inference.word.nodes import is_alive, roster
from recognizers.geometry import centre
from recognizers.jit import kernel

_DRAWS = 30  # tries at finding a candidate or a terminal that is out of place


@kernel
def slide(m: Machine, tries: int) -> None:
    """Bring a terminal onto another candidate by one value alone, with nothing else holding on.

    A count above the terminal may change first, so that a row can grow or shrink at either end.
    """
    for _ in range(tries if len(m.candidates) else 0):
        grows, counts = m.rng.random() < 0.5, m.rng.random() < 0.7
        terminal, candidate = _from_spare_candidate(m) if grows else _from_spare_terminal(m)
        if terminal and counts and m.rng.random() < 0.6:  # the neighbour stays, and the row changes beyond it
            if grows:
                candidate = match_of(m, terminal)
            else:
                terminal = terminal_at(m, m.candidates[candidate].terminal, candidate_box(m, candidate))
        commit(m)
        if not terminal or candidate < 0:
            continue
        before = score(m)
        begin_edit(m)
        if counts:
            _change_a_count(m, terminal, 1.0 if grows else -1.0)
        if not (propagate(m) and _slide_by_any(m, terminal, candidate, before)):
            abandon(m, 0)
        commit(m)


@kernel
def _change_a_count(m: Machine, terminal: int, amount: float) -> None:
    """Stage a step of one of the discrete draws on which a terminal depends."""
    chosen, seen, child = (0, 0, 0), 0, terminal
    while whole(m, child + at.PARENT):
        node, made_by = whole(m, child + at.PARENT), m.lines[whole(m, child + at.LINE)]
        for number in lines_of(m, node):
            line = m.lines[number]
            is_own = not line.axes or (line.axes == 1 and line.row_count == made_by.row_count)
            if is_own and is_discrete(line) and (line.is_counting or line.bit & made_by.needs):
                seen += 1
                if not below(m.rng, seen):
                    chosen = node, number, whole(m, child + at.ROW) if line.axes else 0
        child = node
    if seen:
        nudge(m, chosen[0], m.lines[chosen[1]], chosen[2], 0, amount)


@kernel
def _slide_by_any(m: Machine, terminal: int, candidate: int, to_beat: float) -> bool:
    for choice in range(gather_unknowns(m, terminal, 0, ALL) if is_alive(m, terminal) else 0):
        gather_unknowns(m, terminal, 0, ALL)
        chosen, only, mark = m.unknowns[choice], m.unknowns[0], m.state.journal_length
        only.node, only.line, only.number = chosen.node, chosen.line, chosen.number
        only.cell, only.spread = chosen.cell, chosen.spread
        set_whole(m, terminal + at.MATCH, candidate + 1)
        m.state.pulled, m.state.is_sliding = terminal, 1
        stage_step(m, 1)
        m.state.pulled = m.state.is_sliding = 0
        if keep_if_better(m, mark, to_beat):
            return True
    return False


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
