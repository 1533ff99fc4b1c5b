"""A birth beyond either end of a `Spaced` row that extends its scope by as much, and the reverse."""

import math

from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import change_count
from inference.moves.step import nudge
from inference.tables import Record
from inference.word.items import item_at, item_count
from inference.word.memory import real, set_real, set_whole, whole
from recognizers.jit import kernel


@kernel
def extend(m: Machine, node: int, layout: Record, move: Record) -> bool:
    """The new item lies an exponential distance beyond the last. Both shifts have a Jacobian of one."""
    if move.via >= 0 and whole(m, node + at.LINE) != move.via:
        return False
    is_birth, is_high = m.rng.random() < 0.5, m.rng.random() < 0.5
    change, direction = 1 if is_birth else -1, 1 if is_high else -1
    fewer = item_count(m, node, layout) + min(change, 0)
    if fewer < 1:
        return False
    place = fewer if is_high else 0
    length = real(m, node + layout.slot + at.HIGH) - real(m, node + layout.slot + at.LOW)
    outer = item_at(m, node, layout, item_count(m, node, layout) - 1 if is_high else 0)
    position = real(m, outer + at.POSITION)
    if is_birth:
        distance = -math.log(1 - m.rng.random()) * length / fewer
    else:
        distance = abs(position - real(m, outer - direction * layout.stride + at.POSITION))
        length -= distance
        set_whole(m, outer + at.PRESENT, 0)  # so that dropping it earns no other credit
    change_count(m, node, m.lines[m.lines[layout.row_count].driver], place, change)
    if is_birth and not m.state.failure:
        set_real(m, item_at(m, node, layout, place) + at.POSITION, position + direction * distance)
        set_whole(m, item_at(m, node, layout, place) + at.PRESENT, 1)
    m.state.correction -= change * (math.log(fewer / length) - distance * fewer / length)
    owner = whole(m, node + at.PARENT) if move.via >= 0 else node
    nudge(m, owner, m.lines[move.partner], 0, move.axis + 2 * is_high, change * direction * distance)
    m.state.holds_standard, m.state.guarded = 0, node
    return True
