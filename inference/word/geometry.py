"""Boxes, as left, top, right, bottom."""

from inference.machine import Machine
from inference.word.memory import real
from recognizers.jit import kernel

Box = tuple[float, float, float, float]


@kernel
def box_at(m: Machine, address: int) -> Box:
    return real(m, address), real(m, address + 1), real(m, address + 2), real(m, address + 3)


@kernel
def candidate_box(m: Machine, number: int) -> Box:
    candidate = m.candidates[number]
    return candidate.left, candidate.top, candidate.right, candidate.bottom


@kernel
def common(one: Box, other: Box) -> Box:
    return max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])


@kernel
def area(box: Box) -> float:
    return max(box[2] - box[0], 0.0) * max(box[3] - box[1], 0.0)


@kernel
def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    shared = area(common(one, other))
    return shared / (area(one) + area(other) - shared)


@kernel
def centre(box: Box, axis: int) -> float:
    return (box[axis] + box[axis + 2]) / 2


@kernel
def extent(box: Box, axis: int) -> float:
    return box[axis + 2] - box[axis]
