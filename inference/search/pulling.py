"""Pulling a terminal onto a candidate, by Gauss-Newton steps in the values that place it.

Derivatives come from nudging a value and watching the interpreter, so this works for any grammar.
Priors act as springs, supports and `require`s as bounds, and terminals with evidence hold on.
"""

import numpy as np

from inference import offsets as at
from inference.machine import Machine
from inference.moves.step import nudge
from inference.prior.propagation import abandon, begin_edit, propagate
from inference.search.equations import solve
from inference.search.unknowns import gather_unknowns
from inference.word.geometry import box_at, candidate_box
from inference.word.items import is_discrete, item_at
from inference.word.memory import real, set_whole, whole
from inference.word.nodes import is_alive
from recognizers.geometry import overlap
from recognizers.jit import kernel

CLOSE = 0.8  # the overlap at which a terminal has arrived
_PROBE = 1e-3  # in spreads
_SMALL_STEP = 0.05
_ITERATIONS = 4


@kernel
def fit_of(m: Machine, terminal: int, candidate: int) -> float:
    """How well a terminal of a valid word covers a candidate; negative if the word is invalid."""
    if whole(m, at.FAULTS) or not is_alive(m, terminal):
        return -1.0
    return overlap(box_at(m, terminal + at.LEFT), candidate_box(m, candidate))


@kernel
def pull(m: Machine, terminal: int, candidate: int, top: int, freedom: int) -> float:
    """Move the values that `gather_unknowns` lists, and return the fit. The evidence is left unsettled."""
    set_whole(m, terminal + at.MATCH, candidate + 1)
    m.state.pulled = terminal
    for _ in range(_ITERATIONS):
        mark = m.state.journal_length
        gain, was_bounded, longest = stage_step(m, gather_unknowns(m, terminal, top, freedom))
        if not (propagate(m) and is_alive(m, terminal)):
            abandon(m, mark)
            break
        fit = fit_of(m, terminal, candidate)
        if fit > CLOSE or longest < _SMALL_STEP or (fit >= 0 and (gain < 1 or not was_bounded)):
            break
    m.state.pulled = 0
    return fit_of(m, terminal, candidate)


@kernel
def stage_step(m: Machine, unknowns: int) -> tuple[float, bool, float]:
    """Stage one Gauss-Newton step. Returns what `solve` does, and the longest move in spreads."""
    _differentiate(m, unknowns)
    gain, was_bounded = solve(m, unknowns)
    begin_edit(m)
    longest = 0.0
    for number in range(unknowns):  # lowest first, so that the agenda gives the highest first
        amount = m.solution[number] * m.unknowns[number].spread
        _move(m, number, np.rint(amount) if is_discrete(m.lines[m.unknowns[number].line]) else amount)
        longest = max(longest, abs(m.solution[number]))
    return gain, was_bounded, longest


@kernel
def _move(m: Machine, number: int, amount: float) -> None:
    unknown = m.unknowns[number]
    if amount:
        nudge(m, unknown.node, m.lines[unknown.line], unknown.number, unknown.cell, amount)


@kernel
def _differentiate(m: Machine, unknowns: int) -> None:
    state = m.state
    was_recording, state.is_recording = state.is_recording, 0
    state.observation_length, state.is_observing = 0, 1
    for number in range(unknowns):
        spread, first = m.unknowns[number].spread, state.observation_length
        probe = 1.0 if is_discrete(m.lines[m.unknowns[number].line]) else _PROBE * spread
        state.unknown, mark = number, begin_edit(m)
        _move(m, number, probe)
        propagate(m)
        abandon(m, mark)
        for place in range(first, state.observation_length):
            m.observations[place].slope *= spread / probe
    state.is_recording, state.is_observing = was_recording, 0


@kernel
def record_aims(m: Machine, terminal: int, candidate: int, top: int, freedom: int) -> None:
    """Keep the values that put a terminal on a candidate, for guided births to propose."""
    for number in range(gather_unknowns(m, terminal, top, freedom) - 1, -1, -1):
        unknown = m.unknowns[number]
        line = m.lines[unknown.line]
        first = item_at(m, unknown.node, line, unknown.number) + (
            at.STANDARD if is_discrete(line) else line.value
        )
        m.aims[candidate, unknown.line, unknown.cell] = real(m, first + unknown.cell)
