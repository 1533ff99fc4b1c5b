"""The evidence for one box: the kernels that the sampler calls."""

import numpy as np

from recognizers.evidence.haar.boxes import haar_evidence
from recognizers.evidence.scene import BOTTOM, EVIDENCE, LEFT, NO_OWNER, RIGHT, TOP, Scene
from recognizers.geometry import Box, area, overlap
from recognizers.jit import entry, kernel
from recognizers.reference import by_reference

_LEAST_OVERLAP = 0.2  # a box that overlaps a sighting less gains nothing from it


@kernel
def box_evidence(scene: Scene, terminal: int, left: float, top: float, right: float, bottom: float) -> float:
    """The log-odds that the box shows the terminal rather than background."""
    if terminal >= len(scene.additive) or not (right > left and bottom > top):
        return 0.0
    box = (left, top, right, bottom)
    total = 0.0
    if (
        terminal + 1 < len(scene.haar.starts)
        and scene.haar.starts[terminal + 1] > scene.haar.starts[terminal]
    ):
        total = haar_evidence(scene.haar, terminal, left, top, right, bottom)
    for number in range(scene.first_layer[terminal], scene.first_layer[terminal + 1]):
        layer = scene.layers[number]
        inside = _layer_sum(scene, layer, box)
        total += inside if layer.owners == NO_OWNER else _sighted(scene, layer, box, inside)
    first, end = scene.first_match[terminal], scene.first_match[terminal + 1]
    if end > first:
        best = -np.inf
        for number in range(first, end):
            common = overlap_with_row(scene.matches, number, box)
            if common > 0:
                best = max(best, common * scene.matches[number, EVIDENCE])
        total += best if best > -np.inf else 0.0
    return total


@kernel
def shared_evidence(
    scene: Scene, terminal: int, box: Box, part: Box, evidence: float, is_repeat: bool
) -> float:
    """The positive evidence that the terminal at `box` gives up where a later one covers `part`."""
    if terminal < len(scene.additive) and scene.additive[terminal]:
        return max(box_evidence(scene, terminal, part[0], part[1], part[2], part[3]), 0.0)
    # A detector's evidence is for one object: two boxes that share half of it are claiming the same one.
    return max(evidence, 0.0) * min(area(part) / area(box) * (2 if is_repeat else 1), 1.0)


@kernel
def box_appearance(
    scene: Scene, left: float, top: float, right: float, bottom: float
) -> tuple[float, float, float]:
    """The mean red, green and blue, in 0..1, of the part of the box that lies in the image."""
    if len(scene.colours) == 0:
        return 0.0, 0.0, 0.0
    box, red = (left, top, right, bottom), scene.colours[0]
    across = _within(right * red.x_scale, red.columns) - _within(left * red.x_scale, red.columns)
    down = _within(bottom * red.y_scale, red.rows) - _within(top * red.y_scale, red.rows)
    cells = max(across * down, 1e-6)
    return (
        _layer_sum(scene, red, box) / cells,
        _layer_sum(scene, scene.colours[1], box) / cells,
        _layer_sum(scene, scene.colours[2], box) / cells,
    )


@entry
def score_boxes(scene: Scene, boxes: np.ndarray) -> None:
    """Fill in the evidence of rows laid out as candidates."""
    shared = by_reference(scene)
    for row in boxes:
        row[EVIDENCE] = box_evidence(shared, int(row[0]), row[LEFT], row[TOP], row[RIGHT], row[BOTTOM])


@kernel
def overlap_with_row(boxes: np.ndarray, number: int, box: Box) -> float:
    """Intersection over union of a box and one row of candidates."""
    return overlap(
        box, (boxes[number, LEFT], boxes[number, TOP], boxes[number, RIGHT], boxes[number, BOTTOM])
    )


@kernel
def _sighted(scene: Scene, layer: np.record, box: Box, inside: float) -> float:
    """A detector's evidence: the layer's mean, rising to a sighting's own as the box comes to fit it."""
    mean = inside / (area(box) * layer.x_scale * layer.y_scale)
    column = int(_within((box[0] + box[2]) / 2 * layer.x_scale, layer.columns - 1))
    row = int(_within((box[1] + box[3]) / 2 * layer.y_scale, layer.rows - 1))
    owner = scene.owners[layer.owners + row * layer.columns + column]
    if owner == NO_OWNER:
        return mean
    fit = max(overlap_with_row(scene.sightings, owner, box) - _LEAST_OVERLAP, 0.0) / (1 - _LEAST_OVERLAP)
    return mean + max(scene.sightings[owner, EVIDENCE] - mean, 0.0) * fit * fit * (3 - 2 * fit)


@kernel
def _layer_sum(scene: Scene, layer: np.record, box: Box) -> float:
    left, right = _split(box[0] * layer.x_scale, layer.columns), _split(box[2] * layer.x_scale, layer.columns)
    top, bottom = _split(box[1] * layer.y_scale, layer.rows), _split(box[3] * layer.y_scale, layer.rows)
    stride = layer.columns + 1
    upper, lower = layer.start + top[0] * stride, layer.start + bottom[0] * stride
    above = _between(_strip(scene, upper, left, right), _strip(scene, upper + stride, left, right), top[1])
    below = _between(_strip(scene, lower, left, right), _strip(scene, lower + stride, left, right), bottom[1])
    return below - above


@kernel
def _strip(scene: Scene, row: int, left: tuple[int, float], right: tuple[int, float]) -> float:
    sums, first, last = scene.sums, np.uint64(row + left[0]), np.uint64(row + right[0])
    step = np.uint64(1)  # unsigned subscripts skip the test for negative ones
    return _between(sums[last], sums[last + step], right[1]) - _between(
        sums[first], sums[first + step], left[1]
    )


@kernel
def _split(place: float, cells: int) -> tuple[int, float]:
    place = _within(place, cells)
    whole = min(int(place), cells - 1)
    return whole, place - whole


@kernel
def _within(place: float, limit: int) -> float:
    return min(place, float(limit)) if place > 0 else 0.0


@kernel
def _between(first: float, second: float, share: float) -> float:
    return first + (second - first) * share
