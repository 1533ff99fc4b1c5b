"""The Metropolis-Hastings chain: propose a move, carry it through, accept or undo it."""

import math

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import birth_or_death
from inference.moves.extend import extend
from inference.moves.regrow import regrow
from inference.moves.step import couple, redraw, shift, step
from inference.moves.switch import switch
from inference.prior.distributions import below
from inference.prior.propagation import abandon, begin_edit, finish_edit
from inference.tables import Record
from inference.word.items import item_count
from inference.word.ledger import score
from inference.word.memory import commit, element, length_of, real, whole
from inference.word.nodes import roster
from recognizers.jit import entry, kernel
from recognizers.reference import by_reference

_WANTED_ACCEPTANCE = 0.3
_ADAPTATION_RATE = 0.15
_LEAST_SCALE, _MOST_SCALE = 1e-4, 3.0


@kernel
def stage(m: Machine, move: Record) -> bool:
    """Pick a node and stage a move's edit there. False if the move does not apply."""
    state, holder = m.state, roster(move.symbol)
    begin_edit(m)
    if not length_of(m, holder):
        return False
    node = element(m, holder, below(m.rng, length_of(m, holder)))
    if move.production >= 0 and whole(m, node + at.PRODUCTION) != move.production:
        return False
    state.holds_standard = below(m.rng, 2)
    if move.guided_end and len(m.candidates):
        state.guide = below(m.rng, len(m.candidates))
        state.guided, state.guided_end = move.guided, move.guided_end
    if move.kind == codes.REGROW:
        return regrow(m, node)
    if move.kind == codes.SWITCH:
        return switch(m, node)
    line = m.lines[move.line]
    if move.kind == codes.STEP:
        return step(m, node, line, move)
    if move.kind == codes.REDRAW:
        return redraw(m, node, line)
    if move.kind == codes.COUPLE:
        return couple(m, node, line, move)
    if move.kind == codes.SHIFT:
        return shift(m, node, line, move)
    if move.kind == codes.BIRTH:
        return birth_or_death(m, node, line, 2 * below(m.rng, 2) - 1)
    return extend(m, node, line, move)


@kernel
def standing(m: Machine, move: Record, heat: float) -> tuple[float, int]:
    """The log of the word's density, and the number of nodes among which the move picks one."""
    return real(m, at.LOG_PRIOR) + heat * real(m, at.EVIDENCE), length_of(m, roster(move.symbol))


@kernel
def accepts(m: Machine, move: Record, heat: float, before: tuple[float, int]) -> bool:
    density, nodes = standing(m, move, heat)
    return m.rng.random() * nodes < before[1] * math.exp(density - before[0] + m.state.correction)


@kernel
def conclude(m: Machine, is_accepted: bool) -> None:
    if is_accepted:
        commit(m)
    else:
        abandon(m, 0)


@entry
def run_chain(machine: Machine, steps: int, heat: float, climbs: bool, adapts: bool) -> None:
    """Sample the prior times the evidence to the power `heat`.

    A chain that `climbs` instead takes the edits that raise the parse score. One that `adapts`
    tunes its step sizes, and so is not exact.
    """
    m = by_reference(machine)
    for _ in range(steps):
        move = m.moves[m.mix[below(m.rng, len(m.mix))]]
        old_score, before = score(m), standing(m, move, heat)
        if not stage(m, move):
            continue
        is_accepted = finish_edit(m) and (score(m) > old_score if climbs else accepts(m, move, heat, before))
        work = m.state.work
        conclude(m, is_accepted)
        move.work += m.state.work - work
        move.proposed += 1
        move.accepted += is_accepted
        if adapts:
            scale = move.scale * (1 + _ADAPTATION_RATE * (is_accepted - _WANTED_ACCEPTANCE))
            move.scale = min(max(scale, _LEAST_SCALE), _MOST_SCALE)


@entry
def count_sites(machine: Machine, sites: np.ndarray) -> None:
    """For each move, how many different places in the word it could edit."""
    m = by_reference(machine)
    for number in range(len(m.moves)):
        move = m.moves[number]
        sites[number] = 0
        for place in range(length_of(m, roster(move.symbol))):
            node = element(m, roster(move.symbol), place)
            if move.production < 0:
                sites[number] += 1
            elif whole(m, node + at.PRODUCTION) == move.production:
                line = m.lines[move.line]
                is_local = move.kind != codes.EXTEND and (
                    move.kind != codes.SHIFT or line.kind == codes.INSIDE
                )
                sites[number] += item_count(m, node, line) if is_local else 1
