"""Where fresh values come from, and the density of proposing them."""

import math

import numpy as np

from inference import codes
from inference.machine import Machine
from inference.prior.distributions import draw_standard, standard_moments, standard_range
from inference.tables import Record
from inference.word.items import is_discrete
from inference.word.memory import fail
from recognizers.jit import kernel

_AIM_SPREAD = 0.03  # of a guided draw, as a share of the prior's
_GUIDED_SHARE = 0.7
_SPARE_STEPS = 10
_FURTHEST_NORMAL = 3.0  # of a simple word's draws, in standard deviations


@kernel
def current_source(m: Machine) -> int:
    state = m.state
    has_run_out = (
        state.source == codes.SIMPLE and not state.is_asking and state.tape_position >= state.tape_length
    )
    return (
        codes.FROM_PRIOR
        if has_run_out or (state.wildness and m.rng.random() < state.wildness)
        else state.source
    )


@kernel
def read_tape(m: Machine) -> float:
    state = m.state
    if state.tape_position >= state.tape_length:
        fail(m, codes.IMPOSSIBLE)
        return 0.0
    state.tape_position += 1
    return m.tape[state.tape_position - 1]


@kernel
def _read_choice(m: Machine, wanted: int) -> float:
    state = m.state
    if state.tape_position < state.tape_length:
        return read_tape(m)
    if state.is_asking and not state.failure:
        state.wanted = wanted
        fail(m, codes.IMPOSSIBLE)
    return 0.0


@kernel
def read_steps(m: Machine, most: int) -> int:
    return min(int(abs(_read_choice(m, most))), most) if most else 0


@kernel
def read_quantile(m: Machine) -> float:
    """The next departure from a typical value, between -1 and 1."""
    return min(_read_choice(m, codes.ANY_SHARE), codes.PERCENTILES) / (codes.PERCENTILES + 1)


@kernel
def choose_standard(m: Machine, line: Record, a: float, b: float, offset: float) -> float:
    """A standardised draw, from any source but the values of a given word."""
    source, family = current_source(m), line.family
    if source == codes.FROM_PRIOR:
        return draw_standard(m.rng, family, a, b)
    low, high = standard_range(family, a, b)
    mean, variance = standard_moments(family, a, b)
    if source == codes.SIMPLE:
        if is_discrete(line):
            furthest = mean + _FURTHEST_NORMAL * math.sqrt(variance) + _SPARE_STEPS
            return low + read_steps(m, int(min(high, furthest) - low))
        departure, reach = read_quantile(m), _FURTHEST_NORMAL * math.sqrt(variance)
        return mean + departure * min(reach, high - mean if departure > 0 else mean - low)
    if line.is_counting:
        return min(max(low, np.ceil(1 - offset) if m.state.sought >= 0 and not line.is_loose else low), high)
    if family == codes.UNIFORM or family == codes.INTEGER:
        return draw_standard(m.rng, family, a, b)
    return np.rint(mean) if family >= codes.BERNOULLI else mean


@kernel
def choose_share(m: Machine) -> float:
    """A uniform draw between 0 and 1."""
    return (1 + read_quantile(m)) / 2 if current_source(m) == codes.SIMPLE else m.rng.random()


@kernel
def has_aim(m: Machine, line: Record) -> bool:
    is_guided = m.state.guided <= line.number < m.state.guided_end
    return is_guided and not math.isnan(m.aims[m.state.guide, line.number, 0])


@kernel
def follows_aim(m: Machine, line: Record) -> bool:
    return has_aim(m, line) and m.rng.random() < _GUIDED_SHARE


@kernel
def near_aim(m: Machine, line: Record, value: int, spread: float) -> float:
    noise = 0.0 if is_discrete(line) else _AIM_SPREAD * spread * m.rng.standard_normal()
    return m.aims[m.state.guide, line.number, value] + noise


@kernel
def log_proposal(m: Machine, line: Record, first: int, values: int, spread: float, unguided: float) -> float:
    """The density with which the values from address `first` on would be proposed afresh."""
    if not has_aim(m, line):
        return unguided
    guided, width = 0.0, _AIM_SPREAD * spread
    for value in range(values):
        miss = m.reals[first + value] - m.aims[m.state.guide, line.number, value]
        if is_discrete(line):
            guided = -math.inf if miss else 0.0
        else:
            guided -= miss * miss / (2 * width * width) + math.log(width * math.sqrt(2 * math.pi))
    return np.logaddexp(guided + math.log(_GUIDED_SHARE), unguided + math.log(1 - _GUIDED_SHARE))
