"""Building a word from the evidence: for each candidate, find the edit that best explains it."""

import math

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import change_count
from inference.moves.step import nudge, pick_item
from inference.moves.switch import switch_to
from inference.prior.propagation import abandon, begin_edit, finish_edit, propagate
from inference.search.matching import gap_to, is_explained, nearest_node, nearest_spare_terminal, separation
from inference.search.places import place_for
from inference.search.pulling import CLOSE, pull, record_aims
from inference.search.tidying import tidy
from inference.search.unknowns import ALL, UNSHARED, nearest_loop
from inference.tables import Record
from inference.word.geometry import box_at, candidate_box, extent
from inference.word.ledger import score
from inference.word.memory import commit, copy_cells, length_of, real, whole
from inference.word.nodes import is_alive, roster
from recognizers.jit import kernel

_GOOD_ENOUGH = 0.6  # the share of a candidate's evidence at which no other edit is tried
_STRAIN = 4.0  # what a pull may cost the prior before more values are freed
_MISSED = 0.3


@kernel
def recruit(m: Machine, order: np.ndarray, allows_loose: bool, daring: float) -> None:
    """Explain the candidates in `order`. The first edit may lower the score by `daring`."""
    for candidate in order:
        if not is_explained(m, candidate):
            commit(m)
            _explain(m, candidate, allows_loose, daring)
            daring = 0.0
        commit(m)


@kernel
def _explain(m: Machine, candidate: int, allows_loose: bool, daring: float) -> None:
    enough = score(m) + _GOOD_ENOUGH * m.candidates[candidate].evidence
    best, stashed = score(m) - daring + 1e-9, 0
    for number in range(len(m.edits)):
        edit = m.edits[number]
        if edit.is_loose and not allows_loose:
            break
        begin_edit(m)
        if _attempt(m, candidate, edit) and score(m) > best:
            if edit.is_loose or (score(m) > enough and not m.symbols[edit.symbol].is_recursive):
                return
            best, stashed = score(m), whole(m, at.TOP_OF_MEMORY)
            copy_cells(m.wholes, 0, m.stash, 0, stashed)
        abandon(m, 0)
    copy_cells(m.stash, 0, m.wholes, 0, stashed)


@kernel
def _attempt(m: Machine, candidate: int, edit: Record) -> bool:
    """Make an edit, pull the terminal that it gives onto the candidate, and tidy up."""
    state, kind = m.state, m.candidates[candidate].terminal
    state.sought, state.fresh_length = kind, 0
    if edit.kind == codes.SHIFT:
        terminal = nearest_spare_terminal(m, candidate) if edit.symbol == kind else 0
        if not terminal:
            return False
        top, freedom = nearest_loop(m, terminal), UNSHARED
    else:
        if m.distances[edit.production, kind] >= codes.UNREACHABLE:
            return False
        top, freedom = _stage(m, candidate, edit), edit.line if edit.kind == codes.BIRTH else ALL
        state.is_recording = 1
        terminal = _nearest_fresh(m, candidate) if top and propagate(m) else 0
        state.is_recording = 0
        if not terminal:
            return False
    fit = _bring(m, terminal, candidate, top, freedom)
    if fit < (0.0 if m.symbols[edit.symbol].is_recursive else _MISSED) or not finish_edit(m):
        return False
    record_aims(m, terminal, candidate, top, freedom)
    tidy(m, terminal, top, freedom)
    return True


@kernel
def _stage(m: Machine, candidate: int, edit: Record) -> int:
    """Stage an edit at the node nearest a candidate. Returns that node, or 0."""
    box, is_switch = candidate_box(m, candidate), edit.kind == codes.SWITCH
    node = nearest_node(m, edit.symbol, -1 if is_switch else edit.production, box)
    if not node:
        return 0
    if is_switch:
        is_near = gap_to(box, box_at(m, node + at.LEFT)) < min(extent(box, 0), extent(box, 1))
        is_only = length_of(m, roster(edit.symbol)) == 1
        return node if (is_near or is_only) and switch_to(m, node, edit.production) else 0
    line = m.lines[edit.line]
    if edit.kind == codes.BIRTH:
        change_count(m, node, line, place_for(m, node, line, box), 1)
        return node
    number = pick_item(m, node, line)
    if number < 0:
        return 0
    nudge(m, node, line, number, 0, edit.amount)
    return node


@kernel
def _nearest_fresh(m: Machine, candidate: int) -> int:
    found, least = 0, math.inf
    for number in range(m.state.fresh_length):
        node = m.fresh[number].node
        if m.fresh[number].line < 0 and whole(m, node + at.SYMBOL) == m.candidates[candidate].terminal:
            rank = separation(candidate_box(m, candidate), box_at(m, node + at.LEFT))
            if rank < least and is_alive(m, node):
                found, least = node, rank
    return found


@kernel
def _bring(m: Machine, terminal: int, candidate: int, top: int, freedom: int) -> float:
    """Pull with the new values alone; if that falls short or strains the prior, with all of them."""
    prior = real(m, at.CAPPED_PRIOR)
    fit = pull(m, terminal, candidate, top, freedom)
    if fit > CLOSE and real(m, at.CAPPED_PRIOR) > prior - _STRAIN:
        return fit
    mark = m.state.journal_length
    wider = pull(m, terminal, candidate, 0, ALL) if is_alive(m, terminal) else -1.0
    if wider > min(fit, CLOSE):
        return wider
    abandon(m, mark)
    return fit
