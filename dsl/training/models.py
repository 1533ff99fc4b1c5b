"""Training each kind of model that a grammar can name."""

import importlib.util
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen
from PIL import Image

from dsl.program import Program
from dsl.training.lessons import Lesson
from recognizers.errors import InputError
from recognizers.evidence.haar.model import HaarModel
from recognizers.evidence.haar.training import train_haar
from recognizers.evidence.looks import Haar, Model, Network, Onnx
from recognizers.evidence.onnx import OnnxModel, at_most
from recognizers.images import read_image

_STEPS = 1000
_PIXELS_OF_ONE, _PIXELS_IN_ALL = 1_100_000, 500_000_000  # of the pictures held in memory


@frozen
class Settings:
    effort: float = 1.0  # scales the training of networks
    keeps_models: bool = False
    backgrounds: tuple[Path, ...] = ()
    seed: int = 0


@frozen
class Job:
    """One model file, and the terminals that it serves in the order of their channels."""

    file: Path
    kind: type[Model]
    terminals: tuple[str, ...]
    learns_from_patterns: bool  # whose words show its terminals, annotated or not

    def reason_to_keep(self, annotated: set[str], settings: Settings) -> str | None:
        """Why the file stays as it is, if it does. Raises if it can be neither kept nor trained."""
        lacking = (
            [] if self.learns_from_patterns else [name for name in self.terminals if name not in annotated]
        )
        if not self.file.exists():
            if lacking:
                raise InputError(
                    f"{self.file} does not exist, and no annotation shows `{lacking[0]}` to train it"
                )
        elif settings.keeps_models:
            return "as asked"
        elif len(lacking) == len(self.terminals):
            return "none of its terminals is annotated"
        elif self.kind is Onnx and not OnnxModel(self.file).channels:
            return "only networks that `train` wrote can be trained further"
        if self.kind is not Haar and not all(map(importlib.util.find_spec, ("torch", "onnx"))):
            raise InputError(f"training {self.file.name} needs the `train` extra: pip install '.[train]'")
        return None

    def trained(self, program: Program, lessons: Sequence[Lesson], settings: Settings) -> bytes:
        if self.kind is Onnx:
            return _segmenter(self, lessons, settings)
        return (
            _haar(self, lessons, settings)
            if self.kind is Haar
            else _network(self, program, lessons, settings)
        )

    def stored(self) -> bytes:
        try:
            return self.file.read_bytes()
        except OSError as error:
            raise InputError(f"{self.file}: cannot read the model: {error.strerror}") from None


def jobs_of(program: Program) -> list[Job]:
    users: dict[tuple[Path, type[Model]], dict[str, None]] = {}
    for look in program.looks:
        for term in look.terms:
            if isinstance(term.source, Model):
                users.setdefault((term.source.file, type(term.source)), {})[look.terminal] = None
    return [
        Job(file, kind, tuple(terminals), kind is Network and bool(program.patterns))
        for (file, kind), terminals in users.items()
    ]


def labels_of(lessons: Sequence[Lesson]) -> set[str]:
    return {label for lesson in lessons for label, _ in lesson.boxes}


def _haar(job: Job, lessons: Sequence[Lesson], settings: Settings) -> bytes:
    annotated = [name for name in job.terminals if name in labels_of(lessons)]
    fresh = train_haar([(lesson.image, lesson.boxes) for lesson in lessons], annotated, settings.seed)
    mixtures = {}
    for channel, name in enumerate(job.terminals):
        if mixture := (fresh if name in annotated else HaarModel.load(job.file)).mixture(name, channel):
            mixtures[name] = mixture
    return _saved(HaarModel(mixtures).save)


def _network(job: Job, program: Program, lessons: Sequence[Lesson], settings: Settings) -> bytes:
    from dsl.patterns.training import train_network

    examples = [lesson.annotated for lesson in lessons]
    return _saved(
        lambda path: train_network(program, job.file, examples, path, settings.effort, settings.seed)
    )


def _saved(save: Callable[[Path], object]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder, "model.npz"))
        return path.read_bytes()


def _segmenter(job: Job, lessons: Sequence[Lesson], settings: Settings) -> bytes:
    from recognizers.segmenter.crops import Example
    from recognizers.segmenter.training import train_segmenter

    pixels = min(_PIXELS_OF_ONE, _PIXELS_IN_ALL // (len(lessons) + len(settings.backgrounds)))
    examples = []
    for lesson in lessons:
        image, mask = at_most(lesson.image(), pixels), lesson.mask(job.terminals)
        own = [(job.terminals.index(label), *box) for label, box in lesson.boxes if label in job.terminals]
        boxes = np.array(own, float).reshape(-1, 5) * (1, *np.tile(np.divide(image.size, lesson.size), 2))
        examples.append(Example(image, boxes, mask and mask.resize(image.size, Image.Resampling.NEAREST)))
    boxed = {label for lesson in lessons for label, _ in lesson.annotated.boxes}
    backgrounds = [at_most(read_image(path), pixels) for path in settings.backgrounds]
    start = job.file if job.file.exists() else None
    steps = math.ceil(settings.effort * _STEPS)
    regions = labels_of(lessons) - boxed
    return train_segmenter(examples, job.terminals, regions, start, backgrounds, steps, settings.seed)
