"""Hypothesis strategies for the words of a grammar."""

import numpy as np
from hypothesis import strategies

from dsl.grammar import DEFAULT_SIZE, Grammar
from dsl.results import Node

_MOST_STEPS = 12  # from the simplest value of one choice; larger numbers come from the prior's draws
_MOST_CHOICES = 60


def words(grammar: Grammar, size: tuple[int, int] = DEFAULT_SIZE) -> strategies.SearchStrategy[Node]:
    """Valid words, common or not. They shrink to low counts, simple productions and typical values."""
    grammar.check_size(size)
    if grammar.program.start is None:
        return grammar.patterns.strategy(None, (0, 0, *size))

    def build(steps: list[int], quantiles: list[int], seed: int) -> Node:
        rng = np.random.default_rng(seed)
        with grammar.scopes.sampler(size, rng) as sampler:
            sampler.grow_simple(
                [*map(float, steps)], [quantile / 100 for quantile in quantiles], seed % 4 == 3
            )
            return grammar.fill_patterns(grammar.scopes.reader.read(sampler.memory), rng)

    return strategies.builds(
        build,
        strategies.lists(strategies.integers(0, _MOST_STEPS), max_size=_MOST_CHOICES),
        strategies.lists(strategies.integers(-99, 99), max_size=_MOST_CHOICES),
        strategies.integers(0, 2**16),
    )
