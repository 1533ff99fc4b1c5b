"""The one entry to the kernels that build words, since each entry compiles the whole interpreter."""

import numpy as np

from inference import codes
from inference.machine import Machine
from inference.search.recruiting import recruit
from inference.search.ruining import ruin
from inference.search.tidying import relax, sharpen
from recognizers.jit import entry
from recognizers.reference import by_reference


@entry
def rebuild(machine: Machine, cuts: int, order: np.ndarray, daring: float, wide_pulls: int) -> None:
    """Ruin, recruit, and unless `wide_pulls` is negative, sharpen and relax."""
    m = by_reference(machine)
    m.state.is_lenient, m.state.source = 1, codes.SPARSE
    if cuts:
        ruin(m, cuts)
    # Loose births wait, or they would take what a row or a column explains more cheaply.
    for round_ in range(2 if len(m.edits) and m.edits[len(m.edits) - 1].is_loose else 1):
        recruit(m, order, round_ > 0, 0.0 if round_ else daring)
    if wide_pulls >= 0:
        sharpen(m, wide_pulls)
        relax(m)
    m.state.is_lenient, m.state.source = 0, codes.FROM_PRIOR
