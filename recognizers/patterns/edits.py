"""The changes that fitting makes to a word."""

import math

import numpy as np

from recognizers.patterns import poses
from recognizers.patterns.expressions import Loop, walk
from recognizers.patterns.solving import is_proportional, settled, word_of
from recognizers.patterns.words import Key, Word

Anchor = tuple[int, int]  # the side that stays in place, across and down: -1, 0 or 1


def resized(word: Word, changes: np.ndarray) -> Word | None:
    """The valid word nearest to this one with its sizes changed."""
    if not changes.any():
        return word
    moved = _with_sizes(word, changes)
    found = moved and settled(moved)
    return found if found and found.height > 1e-6 else None


def resized_at(word: Word, changes: np.ndarray, pose: np.ndarray) -> tuple[Word, np.ndarray]:
    """Where a bound keeps the whole word from shrinking or growing as asked, the unit does it instead."""
    found, wanted = resized(word, changes) or word, _with_sizes(word, changes)
    if wanted and wanted.values != found.values and is_proportional(word):
        sizes = np.array([wanted.values[key] for key in wanted.sizes])
        for factor in (1.2, 0.8, 1.6, 0.6, 2.5, 0.4, 4, 8):
            if (other := _with_sizes(wanted, sizes * (factor - 1))) and other.is_valid():
                return other, poses.rescaled(pose, 1 / factor, 1 / factor)
    if wanted and min(wanted.width, wanted.height) > 0:
        across, down = wanted.width / found.width, wanted.height / found.height
        if abs(math.log(across / down)) < 0.05:
            return found, poses.rescaled(pose, across, down)
    return found, pose


def _with_sizes(word: Word, changes: np.ndarray) -> Word | None:
    sizes = {key: word.values[key] + change for key, change in zip(word.sizes, changes.tolist(), strict=True)}
    return word_of(word.are, {**word.values, **sizes})


def renumbered(word: Word, count: Key, by: int) -> Word:
    """The word with the own values of repeats moved along, as repeats are added or dropped in front."""
    scopes = [
        part.scope for part in walk(word.are.head) if isinstance(part, Loop) and count[0] in part.count.names
    ]
    values: dict[Key, float] = {}
    for (name, path), value in word.values.items():
        for scope in scopes:
            if (
                path
                and word.are.variables[name].scope[: len(scope)] == scope
                and path[: len(count[1])] == count[1]
            ):
                path = (*path[: len(scope) - 1], path[len(scope) - 1] + by, *path[len(scope) :])
        values[name, path] = value
    return (
        word
        if values.keys() == word.values.keys() and values == word.values
        else word_of(word.are, values) or word
    )


def end_keys(word: Word, before: Word, anchor: Anchor) -> list[Key]:
    """The variables of the repeat that was added, at the end away from the anchor."""
    new = [key for key in word.used if key[1] and key not in before.used]
    if not new or 1 not in anchor:
        return new[:6]
    path = min((path for _, path in new), key=len)
    return [key for key in word.used if key[1][: len(path)] == (*path[:-1], 0)][:6]
