"""Growing a whole word from the start symbol."""

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.propagation import abandon, begin_edit, finish_edit
from inference.word.memory import commit
from inference.word.nodes import new_node, roster, schedule
from recognizers.jit import entry, kernel
from recognizers.reference import by_reference


@kernel
def plant(m: Machine) -> None:
    """Forget the word, and stage a root that covers the image."""
    head = roster(len(m.symbols))
    for address in range(head):
        m.wholes[address] = 0
    m.wholes[at.TOP_OF_MEMORY] = head
    m.state.journal_length = m.state.tape_position = 0
    begin_edit(m)
    m.wholes[at.ROOT] = root = new_node(m, m.start, 0, 0)
    m.reals[root + at.RIGHT], m.reals[root + at.BOTTOM] = m.state.width, m.state.height
    schedule(m, root, codes.EVERYTHING)


@entry
def grow(machine: Machine, attempts: int, rejections: np.ndarray) -> bool:
    """Draw words until one is valid, counting the others in `rejections[line, reason]`."""
    m = by_reference(machine)
    limit = m.state.work + codes.MOST_WORK
    for _ in range(attempts):
        plant(m)
        if finish_edit(m):
            commit(m)
            return True
        rejections[m.state.blame, m.state.failure] += 1
        abandon(m, 0)
        if m.state.work > limit:
            break
    return False
