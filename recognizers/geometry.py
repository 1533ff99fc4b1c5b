"""One box at a time, as left, top, right, bottom, for kernels. `overlaps` does arrays of them."""

from recognizers.jit import kernel

Box = tuple[float, float, float, float]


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
