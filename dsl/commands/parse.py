"""Find a grammar's structure in images. Folders are read recursively, and @FILE lists a path a line.

Examples:
  python -m dsl parse facade.grammar photo.jpg --overlay out
  python -m dsl parse my.grammar photo.jpg --report why.html --watch
  python -m dsl parse facade.grammar photos -o city.csv --rows Facade --resume
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from dsl.annotations import Annotated, read_annotations
from dsl.batch.job import Outcome
from dsl.batch.journal import Journal, open_journal
from dsl.batch.listing import list_images
from dsl.batch.naming import common_folder
from dsl.batch.picture_folders import PictureFolders
from dsl.batch.running import Batch
from dsl.commands import options
from dsl.commands.batches import add_batch_arguments, make_batch, picture_folders
from dsl.commands.watching import add_watch, watch
from dsl.loading import load_program
from dsl.output.coco import Coco
from dsl.output.formats import Done, Format, JsonLines, Text
from dsl.report.page import check_replaceable_report
from recognizers.errors import InputError
from recognizers.saving import write_whole

_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "coco", ".csv": "csv", ".txt": "text"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar(parser)
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGE", help="an image, a folder, or @FILE")
    add(
        "--format",
        choices=("text", "jsonl", "coco", "csv"),
        help="default: text, or as the suffix of -o says",
    )
    add("--rows", metavar="SYMBOL", help="csv: a row for each node of this symbol, not for each image")
    add("--ids", type=Path, metavar="COCO.json", help="coco and masks: use the ids of these annotations")
    add("-o", "--output", type=Path, metavar="FILE", help="write results to a new file as they are ready")
    add("--resume", action="store_true", help="continue the file of -o, skipping the images that it has")
    add("--masks", type=Path, metavar="DIR", help="write each image's label mask as a PNG")
    add(
        "--corners",
        type=options.corners,
        metavar="'X,Y X,Y X,Y X,Y'",
        help="straighten this quadrilateral, given clockwise from the top left",
    )
    add("--report", type=Path, metavar="FILE.html", help="for one image: a page that shows why it parsed so")
    add_watch(parser)
    add_batch_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    _settle_format(arguments)
    if arguments.watch and arguments.output:
        raise options.UsageError("--watch writes to standard output, so leave out -o")
    return watch(arguments, _parse) if arguments.watch else _parse(arguments)


def _parse(arguments: argparse.Namespace) -> int:
    program = load_program(arguments.grammar, arguments.constants)
    folders = picture_folders(arguments)
    images = list_images(arguments.images, [*folders.values(), *filter(None, [arguments.maps])])
    if arguments.report:
        if len(images) > 1:
            raise options.UsageError(f"--report is for one image, not {len(images)}")
        check_replaceable_report(arguments.report)
    annotated = read_annotations(arguments.ids) if arguments.ids else []
    batch = make_batch(program, arguments, annotated[0].categories if annotated else {})
    layout = _make_format(arguments, batch, images, annotated)
    with _open_output(arguments, batch) as output:
        pictures = PictureFolders(folders, images, batch.job.label_ids)
        root = common_folder(images) if arguments.maps else None
        with closing(batch.run(_remaining(images, output.done), root)) as outcomes:
            _write(_with_report(outcomes, arguments.report), layout, output, pictures)
    failed = sum(not done.width for done in output.done)
    if arguments.output or (failed and len(images) > 1):
        print(f"{len(output.done) - failed} of {len(output.done)} images parsed", file=sys.stderr)
    return int(failed > 0)


def _settle_format(arguments: argparse.Namespace) -> None:
    if arguments.resume and not arguments.output:
        raise options.UsageError("--resume needs -o FILE")
    usual = _FORMAT_OF_SUFFIX.get(arguments.output.suffix.lower(), "jsonl") if arguments.output else "text"
    arguments.format = arguments.format or ("csv" if arguments.rows else usual)
    if arguments.rows and arguments.format != "csv":
        raise options.UsageError("--rows is for --format csv")


def _make_format(
    arguments: argparse.Namespace, batch: Batch, images: Sequence[str], annotated: Sequence[Annotated]
) -> Format:
    match arguments.format:
        case "coco":
            return Coco(batch.job.label_ids, _image_ids(images, annotated) if annotated else {})
        case "csv":
            from dsl.output.table import Table  # which loads numba

            # Without the mark Excel garbles other scripts; with it, some programs misread the first column.
            is_marked = bool(arguments.output) and not all(image.isascii() for image in images)
            return Table(batch.job.program, arguments.rows, is_marked)
    return JsonLines() if arguments.format == "jsonl" else Text()


def _image_ids(images: Sequence[str], annotated: Sequence[Annotated]) -> Mapping[str, int | str]:
    known = {item.image.resolve(): item.image_id for item in annotated}
    ids = {}
    for image in images:
        if (number := known.get(Path(image).resolve())) is None:
            raise InputError(f"{image} has no id in the annotations of --ids")
        ids[image] = number
    return ids


class _StandardOutput:
    has_header = False

    def __init__(self) -> None:
        self.done: list[Done] = []

    def write(self, text: str, done: Done | None = None) -> None:
        print(text, end="", flush=True)
        self.done += [done] if done else []


@contextmanager
def _open_output(arguments: argparse.Namespace, batch: Batch) -> Iterator[Journal | _StandardOutput]:
    if not arguments.output:
        yield _StandardOutput()
        return
    settings = batch.job.fingerprint() | {
        f"--{name}": str(getattr(arguments, name)) for name in ("format", "rows", "ids", "maps")
    }
    settings["the choice of --overlay and --masks"] = str(batch.job.pictures)
    with open_journal(arguments.output, settings, arguments.resume) as journal:
        yield journal


def _remaining(images: Sequence[str], done: Sequence[Done]) -> Sequence[str]:
    if not done:
        return images
    written = Counter(Path(each.image).absolute() for each in done)
    remaining = []
    for image in images:
        written[path := Path(image).absolute()] -= 1
        if written[path] < 0:
            remaining.append(image)
    return remaining


def _with_report(outcomes: Iterator[Outcome], path: Path) -> Iterator[Outcome]:
    for outcome in outcomes:
        if "report" in outcome.pictures:
            write_whole(path, outcome.pictures["report"])
        yield outcome


def _write(
    outcomes: Iterator[Outcome], layout: Format, output: Journal | _StandardOutput, pictures: PictureFolders
) -> None:
    if not output.has_header:
        output.write(layout.header())
    try:
        for outcome in outcomes:
            pictures.write(outcome)
            if result := outcome.result:
                done = Done(outcome.image, result.width, result.height, len(result.detections))
                output.write(layout.result(outcome.image, result, outcome.seconds, output.done), done)
            else:
                output.write(layout.error(outcome.image, outcome.error or ""), Done(outcome.image))
    except KeyboardInterrupt:
        output.write(layout.footer(output.done))  # so that what is done can be opened
        raise
    output.write(layout.footer(output.done))
