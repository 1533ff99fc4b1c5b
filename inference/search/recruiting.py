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
from inference.search.matching import (
    gap_to,
    is_explained,
    match_of,
    nearest_node,
    nearest_spare_terminal,
    separation,
)
from inference.search.places import place_for
from inference.search.pulling import CLOSE, fit_of, pull, record_aims
from inference.search.tidying import tidy
from inference.search.unknowns import ALL, UNSHARED, WITH_OTHERS, nearest_loop
from inference.tables import Record
from inference.word.geometry import area, box_at, candidate_box, common, extent
from inference.word.ledger import score
from inference.word.memory import commit, copy_cells, length_of, real, set_whole, whole
from inference.word.nodes import is_alive, roster, symbol_of
from recognizers.jit import kernel

_GOOD_ENOUGH = 0.6  # the share of a candidate's evidence at which no other edit is tried
_STRAIN = 4.0  # what a pull may cost the prior before more values are freed
_MISSED = 0.3
_YOUNG = 5  # a word with less evidence than this many candidates has rows that stand anywhere
_CLEAN = 0.06  # the share of a candidate that a cut may shave off
_MOST_EDITS = 6  # for one candidate


@kernel
def recruit(m: Machine, order: np.ndarray, allows_loose: bool, daring: float, patience: int) -> None:
    """Explain the candidates in `order`, until `patience` work has gone by without a gain.

    The first edit may lower the score by `daring`.
    """
    last_gain = m.state.work
    for candidate in order:
        before, goes_on = score(m), m.state.work < last_gain + patience
        for _ in range(_MOST_EDITS):
            goes_on = goes_on and not is_explained(m, candidate)
            commit(m)
            if goes_on:
                goes_on, daring = _explain(m, candidate, allows_loose, daring), 0.0
                commit(m)
        if score(m) > before:
            last_gain = m.state.work


@kernel
def _explain(m: Machine, candidate: int, allows_loose: bool, daring: float) -> bool:
    """Make the best edit for a candidate. Returns whether it was a step of a recursion, which may go on."""
    enough = score(m) + _GOOD_ENOUGH * m.candidates[candidate].evidence
    best, stashed, recurs = score(m) - daring + 1e-9, 0, False
    for number in range(2 * len(m.edits)):
        edit = m.edits[number // 2]
        is_recursive = m.symbols[edit.symbol].is_recursive != 0
        if edit.is_loose and not allows_loose:
            break
        if not m.yields[number // 2, m.candidates[candidate].terminal]:
            continue
        begin_edit(m)
        if _attempt(m, candidate, edit, number % 2 == 1):
            worth = score(m) - (_sliced_evidence(m) if is_recursive else 0.0)
            if worth > best:
                if edit.is_loose or (worth > enough and not is_recursive):
                    return False
                best, stashed, recurs = worth, whole(m, at.TOP_OF_MEMORY), is_recursive
                copy_cells(m.wholes, 0, m.stash, 0, stashed)
        abandon(m, 0)
    copy_cells(m.stash, 0, m.wholes, 0, stashed)
    return recurs


@kernel
def _attempt(m: Machine, candidate: int, edit: Record, is_second: bool) -> bool:
    """Make an edit, pull a terminal onto the candidate, and tidy up.

    That is the nearest new terminal. A second attempt takes the next nearest in a recursion, and
    in a birth takes an old terminal at the end of the row, whose place the new one fills;
    or in a lattice, makes two births, to get past a row with nothing in it.
    """
    state, kind = m.state, m.candidates[candidate].terminal
    is_recursive = m.symbols[edit.symbol].is_recursive != 0
    state.sought, state.fresh_length, state.relief = kind, 0, 0
    if edit.kind == codes.SHIFT:
        terminal = 0 if is_second else nearest_spare_terminal(m, candidate)
        top, freedom = nearest_loop(m, terminal) if terminal else 0, UNSHARED
    else:
        old = _end_terminal(m, candidate, edit) if is_second and not is_recursive else 0
        skips = is_second and not old and edit.is_lattice != 0
        if is_second and not (old or is_recursive or skips):
            return False
        top, freedom = (
            _stage(m, candidate, edit, 2 if skips else 1),
            edit.line if edit.kind == codes.BIRTH else ALL,
        )
        state.is_recording = 1
        terminal = _nearest_fresh(m, candidate, 0) if top and propagate(m) else 0
        state.is_recording = 0
        if terminal and old and is_alive(m, old):
            set_whole(m, terminal + at.MATCH, whole(m, old + at.MATCH))
            state.relief, terminal = terminal, old
        elif terminal and is_second and not skips:
            terminal = _nearest_fresh(m, candidate, terminal)
    if not terminal:
        return False
    fit = _bring(m, terminal, candidate, top, freedom, is_recursive)
    state.relief = 0
    if fit < (0.0 if is_recursive else _MISSED) or not finish_edit(m):
        return False
    record_aims(m, terminal, candidate, top, freedom)
    tidy(m, terminal, top, freedom)
    return True


@kernel
def _end_terminal(m: Machine, candidate: int, edit: Record) -> int:
    """The terminal nearest a candidate, if it is a single child of a node that the birth applies to."""
    if edit.kind != codes.BIRTH or edit.is_loose:
        return 0
    terminal = nearest_node(m, m.candidates[candidate].terminal, -1, candidate_box(m, candidate))
    if not terminal or m.lines[whole(m, terminal + at.LINE)].axes or match_of(m, terminal) < 0:
        return 0
    return terminal if whole(m, whole(m, terminal + at.PARENT) + at.PRODUCTION) == edit.production else 0


@kernel
def _sliced_evidence(m: Machine) -> float:
    """The evidence of the candidates that new parts of a recursion cut through, and so put out of reach."""
    lost = 0.0
    for number in range(m.state.fresh_length):
        node = m.fresh[number].node
        if m.fresh[number].line < 0 and is_alive(m, node) and symbol_of(m, node).is_recursive:
            own, parent = box_at(m, node + at.LEFT), box_at(m, whole(m, node + at.PARENT) + at.LEFT)
            for candidate in range(len(m.candidates)):
                box = common(candidate_box(m, candidate), parent)
                if area(box) > 0.9 * area(candidate_box(m, candidate)) and area(box) < 0.9 * area(parent):
                    share = area(common(box, own)) / area(box)
                    lost += m.candidates[candidate].evidence * (_CLEAN < share < 1 - _CLEAN)
    return lost


@kernel
def _stage(m: Machine, candidate: int, edit: Record, births: int) -> int:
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
        change_count(m, node, line, place_for(m, node, line, box), births)
        return node
    number = pick_item(m, node, line)
    if number < 0:
        return 0
    nudge(m, node, line, number, 0, edit.amount)
    return node


@kernel
def _nearest_fresh(m: Machine, candidate: int, excluded: int) -> int:
    found, least = 0, math.inf
    for number in range(m.state.fresh_length):
        node = m.fresh[number].node
        if m.fresh[number].line < 0 and whole(m, node + at.SYMBOL) == m.candidates[candidate].terminal:
            rank = separation(candidate_box(m, candidate), box_at(m, node + at.LEFT))
            if rank < least and node != excluded and is_alive(m, node):
                found, least = node, rank
    return found


@kernel
def _bring(m: Machine, terminal: int, candidate: int, top: int, freedom: int, is_recursive: bool) -> float:
    """Pull with the new values alone; if that falls short or strains the prior, with all of them."""
    prior = real(m, at.CAPPED_PRIOR)
    fit = pull(m, terminal, candidate, top, freedom)
    if (fit > CLOSE and real(m, at.CAPPED_PRIOR) > prior - _STRAIN) or (is_recursive and fit >= 0):
        return fit
    stake = m.candidates[candidate].evidence
    mark, is_young = m.state.journal_length, real(m, at.EVIDENCE) < _YOUNG * stake
    wider = (
        pull(m, terminal, candidate, 0, WITH_OTHERS if is_young else ALL) if is_alive(m, terminal) else -1.0
    )
    if wider <= min(fit, CLOSE):
        abandon(m, mark)
    is_hopeless = real(m, at.CAPPED_PRIOR) < prior - stake - _STRAIN and not is_young
    return -1.0 if is_hopeless else fit_of(m, terminal, candidate)
