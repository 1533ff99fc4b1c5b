"""Taking things out of a word. What is dropped is credited with the density of proposing it again."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.draws import log_proposal_of_draw
from inference.prior.layouts import log_proposal_of_position
from inference.tables import Record
from inference.word.items import is_layout, item_at, item_count, lines_of
from inference.word.ledger import set_density
from inference.word.memory import add_whole, fail, real, remove, retire, set_whole, whole
from inference.word.nodes import roster, touch
from recognizers.jit import kernel


@kernel
def drop_item(m: Machine, node: int, line: Record, number: int) -> None:
    """Leave an item absent. A child is only doomed; `reap` takes it apart."""
    item = item_at(m, node, line, number)
    if line.kind == codes.CHILD:
        if whole(m, item):
            m.doomed[m.state.doomed_length] = whole(m, item)
            m.state.doomed_length += 1
            set_whole(m, item, 0)
    elif line.kind == codes.REQUIREMENT:
        set_density(m, item, 0.0, 0.0)
    elif line.kind <= codes.SPLIT and whole(m, item + at.PRESENT):
        if is_layout(line):
            m.state.correction += log_proposal_of_position(m, node, line, number)
        else:
            m.state.correction += log_proposal_of_draw(m, line, item)
            set_density(m, item, 0.0, 0.0)
        set_whole(m, item + at.PRESENT, 0)


@kernel
def _drop_record(m: Machine, record: int) -> None:
    m.state.correction += real(m, record + at.DENSITY)
    set_density(m, record, 0.0, 0.0)


@kernel
def drop_line(m: Machine, node: int, line: Record) -> None:
    if is_layout(line):
        _drop_record(m, node + line.slot + at.WHOLE)
    else:
        for number in range(item_count(m, node, line)):
            drop_item(m, node, line, number)
    if line.axes:
        retire(m, whole(m, node + line.slot))
        set_whole(m, node + line.slot, 0)


@kernel
def drop_production(m: Machine, node: int) -> None:
    if node == m.state.guarded:
        fail(m, codes.IMPOSSIBLE)
    if whole(m, node + at.PRODUCTION) >= 0:
        for number in lines_of(m, node):
            drop_line(m, node, m.lines[number])
        _drop_record(m, node)
        set_whole(m, node + at.PRODUCTION, -1)


@kernel
def reap(m: Machine) -> None:
    while m.state.doomed_length:
        m.state.doomed_length -= 1
        node = m.doomed[m.state.doomed_length]
        symbol, place = whole(m, node + at.SYMBOL), whole(m, node + at.PLACE)
        if m.symbols[symbol].terminal >= 0:
            touch(m, node)
        drop_production(m, node)
        set_whole(m, remove(m, roster(symbol), place) + at.PLACE, place)
        set_whole(m, node + at.PLACE, -1)
        add_whole(m, at.NODES, -1)
        retire(m, node)
