"""Draw random words from a grammar's prior. Needs no model files.

Example:
  python -m dsl sample array.grammar -n 5 --size 400x600 --render words
"""

import argparse
from pathlib import Path

from dsl.batch.picture_folders import check_writable
from dsl.commands import options
from dsl.grammar import Grammar
from dsl.loading import load_program
from dsl.output.formats import json_line
from dsl.output.pictures import check_replaceable, png
from dsl.output.records import word_record
from dsl.output.summary import summary
from recognizers.errors import InputError
from recognizers.images import MAX_PIXELS
from recognizers.saving import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar(parser)
    add = parser.add_argument
    add("-n", dest="count", type=options.natural, default=1, metavar="N", help="how many words (default 1)")
    add("--size", type=options.size, default=(640, 480), metavar="WxH", help="the image (default 640x480)")
    options.add_seed(parser)
    add("--format", choices=("text", "jsonl"), default="text", help="default: text")
    add("--render", type=Path, metavar="DIR", help="write each word as a picture")
    add(
        "--method",
        choices=("forward", "mcmc"),
        default="forward",
        help="draw from the top down (the default), or by the sampler's moves; the two must agree",
    )


def run(arguments: argparse.Namespace) -> int:
    grammar = Grammar(load_program(arguments.grammar, arguments.constants))
    width, height = arguments.size
    if width * height > MAX_PIXELS:
        raise InputError(f"--size {width}x{height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if arguments.render:
        check_writable(arguments.render)
    words = grammar.samples(arguments.count, arguments.size, arguments.seed, arguments.method)
    for number, word in enumerate(words):
        image = None
        if arguments.render:
            path = arguments.render / f"{number:0{max(len(str(arguments.count - 1)), 4)}}.png"
            check_replaceable(path, "sample")
            write_whole(path, png(grammar.render(word), "sample"))
            image = str(path)
        if arguments.format == "jsonl":
            record = {"image": image, "width": width, "height": height, "seed": arguments.seed}
            print(json_line(record | word_record(word)), end="")
        else:
            print(summary(image or f"word {number}", f"{width}x{height}", word, nothing="empty"), end="")
    return 0
