"""One term of one terminal's evidence, and the packing of such layers into a scene."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, field, frozen

from recognizers.evidence.scene import BOX, EVIDENCE, LAYER, NO_OWNER, TERMINAL, Scene, no_boxes
from recognizers.jit import entry


@frozen
class Layer:
    """Nats for each cell of a grid over the picture, and likely boxes measured in those cells.

    Without `owners` a box scores the sum of its cells. With them it scores their mean, or more
    where it fits the row of `boxes` that owns its middle.
    """

    cells: np.ndarray
    boxes: np.ndarray = field(factory=no_boxes)
    owners: np.ndarray | None = None

    def weighted(self, weight: float) -> "Layer":
        if weight == 1:
            return self
        boxes = self.boxes.copy()
        boxes[:, EVIDENCE] *= weight
        return evolve(self, cells=self.cells * np.float32(weight), boxes=boxes)


@entry
def integrate(cells: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums`, which is one larger each way and starts as zeros, with the integral image."""
    for row in range(cells.shape[0]):
        running = 0.0
        for column in range(cells.shape[1]):
            running += cells[row, column]
            sums[row + 1, column + 1] = sums[row, column + 1] + running


def packed(
    blank: Scene, size: tuple[int, int], looks: Sequence[Sequence[Layer]], colours: Sequence[Layer]
) -> Scene:
    """A scene with the layers of each terminal, for a picture of `size`."""
    layers = [(terminal, layer) for terminal, look in enumerate(looks) for layer in look]
    layers += [(-1, layer) for layer in colours]
    shapes = [(layer.cells.shape[0] + 1, layer.cells.shape[1] + 1) for _, layer in layers]
    starts = np.cumsum([0, *(rows * columns for rows, columns in shapes)])
    sums, records = np.zeros(starts[-1]), np.zeros(len(layers), LAYER)
    owners, boxes = [blank.owners], [no_boxes()]
    for number, (terminal, layer) in enumerate(layers):
        rows, columns = layer.cells.shape
        table = sums[starts[number] : starts[number + 1]].reshape(shapes[number])
        integrate(np.ascontiguousarray(layer.cells, np.float32), table)
        scale, first_owner = (columns / size[0], rows / size[1]), NO_OWNER
        if layer.owners is not None:
            first_owner, own = sum(map(len, owners)), layer.owners.ravel()
            owners.append(np.where(own == NO_OWNER, own, own + sum(map(len, boxes))))
        records[number] = (starts[number], columns, rows, *scale, first_owner)
        boxes.append(layer.boxes.copy())
        boxes[-1][:, TERMINAL] = terminal
        boxes[-1][:, BOX] /= scale * 2
    first_layer = np.cumsum([0, *map(len, looks)], dtype=np.int64)
    return blank._replace(
        layers=records[: first_layer[-1]],
        colours=records[first_layer[-1] :],
        first_layer=first_layer,
        sums=sums,
        owners=np.concatenate(owners),
        sightings=np.concatenate(boxes),
        additive=np.array([bool(look) and all(one.owners is None for one in look) for look in looks], bool),
    )
