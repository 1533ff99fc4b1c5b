"""Building a word from the evidence: for each candidate, find the edit that best explains it."""

import numpy as np

from inference import offsets as at
from inference.machine import Machine
from inference.prior.propagation import abandon, begin_edit
from inference.search.attempts import attempt
from inference.search.matching import (
    is_explained,
)
from inference.word.geometry import box_at, candidate_box
from inference.word.ledger import score
from inference.word.memory import commit, copy_cells, whole
from inference.word.nodes import is_alive, symbol_of
from recognizers.geometry import area, common
from recognizers.jit import kernel

_GOOD_ENOUGH = 0.6  # the share of a candidate's evidence at which no other edit is tried
_CLEAN = 0.06  # the share of a candidate that a cut may shave off
_MOST_EDITS = 6  # for one candidate


@kernel
def recruit(m: Machine, order: np.ndarray, allows_late: bool, daring: float, patience: int) -> None:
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
                goes_on, daring = _explain(m, candidate, allows_late, daring), 0.0
                commit(m)
        if score(m) > before:
            last_gain = m.state.work


@kernel
def _explain(m: Machine, candidate: int, allows_late: bool, daring: float) -> bool:
    """Make the best edit for a candidate. Returns whether it was a step of a recursion, which may go on."""
    enough = score(m) + _GOOD_ENOUGH * m.candidates[candidate].evidence
    best, stashed, recurs = score(m) - daring + 1e-9, 0, False
    for number in range(2 * len(m.edits)):
        edit = m.edits[number // 2]
        is_recursive = m.symbols[edit.symbol].is_recursive != 0
        if edit.is_late and not allows_late:
            break
        if not m.yields[number // 2, m.candidates[candidate].terminal]:
            continue
        begin_edit(m)
        if attempt(m, candidate, edit, number % 2 == 1):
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
