"""The options that `parse` and `eval` share."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from dsl.batch.job import Job
from dsl.batch.running import Batch
from dsl.commands import options
from dsl.output.labels import label_ids
from dsl.program import Program


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_seed(parser)
    add = parser.add_argument
    add("--effort", type=options.positive, default=1.0, metavar="X", help="scales the search (default 1)")
    add("--maps", type=Path, metavar="DIR", help="for Map(): holds <terminal>/<image's stem>.png")
    add("--overlay", type=Path, metavar="DIR", help="write each image with its parse drawn on it")
    add("--jobs", type=options.counting, metavar="N", help="images parsed at once (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def picture_folders(arguments: argparse.Namespace) -> dict[str, Path]:
    folders = {"overlay": arguments.overlay, "mask": getattr(arguments, "masks", None)}
    return {kind: folder for kind, folder in folders.items() if folder}


def make_batch(program: Program, arguments: argparse.Namespace, categories: Mapping[str, int]) -> Batch:
    job = Job(
        program,
        arguments.seed,
        arguments.effort,
        corners=getattr(arguments, "corners", None),
        pictures=(*picture_folders(arguments), *["report"] * bool(getattr(arguments, "report", None))),
        label_ids=label_ids(program, categories),
    )
    return Batch(job, arguments.maps, arguments.jobs, arguments.scheduler)
