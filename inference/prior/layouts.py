"""`Spaced` and `Split`: positions along a length, whose gaps follow a symmetric Dirichlet.

A `Split` is treated as items of no size, the first of which is pinned to the low end.
"""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.evaluation import evaluate, output
from inference.prior.sources import (
    current_source,
    follows_aim,
    log_proposal,
    near_aim,
    read_quantile,
    read_tape,
)
from inference.tables import Record
from inference.word.items import first_free_item, item_at, item_count
from inference.word.ledger import observe, set_density
from inference.word.memory import fail, real, set_real, set_whole, whole
from recognizers.jit import kernel


@kernel
def layout_spread(m: Machine, node: int, line: Record) -> float:
    """A typical distance between items, which does not depend on where they are."""
    slot = node + line.slot
    return (real(m, slot + at.HIGH) - real(m, slot + at.LOW)) / (item_count(m, node, line) + 1)


@kernel
def update_layout(m: Machine, node: int, line: Record, first: int, end: int, holds_standard: bool) -> bool:
    """Fill in absent items and score the whole, given that only items first..end changed."""
    slot, count = node + line.slot, item_count(m, node, line)
    if not count:
        return False
    is_partial = end - first < count and real(m, slot + at.WHOLE + at.DENSITY) > -math.inf
    if not is_partial:
        first, end = 0, count
    total_size, absent = real(m, slot + at.TOTAL_SIZE) if is_partial else 0.0, 0
    for number in range(first, end):
        evaluate(m, node, line, number, 0)
        item, size = item_at(m, node, line, number), output(m, line, 3)
        if not size >= 0:
            fail(m, codes.BAD_PARAMETER)
        total_size += size - (real(m, item + at.SIZE) if is_partial else 0.0)
        absent += 1 - whole(m, item + at.PRESENT)
        set_real(m, item + at.SIZE, size)
    low, high, concentration = output(m, line, 0), output(m, line, 1), output(m, line, 2)
    free = high - low - total_size
    if not (0 < concentration < math.inf and abs(free) < math.inf):
        fail(m, codes.BAD_PARAMETER)
    if not (high > low and (free > 0 or m.state.is_lenient)):
        fail(m, codes.NO_ROOM)
    if m.state.failure:
        return False
    set_real(m, slot + at.TOTAL_SIZE, total_size)
    has_changed = _set_ends(m, node, line, low, high, holds_standard) or absent > 0
    if absent == count:
        _draw_all(m, node, line, free, concentration)
    elif absent:
        for number in range(first, end):
            if not whole(m, item_at(m, node, line, number) + at.PRESENT):
                _insert(m, node, line, number)
    _score(m, node, line, first, end, free, concentration)
    if absent == count:
        m.state.correction -= real(m, slot + at.WHOLE + at.DENSITY)
    return has_changed


@kernel
def _set_ends(m: Machine, node: int, line: Record, low: float, high: float, holds_standard: bool) -> bool:
    slot = node + line.slot
    old_low, old_high = real(m, slot + at.LOW), real(m, slot + at.HIGH)
    if low == old_low and high == old_high:
        return False
    set_real(m, slot + at.LOW, low)
    set_real(m, slot + at.HIGH, high)
    if line.kind == codes.SPLIT:
        set_real(m, item_at(m, node, line, 0) + at.POSITION, low)
    if holds_standard:
        stretch, carried = (high - low) / (old_high - old_low), 0
        for number in range(first_free_item(line), item_count(m, node, line)):
            item = item_at(m, node, line, number)
            if whole(m, item + at.PRESENT):
                set_real(m, item + at.POSITION, low + (real(m, item + at.POSITION) - old_low) * stretch)
                carried += 1
        if carried:
            m.state.correction += carried * math.log(stretch)
    return holds_standard or line.kind == codes.SPLIT


@kernel
def _draw_all(m: Machine, node: int, line: Record, free: float, concentration: float) -> None:
    source, count, total = current_source(m), item_count(m, node, line), 0.0
    for number in range(first_free_item(line), count + 1):
        if source == codes.FROM_PRIOR:
            total += max(m.rng.standard_gamma(concentration), 1e-9 * total)  # a gap must outlast rounding
        else:
            total += 1 + (read_quantile(m) if source == codes.SIMPLE else 0.0)
        if number < count:
            set_real(m, item_at(m, node, line, number) + at.POSITION, total)
    taken = real(m, node + line.slot + at.LOW)
    for number in range(count):
        item = item_at(m, node, line, number)
        size = real(m, item + at.SIZE)
        position = taken + size / 2
        if number >= first_free_item(line):
            position += free * real(m, item + at.POSITION) / total
        set_real(m, item + at.POSITION, read_tape(m) if source == codes.GIVEN else position)
        set_whole(m, item + at.PRESENT, 1)
        taken += size


@kernel
def _room_for(m: Machine, node: int, line: Record, number: int) -> tuple[float, float]:
    """The positions of the nearest items present on either side, or the ends."""
    low, high = real(m, node + line.slot + at.LOW), real(m, node + line.slot + at.HIGH)
    if number:
        low = real(m, item_at(m, node, line, number - 1) + at.POSITION)
    for later in range(number + 1, item_count(m, node, line)):
        item = item_at(m, node, line, later)
        if whole(m, item + at.PRESENT):
            return low, real(m, item + at.POSITION)
    return low, high


@kernel
def log_proposal_of_position(m: Machine, node: int, line: Record, number: int) -> float:
    low, high = _room_for(m, node, line, number)
    position = item_at(m, node, line, number) + at.POSITION
    return log_proposal(m, line, position, 1, high - low, -math.log(high - low))


@kernel
def _insert(m: Machine, node: int, line: Record, number: int) -> None:
    low, high = _room_for(m, node, line, number)
    share = 0.5 if m.state.source == codes.SPARSE else m.rng.random()
    position = near_aim(m, line, 0, high - low) if follows_aim(m, line) else low + (high - low) * share
    item = item_at(m, node, line, number)
    set_real(m, item + at.POSITION, position)
    set_whole(m, item + at.PRESENT, 1)
    m.state.correction -= log_proposal_of_position(m, node, line, number)


@kernel
def _score(
    m: Machine, node: int, line: Record, first: int, end: int, free: float, concentration: float
) -> None:
    """Each item keeps the gap before it, and the slot keeps the last."""
    slot, count = node + line.slot, item_count(m, node, line)
    gaps, is_partial = count + 1 - first_free_item(line), end - first < count
    total_log = real(m, slot + at.TOTAL_LOG_GAP) if is_partial else 0.0
    for number in range(max(first, first_free_item(line)), end + 1):
        before, after, address = real(m, slot + at.LOW), real(m, slot + at.HIGH), slot + at.LAST_GAP
        if number < count:
            item = item_at(m, node, line, number)
            after, address = real(m, item + at.POSITION) - real(m, item + at.SIZE) / 2, item + at.GAP
        if number:
            item = item_at(m, node, line, number - 1)
            before = real(m, item + at.POSITION) + real(m, item + at.SIZE) / 2
            if line.kind == codes.SPLIT:
                set_real(m, item + at.END, after)
        gap = after - before
        total_log += math.log(gap / real(m, address) if is_partial else gap)
        if m.state.is_observing:
            even = max(free, 0.1 * (real(m, slot + at.HIGH) - real(m, slot + at.LOW))) / gaps
            observe(m, address, gap, even, max(concentration - 1, 0.0) / (2 * even * even), 0.0, math.inf)
        set_real(m, address, gap)
    set_real(m, slot + at.TOTAL_LOG_GAP, total_log)
    total, log_free = gaps * concentration, math.log(free)
    density = math.lgamma(total) - gaps * math.lgamma(concentration)
    density += (concentration - 1) * total_log - (total - 1) * log_free
    log_deviation = log_free + 0.5 * math.log(max(gaps - 1, 1) / (gaps * gaps * (total + 1)))
    set_density(m, slot + at.WHOLE, density, min(density + (gaps - 1) * log_deviation, 0.0))
