"""Annotated boxes as evidence, for parsing the truth."""

from collections.abc import Collection

import numpy as np

from recognizers.evidence.layers import Layer, packed
from recognizers.evidence.scene import EVIDENCE, NO_OWNER, TERMINAL, Scene, blank_scene

_EXACT = 30.0  # nats for a box that is just as annotated
_ABSENT = 20.0  # nats against any box of a terminal that has annotations


def labelled_scene(
    terminals: int, labelled: Collection[int], size: tuple[int, int], boxes: np.ndarray
) -> tuple[Scene, np.ndarray]:
    """The scene and the candidates for rows of terminal and box."""
    matches = np.column_stack([boxes, np.full(len(boxes), _EXACT + _ABSENT)])
    matches = matches[np.argsort(matches[:, TERMINAL], kind="stable")]
    against = Layer(np.full((1, 1), -_ABSENT), owners=np.full((1, 1), NO_OWNER, np.int32))
    scene = packed(blank_scene(terminals), size, [[against] * (t in labelled) for t in range(terminals)], [])
    first_match = np.searchsorted(matches[:, TERMINAL], np.arange(terminals + 1))
    candidates = matches.copy()
    candidates[:, EVIDENCE] = _EXACT
    return scene._replace(matches=matches, first_match=first_match), candidates
