"""Drawing and scoring a random number, or a box `Inside` the node's own."""

import math

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.distributions import (
    deviation,
    from_standard,
    is_proper,
    log_standard_density,
    slope,
    standard_moments,
    standard_range,
    to_standard,
)
from inference.prior.evaluation import output
from inference.prior.sources import (
    choose_share,
    choose_standard,
    follows_aim,
    log_proposal,
    near_aim,
    read_tape,
)
from inference.tables import Record
from inference.word.geometry import box_at
from inference.word.items import is_discrete
from inference.word.ledger import observe, set_density
from inference.word.memory import add_real, fail, real, set_real, set_whole, whole
from recognizers.geometry import extent
from recognizers.jit import kernel

_CAPPED_UNIFORM = -0.5 * math.log(12)


@kernel
def log_proposal_of_draw(m: Machine, line: Record, item: int) -> float:
    first = item + (at.STANDARD if is_discrete(line) else at.VALUE)
    return log_proposal(m, line, first, line.width, real(m, item + at.SPREAD), real(m, item + at.DENSITY))


@kernel
def update_draw(m: Machine, line: Record, item: int, holds_standard: bool) -> bool:
    """Draw an item if it is absent, and score it. Returns whether its value changed."""
    family, discrete = line.family, is_discrete(line)
    a, b, offset, factor = output(m, line, 0), output(m, line, 1), output(m, line, 2), output(m, line, 3)
    if not (is_proper(family, a, b) and (factor or discrete)):
        fail(m, codes.BAD_PARAMETER)
        return False
    is_fresh, old = not whole(m, item + at.PRESENT), real(m, item + at.VALUE)
    value, standard = old, real(m, item + at.STANDARD)
    spread = deviation(family, a, b) * (1.0 if discrete else abs(factor))
    from_value = not (holds_standard or discrete)
    if is_fresh:
        from_value = m.state.source == codes.GIVEN
        if from_value:
            value = read_tape(m)
        elif follows_aim(m, line):
            value = standard = near_aim(m, line, 0, spread)
            from_value = not discrete
        else:
            standard = choose_standard(m, line, a, b, offset)
    nudge = _take_nudge(m, item + at.NUDGE)
    if nudge and discrete:
        standard += nudge
    elif nudge:
        value = nudge + (value if from_value else offset + factor * from_standard(family, a, b, standard))
        from_value = True
    if from_value:
        standard = to_standard(family, a, b, (value - offset) / factor if factor else 0.0)
        standard = np.rint(standard) if discrete else standard
    unscaled = from_standard(family, a, b, standard)
    if discrete or not from_value:
        value = offset + factor * unscaled
    if not abs(value) + abs(standard) < math.inf:
        fail(m, codes.BAD_NUMBER)
        return False
    density = capped = log_standard_density(family, a, b, standard)
    if not discrete:
        log_stretch = math.log(abs(factor) * slope(family, a, b, unscaled))
        density -= log_stretch
        capped = min(density + math.log(spread), 0.0)
        _set_stretch(m, item, log_stretch, not (from_value or is_fresh))
    _set_standard(m, item + at.STANDARD, family, a, b, standard)
    set_real(m, item + at.VALUE, value)
    _finish(m, line, item, density, capped, spread)
    return is_fresh or value != old


@kernel
def update_inside(m: Machine, node: int, line: Record, item: int, holds_standard: bool) -> bool:
    """As `update_draw`. The standardised edges are shares of the node's width and height."""
    family, a, b = line.family, output(m, line, 0), output(m, line, 1)
    offset, factor = output(m, line, 2), output(m, line, 3)
    if not (is_proper(family, a, b) and factor):
        fail(m, codes.BAD_PARAMETER)
        return False
    frame = box_at(m, node + at.LEFT)
    frame_area = extent(frame, 0) * extent(frame, 1)
    spread, is_fresh = math.sqrt(frame_area) / 4, not whole(m, item + at.PRESENT)
    edges, shares = item + at.VALUE, item + at.SHARES
    from_shares = holds_standard
    if is_fresh:
        from_shares = not (m.state.source == codes.GIVEN or follows_aim(m, line))
        if from_shares:
            standard = choose_standard(m, line, a, b, offset)
            _draw_shares(m, shares, offset + factor * from_standard(family, a, b, standard))
        else:
            for edge in range(4):
                is_given = m.state.source == codes.GIVEN
                set_real(m, edges + edge, read_tape(m) if is_given else near_aim(m, line, edge, spread))
    is_within = True
    for edge in range(4):
        origin, length = frame[edge % 2], extent(frame, edge % 2)
        if from_shares:
            set_real(m, edges + edge, origin + length * real(m, shares + edge))
        nudge = _take_nudge(m, item + at.EDGE_NUDGES + edge)
        if nudge or not from_shares:
            add_real(m, edges + edge, nudge)
            share = (real(m, edges + edge) - origin) / length
            _set_standard(m, shares + edge, codes.UNIFORM, 0.0, 1.0, share)
        is_within = is_within and 0 <= real(m, shares + edge) <= 1
    width, height = extent(box_at(m, shares), 0), extent(box_at(m, shares), 1)
    if not (width > 0 and height > 0):
        fail(m, codes.NO_AREA)
        return False
    unscaled = (width * height - offset) / factor
    standard = to_standard(family, a, b, unscaled)
    _set_standard(m, item + at.STANDARD_AREA, family, a, b, standard)
    of_area = log_standard_density(family, a, b, standard) - math.log(
        slope(family, a, b, unscaled) * abs(factor)
    )
    # From the area, the width's share and two uniform positions, to four edges in pixels.
    log_stretch = 2 * math.log(frame_area)
    density = of_area - math.log(-math.log(width * height) * (1 - width) * (1 - height)) - log_stretch
    capped = min(of_area + math.log(deviation(family, a, b) * abs(factor)), 0.0) + 3 * _CAPPED_UNIFORM
    _set_stretch(m, item, log_stretch, holds_standard and not is_fresh)
    _finish(m, line, item, density if is_within else -math.inf, capped, spread)
    return is_fresh or from_shares


@kernel
def _take_nudge(m: Machine, address: int) -> float:
    nudge = real(m, address)
    if nudge:
        set_real(m, address, 0.0)
    return nudge


@kernel
def _draw_shares(m: Machine, shares: int, area: float) -> None:
    width = math.exp(math.log(area) * choose_share(m))
    for axis in range(2):
        length = area / width if axis else width
        start = (1 - length) * choose_share(m)
        set_real(m, shares + axis, start)
        set_real(m, shares + axis + 2, start + length)


@kernel
def _set_standard(m: Machine, address: int, family: int, a: float, b: float, standard: float) -> None:
    if m.state.is_observing:
        mean, variance = standard_moments(family, a, b)
        low, high = standard_range(family, a, b)
        if family == codes.LOG_NORMAL:  # a straight step much further down would pass zero
            low = real(m, address) - 0.7 / b
        is_flat = family == codes.UNIFORM or family == codes.INTEGER
        observe(m, address, standard, mean, 0.0 if is_flat else 1 / variance, low, high)
    set_real(m, address, standard)


@kernel
def _set_stretch(m: Machine, item: int, log_stretch: float, was_carried: bool) -> None:
    """A value carried along with its standardised form brings a Jacobian."""
    old = real(m, item + at.LOG_STRETCH)
    if log_stretch != old:
        if was_carried:
            m.state.correction += log_stretch - old
        set_real(m, item + at.LOG_STRETCH, log_stretch)


@kernel
def _finish(m: Machine, line: Record, item: int, density: float, capped: float, spread: float) -> None:
    set_density(m, item, density, capped)
    if spread != real(m, item + at.SPREAD):
        set_real(m, item + at.SPREAD, spread)
    if not whole(m, item + at.PRESENT):
        set_whole(m, item + at.PRESENT, 1)
        m.state.correction -= log_proposal_of_draw(m, line, item)
