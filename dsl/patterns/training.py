"""Training the `Network` model that some of a grammar's terminals name."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ImageColor
from tqdm import tqdm

from dsl.annotations import Annotated
from dsl.patterns.book import PatternBook
from dsl.program import Program
from recognizers.errors import InputError
from recognizers.evidence.looks import Network
from recognizers.evidence.network import FORMAT, KIND, SHOWN_PIXELS
from recognizers.images import read_image
from recognizers.model_files import save_arrays
from recognizers.patterns.expressions import ANY
from recognizers.patterns.families import figures_of
from recognizers.patterns.pictures import grid, picture
from recognizers.patterns.training.inventions import SIDE


def train_network(
    program: Program,
    file: Path,
    examples: Sequence[Annotated],
    output: Path,
    effort: float = 1.0,
    seed: int = 0,
) -> None:
    """Write to `output` a model for the terminals whose evidence names `file`.

    A box counts if it is labelled as one of those terminals, or as a pattern over them.
    """
    try:
        from recognizers.patterns.training.trainer import Scene, Trainer
    except ImportError:
        raise InputError("training a Network needs PyTorch: pip install 'image-grammars[train]'") from None
    channels = [
        look.terminal
        for look in program.looks
        if any(isinstance(term.source, Network) and term.source.file == file for term in look.terms)
    ]
    pictures = _pattern_pictures(program, channels)
    labelled = {name: [np.full((8, 8), number, np.int16)] for number, name in enumerate(channels)} | pictures
    scenes = []
    for example in examples:
        zoom = 1.0 if pictures else math.sqrt(SHOWN_PIXELS / math.prod(example.size))
        things = tuple(
            (
                tuple(edge * zoom for edge in box),
                labelled[label][0] if len(labelled.get(label, ())) == 1 else None,
            )
            for label, box in example.boxes
            if (pictures or label in labelled) and min(box[2] - box[0], box[3] - box[1]) * zoom >= 2
        )
        scenes.append(Scene(partial(_pixels, example.image, zoom), things))  # type: ignore[arg-type]
    if not pictures and not any(scene.things for scene in scenes):
        raise InputError(
            f"no box is labelled as one of {', '.join(channels)}, so {file.name} cannot be trained"
        )
    named = np.array(
        [ImageColor.getrgb(name) if name in ImageColor.colormap else [np.nan] * 3 for name in channels], float
    )
    trainer = Trainer(scenes, [each for variants in pictures.values() for each in variants], named, seed)
    with tqdm(total=100, desc=output.name, unit="%", disable=None) as progress:
        trainer.train(effort, lambda done: progress.update(round(100 * done) - progress.n))
    save_arrays(output, KIND, FORMAT, trainer.arrays(channels))


def _pixels(path: Path, zoom: float) -> np.ndarray:
    image = read_image(path)
    return np.asarray(
        image if zoom == 1 else image.resize([max(1, round(side * zoom)) for side in image.size])
    )


def _pattern_pictures(program: Program, channels: list[str]) -> dict[str, list[np.ndarray]]:
    """Typical words in channel numbers. Only a pattern with one word can label an annotated box."""
    numbers = np.array(
        [channels.index(name) if name in channels else ANY for name in [*program.terminals, "_"]], np.int16
    )
    pictures = {}
    for name, are in PatternBook(program).ares.items():
        if all(numbers[symbol] != ANY for symbol in are.symbols - {ANY}):
            words = [figure.word for figure in figures_of(are, fragments=False)]
            drawn = [
                numbers[picture(word, *grid(word, SIDE / max(word.width, word.height)))] for word in words
            ]
            pictures[name] = drawn * (2 if are.variables else 1)
    return pictures
