"""Hypothesis strategies for the words of a grammar."""

import numpy as np
from hypothesis import strategies

from dsl.grammar import DEFAULT_SIZE, Grammar
from dsl.results import Node
from dsl.scopes import blaming
from inference.generation import generate


def words(grammar: Grammar, size: tuple[int, int] = DEFAULT_SIZE) -> strategies.SearchStrategy[Node]:
    """Valid words, common or not. They shrink to low counts, simple productions and typical values."""
    grammar.check_size(size)
    if grammar.program.start is None:
        return grammar.patterns.strategy(None, (0, 0, *size))

    @strategies.composite
    def scope_words(draw: strategies.DrawFn) -> Node:
        rng = np.random.default_rng(draw(strategies.integers(0, 2**16)))
        sampler = grammar.scopes.sampler(size, rng)
        with blaming(grammar.scopes.lowered):
            generate(sampler, lambda low, high: draw(strategies.integers(low, high)))
        return grammar.fill_patterns(grammar.scopes.reader.read(sampler.memory), rng)

    return scope_words()
