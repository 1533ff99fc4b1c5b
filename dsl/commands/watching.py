"""`--watch`: running a command again whenever its grammar is saved."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from dsl.checks.findings import Findings
from dsl.sources import Gathering, find_grammar, read_source
from dsl.syntax.reading import lexer
from recognizers.errors import InputError

_POLL_SECONDS = 0.03

Stamps = dict[Path, tuple[int, int] | None]


def add_watch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="run again whenever the grammar is saved")


def watch(arguments: argparse.Namespace, run: Callable[[argparse.Namespace], int]) -> NoReturn:
    """Ends only by Ctrl-C: a mistake is shown, and the next save may mend it."""
    main = find_grammar(arguments.grammar)
    while True:
        stamps = _stamps([main])  # before it is read, so that no save is missed
        stamps = _stamps(_imports(main)) | stamps
        started = time.perf_counter()
        try:
            run(arguments)
            outcome = f"done in {time.perf_counter() - started:.2f} s"
        except InputError as error:
            print(error, file=sys.stderr)
            outcome = "failed"
        sys.stdout.flush()
        print(f"{outcome}; watching {main} (Ctrl-C stops)", file=sys.stderr, flush=True)
        _wait_for_a_save(stamps)


def _imports(main: Path) -> list[Path]:
    """Those that do not exist yet too."""
    paths = []
    with suppress(InputError):
        for source in Gathering(read_source(main), Findings()).sources:
            lines = [line.tokens for line in lexer().lines(source) if line.tokens[0].text == "import"]
            paths += [Path(source.name), *(source.folder / tokens[-1].text.strip('"') for tokens in lines)]
    return paths


def _stamps(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _wait_for_a_save(stamps: Stamps) -> None:
    """Editors empty or remove a file before they write it, so a change counts once it has settled."""
    last = stamps
    while True:
        time.sleep(_POLL_SECONDS)
        last, before = _stamps(stamps), last
        if last != stamps and last == before:
            return
