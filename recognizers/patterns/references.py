"""Reference pictures, and the points by which they are aligned."""

import cv2
import numpy as np
from attrs import frozen

from recognizers.patterns.alignment import align, observe
from recognizers.patterns.expressions import ANY
from recognizers.patterns.poses import RIGID

MANY_POINTS = 900  # beyond this, every second one is enough
RIM = 2  # cells around a picture that should differ from its edge


@frozen(eq=False)
class Reference:
    """A word as cells of terminals, with its size in units.

    Points are the cells near a transition, and a rim just outside. `wanted` is 1 where the point's
    symbol should be seen, and 0 on the rim, which keeps a word from shrinking into its own colours.
    """

    cells: np.ndarray
    width: float
    height: float
    places: np.ndarray  # [point, axis]: a coordinate, then its slope in each free size
    symbols: np.ndarray
    wanted: np.ndarray
    is_inner: np.ndarray  # away from the outline

    @classmethod
    def of(
        cls, cells: np.ndarray, width: float, height: float, slopes: np.ndarray | None = None
    ) -> "Reference":
        """`slopes[row, column, axis, free]` says how each cell moves with the free sizes."""
        padded = np.pad(cells.astype(np.int16), RIM, constant_values=ANY)
        near = np.ones((3, 3), np.uint8)
        spread = padded
        for _ in range(RIM):
            spread = np.where(spread == ANY, cv2.dilate(spread, near), spread)
        chosen = (spread != ANY) & (
            cv2.dilate(padded, near, iterations=4) != cv2.erode(padded, near, iterations=4)
        )
        if chosen.sum() > MANY_POINTS:
            chosen[::2, ::2] = chosen[1::2, 1::2] = False
        rows, columns = np.nonzero(chosen)
        places = np.zeros((len(rows), 2, 1 if slopes is None else 1 + slopes.shape[3]), np.float32)
        places[:, 0, 0] = width * ((columns - RIM + 0.5) / cells.shape[1] - 0.5)
        places[:, 1, 0] = height * ((rows - RIM + 0.5) / cells.shape[0] - 0.5)
        if slopes is not None:
            inner = (rows - RIM).clip(0, cells.shape[0] - 1), (columns - RIM).clip(0, cells.shape[1] - 1)
            places[:, :, 1:] = slopes[inner]
        is_inner = cv2.erode(padded, near, iterations=RIM)[chosen] != ANY
        return cls(
            cells, width, height, places, spread[chosen], (padded[chosen] != ANY).astype(np.float32), is_inner
        )

    def aligned(
        self, maps: np.ndarray, pose: np.ndarray, limits: np.ndarray, soft: bool = False, steps: int = 12
    ) -> np.ndarray:
        """A better pose near this one, with a change for each free size at its end.

        If `soft`, background may be something in front, so it does not push the inner points away.
        """
        symbols = self.symbols
        if soft:
            symbols = symbols + self.is_inner * np.int16(len(maps))
            maps = np.concatenate([maps, maps + (1 - maps.sum(0))])
        moved = np.zeros(RIGID + self.places.shape[2] - 1)
        moved[:RIGID] = pose[:RIGID]
        np.clip(moved, -limits, limits, out=moved)
        room = np.empty((len(moved) + 1, len(moved) + 1))
        align(maps, self.places, symbols, self.wanted, limits, steps, moved, room)
        return moved

    def seen(self, maps: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """Each terminal's probability under each cell; -1 outside the maps."""
        under = np.empty((len(maps), *self.cells.shape), np.float32)
        observe(maps, pose, self.width, self.height, under)
        return under
