"""Report the mistakes in grammars, each with its line and a caret. Needs no model files.

Example:
  python -m dsl check facade.grammar
"""

import argparse
import sys

from dsl.loading import load_program
from recognizers.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammars", nargs="+", metavar="GRAMMAR", help="files, or names of shipped grammars")


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for grammar in arguments.grammars:
        try:
            program = load_program(grammar, arguments.constants)
        except InputError as error:
            print(error, file=sys.stderr)
            failed = True
        else:
            for warning in program.warnings:
                print(warning, file=sys.stderr)
            print(f"{grammar}: ok")
    return int(failed)
