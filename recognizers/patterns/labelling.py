"""From pixels to terminals: coarsely over a pyramid of the whole image, finely around a candidate."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from attrs import evolve
from PIL import Image

from recognizers.errors import InputError
from recognizers.evidence.looks import Alike, Colour, Look, Network
from recognizers.evidence.network import COARSE_STRIDE, FINE_MULTIPLE, NetworkModel, probabilities
from recognizers.jit import entry
from recognizers.patterns import poses
from recognizers.patterns.colours import SHADE, Light, Palette, bridged, table_colours, table_indices
from recognizers.patterns.expressions import ANY
from recognizers.patterns.references import Reference
from recognizers.patterns.scanning import BACKGROUND

MOST_PIXELS = {True: 9_000_000, False: 3_200_000}  # scanned, with a network and without
SPARED_LEVEL = 200_000  # pixels; a network spans two octaves, so of larger levels it sees every second one
SMALLEST_LEVEL = 40  # pixels along the longer side
FAINTEST = -1.6  # log-odds at which coarse labelling still names a terminal
LEAST_LIT_RUN = 2.5  # pixels; thinner runs are too easily met by chance to be allowed other light


class Level(NamedTuple):
    labels: np.ndarray
    step: float  # pixels of the image to one label
    finest: float  # the shortest runs worth reading here
    is_top: bool
    odds: np.ndarray | None = None  # the log-odds of each label, where they say more than its name


class Patch(NamedTuple):
    """The terminals' probabilities over part of the image, at `zoom` times its size."""

    maps: np.ndarray
    pixels: np.ndarray
    zoom: float
    left: float
    top: float
    clarity: float
    lenient: np.ndarray  # the maps that errors are read from

    def inner(self, pose: np.ndarray) -> np.ndarray:
        return poses.zoomed(pose, self.zoom, -self.left * self.zoom, -self.top * self.zoom)

    def outer(self, pose: np.ndarray) -> np.ndarray:
        return poses.zoomed(pose, 1 / self.zoom, self.left, self.top)


class Labeller:
    """Terminals that compete for pixels. The others of the grammar keep their numbers, and are never seen."""

    def __init__(self, looks: Sequence[Look], used: set[int]) -> None:
        self.count, self.used = len(looks), sorted(used)
        self.colours: list[tuple[int, float, Colour]] = []
        networks: dict[Path, list[tuple[int, float, Network]]] = defaultdict(list)
        others = []
        for terminal in self.used:
            look = looks[terminal]
            if all(isinstance(term.source, Alike) for term in look.terms):
                raise InputError(
                    f"`{look.terminal}` has no look after `~`, so no pattern with it can be found"
                )
            for term in look.terms:
                if isinstance(term.source, Colour):
                    self.colours.append((terminal, term.weight, term.source))
                elif isinstance(term.source, Network):
                    networks[term.source.file].append((terminal, term.weight, term.source))
            others.append(
                evolve(
                    look,
                    terms=tuple(t for t in look.terms if not isinstance(t.source, Colour | Network | Alike)),
                )
            )
        self.palette = Palette([colour for *_, colour in self.colours]) if self.colours else None
        self.networks = []
        for file, uses in networks.items():
            model = NetworkModel(file)
            self.networks.append(
                (model, [(t, w, model.channel(looks[t].terminal, source.channel)) for t, w, source in uses])
            )
        self.mapped = {
            look.terminal: terminal for terminal, look in zip(self.used, others, strict=True) if look.terms
        }
        if self.mapped:
            from recognizers.evidence.prepare import Evidence

            self.evidence = Evidence([look for look in others if look.terms])
        self.is_soft = bool(self.networks)
        self.table = None
        if self.palette and not self.networks and not self.mapped:
            self.table = np.stack(
                [
                    _hard_labels(_summed(self.colour_terms(table_colours(), light)))[0][0]
                    for light in (Light(), SHADE)
                ]
            )

    def colour_terms(self, pixels: np.ndarray, light: Light) -> list[tuple[int, float, np.ndarray]]:
        planes: Iterable[np.ndarray] = self.palette.log_odds(pixels, light) if self.palette else []
        return [
            (terminal, weight, plane)
            for (terminal, weight, _), plane in zip(self.colours, planes, strict=True)
        ]


class Sight:
    """One image as a labeller sees it. Coordinates are the image's own."""

    def __init__(
        self,
        labeller: Labeller,
        image: Image.Image,
        maps: Mapping[str, np.ndarray] | None,
        effort: float = 1.0,
    ) -> None:
        self.labeller, self.size, self.effort = labeller, image.size, effort
        most = MOST_PIXELS[bool(labeller.networks)] * max(effort, 1.0)
        self.first_step = math.ceil(math.sqrt(image.width * image.height / most))
        self.pyramid = [np.asarray(image.reduce(self.first_step) if self.first_step > 1 else image)]
        while (
            max(shape := self.pyramid[-1].shape[:2]) >= SMALLEST_LEVEL * (1.5 if labeller.networks else 2)
            and min(shape) > 1
        ):
            even = self.pyramid[-1][: shape[0] // 2 * 2, : shape[1] // 2 * 2]
            self.pyramid.append(
                cv2.resize(even, (shape[1] // 2, shape[0] // 2), interpolation=cv2.INTER_AREA)
            )
        self.given: dict[int, np.ndarray] = {}
        if labeller.mapped:
            for name, picture in labeller.evidence.pictures(labeller.evidence.prepare(image, maps)).items():
                chance = picture.clip(0.01, 0.99)
                self.given[labeller.mapped[name]] = np.log(chance / (1 - chance))

    def levels(self) -> Iterator[Level]:
        labeller = self.labeller
        for number, pixels in enumerate(self.pyramid):
            step, is_top = self.first_step * 2.0**number, number == len(self.pyramid) - 1
            if labeller.table is not None and labeller.palette:
                plain, shaded = labeller.table.take(table_indices(pixels), axis=1)
                yield Level(plain, step, 2.0 if number else 0.0, is_top)
                yield Level(shaded, step, LEAST_LIT_RUN, is_top)
                yield Level(
                    labeller.table[0].take(table_indices(labeller.palette.evened(pixels))),
                    step,
                    LEAST_LIT_RUN,
                    is_top,
                )
                continue
            if labeller.networks and number % 2 and pixels.size > 3 * SPARED_LEVEL * self.effort:
                continue
            terms = []
            for model, uses in labeller.networks:
                odds = model.coarse(pixels)
                terms += [(terminal, weight, odds[channel]) for terminal, weight, channel in uses]
            stride = COARSE_STRIDE if labeller.networks else 1
            pixels = pixels[::stride, ::stride]
            terms += labeller.colour_terms(pixels, Light()) + self._given_terms(
                0, 0, 1 / step / stride, pixels.shape
            )
            labels, odds = _hard_labels(_summed(terms))
            yield Level(labels, step * stride, 1.5 if number else 0.0, is_top, odds)

    def patch(self, box: poses.Box, zoom: float, light: Light | None = None) -> Patch:
        """Label a box finely. The maps end where the image does."""
        labeller = self.labeller
        multiple = FINE_MULTIPLE if labeller.networks else 1
        # Runs of a pixel or two must not be blended, and their ends are known to half a pixel at best.
        is_crisp = labeller.table is not None and light is None and zoom > 1
        zoom = max(3, round(zoom)) if is_crisp else zoom
        width, height = (
            multiple * max(1, math.ceil(side * zoom / multiple - 0.2))
            for side in (box[2] - box[0], box[3] - box[1])
        )
        left, top = (
            round((box[0] + box[2]) * zoom / 2 - width / 2) / zoom,
            round((box[1] + box[3]) * zoom / 2 - height / 2) / zoom,
        )
        level = min(max(math.floor(math.log2(1.25 / zoom / self.first_step)), 0), len(self.pyramid) - 1)
        shrink = 1 / (self.first_step * 2**level)
        pixels = _cut(
            self.pyramid[level], left * shrink, top * shrink, (zoom / shrink,) * 2, (height, width), is_crisp
        )
        terms = labeller.colour_terms(pixels, light or Light()) + self._given_terms(
            left, top, zoom, pixels.shape
        )
        for model, uses in labeller.networks:
            odds = model.fine(pixels[None])[0]
            terms += [(terminal, weight, odds[channel]) for terminal, weight, channel in uses]
        summed, absent = _summed(terms), np.full((height, width), -np.inf, np.float32)
        maps = probabilities(np.stack([summed.get(terminal, absent) for terminal in range(labeller.count)]))
        if labeller.table is not None and light:
            maps = bridged(maps, 3 if zoom < 1 else 5)
        x, y = (min(max(0, round(-edge * zoom)), side - 1) for edge, side in ((left, width), (top, height)))
        right, bottom = (
            max(x + 1, round((self.size[0] - left) * zoom)),
            max(y + 1, round((self.size[1] - top) * zoom)),
        )
        maps = np.ascontiguousarray(maps[:, y:bottom, x:right])
        lenient = (
            np.stack([cv2.dilate(each, np.ones((3, 3), np.uint8)) for each in maps]) if is_crisp else maps
        )
        return Patch(
            maps,
            pixels[y:bottom, x:right],
            zoom,
            left + x / zoom,
            top + y / zoom,
            light.clarity if light else 1.0,
            lenient,
        )

    def light(self, patch: Patch, reference: Reference, pose: np.ndarray) -> Light | None:
        """The light that best explains the colours under a reference, if the terminals are colours."""
        if not self.labeller.palette:
            return None
        planes = np.ascontiguousarray(patch.pixels.transpose(2, 0, 1), np.float32)
        under = reference.seen(planes, patch.inner(pose))
        cells = np.where(under[0] >= 0, reference.cells, ANY)
        shown = {
            number: np.median(under[:, cells == terminal], axis=1)
            for number, (terminal, _, _) in enumerate(self.labeller.colours)
            if (cells == terminal).any()
        }
        return (
            self.labeller.palette.light(np.array(list(shown.values())), np.array(list(shown)))
            if shown
            else None
        )

    def _given_terms(
        self, left: float, top: float, zoom: float, shape: tuple[int, ...]
    ) -> list[tuple[int, float, np.ndarray]]:
        terms = []
        for terminal, odds in self.given.items():
            across, down = odds.shape[1] / self.size[0], odds.shape[0] / self.size[1]
            terms.append(
                (terminal, 1.0, _cut(odds, left * across, top * down, (zoom / across, zoom / down), shape))
            )
        return terms


def _cut(
    pixels: np.ndarray,
    left: float,
    top: float,
    zoom: tuple[float, ...],
    shape: tuple[int, ...],
    is_crisp: bool = False,
) -> np.ndarray:
    # OpenCV puts whole numbers at the centres of pixels.
    back = np.array(
        [[1 / zoom[0], 0, left + 0.5 / zoom[0] - 0.5], [0, 1 / zoom[1], top + 0.5 / zoom[1] - 0.5]]
    )
    flags = (cv2.INTER_NEAREST if is_crisp else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, back, (shape[1], shape[0]), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _summed(terms: list[tuple[int, float, np.ndarray]]) -> dict[int, np.ndarray]:
    odds: dict[int, np.ndarray] = {}
    for terminal, weight, plane in terms:
        weighted = plane if weight == 1 else weight * plane
        odds[terminal] = odds[terminal] + weighted if terminal in odds else weighted
    return odds


def _hard_labels(odds: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest terminal of each pixel, and its log-odds."""
    shape = next(iter(odds.values())).shape
    labels, best = np.full(shape, BACKGROUND, np.int16), np.full(shape, FAINTEST, np.float32)
    for terminal, plane in odds.items():
        _claim(terminal, np.ascontiguousarray(plane, np.float32).ravel(), best.ravel(), labels.ravel())
    return labels, best


@entry
def _claim(terminal: int, odds: np.ndarray, best: np.ndarray, labels: np.ndarray) -> None:
    for pixel in range(len(labels)):
        labels[pixel] = terminal if odds[pixel] > best[pixel] else labels[pixel]
        best[pixel] = max(best[pixel], odds[pixel])
