"""Starting a word off with a `Split` already divided at given places."""

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import change_count
from inference.prior.dropping import drop_item
from inference.prior.propagation import abandon, begin_edit, finish_edit
from inference.word.items import item_at, item_count, lines_of
from inference.word.memory import commit, element, length_of, set_real, set_whole, whole
from inference.word.nodes import roster, schedule
from recognizers.jit import kernel


@kernel
def divide(m: Machine, number: int, seams: np.ndarray) -> None:
    """Apply an edit's `Split`, in the first node that has it, and grow its children afresh."""
    edit = m.edits[number]
    if not length_of(m, roster(edit.symbol)):
        return
    node, split = element(m, roster(edit.symbol), 0), m.lines[edit.partner]
    if whole(m, node + at.PRODUCTION) != edit.production:
        return
    missing = len(seams) + 1 - item_count(m, node, split)
    if missing < 0 or not item_count(m, node, split):
        return
    begin_edit(m)
    if missing:
        change_count(m, node, m.lines[edit.line], item_count(m, node, split), missing)
    for place in range(0 if m.state.failure else len(seams)):
        set_real(m, item_at(m, node, split, place + 1) + at.POSITION, seams[place])
        set_whole(m, item_at(m, node, split, place + 1) + at.PRESENT, 1)
    for line in lines_of(m, node):
        for item in range(item_count(m, node, m.lines[line]) if m.lines[line].kind == codes.CHILD else 0):
            drop_item(m, node, m.lines[line], item)
    schedule(m, node, codes.EVERYTHING)
    if finish_edit(m):
        commit(m)
    else:
        abandon(m, 0)
