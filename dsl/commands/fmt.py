"""Lay out grammar files in the standard way, in place. Comments, line breaks and meaning are kept.

Example:
  python -m dsl fmt shelves.grammar
"""

import argparse
import sys
from pathlib import Path

from dsl.editing.formatting import formatted
from dsl.sources import read_source
from recognizers.errors import InputError
from recognizers.saving import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="grammar files, or folders of them"
    )
    parser.add_argument(
        "--check", action="store_true", help="change nothing; exit with 1 if a file would change"
    )


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for given in arguments.paths:
        for path in sorted(given.rglob("*.grammar")) if given.is_dir() else [given]:
            try:
                failed |= _format(path, arguments.check) and arguments.check
            except InputError as error:
                print(error, file=sys.stderr)
                failed = True
    return int(failed)


def _format(path: Path, only_check: bool) -> bool:
    """Whether the file differs from its standard layout."""
    source = read_source(path)
    if (text := formatted(source)) == source.text:
        return False
    if not only_check:
        newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        mode = path.stat().st_mode
        write_whole(path.resolve(), text.replace("\n", newline).encode("utf-8"))
        path.chmod(mode)
    print(f"{path}: {'would change' if only_check else 'changed'}")
    return True
