"""Parsing an oblique photograph in its own plane, and mapping the word back."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve
from PIL import Image

from dsl.results import Node, corners_of
from recognizers.rectify import Plane, find_plane

Maps = Mapping[str, np.ndarray] | None


def straighten(
    picture: Image.Image, maps: Maps, corners: Sequence[Sequence[float]] | None
) -> tuple[Plane | None, Image.Image, Maps]:
    plane = find_plane(picture, corners)
    if plane is None:
        return None, picture, maps
    maps = maps and {
        name: _straight_map(np.asarray(given), plane, picture.size) for name, given in maps.items()
    }
    return plane, plane.straighten(picture), maps


def _straight_map(given: np.ndarray, plane: Plane, size: tuple[int, int]) -> np.ndarray:
    if given.ndim != 2 or not given.size or given.dtype.kind not in "buif":
        return given  # the evidence says what is wrong with it
    picture = Image.fromarray(given.astype(np.float32)).resize(size, Image.Resampling.NEAREST)
    return np.asarray(plane.straighten(picture, is_mask=True)).astype(given.dtype)


def map_back(node: Node, plane: Plane) -> Node:
    """Boxes become polygons in the photograph, with their bounds. Attributes stay those of the plane."""
    points = plane.to_original(np.array(node.polygon or corners_of(node.box)))
    return evolve(
        node,
        box=(*points.min(axis=0).tolist(), *points.max(axis=0).tolist()),
        polygon=tuple(map(tuple, points.tolist())),
        children=tuple(map_back(child, plane) for child in node.children),
    )
