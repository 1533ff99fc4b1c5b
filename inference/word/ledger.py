"""The running totals of the prior, and the notes that an edit leaves for the search."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.word.memory import add_real, add_whole, fail, real, set_real
from recognizers.jit import kernel


@kernel
def set_density(m: Machine, record: int, density: float, capped: float) -> None:
    """Replace a record's terms in the totals. A density of zero is a fault, and adds nothing."""
    old, old_capped = real(m, record + at.DENSITY), real(m, record + at.CAPPED)
    if old == density and old_capped == capped:
        return
    if old == -math.inf:
        add_whole(m, at.FAULTS, -1)
        old = 0.0
    if not abs(density) < math.inf:
        if not m.state.is_lenient:
            fail(m, codes.IMPOSSIBLE)
        add_whole(m, at.FAULTS, 1)
        set_real(m, record + at.DENSITY, -math.inf)
        density = capped = 0.0
    else:
        set_real(m, record + at.DENSITY, density)
    set_real(m, record + at.CAPPED, capped)
    add_real(m, at.LOG_PRIOR, density - old)
    add_real(m, at.CAPPED_PRIOR, capped - old_capped)


@kernel
def score(m: Machine) -> float:
    return real(m, at.EVIDENCE) + real(m, at.CAPPED_PRIOR)


@kernel
def note_fresh(m: Machine, node: int, line: int, item: int) -> None:
    if m.state.is_recording and m.state.fresh_length < len(m.fresh):
        note = m.fresh[m.state.fresh_length]
        note.node, note.line, note.number = node, line, item
        m.state.fresh_length += 1


@kernel
def observe(
    m: Machine, address: int, value: float, centre: float, precision: float, low: float, high: float
) -> None:
    """Tell the fit that a cell is about to take `value`, and that it belongs near `centre`, in low..high."""
    count, old = m.state.observation_length, real(m, address)
    if abs(value - old) < 1e-10 or count == len(m.observations):
        return
    previous = m.latest_observation[address]
    if not (0 <= previous < count and m.observations[previous].address == address):
        previous = -1
    seen = m.observations[count]
    seen.address, seen.unknown, seen.previous = address, m.state.unknown, previous
    seen.value, seen.slope = old, value - old
    seen.centre, seen.precision, seen.low, seen.high = centre, precision, low, high
    m.latest_observation[address] = count
    m.state.observation_length = count + 1
