"""Training a `Network` model from annotated boxes and the label picture of each.

No pixel is labelled by a person: a box's labels are its pattern's picture, laid over it and then
aligned by the network as it learns. All else in the annotated images is background.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from attrs import frozen
from torch.nn import functional

from recognizers.evidence.network import FIGURE, PATCH, coarse_input, fine_input
from recognizers.patterns import poses
from recognizers.patterns.references import Reference
from recognizers.patterns.training.networks import Labeller, coarse_network, exported, fine_network
from recognizers.patterns.training.views import UNKNOWN, Specimen, Studio, View, relit

FINE_STEPS, COARSE_STEPS = 20_000, 15_000
FINE_BATCH, MOSAIC, TILE = 32, 8, 64
STAGES = 7  # between them, labels are aligned again and mistakes are mined
MOST_GROUNDS, MOST_MISTAKES, MOST_MINED_SCENES = 4000, 12_000, 400
LONGEST_SPECIMEN = 96
REUSE = 3  # times that a coarse view is shown, under different light


@frozen
class Scene:
    """An annotated image, read on demand, and the label picture of each box in it, where that is known."""

    read: Callable[[], np.ndarray]
    things: tuple[tuple[poses.Box, np.ndarray | None], ...]


class Trainer:
    """`pictures` are painted and degraded too; `named_colours[channel]` is NaN where the name says none."""

    def __init__(
        self, scenes: Sequence[Scene], pictures: list[np.ndarray], named_colours: np.ndarray, seed: int = 0
    ) -> None:
        self.rng = np.random.default_rng(seed)
        torch.manual_seed(seed)
        self.specimens: list[Specimen] = []
        self.grounds: list[np.ndarray] = []
        self.scenes = [scene for scene in scenes if self._collect(scene, len(scenes))]
        self.grounds = self.grounds or list(self.rng.integers(256, size=(50, 6, 6, 3), dtype=np.uint8))
        self.mistakes: list[np.ndarray] = []
        self.palette = _palette(self.specimens, named_colours)
        palettes = [self.palette, np.where(np.isnan(named_colours), self.palette, named_colours)]
        studio = partial(Studio, pictures, palettes, self.grounds, rng=self.rng)
        self.near = studio(side=PATCH, sizes=(0.76 * FIGURE, 1.2 * FIGURE), drift=1.8)
        self.far = studio(side=TILE, sizes=(13, 64), drift=7)
        self.coarse, self.fine = coarse_network(len(self.palette)), fine_network(len(self.palette))

    def train(self, effort: float = 1.0, report: Callable[[float], object] = lambda done: None) -> None:
        share = effort * min(1.0, 0.3 + len(self.specimens) / 1000)
        fine_steps, coarse_steps = (math.ceil(share * steps / STAGES) for steps in (FINE_STEPS, COARSE_STEPS))
        fine, coarse = _Descent(self.fine, STAGES * fine_steps), _Descent(self.coarse, STAGES * coarse_steps)
        batches = self._coarse_batches(min(20, coarse_steps))
        for stage in range(STAGES):
            for _ in range(fine_steps):
                fine.step(*self._fine_batch(photographed=0.45 if stage else 0.1))
            if self.near.pictures:
                self._align_specimens()
                self.palette[:] = _palette(self.specimens, self.palette)
            for _ in range(coarse_steps):
                coarse.step(*next(batches))
            if stage < STAGES - 1:
                self._mine(math.ceil(min(1.0, effort) * MOST_MINED_SCENES))
            report((stage + 1) / STAGES)

    def arrays(self, channels: list[str]) -> dict[str, np.ndarray]:
        """What a model file holds."""
        graphs = {"coarse": exported(self.coarse), "fine": exported(self.fine)}
        stored = {name: np.frombuffer(graph, np.uint8) for name, graph in graphs.items()}
        return {"channels": np.array(channels), **stored}

    def _collect(self, scene: Scene, scenes: int) -> bool:
        """Keep a scene's specimens and some of its background; say whether it has any."""
        pixels = scene.read()
        height, width = pixels.shape[:2]
        boxes = [box for box, _ in scene.things]
        self.specimens += [
            _specimen(pixels, box, picture, boxes) for box, picture in scene.things if picture is not None
        ]
        side, kept = min(3 * TILE, min(height, width) // 2), len(self.grounds)
        for _ in range(min(40, 3 * MOST_GROUNDS // scenes + 1) if side >= TILE // 2 else 0):
            left, top = self.rng.integers(width - side), self.rng.integers(height - side)
            if not _touches((left, top, left + side, top + side), boxes):
                self.grounds.append(
                    cv2.resize(
                        pixels[top : top + side, left : left + side],
                        (2 * TILE, 2 * TILE),
                        interpolation=cv2.INTER_AREA,
                    )
                )
        return len(self.grounds) > kept

    def _view(self, studio: Studio, photographed: float, empty: float) -> View:
        draw = self.rng.random()
        if draw < empty:
            if not self.mistakes or self.rng.random() < 0.3:
                return studio.background()
            return self._mistake(studio.side)
        if self.specimens and (draw < empty + photographed or not studio.pictures):
            return studio.photographed(self.specimens[self.rng.integers(len(self.specimens))])
        return studio.painted()

    def _mistake(self, side: int) -> View:
        pixels = self.mistakes[self.rng.integers(len(self.mistakes))]
        span = int(self.rng.integers(20, TILE) if side == PATCH else self.rng.integers(TILE - 12, TILE + 12))
        top, left = (len(pixels) - span) // 2 + self.rng.integers(-2, 3, 2)
        view = cv2.resize(pixels[top : top + span, left : left + span], (side, side))
        return view[:, :: self.rng.choice([1, -1])], np.zeros((side, side), np.uint8)

    def _fine_batch(self, photographed: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pixels, labels = map(
            np.stack,
            zip(*(self._view(self.near, photographed, 0.14) for _ in range(FINE_BATCH)), strict=True),
        )
        weights = np.where(labels > 0, 1.0, 0.5).astype(np.float32)
        return fine_input(relit(pixels, self.rng)), labels, weights

    def _coarse_batches(self, pool: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Mosaics of views, so that few pixels lie at a border, as in a whole image."""
        count = MOSAIC * MOSAIC
        while True:
            views = [self._view(self.far, 0.35, 0.42) for _ in range(pool * count)]
            pixels = np.stack([view for view, _ in views])
            labels = np.stack([_parted(labels) for _, labels in views])
            areas = ((labels > 0) & (labels != UNKNOWN)).sum((1, 2), keepdims=True)
            weights = np.where(labels > 0, (400 / (areas + 1)).clip(1, 8), 1).astype(np.float32)
            for _ in range(REUSE):
                for chosen in self.rng.permutation(len(views)).reshape(-1, count):
                    planes = coarse_input(_mosaic(relit(pixels[chosen], self.rng)))
                    yield planes[None], _mosaic(labels[chosen])[None], _mosaic(weights[chosen])[None]

    def _align_specimens(self) -> None:
        limits = poses.limits(stretch=0.8, tilt=20)
        references: dict[int, Reference] = {}
        for specimen in self.specimens:
            rows, columns = specimen.picture.shape
            if id(specimen.picture) not in references:
                cells = specimen.picture[1::2, 1::2] if min(rows, columns) > 1 else specimen.picture
                references[id(specimen.picture)] = Reference.of(cells, columns, rows)
            zoom = FIGURE / max(rows, columns) / math.exp(specimen.pose[poses.LOG_UNIT])
            x, y = PATCH / 2 - zoom * specimen.pose[:2]
            affine = np.array([[zoom, 0, x + zoom / 2 - 0.5], [0, zoom, y + zoom / 2 - 0.5]])
            patch = cv2.warpAffine(specimen.pixels, affine, (PATCH, PATCH), borderMode=cv2.BORDER_REPLICATE)
            maps = _probabilities(self.fine, fine_input(patch[None]))[1:]
            start = poses.zoomed(specimen.pose, zoom, x, y)
            pose = references[id(specimen.picture)].aligned(maps, start, limits)
            if (
                np.abs(poses.corners(pose, columns, rows) - poses.corners(start, columns, rows)).max()
                < 0.25 * FIGURE
            ):
                specimen.pose = poses.zoomed(pose, 1 / zoom, -x / zoom, -y / zoom)

    def _mine(self, scenes: int) -> None:
        """Keep the places where the coarse network most wrongly sees something."""
        margin = TILE // 2 + 10
        for index in self.rng.permutation(len(self.scenes))[:scenes]:
            scene = self.scenes[index]
            zoom = self.rng.choice([1, 1, 1, 0.5, 0.5, 0.25, 0.125])
            pixels = cv2.resize(scene.read(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            height, width = (length // 16 * 16 for length in pixels.shape[:2])
            if not height * width:
                continue
            seen = 1 - _probabilities(self.coarse, coarse_input(pixels[:height, :width])[None])[0]
            seen = cv2.blur(seen, (7, 7))
            rows, columns = np.nonzero(
                (seen == cv2.dilate(seen, np.ones((15, 15), np.uint8))) & (seen > 0.05)
            )
            padded = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_REFLECT)
            boxes = [box for box, _ in scene.things]
            for peak in np.argsort(-seen[rows, columns])[:8]:
                x, y = 2 * columns[peak], 2 * rows[peak]
                if not _touches(
                    tuple(np.array([x - margin, y - margin, x + margin, y + margin]) / zoom), boxes
                ):
                    self.mistakes.append(padded[y : y + 2 * margin, x : x + 2 * margin].copy())
        del self.mistakes[:-MOST_MISTAKES]


class _Descent:
    def __init__(self, network: Labeller, steps: int) -> None:
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimiser, 5e-3, steps + 20, pct_start=0.1)

    def step(self, planes: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        self.network.train()
        targets = torch.from_numpy(labels).long()
        losses = functional.cross_entropy(
            _logits(self.network, planes), targets, ignore_index=UNKNOWN, reduction="none"
        )
        self.optimiser.zero_grad()
        (losses * torch.from_numpy(weights)).mean().backward()
        self.optimiser.step()
        self.schedule.step()


def _logits(network: Labeller, planes: np.ndarray) -> torch.Tensor:
    """The background's come first, and are zero."""
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        odds = network(torch.from_numpy(planes).contiguous(memory_format=torch.channels_last))
    return functional.pad(odds.float().contiguous(), (0, 0, 0, 0, 1, 0))


def _probabilities(network: Labeller, planes: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return _logits(network.eval(), planes)[0].softmax(0).numpy()


def _specimen(pixels: np.ndarray, box: poses.Box, picture: np.ndarray, boxes: list[poses.Box]) -> Specimen:
    length = max(box[2] - box[0], box[3] - box[1])
    left, top = (max(0, int(edge - 1.5 * length)) for edge in box[:2])
    around = pixels[top : int(box[3] + 1.5 * length), left : int(box[2] + 1.5 * length)]
    zoom = min(1.0, LONGEST_SPECIMEN / length)
    around = cv2.resize(around, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    def moved(box: poses.Box) -> poses.Box:
        return (box[0] - left) * zoom, (box[1] - top) * zoom, (box[2] - left) * zoom, (box[3] - top) * zoom

    view = (0, 0, around.shape[1], around.shape[0])
    others = [moved(other) for other in boxes if other != box and _touches(view, [moved(other)])]
    return Specimen(around, picture, poses.upright(moved(box), *picture.shape[::-1]), others)


def _palette(specimens: list[Specimen], named_colours: np.ndarray) -> np.ndarray:
    """Each channel's usual colour in good light, from the larger specimens."""
    found: list[list[np.ndarray]] = [[] for _ in named_colours]
    for specimen in sorted(specimens, key=lambda specimen: -specimen.pixels.size)[
        : max(50, len(specimens) // 5)
    ]:
        labels = specimen.labels(np.eye(3)[:2], max(specimen.pixels.shape))
        labels = labels[: specimen.pixels.shape[0], : specimen.pixels.shape[1]]
        present = [label for label in np.unique(labels) if 0 < label < UNKNOWN]
        colours = [np.median(specimen.pixels[labels == label], axis=0) for label in present]
        for label, colour in zip(present, colours, strict=True):
            found[label - 1].append(colour * 230 / (np.max(colours) + 1))
    fallback = np.nan_to_num(named_colours, nan=128)
    return np.array(
        [np.median(colours, axis=0) if colours else fallback[n] for n, colours in enumerate(found)]
    )


def _touches(box: tuple[float, ...], boxes: list[poses.Box]) -> bool:
    return any(
        box[0] < right and left < box[2] and box[1] < bottom and top < box[3]
        for left, top, right, bottom in boxes
    )


def _parted(labels: np.ndarray) -> np.ndarray:
    """Labels for every second pixel, drawn in from the outline so that things which touch stay apart."""
    return np.where(cv2.erode(labels, np.ones((2, 2), np.uint8)) > 0, labels, 0)[1::2, 1::2]


def _mosaic(tiles: np.ndarray) -> np.ndarray:
    side = tiles.shape[1]
    return (
        tiles.reshape(MOSAIC, MOSAIC, *tiles.shape[1:])
        .swapaxes(1, 2)
        .reshape(MOSAIC * side, MOSAIC * side, *tiles.shape[3:])
    )
