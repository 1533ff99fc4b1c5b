"""Matching a candidate with a pattern that has free variables.

A seed gives a first word. Its sizes are then fitted to the edges seen, along with the pose, and its
counts and options are changed for as long as the word explains more of the image.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from recognizers.patterns import poses
from recognizers.patterns.alignment import observe
from recognizers.patterns.colours import Light
from recognizers.patterns.distances import compare, expectations, own_costs, readings
from recognizers.patterns.edits import Anchor, end_keys, renumbered, resized, resized_at
from recognizers.patterns.expressions import Are
from recognizers.patterns.labelling import LEAST_LIT_RUN, Patch, Sight
from recognizers.patterns.matches import Match, outline_of
from recognizers.patterns.pictures import freedoms, grid, moving_picture, picture, resolution, thin_run
from recognizers.patterns.references import Reference
from recognizers.patterns.solving import changed, loosened, settled, unbounded
from recognizers.patterns.words import Key, Word

HOPELESS = 0.2  # error beyond the tolerated one, in the first word
GROWING_ERROR = 0.35  # tolerated while growing, since a border is wrong until the last repeat is in
MOST_FREE = 30
MOST_TRIALS = 1500
MOST_ZOOM, MOST_PATCH = 3.0, 250_000
FINAL_DETAIL = 3.0
FACTORS = (1.25, 0.8, 2.0)
NEW_FACTORS = (0.2, 0.3, 0.45, 0.7, 1.4, 2.0, 3.0, 4.5, 7.0)


class Fit(NamedTuple):
    word: Word
    pose: np.ndarray
    area: float  # in pixels, of its cells other than `_`
    cost: float  # of the same
    hidden: float  # area outside the image

    def gain(self, tolerated: float) -> float:
        return tolerated * self.area - self.cost - 0.02 * self.hidden

    @property
    def error(self) -> float:
        return self.cost / self.area if self.area else 1.0


def flexible_match(
    sight: Sight, word: Word, changes: np.ndarray, pose: np.ndarray
) -> tuple[Match | None, int]:
    """The match, and how many words were tried. The first may have too few repeats until it has grown."""
    search = _Search(sight, *resized_at(Word(unbounded(word.are), word.values), changes, pose))
    return search.match(word.are), search.trials


class _Search:
    def __init__(self, sight: Sight, word: Word, pose: np.ndarray) -> None:
        self.sight, self.tolerance, self.variables = sight, word.are.tolerance, word.are.variables
        self.light: Light | None = None
        self.clarity = 1.0
        self.forced: set[str] = set()  # counts of repeats that the width of the word leaves no choice
        self.patch: Patch | None = None
        self.window: poses.Box = (0, 0, 0, 0)
        self.trials, self.detail = 0, 1.8 if sight.labeller.is_soft else 1.0
        self.best = self._fit(word, pose)
        self._relight()
        self.tolerated = max(self.tolerance.error, GROWING_ERROR)

    def match(self, are: Are) -> Match | None:
        self._polish()
        grows = any(variable.is_count or variable.options for variable in self.variables.values())
        if self.best.error > self.tolerance.error + HOPELESS * (1 + grows):
            return None
        for tolerated in (GROWING_ERROR, 0.15):
            self.tolerated = max(self.tolerance.error, tolerated)
            while self._improved():
                pass
            self._relight()
            self._polish()
            if self.best.error > self.tolerance.error + HOPELESS:
                return None
        self._sharpen()
        fit = self.best if self.best.word.are.unit else self._whole()
        if fit is None or not self._has_all_its_runs(fit):
            return None
        if (word := settled(Word(are, fit.word.values))) is None:
            return None
        cells = picture(word, *self._grid(word))
        expected = expectations(cells, self.sight.labeller.count, soft=False)
        comparison = compare(
            cells,
            expected,
            self._seen(word, fit.pose, cells),
            self.tolerance.error,
            soft=False,
            least_share=0,
        )
        return Match(
            word,
            fit.pose,
            comparison,
            outline_of(cells, word.width, word.height),
            self.clarity,
        )

    def _grid(self, word: Word) -> tuple[int, int]:
        return grid(word, resolution(word, self.detail))

    def _sharpen(self) -> None:
        """Growing needs few cells; the last fit of a large word gets more."""
        if not self.sight.labeller.is_soft and self.patch and self.patch.zoom < 1:
            self.detail, self.patch = min(FINAL_DETAIL, 1 / self.patch.zoom), None
            self.best = self._fit(self.best.word, self.best.pose)
            self._polish()
            self._polish()

    def _has_all_its_runs(self, fit: Fit) -> bool:
        """A word whose sizes have shrunk until one terminal is left would match any plain patch."""
        cells = picture(
            fit.word, *grid(fit.word, min(math.exp(fit.pose[poses.LOG_UNIT]), resolution(fit.word)))
        )
        return cells.min() != cells.max()

    def _relight(self) -> None:
        """Read the colours in the light that the word's own show, if that does no harm."""
        word, pose = self.best.word, self.best.pose
        if not self.sight.labeller.palette or math.exp(pose[poses.LOG_UNIT]) * thin_run(word) < LEAST_LIT_RUN:
            return
        before = self.light, self.patch, self.window
        reference = Reference.of(picture(word, *self._grid(word)), word.width, word.height)
        self.light, self.patch = self.sight.light(self._patch_for(word, pose), reference, pose), None
        self.clarity = self.light.clarity if self.light else 1.0
        if (fit := self._fit(word, pose)).error <= self.best.error + 0.04:
            self.best = fit
        else:
            self.light, self.patch, self.window = before

    def _patch_for(self, word: Word, pose: np.ndarray) -> Patch:
        left, top, right, bottom = poses.bounds(poses.corners(pose, word.width, word.height))
        width, height = self.sight.size
        box = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        if (
            self.patch is None
            or min(
                box[0] - self.window[0],
                box[1] - self.window[1],
                self.window[2] - box[2],
                self.window[3] - box[3],
            )
            < 0
        ):
            unit = math.exp(pose[poses.LOG_UNIT])
            margin = 3 * unit * thin_run(word) + 0.2 * min(right - left, bottom - top)
            across, down = (
                margin + (0.3 if self.patch else 0.05) * side for side in (right - left, bottom - top)
            )
            self.window = window = (
                max(left - across, -1),
                max(top - down, -1),
                min(right + across, width + 1),
                min(bottom + down, height + 1),
            )
            area = max(1.0, (window[2] - window[0]) * (window[3] - window[1]))
            wanted = self.detail * max(4.5 / thin_run(word), 36 / max(word.width, word.height)) / unit
            zoom = min(wanted, MOST_ZOOM, math.sqrt(MOST_PATCH / area))
            self.patch = self.sight.patch(window, math.ceil(zoom) if zoom > 0.8 else zoom, self.light)
        return self.patch

    def _seen(self, word: Word, pose: np.ndarray, cells: np.ndarray) -> np.ndarray:
        patch = self._patch_for(word, pose)
        seen = np.empty((len(patch.maps), *cells.shape), np.float32)
        observe(patch.lenient, patch.inner(pose), word.width, word.height, seen)
        return seen

    def _fit(self, word: Word, pose: np.ndarray) -> Fit:
        self.trials += 1
        cells = picture(word, *self._grid(word))
        costs = own_costs(cells, readings(self._seen(word, pose, cells), -1.0, soft=False))
        cell = math.exp(2 * pose[poses.LOG_UNIT]) * word.width * word.height / cells.size
        shown = costs[costs >= 0]
        return Fit(word, pose, cell * len(shown), cell * float(shown.sum()), cell * (len(costs) - len(shown)))

    def _aligned(self, fit: Fit, sizes: bool = True) -> Fit:
        word = loosened(fit.word, MOST_FREE) if sizes else fit.word
        free = freedoms(word)[:, : MOST_FREE if sizes else 0]
        cells, moves, _ = moving_picture(word, *self._grid(word), free)
        patch = self._patch_for(word, fit.pose)
        limits = poses.limits(self.tolerance.stretch, self.tolerance.tilt, free.shape[1])
        pose = Reference.of(cells, word.width, word.height, moves).aligned(
            patch.maps, patch.inner(fit.pose), limits
        )
        return self._fit(*resized_at(word, free @ pose[poses.RIGID :], patch.outer(pose[: poses.RIGID])))

    def _polish(self) -> None:
        """Edges settle a fit more finely than its gain can, so a slight loss is accepted."""
        fit = self._aligned(self.best)
        if fit.gain(0.5) > 0.96 * self.best.gain(0.5) or fit.error < self.best.error - 0.01:
            self.best = fit

    def _improved(self) -> bool:
        """One round over the variables. A change that helps is made again, twice as large."""
        start = self.best.gain(self.tolerated)
        for key in self._keys():
            variable = self.variables[key[0]]
            if variable.options:
                self._take_best(
                    self._tried({key: option}, anchor)
                    for option in range(variable.options)
                    for anchor in self._anchors({key: option})
                )
                continue
            for change in (1, -1) if variable.is_count else FACTORS:
                for anchor in self._anchors({key: self._moved(key, change)}):
                    times = 1
                    while times:
                        taken = self._take_best(iter([self._step(key, change, times, anchor)]))
                        times = 2 * times if taken else int(times > 1)
        while self.best.word.sizes and self._take_best(self._other_units()):
            pass
        return self.trials < MOST_TRIALS and self.best.gain(self.tolerated) > start + 0.004 * self.best.area

    def _other_units(self) -> Iterator[Fit | None]:
        """A seed may show only free lengths, and so leave the unit wrong: change it, and keep them."""
        word = self.best.word
        for factor in FACTORS:
            if other := resized(word, np.array([word.values[key] for key in word.sizes]) * (1 / factor - 1)):
                yield from (
                    self._placed(other, anchor, factor) for anchor in ((0, -1), (0, 1), (-1, 0), (1, 0))
                )

    def _keys(self) -> list[Key]:
        """The shared values, and those of the first and last repeats, where a word grows."""
        word = self.best.word
        keys = list(dict.fromkeys(word.key(*key) for key in list(word.used)))
        own = [key for key in keys if key[1]]
        return sorted(
            [key for key in keys if not key[1]] + list(dict.fromkeys(own[:3] + own[-3:])),
            key=lambda key: not self.variables[key[0]].is_count,
        )

    def _moved(self, key: Key, change: float, times: int = 1) -> float:
        word = self.best.word
        present = word.values.get(key, word.values[key[0], ()])
        if self.variables[key[0]].is_count:
            return present + change * times
        return max(present, thin_run(word) / 2) * change ** min(times, 2)

    def _anchors(self, changes: Mapping[Key, float]) -> list[Anchor]:
        before = self.best.word
        word = changed(before, changes) or changed(
            before, {key: 2 * value - before.values.get(key, value) for key, value in changes.items()}
        )
        if word is None or word.values == before.values:
            return []
        sides = [
            (-1, 1) if abs(new - old) > 1e-6 else (0,)
            for new, old in ((word.width, before.width), (word.height, before.height))
        ]
        return list(product(*sides))  # type: ignore[arg-type]

    def _step(self, key: Key, change: float, times: int, anchor: Anchor) -> Fit | None:
        if not self.variables[key[0]].is_count:
            return self._tried({key: self._moved(key, change, times)}, anchor)
        for stride in (times, 2 * times):  # a relation may allow only every second count
            base = self.best.word
            if 1 in anchor:
                base = renumbered(base, key, round(change * stride))
            if (count := self._moved(key, change, stride)) >= 0 and (word := changed(base, {key: count})):
                fit = self._placed(word, anchor)
                return self._with_own_values(fit, anchor) if fit and change > 0 and times == 1 else fit
        return None

    def _with_own_values(self, fit: Fit, anchor: Anchor) -> Fit:
        """A new repeat need not be like the others: try other values for its variables."""
        added = fit.area - self.best.area
        if added > 0 and fit.cost - self.best.cost < 0.03 * added:
            return fit
        for _ in range(2):
            start, done = fit, set()
            while keys := [
                key
                for key in end_keys(fit.word, self.best.word, anchor)
                if key not in done and key[0] not in self.forced
            ][:1]:
                done.add(key := keys[0])
                variable, present = self.variables[key[0]], fit.word.values[fit.word.key(*key)]
                values = range(variable.options) or (
                    range(9) if variable.is_count else [present * f for f in NEW_FACTORS]
                )
                words = [changed(fit.word, {key: value}) for value in values if value != present]
                self.forced.update([key[0]] if variable.is_count and not any(words) else [])
                fits = [self._placed(word, anchor) for word in words if word]
                fit = max([fit, *filter(None, fits)], key=lambda each: each.gain(self.tolerated / 2))
            if fit is start:
                break
        return fit

    def _tried(self, changes: Mapping[Key, float], anchor: Anchor) -> Fit | None:
        word = changed(self.best.word, changes)
        return self._placed(word, anchor) if word else None

    def _placed(self, word: Word, anchor: Anchor, zoom: float = 1.0) -> Fit | None:
        before, pose = self.best.word, self.best.pose.copy()
        longest = max(word.width, word.height) * math.exp(pose[poses.LOG_UNIT])
        if self.trials >= MOST_TRIALS or word.height <= 0 or longest > 2 * max(self.sight.size):
            return None
        shift = (
            np.array(
                [
                    anchor[0] * (before.width - zoom * word.width),
                    anchor[1] * (before.height - zoom * word.height),
                ]
            )
            / 2
        )
        pose[:2] = poses.placed(pose, shift)
        pose[poses.LOG_UNIT] += math.log(zoom)
        return self._fit(word, pose)

    def _take_best(self, fits: Iterator[Fit | None]) -> bool:
        fit = max(filter(None, fits), key=lambda each: each.gain(self.tolerated), default=None)
        if fit is None or fit.gain(self.tolerated) <= self.best.gain(self.tolerated) + 0.002 * self.best.area:
            return False
        self.best = fit
        self._polish()
        return True

    def _whole(self) -> Fit | None:
        """Without `scale`, lengths are whole: in pixels if that fits, else in the magnified symbols."""
        word, pose = self.best.word, self.best.pose
        unit = math.exp(pose[poses.LOG_UNIT])
        sizes = np.array([word.values[key] for key in word.sizes])
        fits = []
        for factor in dict.fromkeys(
            [unit, 1.0, *(unit / n for n in (2, 3, 4) if unit > n), 0.5, 2.0] if len(sizes) else [1.0]
        ):
            scaled = resized(word, sizes * (factor - 1))
            if whole := scaled and settled(scaled, exact=True):
                placed = poses.rescaled(pose, word.width / whole.width, word.height / whole.height)
                if abs(placed[poses.LOG_STRETCH]) < math.log1p(self.tolerance.stretch) + 0.2:
                    fits.append(self._aligned(Fit(whole, placed, 0, 0, 0), sizes=False))
        gains = [fit.gain(0.5) for fit in fits]
        return next(
            (fit for fit, gain in zip(fits, gains, strict=True) if gain >= max(gains) - 0.01 * fit.area), None
        )
