"""Options and kinds of value that several commands share."""

import argparse
import math
import re
from typing import Any


class UsageError(Exception):
    """The options do not go together. The command ends with its usage and status 2."""


def add_grammar(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grammar", metavar="GRAMMAR", help="a .grammar file, or the name of a shipped one")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=natural, default=0, metavar="N", help="the random seed (default 0)")


def add_constants(parser: argparse.ArgumentParser) -> None:
    """`--set`, gathered into the dict `arguments.constants`."""
    parser.add_argument(
        "--set",
        dest="constants",
        action=_SetConstant,
        default={},
        metavar="NAME=VALUE",
        help="override a constant of the grammar; may be repeated",
    )


class _SetConstant(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        name, _, value = map(str.strip, values.partition("="))
        if not (name and value):
            raise argparse.ArgumentError(self, f"expected NAME=VALUE, such as floors=4, not {values!r}")
        namespace.constants = namespace.constants | {name: value}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def natural(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, 0 or more, not {text!r}")
    return int(text)


def counting(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def positive(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return float(text)


def size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([1-9]\d*)\s*[xX\u00d7,]\s*([1-9]\d*)\s*", text)):
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, such as 640x480, not {text!r}")
    return int(match[1]), int(match[2])


def corners(text: str) -> tuple[tuple[float, float], ...]:
    numbers = [_number(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
    if len(numbers) != 8 or not all(map(math.isfinite, numbers)):
        raise argparse.ArgumentTypeError(f"expected four corners, as 'X,Y X,Y X,Y X,Y', not {text!r}")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))
