"""A small language for the structure of images, and the interpreter that finds it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsl import strategies
    from dsl.errors import GrammarError
    from dsl.grammar import Grammar, load, loads
    from dsl.results import Detection, Node, Result
    from recognizers.errors import InputError

__all__ = [
    "Detection",
    "Grammar",
    "GrammarError",
    "InputError",
    "Node",
    "Result",
    "load",
    "loads",
    "strategies",
]

_HOMES = {
    "dsl.errors": ("GrammarError",),
    "dsl.grammar": ("Grammar", "load", "loads"),
    "dsl.results": ("Detection", "Node", "Result"),
    "recognizers.errors": ("InputError",),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `python -m dsl check` loads none of this."""
    if name == "strategies":
        return importlib.import_module("dsl.strategies")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module 'dsl' has no attribute {name!r}")
