"""`Network` evidence: two small convolutional networks that label pixels.

The coarse one sees whole images and answers for every second pixel. The fine one sees a candidate,
brought to a standard size and normalised for light. Both give each channel's log-odds against the
background.
"""

import math
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from PIL import Image

from recognizers.errors import InputError
from recognizers.model_files import load_arrays

KIND, FORMAT = "Network", 1
SHOWN_PIXELS = 250_000  # of an image whose terminals are boxes
COARSE_STRIDE = 2
COARSE_MULTIPLE, FINE_MULTIPLE = 16, 8  # of the sides that the networks accept
PATCH, FIGURE = 48, 38  # the side of the fine network's view, and of the thing in it
_LOGARITHMS = np.log((np.arange(256, dtype=np.float32) + 6) / 64)


def coarse_input(pixels: np.ndarray) -> np.ndarray:
    """RGB bytes to planes of logarithms, in which a change of exposure is a mere offset."""
    planes = np.empty((3, *pixels.shape[:2]), np.float32)
    for plane, channel in zip(planes, cv2.split(pixels), strict=True):
        cv2.LUT(channel, _LOGARITHMS, plane)
    return planes


def fine_input(patches: np.ndarray) -> np.ndarray:
    """RGB patches to planes, relative to the brightness and to the contrast of each one's middle."""
    planes = np.ascontiguousarray(patches.transpose(0, 3, 1, 2), np.float32)
    height, width = planes.shape[2:]
    middle = planes[:, :, height // 4 : height - height // 4, width // 4 : width - width // 4]
    mean, deviation = middle.mean((1, 2, 3), keepdims=True), middle.std((1, 2, 3), keepdims=True)
    contrast = ((planes - mean) / (deviation + 2)).clip(-4, 4)
    return np.concatenate([np.log((planes + 4) / (mean + 4)), contrast], axis=1)


class NetworkModel:
    """A trained file, ready to run. Thread-safe."""

    def __init__(self, file: Path) -> None:
        self.file = file
        stored = load_arrays(file, KIND, FORMAT)
        try:
            self.names: tuple[str, ...] = tuple(stored["channels"].tolist())
            self._coarse, self._fine = (open_graph(stored[name].tobytes()) for name in ("coarse", "fine"))
        except Exception:  # onnxruntime's errors share no narrower base
            raise InputError(f"{file}: not a {KIND} model, or a damaged one") from None

    def channel(self, terminal: str, declared: int) -> int:
        if terminal not in self.names and declared >= len(self.names):
            raise InputError(
                f"{self.file}: the model has no channel for {terminal}, only {', '.join(self.names)}"
            )
        return self.names.index(terminal) if terminal in self.names else declared

    def maps(self, image: Image.Image) -> np.ndarray:
        """Each channel's probabilities over the whole image, for the terminals of productions."""
        zoom = math.sqrt(SHOWN_PIXELS / (image.width * image.height))
        size = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
        return probabilities(
            self.coarse(np.asarray(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)))
        )

    def coarse(self, pixels: np.ndarray) -> np.ndarray:
        """Log-odds `[channel, row, column]` for every second pixel of an RGB image."""
        height, width = pixels.shape[:2]
        padded = cv2.copyMakeBorder(
            pixels, 0, -height % COARSE_MULTIPLE, 0, -width % COARSE_MULTIPLE, cv2.BORDER_REPLICATE
        )
        odds = self._coarse.run(None, {"image": coarse_input(padded)[None]})[0][0]
        return odds[:, : -(-height // COARSE_STRIDE), : -(-width // COARSE_STRIDE)]

    def fine(self, patches: np.ndarray) -> np.ndarray:
        """Log-odds `[patch, channel, row, column]`; the sides are multiples of `FINE_MULTIPLE`."""
        return self._fine.run(None, {"image": fine_input(patches)})[0]


def open_graph(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """Of channels that exclude each other and the background."""
    odds = np.exp(log_odds.clip(-50, 50))
    return odds / (1 + odds.sum(0))
