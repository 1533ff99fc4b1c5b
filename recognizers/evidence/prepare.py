"""From an image to its scene, for the terminals of one grammar."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from recognizers.errors import InputError
from recognizers.evidence.boxes import score_boxes
from recognizers.evidence.colour import colour_maps
from recognizers.evidence.haar.prepare import HaarEvidence
from recognizers.evidence.layers import Layer, packed
from recognizers.evidence.looks import Alike, Colour, Haar, Look, Map, Model, Network, Onnx, Source
from recognizers.evidence.onnx import MAP_TRUST, OnnxModel, at_most, resized
from recognizers.evidence.regions import Trust, region_layers
from recognizers.evidence.scene import BOX, EVIDENCE, NO_OWNER, TERMINAL, Scene, blank_scene, no_boxes

if TYPE_CHECKING:
    from recognizers.evidence.network import NetworkModel

_COLOUR_TRUST = Trust(worth=60, least_cells=24, least_share=0.4)
_MOST_CELLS = 2_000_000  # of one map
_MOST_CELLS_IN_ALL = 12_000_000
_APPEARANCE_CELLS = 100_000

Use = tuple[int, float, Source]  # terminal, weight, source


class Evidence:
    """Loads the models once. Its methods may be called from several threads."""

    def __init__(self, looks: Sequence[Look]) -> None:
        self._names = [look.terminal for look in looks]
        # Terms that are worked out together: all colours, all maps, and those of each model.
        self._groups: dict[tuple[type, Path | None, int | None], list[Use]] = defaultdict(list)
        for terminal, look in enumerate(looks):
            for term in look.terms:
                key = (
                    type(term.source),
                    getattr(term.source, "file", None),
                    getattr(term.source, "side", None),
                )
                self._groups[key].append((terminal, term.weight, term.source))
        self._networks = {file: _network(file) for kind, file, _ in self._groups if kind is Network and file}
        self._haar = HaarEvidence(looks)
        self._onnx = {file: OnnxModel(file) for kind, file, _ in self._groups if kind is Onnx and file}

    def prepare(
        self,
        image: Image.Image,
        maps: Mapping[str, np.ndarray] | None = None,
        matches: np.ndarray | None = None,
    ) -> Scene:
        """`matches` are occurrences of patterns, laid out as candidates and numbered after the terminals."""
        looks: list[list[Layer]] = [[] for _ in self._names]
        for uses in self._groups.values():
            for (terminal, weight, _), layer in zip(
                uses, self._layers(image, maps or {}, uses), strict=False
            ):
                looks[terminal].append(layer.weighted(weight))
        colours = []
        if (Alike, None, None) in self._groups:
            colours = [Layer(np.asarray(band) / 255) for band in at_most(image, _APPEARANCE_CELLS).split()]
        matches = no_boxes() if matches is None else np.asarray(matches, np.float64).reshape(-1, 6)
        matches = matches[np.argsort(matches[:, TERMINAL], kind="stable")]
        looks += [[] for _ in range(len(looks), int(matches[:, TERMINAL].max(initial=-1)) + 1)]
        first_match = np.searchsorted(matches[:, TERMINAL], np.arange(len(looks) + 1))
        scene = packed(blank_scene(len(looks)), image.size, looks, colours)
        for terminal in self._with_haar():
            scene.additive[terminal] = False
        return scene._replace(matches=matches, first_match=first_match, haar=self._haar.prepare(image))

    def _with_haar(self) -> set[int]:
        return {use[0] for (kind, _, _), uses in self._groups.items() if kind is Haar for use in uses}

    def _layers(self, image: Image.Image, maps: Mapping[str, np.ndarray], uses: list[Use]) -> Iterable[Layer]:
        cells = min(_MOST_CELLS, _MOST_CELLS_IN_ALL // len(uses))
        match uses[0][2]:
            case Colour():
                colours = [source for _, _, source in uses if isinstance(source, Colour)]
                return region_layers(colour_maps(at_most(image, cells), colours), _COLOUR_TRUST)
            case Map():
                given = [_given_map(self._names[terminal], maps, cells) for terminal, _, _ in uses]
                size = max((picture.size for picture in given), key=np.prod)
                return region_layers([np.asarray(resized(picture, size)) for picture in given], MAP_TRUST)
            case Onnx(file=file, side=side):
                model = self._onnx[file]
                return model.layers(image, self._channels(uses, model.names, bool(model.channels)), side)
            case Network(file=file):
                network = self._networks[file]
                seen = network.maps(image)
                return region_layers([seen[n] for n in self._channels(uses, network.names, True)], MAP_TRUST)
        return ()

    def _channels(self, uses: list[Use], names: Sequence[str], is_complete: bool) -> list[int]:
        numbers = []
        for terminal, _, source in uses:
            assert isinstance(source, Model)
            name = self._names[terminal]
            if is_complete and name not in names and source.channel >= len(names):
                raise InputError(
                    f"{source.file}: the model has no channel for {name}, only {', '.join(names)}"
                )
            numbers.append(names.index(name) if name in names else source.channel)
        return numbers

    def candidates(self, scene: Scene) -> np.ndarray:
        """Rows of terminal, left, top, right, bottom and evidence, best first."""
        boxes = np.concatenate([scene.sightings, scene.matches, self._haar.candidates(scene.haar)])
        score_boxes(scene, boxes)
        return boxes[np.argsort(-boxes[:, EVIDENCE], kind="stable")]

    def pictures(self, scene: Scene) -> dict[str, np.ndarray]:
        """For each terminal with a look, a map in 0..1 over the whole image; one half says nothing."""
        pictures = {}
        for terminal, name in enumerate(self._names):
            layers = scene.layers[scene.first_layer[terminal] : scene.first_layer[terminal + 1]]
            if len(layers):
                pictures[name] = _picture(scene, layers[0])
            elif terminal in self._with_haar():
                pictures[name] = _haar_picture(scene, self._haar.candidates(scene.haar), terminal)
        return pictures


def _network(file: Path) -> "NetworkModel":
    from recognizers.evidence.network import NetworkModel  # its libraries are slow to import

    return NetworkModel(file)


def _picture(scene: Scene, layer: np.void) -> np.ndarray:
    rows, columns = layer["rows"], layer["columns"]
    sums = scene.sums[layer["start"] :][: (rows + 1) * (columns + 1)].reshape(rows + 1, columns + 1)
    cells = np.diff(np.diff(sums, axis=0), axis=1)
    if layer["owners"] != NO_OWNER:
        owners = scene.owners[layer["owners"] :][: rows * columns].reshape(rows, columns)
        owned = owners != NO_OWNER
        cells[owned] = np.maximum(cells[owned], scene.sightings[owners[owned], EVIDENCE])
    return (0.5 + 0.5 * np.tanh(2 * cells / max(np.median(np.abs(cells)), 1e-12))).astype(np.float32)


def _haar_picture(scene: Scene, candidates: np.ndarray, terminal: int) -> np.ndarray:
    haar = scene.haar
    picture = np.zeros(np.subtract(haar.integral.shape[:2], 1), np.float32)
    for row in candidates[candidates[:, TERMINAL] == terminal][::-1]:
        left, top, right, bottom = np.round(row[BOX] * ((haar.x_scale, haar.y_scale) * 2)).astype(int).clip(0)
        picture[top:bottom, left:right] = 0.5 + 0.5 * np.tanh(row[EVIDENCE] / 8)
    return picture


def _given_map(name: str, maps: Mapping[str, np.ndarray], cells: int) -> Image.Image:
    if name not in maps:
        raise InputError(f"{name} takes its evidence from Map(), but no map was given for it")
    given = np.asarray(maps[name])
    if given.ndim != 2 or not given.size or given.dtype.kind not in "buif":
        raise InputError(f"the map for {name} must be a two-dimensional array of numbers")
    # Whole numbers are a mask of 0 and 1, or grey levels.
    is_grey = given.dtype.kind in "ui" and given.max() > 1
    full = (65535 if given.dtype == np.uint16 and given.max() > 255 else 255) if is_grey else 1
    if not (given.min() >= 0 and given.max() <= full * 1.001):
        raise InputError(f"the map for {name} must hold probabilities, from 0 to 1")
    picture = Image.fromarray(given.astype(np.uint8 if given.dtype.itemsize == 1 else np.float32, copy=False))
    return Image.fromarray(np.asarray(at_most(picture, cells), np.float32) / full)
