"""What is done for one image. It is the same here, in a worker process and on a cluster."""

import hashlib
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from attrs import field, frozen
from PIL import Image

from dsl.grammar import Grammar, Maps
from dsl.output.pictures import label_mask, overlay, png
from dsl.program import Program
from dsl.results import Polygon, Result
from recognizers.errors import InputError
from recognizers.evidence.looks import Model
from recognizers.images import read_image


@frozen
class Job:
    """All that the images of a batch have in common."""

    program: Program
    seed: int = 0
    effort: float = 1.0
    corners: Polygon | None = None
    pictures: tuple[str, ...] = ()  # of "overlay", "mask" and "report"
    label_ids: Mapping[str, int] = field(factory=dict)

    def model_files(self) -> list[Path]:
        sources = (term.source for look in self.program.looks for term in look.terms)
        return list(dict.fromkeys(source.file for source in sources if isinstance(source, Model)))

    def fingerprint(self) -> dict[str, str]:
        """What a result depends on besides its image, each under the name that a user knows it by."""
        return {
            "the grammar": _digest(source.text.encode() for source in self.program.sources),
            "a model": _digest(file.read_bytes() for file in self.model_files()),
            "--set": repr((self.program.constants, [file.name for file in self.model_files()])),
            "--seed": repr(self.seed),
            "--effort": repr(self.effort),
            "--corners": repr(self.corners),
        }


def _digest(parts: Iterator[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


@frozen
class Task:
    image: str  # as the user named it
    path: Path
    maps: Mapping[str, Path] = field(factory=dict)


@frozen
class Outcome:
    image: str
    result: Result | None = None
    error: str | None = None
    seconds: float = 0.0
    pictures: Mapping[str, bytes] = field(factory=dict)


class Parser:
    """A job with its models loaded. A bad image gives an outcome, never an exception."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.grammar = Grammar(job.program)
        self.grammar.load_models()

    def __call__(self, task: Task) -> Outcome:
        try:
            return self._parse(task)
        except InputError as error:
            return Outcome(task.image, error=str(error).removeprefix(f"{task.path}: "))
        except MemoryError:
            return Outcome(task.image, error="out of memory")
        except Exception as error:  # a fault of ours on one image must not cost a user the other 49,999
            return Outcome(task.image, error=f"internal error, please report it: {error!r}")

    def _parse(self, task: Task) -> Outcome:
        job, start = self.job, time.perf_counter()
        image = read_image(task.path)
        maps = {terminal: _read_map(path) for terminal, path in task.maps.items()}
        result = self.grammar.parse(
            image, seed=job.seed, effort=job.effort, maps=maps or None, corners=job.corners
        )
        seconds = time.perf_counter() - start
        pictures = {kind: self._picture(kind, task.image, image, maps, result) for kind in job.pictures}
        return Outcome(task.image, result, None, seconds, pictures)

    def _picture(self, kind: str, name: str, image: Image.Image, maps: Maps, result: Result) -> bytes:
        job = self.job
        if kind == "report":
            from dsl.report.facts import gather_facts
            from dsl.report.page import page

            return page(gather_facts(self.grammar, name, image, result, job.effort, maps, job.corners))
        if kind == "overlay":
            return png(overlay(image, result.tree, job.label_ids), kind)
        return png(label_mask(image.size, result.detections, job.label_ids), kind)


def _read_map(path: Path) -> np.ndarray:
    return np.asarray(read_image(path).convert("L"), np.float32) / 255
