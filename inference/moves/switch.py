"""Switching to another production. Lines that the two have in common share a slot, and are kept."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.choices import set_production, weigh
from inference.prior.distributions import below
from inference.prior.dropping import drop_line
from inference.word.items import lines_of
from inference.word.memory import whole
from inference.word.nodes import schedule, symbol_of
from recognizers.jit import kernel


@kernel
def switch(m: Machine, node: int) -> bool:
    symbol = symbol_of(m, node)
    other = symbol.productions + below(m.rng, symbol.productions_end - symbol.productions - 1)
    return switch_to(m, node, other + (other >= whole(m, node + at.PRODUCTION)))


@kernel
def switch_to(m: Machine, node: int, production: int) -> bool:
    weigh(m, node)
    if production == whole(m, node + at.PRODUCTION) or not m.shares[production] > 0:
        return False
    for number in lines_of(m, node):
        is_kept = False
        for other in range(m.productions[production].lines, m.productions[production].lines_end):
            is_kept |= m.lines[other].slot == m.lines[number].slot
        if not is_kept:
            drop_line(m, node, m.lines[number])
    set_production(m, node, production)
    schedule(m, node, codes.EVERYTHING)
    return True
