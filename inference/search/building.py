"""The one entry to the kernels that build words, since each entry compiles the whole interpreter."""

from typing import NamedTuple

import numpy as np

from inference import codes
from inference.machine import Machine
from inference.search.dividing import divide
from inference.search.recruiting import recruit
from inference.search.ruining import ruin
from inference.search.sliding import slide
from inference.search.tidying import relax, sharpen
from recognizers.jit import entry
from recognizers.reference import by_reference


class Steps(NamedTuple):
    """How much of each step to do, in this order."""

    dividing: int = -1  # the edit that divides at the seams
    cuts: int = 0
    slides: int = 0
    daring: float = 0.0
    patience: int = 1 << 60
    finishes: bool = False  # whether to sharpen and relax
    wide_pulls: int = 0


@entry
def rebuild(machine: Machine, order: np.ndarray, seams: np.ndarray, steps: Steps) -> None:
    m = by_reference(machine)
    m.state.is_lenient, m.state.source = 1, codes.SPARSE
    m.state.frozen = -1
    if steps.dividing >= 0:
        m.state.frozen = m.edits[steps.dividing].partner  # or the first array to grow would push the seam
        m.state.sought = m.candidates[order[0]].terminal
        divide(m, steps.dividing, seams)
    if steps.cuts:
        ruin(m, steps.cuts)
    slide(m, steps.slides)
    for turn in range(2 if len(m.edits) and m.edits[len(m.edits) - 1].is_late else 1):
        recruit(m, order, turn > 0, 0.0 if turn else steps.daring, steps.patience)
    if steps.finishes:
        sharpen(m, steps.wide_pulls)
        relax(m)
    m.state.is_lenient, m.state.source = 0, codes.FROM_PRIOR
