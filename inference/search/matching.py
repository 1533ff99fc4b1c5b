"""Which terminals and candidates belong together, and which nodes lie nearest a candidate."""

import math

import numpy as np

from inference import offsets as at
from inference.machine import Machine
from inference.word.geometry import box_at, candidate_box
from inference.word.grid import find_overlapping
from inference.word.memory import element, length_of, real, set_whole, whole
from inference.word.nodes import roster
from recognizers.geometry import Box, area, centre, common, extent, overlap
from recognizers.jit import entry, kernel
from recognizers.reference import by_reference

_TOUCHING = 0.15  # the least overlap from which a terminal is snapped to a candidate
SAME_OBJECT = 0.5  # the overlap at which two boxes show one thing


@kernel
def terminal_at(m: Machine, kind: int, box: Box) -> int:
    """The terminal of a kind that shows the same thing as a box, or 0."""
    found, best = 0, SAME_OBJECT
    for place in range(find_overlapping(m, box)):
        terminal = m.neighbours[place]
        fit = overlap(box, box_at(m, terminal + at.LEFT))
        if whole(m, terminal + at.SYMBOL) == kind and fit > best:
            found, best = terminal, fit
    return found


@entry
def find_present(machine: Machine, boxes: np.ndarray, is_present: np.ndarray) -> None:
    """For each row of terminal and box, whether the word has it."""
    m = by_reference(machine)
    for row in range(len(boxes)):
        box = boxes[row, 1], boxes[row, 2], boxes[row, 3], boxes[row, 4]
        is_present[row] = terminal_at(m, int(boxes[row, 0]), box) != 0


@kernel
def match_of(m: Machine, terminal: int) -> int:
    """The candidate that a terminal stands on, or -1."""
    match = whole(m, terminal + at.MATCH) - 1
    if match >= 0 and overlap(box_at(m, terminal + at.LEFT), candidate_box(m, match)) > SAME_OBJECT:
        return match
    return -1


@kernel
def is_explained(m: Machine, candidate: int) -> bool:
    """Whether a terminal stands on a candidate (it is then matched), or on others that cover most of it."""
    kind, box = m.candidates[candidate].terminal, candidate_box(m, candidate)
    terminal = terminal_at(m, kind, box)
    if terminal:
        if match_of(m, terminal) < 0:
            set_whole(m, terminal + at.MATCH, candidate + 1)
        return True
    covered = 0.0
    for place in range(find_overlapping(m, box)):
        terminal = m.neighbours[place]
        if whole(m, terminal + at.SYMBOL) == kind and match_of(m, terminal) >= 0:
            covered += area(common(box, candidate_box(m, match_of(m, terminal))))
    return covered > 0.6 * area(box)


@kernel
def separation(one: Box, other: Box) -> float:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) + abs(one[2] - other[2]) + abs(one[3] - other[3])


@kernel
def gap_to(box: Box, container: Box) -> float:
    """How far a box's centre lies outside another box."""
    gap = 0.0
    for axis in range(2):
        gap += max(abs(centre(box, axis) - centre(container, axis)) - extent(container, axis) / 2, 0.0)
    return gap


@kernel
def nearest_node(m: Machine, symbol: int, production: int, box: Box) -> int:
    """The smallest node around a box, else the nearest; of any production if that is -1. Or 0."""
    found, least = 0, math.inf
    for place in range(length_of(m, roster(symbol))):
        node = element(m, roster(symbol), place)
        own = box_at(m, node + at.LEFT)
        rank = gap_to(box, own) + 0.05 * separation(box, own) - 1e-3 * whole(m, node + at.DEPTH)
        if rank < least and (production < 0 or whole(m, node + at.PRODUCTION) == production):
            found, least = node, rank
    return found


@kernel
def nearest_spare_terminal(m: Machine, candidate: int) -> int:
    """The nearest terminal of the candidate's kind that explains nothing elsewhere, or 0."""
    holder, box = roster(m.candidates[candidate].terminal), candidate_box(m, candidate)
    found, least = 0, math.inf
    for place in range(length_of(m, holder)):
        terminal = element(m, holder, place)
        own = box_at(m, terminal + at.LEFT)
        rank = separation(box, own)
        if rank < least and match_of(m, terminal) < 0:
            stake = real(m, terminal + at.KEPT_EVIDENCE)
            if stake < m.candidates[candidate].evidence or area(common(box, own)) > 0:
                found, least = terminal, rank
    return found


@kernel
def nearest_candidate(m: Machine, terminal: int, must_overlap: bool) -> int:
    """The nearest candidate of a terminal's kind on which no other terminal stands, or -1."""
    kind, own = whole(m, terminal + at.SYMBOL), box_at(m, terminal + at.LEFT)
    found, least, first, end = -1, math.inf, 0, len(m.candidates)
    if must_overlap:
        first, end = _count_left_of(m, own[0] - extent(own, 0) / _TOUCHING), _count_left_of(m, own[2])
    for place in range(first, end):
        candidate = m.by_left[place]
        if m.candidates[candidate].terminal == kind:
            box = candidate_box(m, candidate)
            rank = separation(box, own)
            if rank < least and (not must_overlap or overlap(box, own) > _TOUCHING):
                other = terminal_at(m, kind, box)
                if not other or other == terminal:
                    found, least = candidate, rank
    return found


@kernel
def _count_left_of(m: Machine, position: float) -> int:
    low, high = 0, len(m.by_left)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if m.candidates[m.by_left[middle]].left < position else (low, middle)
    return low
