"""Draw random words from a grammar's prior. Needs no model files.

Examples:
  python -m dsl sample array.grammar -n 5 --size 400x600 --render words
  python -m dsl sample my.grammar --sheet words.png --watch
"""

import argparse
import sys
from pathlib import Path

from dsl.batch.picture_folders import check_writable
from dsl.commands import options
from dsl.commands.watching import add_watch, watch
from dsl.grammar import Grammar
from dsl.loading import load_program
from dsl.output.formats import json_line
from dsl.output.pictures import check_replaceable, png
from dsl.output.records import word_record
from dsl.output.sheet import MOST_PICTURES, Sheet
from dsl.output.summary import summary
from recognizers.errors import InputError
from recognizers.images import MAX_PIXELS
from recognizers.saving import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar(parser)
    add = parser.add_argument
    add(
        "-n",
        dest="count",
        type=options.natural,
        metavar="N",
        help="how many words (default 1; 12 on a sheet)",
    )
    add("--size", type=options.size, default=(640, 480), metavar="WxH", help="the image (default 640x480)")
    options.add_seed(parser)
    add("--format", choices=("text", "jsonl"), default="text", help="default: text")
    add("--render", type=Path, metavar="DIR", help="write each word as a picture")
    add("--sheet", type=Path, metavar="FILE.png", help="write all the words on one contact sheet")
    add_watch(parser)
    add(
        "--method",
        choices=("forward", "mcmc"),
        default="forward",
        help="draw from the top down (the default), or by the sampler's moves; the two must agree",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.count is None:
        arguments.count = 12 if arguments.sheet else 1
    if arguments.sheet and arguments.sheet.suffix.lower() != ".png":
        raise options.UsageError("--sheet writes a PNG, so its name must end in .png")
    if arguments.sheet and arguments.count > MOST_PICTURES:
        raise options.UsageError(f"a sheet holds at most {MOST_PICTURES} words")
    return watch(arguments, _sample) if arguments.watch else _sample(arguments)


def _sample(arguments: argparse.Namespace) -> int:
    grammar = Grammar(load_program(arguments.grammar, arguments.constants))
    width, height = arguments.size
    if width * height > MAX_PIXELS:
        raise InputError(f"--size {width}x{height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if arguments.render:
        check_writable(arguments.render)
    sheet = None
    if arguments.sheet:
        check_replaceable(arguments.sheet, "sheet")
        sheet = Sheet(arguments.count, arguments.size)
    words = grammar.samples(arguments.count, arguments.size, arguments.seed, arguments.method)
    for number, word in enumerate(words):
        image = None
        if sheet:
            sheet.add(number, grammar.render(word))
        if arguments.render:
            path = arguments.render / f"{number:0{max(len(str(arguments.count - 1)), 4)}}.png"
            check_replaceable(path, "sample")
            write_whole(path, png(grammar.render(word), "sample"))
            image = str(path)
        if arguments.format == "jsonl":
            record = {"image": image, "width": width, "height": height, "seed": arguments.seed}
            print(json_line(record | word_record(word)), end="")
        elif not sheet:
            print(summary(image or f"word {number}", f"{width}x{height}", word, nothing="empty"), end="")
    if sheet:
        write_whole(arguments.sheet, png(sheet.picture, "sheet"))
        print(f"wrote {arguments.sheet}", file=sys.stderr)
    return 0
