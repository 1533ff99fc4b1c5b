"""Where to look closely: the hits of seeds, and the areas that coarse labelling finds."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recognizers.patterns import poses
from recognizers.patterns.families import Family
from recognizers.patterns.labelling import Level, Sight
from recognizers.patterns.scanning import (
    BACKGROUND,
    MISFIT,
    SOLVED,
    SOURCE,
    TURN,
    WIDEST_TURN,
    scan,
    seed_table,
)
from recognizers.patterns.seeds import ACROSS, ALONG, FIXED, UNIT_ACROSS, UNIT_ALONG

AREA = -1  # in place of a family: any rigid pattern might fill the box
COARSEST_RUN = 9.0  # labels; a seed whose runs are all longer is seen at the next level
MOST_FROM_LEVEL = 3000
AREA_SIDES, AREA_FILL, AREA_MISFIT = (4, 56), 0.38, 0.15
SURENESS_WEIGHT = 0.08  # misfit that one of log-odds in the coarse labels makes up for
_SAMPLED = 0.45 * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
WHOLE_IMAGE_SHARES = (0.78, 1.0, 0.62)


class Candidates(NamedTuple):
    """Best first. A pose is that of the family's word; for an area, that of a square of side 1."""

    families: np.ndarray
    misfits: np.ndarray
    poses: np.ndarray  # with the changes of the free sizes after the rigid part
    boxes: np.ndarray

    def chosen(self, which: np.ndarray) -> "Candidates":
        return Candidates(*(column[which] for column in self))


class Scanner:
    def __init__(self, families: Sequence[Family], terminals: int) -> None:
        self.free = max((family.freedoms.shape[1] for family in families), default=0)
        entries = [(n, seed, family.tolerance) for n, family in enumerate(families) for seed in family.seeds]
        self.tables = [
            seed_table([e for e in entries if e[1].by_columns == way], terminals, self.free)
            for way in (False, True)
        ]
        # The last row serves areas.
        self.sizes = np.array([(family.word.width, family.word.height) for family in families] + [(1.0, 1.0)])
        self.growth = np.zeros((len(families) + 1, 2, self.free))
        for number, family in enumerate(families):
            self.growth[number, :, : family.freedoms.shape[1]] = family.growth
        self.aspects = np.array([f.members[0].aspect for f in families if f.members[0].is_rigid])
        widest = math.radians(max((family.tolerance.tilt for family in families), default=0))
        turns = math.ceil((widest - 1.4 * WIDEST_TURN) / (2 * WIDEST_TURN))
        self.turns = [2 * WIDEST_TURN * turn for turn in range(-turns, turns + 1)]

    def candidates(self, sight: Sight) -> Candidates:
        parts = [self._ranked(self._whole_image(sight.size), None)]
        for level in sight.levels():
            if level.labels.max() > BACKGROUND:
                hits = [hits for turn in self.turns for hits in self._hits(level, turn)]
                parts.append(self._ranked(np.concatenate([self._areas(level), *hits]), level))
        joined = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
        return joined.chosen(np.argsort(joined.misfits, kind="stable"))

    def _ranked(self, table: np.ndarray, level: Level | None) -> Candidates:
        """From rows of a family, a misfit and a pose."""
        families, misfits, placed = table[:, 0].astype(int), table[:, 1], table[:, 2:]
        sizes = self.sizes[families] + np.einsum(
            "naf,nf->na", self.growth[families], placed[:, poses.RIGID :]
        )
        sizes = sizes * np.exp(placed[:, [poses.LOG_UNIT]] + placed[:, [poses.LOG_STRETCH]] * [0.5, -0.5])
        cos, sin = np.abs(np.cos(placed[:, [poses.TILT]])), np.abs(np.sin(placed[:, [poses.TILT]]))
        halves = (cos * sizes + sin * sizes[:, ::-1]) / 2
        if level:
            misfits = misfits + level.step / np.sqrt(np.abs(sizes.prod(1)) + 1)  # a few labels fit by chance
        if level and level.odds is not None:
            points = ((placed[:, None, :2] + halves[:, None] * _SAMPLED) / level.step).astype(int)
            columns, rows = np.clip(points, 0, np.array(level.odds.shape[::-1]) - 1).transpose(2, 0, 1)
            misfits = misfits - SURENESS_WEIGHT * np.minimum(level.odds[rows, columns], 4).mean(1)
        boxes = np.c_[placed[:, :2] - halves, placed[:, :2] + halves]
        return Candidates(families, misfits, placed, boxes).chosen(sizes.min(1) > 0.5)

    def _hits(self, level: Level, turn: float) -> Iterator[np.ndarray]:
        labels, back = _turned(level.labels, turn)
        views = labels, cv2.transpose(labels)
        for by_columns, table in enumerate(self.tables):
            runs = level.finest, math.inf if level.is_top else COARSEST_RUN
            hits = scan(table, views[by_columns], views[1 - by_columns], runs)
            hits = hits[_best_of_each_place(hits, self.sizes)]
            solved, sign = hits[:, SOLVED:], -1 if by_columns else 1
            centres = solved[:, [ALONG, ACROSS][::sign]] @ back[:, :2].T + back[:, 2]
            along, across = np.log(solved[:, UNIT_ALONG]), np.log(solved[:, UNIT_ACROSS])
            yield np.c_[
                hits[:, [SOURCE, MISFIT]],
                centres * level.step,
                (along + across) / 2 + math.log(level.step),
                sign * (along - across),
                sign * hits[:, TURN] + turn,
                np.zeros(len(hits)),
                solved[:, FIXED:] / solved[:, [UNIT_ALONG]],
            ]

    def _areas(self, level: Level) -> np.ndarray:
        if not len(self.aspects):
            return self._boxes([], 0)
        shown = (level.labels != BACKGROUND).view(np.uint8)
        outlines = cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = []
        for outline in outlines:
            left, top, width, height = cv2.boundingRect(outline)
            side = min(width, height)
            if not AREA_SIDES[0] <= side <= AREA_SIDES[1] or cv2.contourArea(outline) < AREA_FILL * (
                width - 1
            ) * (height - 1):
                continue
            parts = [(0, 0, width, height)]
            if max(width, height) > 1.45 * side:  # perhaps things that touch: try each end
                parts += [(0, 0, side, side), (width - side, height - side, width, height)]
            boxes += [
                (np.add(part, (left - 0.2, top - 0.2, left + 0.2, top + 0.2))) * level.step for part in parts
            ]
        return self._boxes(boxes, AREA_MISFIT)

    def _whole_image(self, size: tuple[int, int]) -> np.ndarray:
        """A picture may be a crop of one thing."""
        boxes = [
            np.tile(size, 2) * (0.5 + share * np.array([-0.5, -0.5, 0.5, 0.5]))
            for share in WHOLE_IMAGE_SHARES
        ]
        return self._boxes(boxes, 2 * AREA_MISFIT)

    def _boxes(self, boxes: list[np.ndarray], misfit: float) -> np.ndarray:
        placed = [poses.upright(tuple(box), 1, 1) for box in boxes]
        rows = [
            [AREA, misfit, *pose, *[0] * self.free]
            for pose in placed
            if (np.abs(self.aspects - pose[poses.LOG_STRETCH]) < 0.45).any()
        ]
        return np.array(rows).reshape(-1, 2 + poses.RIGID + self.free)


def _best_of_each_place(hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Adjoining rows hit the same thing many times."""
    order = np.argsort(hits[:, MISFIT], kind="stable")
    sources, solved = hits[order, SOURCE].astype(np.int64), hits[order, SOLVED:]
    octave = np.round(4 * np.log2(solved[:, UNIT_ALONG]))
    cell = np.maximum(2 ** (octave / 4) * sizes[sources].min(1) / 5, 1)
    keys = sources
    for part in (octave, solved[:, ALONG] / cell, solved[:, ACROSS] / cell, solved[:, FIXED:].sum(1) / cell):
        keys = keys * 8191 + np.floor(part).astype(np.int64)
    return order[np.sort(np.unique(keys, return_index=True)[1])[:MOST_FROM_LEVEL]]


def _turned(labels: np.ndarray, turn: float) -> tuple[np.ndarray, np.ndarray]:
    """Labels in which things tilted by `turn` stand upright, and the map back from them."""
    if not turn:
        return labels, np.eye(3)[:2]
    height, width = labels.shape
    pose = np.array([width / 2, height / 2, 0, 0, turn, 0])
    size = np.ptp(poses.corners(pose, width, height), axis=0).astype(int) + 1
    back = poses.matrix(pose)
    back[:, 2] -= back[:, :2] @ size / 2
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(labels, back, tuple(size.tolist()), flags=flags, borderValue=(BACKGROUND,)), back
