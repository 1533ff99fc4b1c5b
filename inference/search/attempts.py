"""One attempt to explain a candidate by one edit."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import change_count
from inference.moves.step import nudge, pick_item
from inference.moves.switch import switch_to
from inference.prior.propagation import abandon, finish_edit, propagate
from inference.search.matching import (
    gap_to,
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
from inference.word.geometry import box_at, candidate_box
from inference.word.memory import length_of, real, set_whole, whole
from inference.word.nodes import is_alive, roster
from recognizers.geometry import extent
from recognizers.jit import kernel

_STRAIN = 4.0  # what a pull may cost the prior before more values are freed
_MISSED = 0.3  # an overlap below which a pull has failed
_YOUNG = 5  # a word with less evidence than this many candidates has rows that stand anywhere


@kernel
def attempt(m: Machine, candidate: int, edit: Record, is_second: bool) -> bool:
    """Make an edit, pull a terminal onto the candidate, and tidy up. The caller keeps or undoes it all."""
    state, is_recursive = m.state, m.symbols[edit.symbol].is_recursive != 0
    state.sought, state.fresh_length, state.relief = m.candidates[candidate].terminal, 0, 0
    if edit.kind == codes.SHIFT:
        terminal, freedom = 0 if is_second else nearest_spare_terminal(m, candidate), UNSHARED
        top = nearest_loop(m, terminal) if terminal else 0
    else:
        terminal, top = _grow_again(m, candidate, edit) if is_second else _grow(m, candidate, edit, 1)
        freedom = edit.line if edit.kind == codes.BIRTH else ALL
    fit = _bring(m, terminal, candidate, top, freedom, is_recursive) if terminal else -1.0
    state.relief = 0
    if fit < (0.0 if is_recursive else _MISSED) or not finish_edit(m):
        return False
    record_aims(m, terminal, candidate, top, freedom)
    tidy(m, terminal, top, freedom)
    return True


@kernel
def _grow(m: Machine, candidate: int, edit: Record, births: int) -> tuple[int, int]:
    """The new terminal nearest the candidate (else 0), and the node that was edited."""
    node = _stage(m, candidate, edit, births)
    m.state.is_recording = 1
    terminal = _nearest_fresh(m, candidate, 0) if node and propagate(m) else 0
    m.state.is_recording = 0
    return terminal, node


@kernel
def _grow_again(m: Machine, candidate: int, edit: Record) -> tuple[int, int]:
    """As `_grow`, in the other way that some edits have."""
    if m.symbols[edit.symbol].is_recursive:  # the other side of a cut
        nearest, node = _grow(m, candidate, edit, 1)
        return _nearest_fresh(m, candidate, nearest) if nearest else 0, node
    old = _end_terminal(m, candidate, edit)
    if old:  # the terminal at the end of the row moves on, and the new one takes its place
        terminal, node = _grow(m, candidate, edit, 1)
        if not (terminal and is_alive(m, old)):
            return 0, 0
        set_whole(m, terminal + at.MATCH, whole(m, old + at.MATCH))
        m.state.relief = terminal
        return old, node
    if edit.is_lattice:  # past a row with nothing in it
        return _grow(m, candidate, edit, 2)
    return 0, 0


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
