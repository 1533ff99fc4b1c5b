"""The command line.

A command is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`. Its
docstring is its help, and ends with an example. Only the command that is asked for is imported.
"""

import argparse
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from dsl.commands.options import UsageError, add_constants
from recognizers.errors import InputError

COMMANDS = {
    "parse": "find a grammar's structure in images",
    "sample": "draw random words of a grammar",
    "check": "report the mistakes in grammars",
    "explain": "show the priors, moves and seeds derived from a grammar",
    "eval": "measure a grammar against annotated images",
    "train": "fit a grammar's numbers and evidence to annotated images",
    "learn": "write patterns from sample images",
    "fmt": "lay out grammar files in the standard way",
    "lsp": "serve an editor over the Language Server Protocol",
}
DONE, BAD_INPUT, BAD_USAGE, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141

_THREADED_BY_LIBRARIES = ("train", "learn")


def run_process() -> NoReturn:
    """Set up what belongs to the whole process, run the command and exit."""
    if not set(sys.argv[1:2]).intersection(_THREADED_BY_LIBRARIES):
        for variable in (
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "OPENCV_FOR_THREADS_NUM",
        ):
            os.environ[variable] = "1"  # --jobs alone decides how many threads run
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    warnings.filterwarnings("ignore", "Sending large graph")  # to a Dask worker without the files
    sys.setrecursionlimit(5000)  # the deepest word allowed, times the frames that a level takes
    warnings.filterwarnings("ignore", module=r"PIL\.")  # an image is read, or has its own error
    gc.set_threshold(30_000)  # imports and grammars make many objects and little garbage
    status = main(sys.argv[1:])
    if status == DONE:
        gc.freeze()  # a last collection of numba's objects would take longer than a parse
        sys.exit(status)
    # A normal exit would wait for threads that are inside kernels, and flush a broken output again.
    os._exit(status)


def main(words: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        try:
            return _dispatch(words)
        finally:
            sys.stdout.flush()
    except SystemExit as stop:  # from argparse
        return int(stop.code or DONE)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        return PIPE_CLOSED
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    except MemoryError:
        return _fail("out of memory")


def _fail(message: str, status: int = BAD_INPUT) -> int:
    print(message, file=sys.stderr, flush=True)
    return status


def _dispatch(words: Sequence[str]) -> int:
    if not words:
        return _fail(_overview().format_help().rstrip(), BAD_USAGE)
    name = _overview().parse_args(words[:1]).command
    command = importlib.import_module(f"{__name__}.{name}")
    description, heading, example = (command.__doc__ or "").partition("Example")
    parser = argparse.ArgumentParser(
        prog=f"python -m dsl {name}",
        description=description,
        epilog=heading + example,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    add_constants(parser)
    try:
        return command.run(parser.parse_intermixed_args(words[1:]))
    except UsageError as error:
        parser.error(str(error))


def _overview() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="python -m dsl",
        usage="%(prog)s COMMAND ...",
        description=f"Say what structure an image has, and find it.\n\ncommands:\n{listing}",
        epilog="Example:\n  python -m dsl parse facade.grammar photo.jpg\n  python -m dsl parse --help",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the above")
    return parser
