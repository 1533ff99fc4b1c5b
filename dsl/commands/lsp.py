"""Serve an editor over the Language Server Protocol, on standard input and output.

It gives diagnostics, hover, go to definition, completion and formatting. Needs the `lsp` extra.

Example:
  python -m dsl lsp
"""

import argparse
from importlib.util import find_spec

from recognizers.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; editors may pass this")


def run(arguments: argparse.Namespace) -> int:
    if find_spec("pygls") is None:
        raise InputError("the language server needs the `lsp` extra: pip install 'image-grammars[lsp]'")
    from dsl.editing.server import make_server

    make_server(arguments.constants).start_io()
    return 0
