"""Regrowing a node from the prior. This move alone reaches every word."""

from inference import codes
from inference.machine import Machine
from inference.prior.dropping import drop_production
from inference.word.nodes import schedule
from recognizers.jit import kernel


@kernel
def regrow(m: Machine, node: int) -> bool:
    drop_production(m, node)
    schedule(m, node, codes.EVERYTHING)
    return True
