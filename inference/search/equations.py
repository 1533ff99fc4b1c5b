"""Least squares with bounds, on the responses that `observe` recorded."""

import math

from inference.machine import Machine
from recognizers.jit import kernel

# Unknowns are in units of their spread.
_DAMPING = 0.05
_MARGIN = 2e-3  # how far inside a bound to land
_STIFFNESS = 1e8
_ROUNDS = 6


@kernel
def solve(m: Machine, unknowns: int) -> tuple[float, bool]:
    """Put the best step in `m.solution`. Returns the misfit that it should save, and whether it met a bound.

    A bound that the step breaks becomes a stiff spring, and the step is found again.
    """
    _clear(m, unknowns)
    for last in range(m.state.observation_length):
        seen = m.observations[last]
        if seen.precision and m.latest_observation[seen.address] == last:
            _add_spring(m, last, seen.centre, seen.precision)
    gain, was_bounded = 0.0, False
    for _ in range(_ROUNDS):
        _cholesky_solve(m, unknowns)
        gain, is_within_bounds = 0.0, True
        for last in range(m.state.observation_length):
            seen = m.observations[last]
            if m.latest_observation[seen.address] != last:
                continue
            value, length = _predict(m, last)
            gain += seen.precision * ((seen.value - seen.centre) ** 2 - (value - seen.centre) ** 2) / 2
            if not seen.low <= value <= seen.high:
                bound = seen.low + _MARGIN * length if value < seen.low else seen.high - _MARGIN * length
                _add_spring(m, last, bound, _STIFFNESS / (length * length))
                seen.low, seen.high, is_within_bounds = -math.inf, math.inf, False
        if is_within_bounds:
            break
        was_bounded = True
    return gain, was_bounded


@kernel
def _clear(m: Machine, unknowns: int) -> None:
    """Each row of the equations is kept only from its first entry, as most unknowns are local."""
    for one in range(unknowns):
        m.unknowns[one].first = one
    for place in range(m.state.observation_length):
        seen = m.observations[place]
        seen.first = seen.unknown if seen.previous < 0 else m.observations[seen.previous].first
        m.unknowns[seen.unknown].first = min(m.unknowns[seen.unknown].first, seen.first)
    for one in range(unknowns):
        m.gradient[one] = 0.0
        for other in range(m.unknowns[one].first, one + 1):
            m.equations[one, other] = _DAMPING if one == other else 0.0


@kernel
def _predict(m: Machine, last: int) -> tuple[float, float]:
    """A cell's value after the step, and the length of its gradient."""
    value, squares = m.observations[last].value, 0.0
    while last >= 0:
        seen = m.observations[last]
        value += seen.slope * m.solution[seen.unknown]
        squares += seen.slope * seen.slope
        last = seen.previous
    return value, math.sqrt(squares)


@kernel
def _add_spring(m: Machine, last: int, centre: float, precision: float) -> None:
    """Fills the lower triangle, as each observation's `previous` is of an earlier unknown."""
    while last >= 0:
        seen = m.observations[last]
        m.gradient[seen.unknown] += precision * seen.slope * (centre - seen.value)
        earlier = last
        while earlier >= 0:
            other = m.observations[earlier]
            m.equations[seen.unknown, other.unknown] += precision * seen.slope * other.slope
            earlier = other.previous
        last = seen.previous


@kernel
def _cholesky_solve(m: Machine, unknowns: int) -> None:
    """Written out because these kernels cannot allocate, which `numpy.linalg` does."""
    factors, solution = m.factors, m.solution
    for row in range(unknowns):
        solution[row] = m.gradient[row]
        first = m.unknowns[row].first
        for column in range(first, row + 1):
            rest = m.equations[row, column]
            for inner in range(max(first, m.unknowns[column].first), column):
                rest -= factors[row, inner] * factors[column, inner]
            if column < row:
                factors[row, column] = rest / factors[column, column]
                solution[row] -= factors[row, column] * solution[column]
            else:
                factors[row, row] = math.sqrt(max(rest, _DAMPING))
        solution[row] /= factors[row, row]
    for row in range(unknowns - 1, -1, -1):
        solution[row] /= factors[row, row]
        for earlier in range(m.unknowns[row].first, row):
            solution[earlier] -= factors[row, earlier] * solution[row]
