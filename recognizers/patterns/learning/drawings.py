"""From a clean drawing to a small picture of terminals."""

from collections.abc import Callable

import cv2
import numpy as np

from recognizers.patterns.expressions import ANY

UNITS = 44  # along the longer side, unless the drawing lies on a coarser grid
LONGEST = 768
MOST_INKS, FLAT_SHARE = 16, 0.8
EDGING = 0.03  # of the longer side: an outermost line this thin is dropped, as photographs lose it
VIVID = 30.0  # chroma beyond which more makes little difference: navy is blue, not black


def inks_of(rgba: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """A drawing's flat colours, and the number of each pixel's (`ANY` where clear); None for a photograph."""
    if (zoom := LONGEST / max(rgba.shape)) < 1:
        size = [max(1, round(side * zoom)) for side in rgba.shape[1::-1]]
        rgba = cv2.resize(rgba, size, interpolation=cv2.INTER_NEAREST_EXACT)
    solid, rgb = rgba[..., 3] >= 128, rgba[..., :3].astype(np.float32)
    near = np.ones((2, 2), np.uint8)
    plain = solid & (cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, near).max(2) <= 6)
    left = rgb[plain if plain.sum() > 0.3 * solid.sum() else solid]
    inks: list[np.ndarray] = []
    total = len(left)
    while len(left) > 0.001 * total and len(inks) < MOST_INKS:
        bins = (left // 16).astype(int) @ (256, 16, 1)
        inks.append(np.median(left[bins == np.bincount(bins).argmax()], axis=0))
        left = left[np.abs(left - inks[-1]).max(1) > 24]
    if not inks:
        return np.zeros((0, 3)), np.full(solid.shape, ANY)
    distances = np.stack([np.abs(rgb - ink).max(2) for ink in inks])
    is_pure = distances.min(0) <= 8
    if is_pure[solid].mean() < FLAT_SHARE and not (~solid).any():
        return None
    # A blend at an edge may look like a third ink, so it may only take one that is beside it.
    beside = np.stack(
        [cv2.dilate((plain & (each <= 24)).astype(np.uint8), np.ones((7, 7), np.uint8)) for each in distances]
    )
    return np.array(inks), np.where(solid, (distances + 255 * ((beside == 0) & ~is_pure)).argmin(0), ANY)


def nearest_colours(inks: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """For each ink, the nearest colour; hue counts for more than lightness."""
    lab = cv2.cvtColor((np.vstack([inks, colours])[None] / 255).astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    lab[:, 1:] *= 2 * VIVID / np.hypot(np.linalg.norm(lab[:, 1:], axis=1, keepdims=True), VIVID)
    return np.linalg.norm(lab[: len(inks), None] - lab[len(inks) :], axis=2).argmin(1)


def without_page(numbers: np.ndarray, is_page: Callable[[int], bool]) -> np.ndarray:
    """Clear what surrounds a drawing that has no transparency."""
    corners = numbers[[0, 0, -1, -1], [0, -1, 0, -1]]
    border = np.concatenate([numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])
    page = int(corners[0])
    if page == ANY or (corners != page).any() or (border == page).mean() < 0.6 or not is_page(page):
        return numbers
    parts = cv2.connectedComponents(
        np.pad(numbers == page, 1, constant_values=True).astype(np.uint8), connectivity=4
    )[1]
    return np.where(parts[1:-1, 1:-1] == parts[0, 0], ANY, numbers)


def cropped(cells: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(cells != ANY)
    return cells[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] if len(rows) else cells


def drawn_cells(terminals: np.ndarray) -> np.ndarray:
    """The terminals of a drawing's pixels, on the coarsest grid that holds them, or else on the usual one."""
    terminals = cropped(terminals)
    height, width = terminals.shape
    for units in range(2, min(UNITS, max(height, width)) + 1):
        shape = _shape(terminals, units)
        cells = cv2.resize(terminals.astype(np.int16), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        again = cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        wrong = cv2.erode(
            (again != terminals).astype(np.uint8),
            np.ones((2, 2) if max(height, width) > 4 * units else (1, 1), np.uint8),
        )
        if wrong.mean() < 0.001 and abs(shape[0] * width / shape[1] / height - 1) < 0.02:
            return cells
    terminals = cropped(_without_edging(terminals))
    shape = _shape(
        terminals, max(UNITS, min(4 * UNITS, round(12 * max(terminals.shape) / min(terminals.shape))))
    )
    terminals = _without_hatching(terminals, round(0.85 * len(terminals) / shape[0]))
    symbols = np.unique(terminals)
    shares = np.stack(
        [
            cv2.resize((terminals == s).astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
            for s in symbols
        ]
    )
    return symbols[symmetric(shares).argmax(0)].astype(np.int16)


def symmetric(shares: np.ndarray, unlike: float = 0.012) -> np.ndarray:
    """Shares `[symbol, row, column]`, made equal to their mirror images where they nearly are."""
    for axis in (1, 2):
        mirrored = np.flip(shares, axis)
        if (np.abs(shares - mirrored).max(0) > 0.6).mean() < unlike / 4:
            shares = (shares + mirrored) / 2
    return shares


def _shape(terminals: np.ndarray, units: int) -> tuple[int, ...]:
    return tuple(max(1, round(side * units / max(terminals.shape))) for side in terminals.shape)


def _without_hatching(terminals: np.ndarray, cell: int) -> np.ndarray:
    """Fill the gaps, finer than a cell, that the commonest terminal leaves between strokes."""
    ground = terminals == np.bincount(terminals[terminals != ANY]).argmax()
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (cell | 1, cell | 1))
    filled = terminals.copy()
    for symbol in np.unique(terminals[~ground & (terminals != ANY)]):
        filled[
            ground & (cv2.morphologyEx((terminals == symbol).astype(np.uint8), cv2.MORPH_CLOSE, disc) > 0)
        ] = symbol
    return filled


def _without_edging(terminals: np.ndarray) -> np.ndarray:
    depth = cv2.distanceTransform(np.pad(terminals != ANY, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    reach = EDGING * max(terminals.shape)
    edge, within = terminals[(depth > 0) & (depth <= 2)], terminals[(depth > reach - 1) & (depth <= reach)]
    if not len(edge) or not len(within):
        return terminals
    outermost = np.bincount(edge).argmax()
    if (edge == outermost).mean() < 0.8 or (within == outermost).mean() > 0.5:
        return terminals
    return np.where((depth <= reach) & (terminals == outermost) | (depth <= 1), ANY, terminals)
