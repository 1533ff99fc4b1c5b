"""Fit a grammar to annotated images: its `fit` numbers, its models and the weight of its evidence.

Writes the grammar, with its comments and layout, and its models to DIR, and prints the grammar's path.

Example:
  python -m dsl train facade.grammar my-city/annotations.json -o trained
"""

import argparse
from pathlib import Path

from dsl.commands.options import add_grammar, add_seed, positive
from recognizers.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grammar(parser)
    parser.add_argument("annotations", type=Path, nargs="+", metavar="COCO.json", help="the annotated images")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--effort", type=positive, default=1.0, metavar="X", help="train networks X times as long (default 1)"
    )
    parser.add_argument("--keep-models", action="store_true", help="fit only the numbers and the weight")
    parser.add_argument(
        "--backgrounds",
        type=Path,
        metavar="DIR",
        help="photographs that show no terminal, to learn from as backgrounds and as obstructions",
    )
    add_seed(parser)


def run(arguments: argparse.Namespace) -> int:
    from dsl.training.models import Settings
    from dsl.training.run import train

    backgrounds = _images_in(arguments.backgrounds) if arguments.backgrounds else ()
    settings = Settings(arguments.effort, arguments.keep_models, backgrounds, arguments.seed)
    print(train(arguments.grammar, arguments.annotations, arguments.output, arguments.constants, settings))
    return 0


def _images_in(folder: Path) -> tuple[Path, ...]:
    from recognizers.images import SUFFIXES

    paths = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not paths:
        raise InputError(f"{folder}: not a folder of images")
    return tuple(sorted(paths))
