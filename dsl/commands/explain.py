"""Show what the interpreter derives from a grammar: its priors, its moves and its patterns' seeds.

Example:
  python -m dsl explain array.grammar
"""

import argparse

from dsl.commands import options
from dsl.grammar import Grammar
from dsl.loading import load_program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_grammar(parser)


def run(arguments: argparse.Namespace) -> int:
    print(Grammar(load_program(arguments.grammar, arguments.constants)).explain().rstrip("\n"))
    return 0
