"""Carrying an edit through the word: each node re-runs only the lines that read what changed."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.children import update_child
from inference.prior.choices import update_production
from inference.prior.draws import update_draw, update_inside
from inference.prior.dropping import reap
from inference.prior.evaluation import evaluate, output
from inference.prior.layouts import update_layout
from inference.prior.resizing import fit_to_counts
from inference.tables import Record
from inference.word.items import is_layout, is_random, item_at, lines_of, shape_of
from inference.word.ledger import note_fresh, observe, set_density
from inference.word.memory import fail, real, set_real, undo, whole
from inference.word.nodes import is_alive, symbol_of
from inference.word.painting import settle_evidence
from recognizers.jit import kernel


@kernel
def begin_edit(m: Machine) -> int:
    """Returns the mark to give `abandon`."""
    state = m.state
    state.failure = state.guarded = state.focus_node = state.focused = state.holds_standard = 0
    state.correction, state.guided_end, state.work_limit = 0.0, 0, state.work + codes.MOST_WORK
    return state.journal_length


@kernel
def abandon(m: Machine, mark: int) -> None:
    for place in range(m.state.agenda_length):
        m.wholes[m.agenda[place] + at.PENDING] = 0
    m.state.agenda_length = m.state.doomed_length = m.state.failure = 0
    undo(m, mark)


@kernel
def propagate(m: Machine) -> bool:
    """Bring attributes, children and the prior up to date. False if the word is invalid."""
    state = m.state
    while not state.failure:
        if state.doomed_length:
            reap(m)
            continue
        if not state.agenda_length:
            return True
        state.agenda_length = first = state.agenda_length - 1
        node = m.agenda[first]
        changed = whole(m, node + at.PENDING)
        m.wholes[node + at.PENDING] = 0
        if is_alive(m, node):
            _refresh(m, node, changed)
        last = state.agenda_length - 1
        while first < last:  # so that words grow in written order, which is the order of a tape
            m.agenda[first], m.agenda[last] = m.agenda[last], m.agenda[first]
            first, last = first + 1, last - 1
    return False


@kernel
def finish_edit(m: Machine) -> bool:
    """Propagate, then bring the evidence up to date too. False if the word is invalid."""
    if not propagate(m) or whole(m, at.FAULTS):
        return False
    settle_evidence(m)
    return not m.state.failure


@kernel
def _refresh(m: Machine, node: int, changed: int) -> None:
    state, focused = m.state, 0
    if node == state.focus_node:
        focused, state.focused = state.focused, 0
    needs_choice = whole(m, node + at.PRODUCTION) < 0 or changed & symbol_of(m, node).weight_reads != 0
    if needs_choice and update_production(m, node):
        changed = codes.EVERYTHING
    if state.failure:
        return
    for number in lines_of(m, node):
        line = m.lines[number]
        is_whole = (changed & (line.reads_whole | line.reads_item)) | (focused & line.reads_whole) != 0
        state.blame = number
        if changed & line.reads_counts:
            if fit_to_counts(m, node, line):
                changed |= line.bit
                is_whole = True
            is_whole |= is_layout(line)
        if (
            (is_whole or focused & line.reads_item)
            and not state.failure
            and _update(m, node, line, is_whole, changed)
        ):
            if is_whole:
                changed |= line.bit
            else:
                focused |= line.bit
        if state.failure:
            return


@kernel
def _range_in_focus(m: Machine, count_line: int, length: int, is_whole: bool) -> tuple[int, int]:
    state = m.state
    if not is_whole and count_line >= 0:
        if count_line == state.row_focus:
            return state.row_from, min(state.row_to, length)
        if count_line == state.column_focus:
            return state.column_from, min(state.column_to, length)
    return 0, length


@kernel
def _update(m: Machine, node: int, line: Record, is_whole: bool, changed: int) -> bool:
    """Re-run a line, on all of its items or those in focus. Returns whether any value changed."""
    state = m.state
    rows, columns = shape_of(m, node, line)
    first_row, end_row = _range_in_focus(m, line.row_count, rows, is_whole)
    first_column, end_column = _range_in_focus(m, line.column_count, columns, is_whole)
    holds_standard = state.holds_standard != 0 or (
        state.is_lenient != 0 and is_random(line) and _is_adrift(m, node)
    )
    if is_layout(line):
        return update_layout(m, node, line, first_row, end_row, holds_standard)
    has_changed = False
    for row in range(first_row, end_row):
        for column in range(first_column, end_column):
            evaluate(m, node, line, row, column)
            if state.work > state.work_limit:
                fail(m, codes.TOO_SLOW)
            if state.failure:
                return False
            number = row * columns + column
            item = item_at(m, node, line, number)
            if is_random(line) and not whole(m, item + at.PRESENT):
                note_fresh(m, node, line.number, number)
            if line.kind == codes.CHILD:
                update_child(m, node, line, number, row, column, changed & codes.ORDER_BIT)
            elif line.kind == codes.DRAW:
                has_changed |= update_draw(m, line, item, holds_standard)
            elif line.kind == codes.INSIDE:
                has_changed |= update_inside(m, node, line, item, holds_standard)
            elif line.kind == codes.REQUIREMENT:
                _update_requirement(m, line, item)
            else:
                has_changed |= _update_definition(m, line, item)
    return has_changed


@kernel
def _is_adrift(m: Machine, node: int) -> bool:
    """Whether a node makes only single terminals with no evidence, so its values are not worth holding."""
    for number in lines_of(m, node):
        line = m.lines[number]
        if line.kind == codes.CHILD:
            child = whole(m, node + line.slot)
            if (
                line.axes
                or m.symbols[line.symbol].terminal < 0
                or (child and real(m, child + at.KEPT_EVIDENCE) > 0)
            ):
                return False
    return True


@kernel
def _update_requirement(m: Machine, line: Record, item: int) -> None:
    holds, slack = output(m, line, 0), output(m, line, 1)
    if not (holds or m.state.is_lenient):
        fail(m, codes.UNMET)
    set_density(m, item, 0.0 if holds else -math.inf, 0.0)
    if m.state.is_observing:
        observe(m, item + at.SLACK, slack, 0.0, 0.0, 0.0, math.inf)
    set_real(m, item + at.SLACK, slack)


@kernel
def _update_definition(m: Machine, line: Record, item: int) -> bool:
    has_changed = False
    for cell in range(line.width):
        value = output(m, line, cell)
        if line.kind == codes.COUNT and not (0 <= value <= codes.MOST_NODES and value % 1 == 0):
            fail(m, codes.TOO_LARGE if value > codes.MOST_NODES else codes.BAD_COUNT)
        if not abs(value) < math.inf:
            fail(m, codes.BAD_NUMBER)
        if value != real(m, item + cell):
            set_real(m, item + cell, value)
            has_changed = True
    return has_changed
