"""Choosing the numbers in a grammar that make given words most probable."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen
from scipy.optimize import minimize

from inference.sampler import Sampler
from inference.tables import Tables

# The written numbers count for about as much as one word. So a spread cannot collapse, and a
# production that no word uses keeps some weight.
_STIFFNESS = 1.0
_FIRST_STEP = 0.3


@frozen
class Example:
    size: tuple[int, int]
    tape: list[float]


@frozen
class Group:
    """Numbers that are fitted together. If they are odds, their sum stays as it is."""

    registers: list[int]
    are_odds: bool = False


def maximise_prior(tables: Tables, words: Sequence[Example], groups: Sequence[Group]) -> None:
    """Change the registers of `tables`, a group at a time."""
    sampler = Sampler(tables, (1, 1), np.random.default_rng(0))
    for group in groups:
        values = _fit_group(sampler, words, group.registers)
        if group.are_odds and values.sum():
            values *= tables.registers[group.registers].sum() / values.sum()
        tables.registers[group.registers] = sampler.machine.registers[group.registers] = values


def _fit_group(sampler: Sampler, words: Sequence[Example], group: list[int]) -> np.ndarray:
    registers = sampler.machine.registers
    start = registers[group]

    def log_prior(word: Example) -> float:
        sampler.state.width, sampler.state.height = word.size
        return sampler.log_prior if sampler.load(word.tape) else -math.inf

    valid = [word for word in words if log_prior(word) > -math.inf]
    is_whole, is_positive = np.zeros(len(group), bool), np.zeros(len(group), bool)
    for place, register in enumerate(group):
        # What a number may be shows in what makes the words invalid.
        for flags, trials in (
            (is_whole, start[place] + np.array([1e-3, -1e-3])),
            (is_positive, [-start[place]]),
        ):
            flags[place] = True
            for registers[register] in trials:
                flags[place] &= any(log_prior(word) == -math.inf for word in valid)
        registers[register] = start[place]
    is_positive &= start > 0

    def numbers(steps: np.ndarray) -> np.ndarray:
        values = np.where(is_positive, start * np.exp(steps), start + steps * np.maximum(np.abs(start), 0.5))
        return np.where(is_whole, np.rint(values), values)

    def cost(steps: np.ndarray) -> float:
        registers[group] = numbers(steps)
        return _STIFFNESS * steps @ steps - sum(map(log_prior, valid))

    simplex = np.vstack([np.zeros(len(group)), _FIRST_STEP * np.eye(len(group))])
    options = {"initial_simplex": simplex, "xatol": 5e-3, "fatol": 0.02}
    with np.errstate(invalid="ignore"):
        registers[group] = numbers(minimize(cost, simplex[0], method="Nelder-Mead", options=options).x)
    return registers[group]
