"""Label pictures that no grammar holds, so that the networks learn colours and not a list of patterns."""

import string

import cv2
import numpy as np

from recognizers.patterns.expressions import ANY

SIDE = 96
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX)


def invent(pictures: list[np.ndarray], channels: int, rng: np.random.Generator) -> np.ndarray:
    """A picture of channel numbers: one of `pictures` altered, or a plain geometric figure."""
    picture = pictures[rng.integers(len(pictures))]
    kind = rng.random()
    if kind < 0.16:
        return _stripes(channels, rng)
    if kind < 0.4:
        picture = _plate(channels, rng)
    elif kind < 0.55:
        picture = np.append(rng.permutation(channels), ANY).astype(np.int16)[picture]
    picture = np.ascontiguousarray(
        np.rot90(picture, int(rng.integers(4)) if rng.random() < 0.3 else 0)
    ).copy()
    return _with_new_middle(picture, channels, rng) if rng.random() < 0.85 else picture


def _stripes(channels: int, rng: np.random.Generator) -> np.ndarray:
    colours = rng.permutation(channels)[: rng.integers(2, 4)]
    rows, columns = np.ogrid[: int(SIDE * 2 ** rng.uniform(-3.6, 0)), :SIDE]
    pitch = rng.integers(8, 40)
    turn = (columns + rng.choice([0, 0, 0, 1, -1]) * rows) // pitch + rng.choice([0, 0, 1]) * (rows // pitch)
    return np.ascontiguousarray(np.rot90(colours[turn % len(colours)], int(rng.integers(2))), np.int16)


def _plate(channels: int, rng: np.random.Generator) -> np.ndarray:
    """A regular polygon or a disc, with a border."""
    picture = np.full((SIDE, SIDE), ANY, np.int16)
    sides = rng.choice([3, 4, 4, 4, 4, 5, 6, 8, 40])
    angles = np.pi * (0.5 + (2 * np.arange(sides) + (rng.random() < 0.7)) / sides)
    outline = np.c_[np.cos(angles), np.sin(angles)]
    outline *= SIDE / 2 / np.abs(outline).max()
    for colour, share in zip(rng.integers(channels, size=2), (1, rng.uniform(0.35, 0.92)), strict=True):
        cv2.fillPoly(picture, [(SIDE / 2 + share * outline).astype(np.int32)], (int(colour),))
    return cv2.resize(
        picture,
        (SIDE, rng.choice([SIDE, int(rng.integers(SIDE // 2, SIDE))])),
        interpolation=cv2.INTER_NEAREST,
    )


def _with_new_middle(picture: np.ndarray, channels: int, rng: np.random.Generator) -> np.ndarray:
    depth = cv2.distanceTransform(np.pad(picture != ANY, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius, middle = depth.max(), depth > 0.3 * depth.max()
    y, x = map(int, np.unravel_index(depth.argmax(), depth.shape))
    ground = np.bincount(picture[middle]).argmax()
    common = np.bincount(picture[middle], minlength=channels) + 60.0
    common[ground] = 1e-9
    ink = int(rng.choice(channels, p=common / common.sum()))
    marks: np.ndarray = np.zeros(picture.shape, np.uint8)
    if rng.random() < 0.45:
        text = "".join(rng.choice(list(string.digits * 3 + string.ascii_uppercase), rng.integers(1, 4)))
        font, weight = _FONTS[rng.integers(2)], int(rng.integers(7, 13))
        (width, height), _ = cv2.getTextSize(text, font, 2, weight)
        page = np.zeros((height + 12, width + 4), np.uint8)
        cv2.putText(page, text, (2, height + 4), font, 2, (1,), weight)
        across, down = radius * min(1.25, 0.55 * len(text)) / page.shape[1], radius * 0.9 / page.shape[0]
        onto = np.array(
            [[across, 0, x - across * page.shape[1] / 2], [0, down, y - down * page.shape[0] / 2]]
        )
        marks = cv2.warpAffine(page, onto, marks.shape[::-1], flags=cv2.INTER_NEAREST)
    else:
        for _ in range(rng.integers(1, 5)):
            points = (np.array([x, y]) + radius * rng.uniform(-0.65, 0.65, (rng.integers(2, 5), 2))).astype(
                np.int32
            )
            if rng.random() < 0.3:
                cv2.fillPoly(marks, [points], (1,))
            cv2.polylines(marks, [points], False, (1,), int(rng.integers(3, 10)))
    picture[middle] = np.where(marks[middle], ink, ground)
    return picture
