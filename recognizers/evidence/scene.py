"""One image's evidence, as arrays that kernels read."""

from typing import NamedTuple

import numpy as np

from recognizers.evidence.haar.boxes import HaarScene, blank_haar

# A layer is an integral image over the whole picture, at a resolution of its own.
LAYER = np.dtype(
    [
        ("start", np.int64),  # in `Scene.sums`
        ("columns", np.int64),
        ("rows", np.int64),
        ("x_scale", np.float64),  # cells a pixel
        ("y_scale", np.float64),
        ("owners", np.int64),  # start of its cells in `Scene.owners`, or NO_OWNER for a plain sum
    ]
)
NO_OWNER = -1

# Columns of candidates, sightings and matches.
TERMINAL, LEFT, TOP, RIGHT, BOTTOM, EVIDENCE = range(6)
BOX = slice(LEFT, EVIDENCE)


class Scene(NamedTuple):
    layers: np.ndarray  # LAYER; those of terminal t are first_layer[t]:first_layer[t + 1]
    first_layer: np.ndarray
    sums: np.ndarray
    owners: np.ndarray  # for each cell of a detector's layer, the nearest row of `sightings`
    sightings: np.ndarray  # the likely boxes of all layers
    matches: np.ndarray  # of patterns; those of terminal t are first_match[t]:first_match[t + 1]
    first_match: np.ndarray
    additive: np.ndarray  # whether a terminal's evidence is a sum over the pixels of its box
    colours: np.ndarray  # LAYER for red, green and blue, if any terminal is `Alike`
    haar: HaarScene


def no_boxes() -> np.ndarray:
    return np.zeros((0, 6))


def blank_scene(terminals: int) -> Scene:
    """A scene in which every box scores zero."""
    return Scene(
        layers=np.zeros(0, LAYER),
        first_layer=np.zeros(terminals + 1, np.int64),
        sums=np.zeros(0),
        owners=np.zeros(0, np.int32),
        sightings=no_boxes(),
        matches=no_boxes(),
        first_match=np.zeros(terminals + 1, np.int64),
        additive=np.zeros(terminals, np.bool_),
        colours=np.zeros(0, LAYER),
        haar=blank_haar(terminals),
    )
