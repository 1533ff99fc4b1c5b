"""Moves of random attributes: a redraw, and symmetric steps of one value, of all, or of two together."""

import math

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.distributions import below
from inference.prior.dropping import drop_item, drop_line
from inference.prior.layouts import layout_spread
from inference.tables import Record
from inference.word.items import first_free_item, is_discrete, is_layout, item_at, item_count
from inference.word.memory import add_real, real
from inference.word.nodes import schedule, schedule_item
from recognizers.jit import kernel

_SCALE_RANGE = 3.0  # the log of the ratio of the longest typical step to the shortest
_RATIO_RANGE = 5.0


@kernel
def _add_to_item(m: Machine, node: int, line: Record, number: int, cell: int, amount: float) -> None:
    offset = at.POSITION if is_layout(line) else at.EDGE_NUDGES if line.kind == codes.INSIDE else at.NUDGE
    add_real(m, item_at(m, node, line, number) + offset + cell, amount)


@kernel
def spread_of(m: Machine, node: int, line: Record, number: int) -> float:
    if is_layout(line):
        return layout_spread(m, node, line)
    return real(m, item_at(m, node, line, number) + at.SPREAD)


@kernel
def nudge(m: Machine, node: int, line: Record, number: int, cell: int, amount: float) -> None:
    _add_to_item(m, node, line, number, cell, amount)
    schedule_item(m, node, line, number)


@kernel
def pick_item(m: Machine, node: int, line: Record) -> int:
    """One of the items that can move, or -1."""
    first = first_free_item(line)
    count = item_count(m, node, line) - first
    return first + below(m.rng, count) if count > 0 else -1


@kernel
def _stride(m: Machine, move: Record) -> float:
    return move.scale * math.exp(_SCALE_RANGE * (m.rng.random() - 0.5)) * m.rng.standard_normal()


@kernel
def redraw(m: Machine, node: int, line: Record) -> bool:
    number = pick_item(m, node, line)
    if number < 0:
        return False
    if is_layout(line) and item_count(m, node, line) == 1:
        drop_line(m, node, line)
        schedule(m, node, line.bit | line.reads_counts)
    else:
        drop_item(m, node, line, number)
        schedule_item(m, node, line, number)
    return True


@kernel
def step(m: Machine, node: int, line: Record, move: Record) -> bool:
    number = pick_item(m, node, line)
    if number < 0:
        return False
    amount = _stride(m, move) * spread_of(m, node, line, number)
    if is_discrete(line):
        amount = math.copysign(np.floor(abs(amount)) + 1, amount)
    nudge(m, node, line, number, below(m.rng, 4) if line.kind == codes.INSIDE else 0, amount)
    return True


@kernel
def shift(m: Machine, node: int, line: Record, move: Record) -> bool:
    """Slide a box along one axis, or all the items of a line together."""
    number = pick_item(m, node, line)
    if number < 0:
        return False
    amount = _stride(m, move) * spread_of(m, node, line, number)
    if line.kind == codes.INSIDE:
        axis = below(m.rng, 2)
        nudge(m, node, line, number, axis, amount)
        nudge(m, node, line, number, axis + 2, amount)
    else:
        _nudge_all(m, node, line, amount)
    return True


@kernel
def _nudge_all(m: Machine, node: int, line: Record, amount: float) -> None:
    for number in range(first_free_item(line), item_count(m, node, line)):
        _add_to_item(m, node, line, number, 0, amount)
    schedule(m, node, line.bit)


@kernel
def couple(m: Machine, node: int, line: Record, move: Record) -> bool:
    """Step two attributes that place the same boxes: a centre with a size, or an origin with a pitch."""
    partner = m.lines[move.partner]
    number = pick_item(m, node, line)
    if (number < first_free_item(partner) and line.axes) or number < 0 or not item_count(m, node, partner):
        return False
    # Only the earlier line's spread is sure not to depend on the two values.
    earlier = line if line.number < partner.number else partner
    amount = _stride(m, move) * spread_of(m, node, earlier, number)
    if m.rng.random() < 0.7:
        ratio = 2.0 ** (below(m.rng, 3) - 1)  # these keep one edge of a box in place
    else:
        ratio = math.exp(_RATIO_RANGE * (m.rng.random() - 0.5))
    ratio = math.copysign(ratio, m.rng.random() - 0.5)
    nudge(m, node, line, number, 0, amount)
    if line.axes == partner.axes:
        nudge(m, node, partner, number, 0, amount * ratio)
    else:
        _nudge_all(m, node, partner, amount * ratio)
    m.state.holds_standard = 0
    return True
