"""Reading the boxes of nodes and candidates."""

from inference.machine import Machine
from inference.word.memory import real
from recognizers.geometry import Box
from recognizers.jit import kernel


@kernel
def box_at(m: Machine, address: int) -> Box:
    return real(m, address), real(m, address + 1), real(m, address + 2), real(m, address + 3)


@kernel
def candidate_box(m: Machine, number: int) -> Box:
    candidate = m.candidates[number]
    return candidate.left, candidate.top, candidate.right, candidate.bottom
