"""Running segmentation networks: anyone's, which give probability maps, and those that `train` writes."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import asdict, field, frozen
from PIL import Image

from recognizers.errors import InputError
from recognizers.evidence.layers import Layer
from recognizers.evidence.layout import INSIDE, MAPS_PER_CLASS, SHOWN_PIXELS, SIZE_STEP, STRIDE
from recognizers.evidence.regions import Trust, patches, region_layers
from recognizers.evidence.scene import BOX, EVIDENCE
from recognizers.evidence.sightings import Calibration, find_sightings, probability, sighted_layer
from recognizers.overlaps import areas, covers, distinct

METADATA_KEY = "image-grammars"
FORMAT = 1
MAP_TRUST = Trust(worth=30, least_cells=16, least_share=0.4)

_REGION_WORTH = 40  # nats for a region of the usual size
_USUAL_SIDE = 576
_FOREIGN_STEP = 32
_ZOOM_TOLERANCE = 1.8  # things this much larger or smaller than in training are looked at again
_CROWD = 60
_MOST_PIXELS = 12 * SHOWN_PIXELS


@frozen
class Channel:
    """What a trained network knows of one class."""

    name: str
    size: float  # the usual root of a box's area, in pixels shown
    is_region: bool = False  # whether it is an expanse, like sky, rather than a thing with a middle
    calibration: Calibration = field(factory=Calibration)


def describe(channels: Sequence[Channel]) -> str:
    return json.dumps({"format": FORMAT, "channels": [asdict(channel) for channel in channels]})


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2.0)


def at_most(image: Image.Image, cells: int) -> Image.Image:
    scale = np.sqrt(cells / (image.width * image.height))
    if scale >= 1:
        return image
    return resized(image, (max(round(image.width * scale), 1), max(round(image.height * scale), 1)))


class OnnxModel:
    def __init__(self, file: Path) -> None:
        import onnxruntime

        self.file = file
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # pictures differ in shape
        try:
            # From bytes, a model cannot name other files.
            self._session = onnxruntime.InferenceSession(file.read_bytes(), options, ["CPUExecutionProvider"])
        except OSError as error:
            raise InputError(f"{file}: cannot read the model: {error.strerror}") from None
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(f"{file}: not a usable ONNX model: {_one_line(error)}") from None
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4:
            raise InputError(f"{file}: the network must take one input, of shape 1 x 3 x height x width")
        self._input = inputs[0]
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.channels = self._read_channels(metadata[METADATA_KEY]) if METADATA_KEY in metadata else ()
        outputs = self._session.get_outputs()
        if self.channels:
            self.names = tuple(channel.name for channel in self.channels)
        elif all(len(output.shape) == 3 or output.shape[1:2] == [1] for output in outputs):
            self.names = tuple(output.name for output in outputs)
        else:
            self.names = ()

    def _read_channels(self, text: str) -> tuple[Channel, ...]:
        try:
            stored = json.loads(text)
            newer = stored["format"] > FORMAT
            entries = [] if newer else stored["channels"]
            channels = tuple(Channel(**e | {"calibration": Calibration(**e["calibration"])}) for e in entries)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.file}: the model's description is damaged") from None
        if newer:
            raise InputError(f"{self.file}: written by a newer release; upgrade to use it")
        return channels

    def layers(self, image: Image.Image, numbers: Sequence[int], side: int | None) -> list[Layer]:
        """The evidence of the channels with these numbers."""
        if self.channels:
            return self._trained_layers(image, numbers, side)
        height, width = self._input.shape[2:]
        fitted = _stepped(image, (side or _USUAL_SIDE) / max(image.size), _FOREIGN_STEP)
        size = (
            width if isinstance(width, int) else fitted[0],
            height if isinstance(height, int) else fitted[1],
        )
        maps = self._run(image, size)
        if max(numbers) >= len(maps):
            raise InputError(f"{self.file}: the network gives {len(maps)} map(s), too few for its terminals")
        if not (maps.min() >= -0.001 and maps.max() <= 1.001):
            raise InputError(
                f"{self.file}: the network must give probabilities; end it with a sigmoid or softmax"
            )
        return list(region_layers([maps[number] for number in numbers], MAP_TRUST))

    def _run(self, image: Image.Image, size: tuple[int, int]) -> np.ndarray:
        planes = np.empty((1, 3, size[1], size[0]), np.float32)
        for plane, band in zip(planes[0], resized(image, size).split(), strict=True):
            np.multiply(np.asarray(band), np.float32(1 / 255), out=plane)
        try:
            outputs = self._session.run(None, {self._input.name: planes})
            maps = [output.reshape(-1, *output.shape[-2:]) for output in outputs]
            return np.asarray(np.concatenate(maps) if len(maps) > 1 else maps[0], np.float32)
        except Exception as error:
            raise InputError(f"{self.file}: the network failed on an RGB image: {_one_line(error)}") from None

    def look(self, image: Image.Image, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """A trained network's maps for each class, and the probability that the view is blocked."""
        maps = self._run(image, _stepped(image, scale, SIZE_STEP))
        return maps[:-1].reshape(-1, MAPS_PER_CLASS, *maps.shape[1:]), probability(maps[-1])

    def _trained_layers(self, image: Image.Image, numbers: Sequence[int], side: int | None) -> list[Layer]:
        scale = side / max(image.size) if side else usual_scale(image)
        for looks_left in (2, 1, 0):
            maps, blocked = self.look(image, scale)
            found = {n: find_sightings(maps[n]) for n in numbers if not self.channels[n].is_region}
            zoom = 1.0 if side or not looks_left else self._zoom(found, scale == usual_scale(image))
            zoom = min(zoom, np.sqrt(_MOST_PIXELS / blocked.size) / STRIDE)
            if 1 / _ZOOM_TOLERANCE < zoom < _ZOOM_TOLERANCE:
                break
            scale *= zoom
        layers = {n: sighted_layer(maps[n], found[n], blocked, self.channels[n].calibration) for n in found}
        regions = set(numbers) - set(found)
        # Things stand in front of a region, so their cells count neither for it nor against it.
        things = sum(probability(maps[thing, INSIDE]) for thing in found) if regions else 0
        for number in regions:
            inside = probability(maps[number, INSIDE])
            worth = _REGION_WORTH * (STRIDE / self.channels[number].size) ** 2
            cells = (worth * (inside - np.maximum(1 - inside - things, 0))).astype(np.float32)
            boxes = patches(cells, inside > 0.5)
            boxes = boxes[np.argsort(-areas(boxes[:, BOX]))]
            layers[number] = Layer(cells, boxes[distinct(boxes[:, BOX], 0.5, covers)])
        return [layers[number] for number in numbers]

    def _zoom(self, found: dict[int, tuple[np.ndarray, np.ndarray]], is_first_look: bool) -> float:
        """The magnification that would give the things seen their usual size."""
        odds = np.concatenate([np.zeros(0), *(boxes[:, EVIDENCE] for boxes, _ in found.values())])
        if is_first_look and len(odds) > _CROWD and (odds > 1).mean() < 0.05:
            return 2.5  # many sightings and hardly a sure one: perhaps they are too small to make out
        zooms, weights = [np.zeros(0)], [np.zeros(0)]
        for number, (boxes, _) in found.items():
            boxes = boxes[boxes[:, EVIDENCE] > -0.7]
            sizes = STRIDE * np.sqrt(areas(boxes[:, BOX]))
            zooms.append(self.channels[number].size / sizes)
            weights.append(probability(boxes[:, EVIDENCE]) ** 2)
        zoom, weight = np.concatenate(zooms), np.concatenate(weights)
        if not len(zoom):
            return 1 / 3 if found and is_first_look else 1.0  # perhaps a very close view
        order = np.argsort(zoom)
        return float(zoom[order[np.searchsorted(weight[order].cumsum(), weight.sum() / 2)]])


def usual_scale(image: Image.Image) -> float:
    return float(np.sqrt(SHOWN_PIXELS / (image.width * image.height)))


def _stepped(image: Image.Image, scale: float, step: int) -> tuple[int, int]:
    width, height = (step * min(max(round(side * scale / step), 1), 512) for side in image.size)
    return width, height


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
