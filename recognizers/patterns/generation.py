"""Drawing a word that fits a box, one variable at a time, so that no draw is thrown away whole."""

import math
from collections.abc import Callable
from typing import Protocol

from recognizers.patterns.expressions import Are, fixed_height
from recognizers.patterns.regions import TooHard
from recognizers.patterns.solving import changed, region, simplest
from recognizers.patterns.words import TINY, Invalid, Key, Word, rounded

TRIES = 12
MOST_REDRAWN = 48  # repeats that get values of their own; the rest share one
UNITS_STEP = 0.25  # of the unit of a curved pattern whose height is free; membership tries each


class Dice(Protocol):
    def whole(self, low: int, high: int) -> int: ...
    def real(self, low: float, high: float) -> float: ...


def generate(
    are: Are, room: tuple[float, float], dice: Dice, fill: bool = False
) -> tuple[Word, float] | None:
    """A word and its unit, if any fits. With `fill`, the unit is the largest that the word allows."""
    options = {name: dice.whole(0, v.options - 1) for name, v in are.variables.items() if v.options}
    starts = (
        simplest(are, taken, count, size) for taken in (options, None) for count, size in ((1, 1), (0, 0.25))
    )
    for word in starts:
        if word is None or (unit := _unit(word, room, dice, fill and not are.variables)) is None:
            continue
        word = _Drawing(word, unit, room, dice).drawn()
        return word, (fill and _unit(word, room, dice, True)) or unit
    return None


def _unit(word: Word, room: tuple[float, float], dice: Dice, largest: bool) -> float | None:
    most = min(room[0] / word.width, room[1] / word.height)
    if not word.are.unit:
        return 1.0 if most >= 1 else None
    low, high = word.are.unit_range
    high = min(high, most)
    low = max(low, word.are.least_unit, min(1.0, high / 2), min(high, 0.5 / min(word.width, word.height)))
    for attempt in range(4 * TRIES if low <= high else 0):
        unit = (
            high * 0.95**attempt
            if largest
            else dice.real(low, high)
            if attempt < 3 * TRIES
            else high * 0.9 ** (attempt - 3 * TRIES)
        )
        if word.are.is_curved:  # keep to the units that membership can find again
            step = UNITS_STEP if fixed_height(word.are.head) is None else 1 / word.height
            unit = math.floor(unit / step + TINY) * step or step
        if (
            word.are.least_unit - TINY <= unit <= high + TINY
            and rounded(word.width * unit)
            and rounded(word.height * unit)
            and word.is_valid(unit)
        ):
            return unit
    return None


class _Drawing:
    def __init__(self, word: Word, unit: float, room: tuple[float, float], dice: Dice) -> None:
        self.word, self.unit, self.dice = word, unit, dice
        self.forced: set[str] = set()  # variables of repeats that the width of the word leaves no choice
        self.room = room[0] / unit, room[1] / unit

    def drawn(self) -> Word:
        """Inner variables come first, so that they have room; then each repeat draws its own."""
        variables = self.word.are.variables
        for name in sorted(
            variables, key=lambda name: (variables[name].is_count, -len(variables[name].scope))
        ):
            if not variables[name].options and any(name == used for used, _ in self.word.used):
                self._redraw((name, ()))
        done: set[Key] = set()
        while len(done) < MOST_REDRAWN and (
            keys := [
                key for key in self.word.used if key[1] and key not in done and key[0] not in self.forced
            ]
        ):
            done.add(keys[0])
            self._redraw(keys[0])
        return self.word

    def _redraw(self, key: Key) -> None:
        variable = self.word.are.variables[key[0]]
        self.word = Word(self.word.are, {key: self.word.values[self.word.key(*key)], **self.word.values})
        draw: Callable[[], float]
        if variable.options:
            draw = lambda: self.dice.whole(0, variable.options - 1)  # noqa: E731
        else:
            low, high = self._count_range(key) if variable.is_count else self._size_range(key)
            if high - low < TINY:
                self.forced.update([key[0]] if key[1] else [])
                return
            if variable.is_whole:
                draw = lambda: self.dice.whole(math.ceil(low - TINY), math.floor(high + TINY))  # noqa: E731
            else:
                draw = lambda: self.dice.real(low, high)  # noqa: E731
        for _ in range(TRIES):
            if word := self._fitting(key, draw()):
                self.word = word
                return

    def _fitting(self, key: Key, value: float) -> Word | None:
        word = changed(self.word, {key: value}, exact=True)
        fits = word and word.width <= self.room[0] + TINY and word.height <= self.room[1] + TINY
        visible = word and rounded(word.width * self.unit) and rounded(word.height * self.unit)
        return word if word and fits and visible and word.is_valid(self.unit) else None

    def _count_range(self, key: Key) -> tuple[float, float]:
        """Found by doubling and halving. A relation may skip values, so each probe tries a few."""
        present = self.word.values[key]
        if key[1] and not any(self._fitting(key, present + step) for step in (1, -1, 2, -2)):
            return present, present
        high, step, growing = present, 1, True
        while step:
            beyond = high + step <= max(self.room) * self.unit
            reached = next(
                (high + step + n for n in range(3) if beyond and self._fitting(key, high + step + n)), None
            )
            high, growing = reached or high, growing and reached is not None
            step = step * 2 if growing else step // 2
        return (0 if self._fitting(key, 0) else min(present, 1) if self._fitting(key, 1) else present), high

    def _size_range(self, key: Key) -> tuple[float, float]:
        present = self.word.values[key]
        try:
            changes = region(self.word, self.room)
            low, high = (changes and changes.range_of(key)) or (0.0, 0.0)
        except (Invalid, TooHard):
            low = high = 0.0
        # A run narrower than a pixel could not be seen.
        floor = 0.0 if self.word.are.variables[key[0]].is_whole else min(present, 1 / self.unit)
        return max(present + low, floor), min(present + high, max(present, *self.room))
