"""Finding values that make a valid word: the simplest one, or the one nearest to a wish."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import islice, product

from attrs import evolve

from recognizers.patterns.expressions import Are, Condition, Linear
from recognizers.patterns.regions import Region, TooHard, difference
from recognizers.patterns.words import TINY, Invalid, Key, Path, Terms, Word

USUAL_SIZE = 3.0
MOST_TRIES = 600
Form = tuple[Terms, float]  # the slope in each size, and the present value


def word_of(are: Are, values: Mapping[Key, float]) -> Word | None:
    try:
        return Word(are, values)
    except Invalid:
        return None


def forms(word: Word) -> tuple[list[Form], list[Form], Form]:
    """Every length in a word, the width of each row, and the height, as they change with its sizes."""
    sizes = set(word.sizes)

    def form(linear: Linear, path: Path, row: float = 0.0) -> Form:
        terms = word.terms(linear, path, row) if linear.terms else {}
        return {key: slope for key, slope in terms.items() if key in sizes}, word.value(linear, path, row)

    heights = [form(stripe.band.height, stripe.path) for stripe in word.stripes]
    lengths, widths = list(heights), []
    for number in range(len(word.stripes)):
        for row in word.rows_of(number)[:: max(1, int(word.height) // 8) if not word.are.unit else 1]:
            runs = [form(run.length, path, row) for run, path in word.line(number, row).runs]
            lengths += runs
            widths.append(total(runs))
    return lengths, widths, total(heights)


def is_proportional(word: Word) -> bool:
    """Whether no length is fixed, so that a larger unit and larger sizes come to the same."""
    lengths = forms(word)[0] if word.sizes and not word.are.is_curved else [({}, 1.0)]
    return all(
        abs(value - sum(slope * word.values[key] for key, slope in terms.items())) < 1e-6
        for terms, value in lengths
    )


def total(parts: list[Form]) -> Form:
    terms: Terms = {}
    for slopes, _ in parts:
        for key, slope in slopes.items():
            terms[key] = terms.get(key, 0.0) + slope
    return terms, sum(value for _, value in parts)


def region(word: Word, room: tuple[float, float] = (math.inf, math.inf), least: float = 0.0) -> Region | None:
    """The changes of a word's sizes after which it is valid and fits. No size is left below `least`."""
    lengths, widths, height = forms(word)
    if not widths:
        return None
    conditions = [({key: 1.0}, least - word.values[key], math.inf) for key in word.sizes]
    conditions += [(terms, -value, math.inf) for terms, value in lengths]
    usual, length = widths[0]
    conditions += [(difference(terms, usual), length - value, length - value) for terms, value in widths]
    conditions += [
        (terms, -math.inf, most - value)
        for (terms, value), most in zip((widths[0], height), room, strict=True)
    ]
    for condition, path in word.conditions():
        if word.are.unit not in condition.value.names:
            terms, value = word.terms(condition.value, path), word.value(condition.value, path)
            terms = {key: slope for key, slope in terms.items() if key in word.sizes}
            conditions.append((terms, float(condition.low - value), float(condition.high - value)))
    return Region().meeting(conditions)


def settled(word: Word, first: Collection[Key] = (), exact: bool = False, least: float = 0.0) -> Word | None:
    """The word with sizes changed as little as makes it valid, those in `first` least of all.

    Unless `exact`, lengths may be fractions even where the pattern counts whole symbols.
    """
    if not word.sizes:
        return word if word.is_valid() else None
    order = sorted(word.sizes, key=lambda key: key not in first)
    whole = exact and not word.are.unit
    try:
        changes = region(word, least=least)
        for values in islice(_points(changes, order, dict(word.values), whole), MOST_TRIES if whole else 1):
            found = word if values == word.values else word_of(word.are, values)
            if found and found.width > TINY and (not exact or found.is_valid()):
                return found
    except (Invalid, TooHard):
        pass
    return None


def _points(
    changes: Region | None, keys: list[Key], values: dict[Key, float], whole: bool
) -> Iterator[dict[Key, float]]:
    """Points of a region, nearest first along each unknown in turn."""
    if changes is None:
        return
    if not keys or (not whole and all(low - TINY <= 0 <= high + TINY for _, (low, high) in changes.slabs)):
        yield values
        return
    key, present = keys[0], values[keys[0]]
    if (span := changes.range_of(key)) is None:
        return
    nearest = present + min(max(0.0, span[0]), span[1])
    choices = [nearest]
    if whole:
        around = range(round(nearest) - 12, round(nearest) + 13)
        choices = sorted(
            (n for n in around if span[0] - TINY <= n - present <= span[1] + TINY),
            key=lambda n: abs(n - nearest),
        )
    for choice in choices:
        yield from _points(
            changes.replacing(key, {}, choice - present), keys[1:], {**values, key: choice}, whole
        )


def changed(word: Word, changes: Mapping[Key, float], exact: bool = False) -> Word | None:
    """The word with these values, and whatever other counts and sizes keep its rows equally long."""
    if (trial := word_of(word.are, {**word.values, **changes})) is None:
        return None
    found = settled(trial, changes, exact) or _with_other_counts(word, trial, changes, exact)
    return (
        found
        if found and all(abs(found.values[key] - value) < 1e-6 for key, value in changes.items())
        else None
    )


def _with_other_counts(before: Word, word: Word, held: Collection[Key], exact: bool) -> Word | None:
    target = max(word.widths, key=lambda width: abs(width - before.width), default=0.0)
    path = next(iter(held))[1]  # a change in one repeat is mended within that repeat
    counts = [key for key in word.used if word.are.variables[key[0]].is_count and key[1][: len(path)] == path]
    others = dict.fromkeys(key if path else word.key(*key) for key in counts)
    for key in [key for key in others if key not in held][:8]:
        present = word.values[word.key(*key)]
        probe = word_of(word.are, {**word.values, key: present + 1})
        if probe is None or len(probe.widths) != len(word.widths):
            continue
        for now, then in zip(word.widths, probe.widths, strict=True):
            if abs(then - now) > TINY:
                steps = round((target - now) / (then - now))
                word = word_of(word.are, {**word.values, key: present + steps}) or word
                break
    return settled(word, held, exact)


def simplest(
    are: Are, options: Mapping[str, int] | None = None, count: int = 1, size: float = USUAL_SIZE
) -> Word | None:
    """A valid word with counts near `count` and sizes near `size`, taking these options if it can."""
    if not are.variables:  # its one word has been checked with its text
        return word if (word := word_of(are, {})) and word.width > TINY else None
    counts = [name for name, variable in are.variables.items() if variable.is_count]
    choices = {
        name: v.options for name, v in are.variables.items() if v.options and name not in (options or {})
    }
    values: dict[Key, float] = {(name, ()): size for name in are.variables}
    values |= {(name, ()): option for name, option in (options or {}).items()}
    for numbers in islice(_count_tuples(are, counts, count), MOST_TRIES):
        for taken in islice(product(*map(range, choices.values())), 16):
            values |= {(name, ()): n for name, n in zip([*counts, *choices], [*numbers, *taken], strict=True)}
            word = word_of(are, dict(values))
            if word and (
                found := settled(word, exact=True, least=min(size, 1) / 2) or settled(word, exact=True)
            ):
                return found
    return None


def _count_tuples(are: Are, names: list[str], wish: int) -> Iterator[tuple[int, ...]]:
    """Values for the counts, by growing distance from the nearest to `wish` that the conditions allow."""
    conditions = []
    for condition in are.conditions:
        constant, terms = condition.value.at(0)
        conditions.append(
            (
                {n: float(f) for n, f in terms.items()},
                float(condition.low - constant),
                float(condition.high - constant),
            )
        )
    allowed = Region().meeting([*conditions, *(({name: 1.0}, 0.0, math.inf) for name in are.variables)])
    ranges = []
    for name in names:
        low, high = (allowed and allowed.range_of(name)) or (0, 0)
        start = round(min(max(wish, math.ceil(low - TINY)), high))
        ranges.append(
            [
                n
                for n in [*range(start, start + 64), *range(start - 1, -1, -1)]
                if low - TINY <= n <= high + TINY
            ]
        )
    for reach in range(64):
        for steps in product(*(range(min(reach + 1, len(values))) for values in ranges)):
            if max(steps, default=0) == reach:
                yield tuple(values[step] for values, step in zip(ranges, steps, strict=True))


def unbounded(are: Are) -> Are:
    """The pattern without its least counts, whose words include the parts of the pattern's own."""

    def is_least_count(condition: Condition) -> bool:
        terms = condition.value.at(0)[1]
        if condition.is_whole or len(terms) != 1:
            return False
        [(name, factor)] = terms.items()
        open_above = (condition.high if factor > 0 else -condition.low) == math.inf
        return open_above and name in are.variables and are.variables[name].is_count

    return evolve(are, conditions=tuple(c for c in are.conditions if not is_least_count(c)))


def loosened(word: Word, most: int) -> Word:
    """The same word, in which each repeat holds its own sizes, unless they would be more than `most`."""
    own = {key: word.values[word.key(*key)] for key in list(word.used) if word.key(*key) in word.sizes}
    return (
        word
        if len(own) > most or own.keys() <= word.values.keys()
        else Word(word.are, {**word.values, **own})
    )
