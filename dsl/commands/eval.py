"""Parse annotated images and measure the result: boxes at an IoU of one half, and pixels.

Example:
  python -m dsl eval facade.grammar labelled/annotations.json
"""

import argparse
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from dsl.annotations import check_images, read_annotations
from dsl.batch.picture_folders import PictureFolders
from dsl.commands import options
from dsl.commands.batches import add_batch_arguments, make_batch, picture_folders
from dsl.evaluation import Evaluation
from dsl.loading import load_program
from dsl.output.formats import json_line
from dsl.output.labels import labels_of
from recognizers.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar(parser)
    parser.add_argument("annotations", type=Path, metavar="ANNOTATIONS", help="COCO, VOC, YOLO or labelme")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    add_batch_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    program = load_program(arguments.grammar, arguments.constants)
    annotated = read_annotations(arguments.annotations)
    categories, own = annotated[0].categories, labels_of(program)
    if not (labels := [label for label in own if label in categories]):
        raise InputError(
            f"{arguments.annotations}: none of its labels ({', '.join(categories)}) "
            f"is one that the grammar finds ({', '.join(own)})"
        )
    check_images(annotated)
    if all(isinstance(item.image_id, int) for item in annotated):
        annotated.sort(key=lambda item: item.image_id or 0)  # as COCO's tools rank equal scores

    batch, images = make_batch(program, arguments, categories), [str(item.image) for item in annotated]
    pictures = PictureFolders(picture_folders(arguments), images, batch.job.label_ids)
    evaluation, failed = Evaluation(labels), 0
    with closing(batch.run(images)) as outcomes:
        for outcome, truth in zip(outcomes, annotated, strict=True):
            pictures.write(outcome)
            evaluation.add(truth, outcome.result.detections if outcome.result else [])
            failed += not outcome.result

    by_label, overall = evaluation.by_label(), evaluation.overall()
    if arguments.format == "json":
        print(json_line({"images": len(images), "labels": by_label, "all": overall}), end="")
    else:
        print(_table(by_label | ({"(all)": overall} if len(labels) > 1 else {})))
    if failed:
        print(f"{failed} of {len(images)} images failed, and count as showing nothing", file=sys.stderr)
    return int(failed > 0)


def _table(rows: Mapping[str, Mapping[str, float | None]]) -> str:
    lines = [["label", *next(iter(rows.values()))]]
    lines += [[label, *map(_cell, figures.values())] for label, figures in rows.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for label, *cells in lines
    )


def _cell(figure: float | None) -> str:
    return "-" if figure is None else str(figure) if isinstance(figure, int) else f"{figure:.1f}"
