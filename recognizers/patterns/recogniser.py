"""The recognition chain, for patterns whose terminals compete for the same pixels."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from recognizers.evidence.looks import Colour, Look, Network
from recognizers.overlaps import areas, intersections, ious
from recognizers.patterns import poses
from recognizers.patterns.candidates import AREA, Candidates, Scanner
from recognizers.patterns.expressions import ANY, Are
from recognizers.patterns.families import Family, Figure, families_of, figures_of
from recognizers.patterns.flexible import flexible_match
from recognizers.patterns.labelling import Labeller, Sight
from recognizers.patterns.matches import Match
from recognizers.patterns.rigid import RigidMatcher, patch_for
from recognizers.patterns.words import Word

FAILURES = 14  # fruitless candidates after which the rest are let go
TRIALS_TO_A_FAILURE = 150
SAME_CANDIDATE, SAME_COLOURS = 0.55, 0.72  # overlap; a network mends a rough start, and colours cannot
REPEATS = 3  # times that a thing may be found again before all candidates on it are dropped


class Recogniser:
    def __init__(self, families: Sequence[Family], looks: Sequence[Look], used: set[int]) -> None:
        self.families = list(families)
        self.labeller = Labeller(looks, used - {ANY})
        self.scanner = Scanner(self.families, len(looks))
        rigid = [figure for family in families for figure in family.members if figure.is_rigid]
        self.rigid = RigidMatcher(rigid, self.labeller) if rigid else None
        # Candidates of a kind answer one question: a kind for all rigid patterns, and one for each other.
        patterns = [None if family.members[0].is_rigid else family.word.are for family in families] + [None]
        self.kinds = np.array([patterns.index(pattern) for pattern in patterns])
        if not self.labeller.is_soft:
            # Colours alone mark out many areas, which must not crowd out the seeds, nor the seeds them.
            self.kinds[AREA] = len(patterns)

    def matches(
        self, image: Image.Image, maps: Mapping[str, np.ndarray] | None, effort: float
    ) -> list[Match]:
        """Everything that was compared in full, however badly it fits."""
        sight = Sight(self.labeller, image, maps, effort)
        candidates = self.scanner.candidates(sight)
        kinds = self.kinds[candidates.families]
        found = []
        for kind in np.unique(kinds):
            found += self._examine(sight, candidates.chosen(kinds == kind), FAILURES * effort)
        return found

    def _examine(self, sight: Sight, candidates: Candidates, patience: float) -> list[Match]:
        boxes, waiting = candidates.boxes, np.ones(len(candidates.boxes), bool)
        found: list[Match] = []
        accepted: list[Match] = []
        failures = 0.0
        # A network's poor candidates are seldom worth much patience.
        shares = (
            ((0.38 - candidates.misfits) / 0.28).clip(0.35, 1)
            if self.labeller.is_soft
            else np.ones(len(boxes))
        )
        while waiting.any() and failures < patience * shares[number := int(waiting.argmax())]:
            compared, trials = self._matches_at(sight, candidates.families[number], candidates.poses[number])
            matches, cost = (
                [match for match in compared if match.is_plausible],
                1 + trials / TRIALS_TO_A_FAILURE,
            )
            waiting &= ious(boxes[[number]], boxes)[0] < (
                SAME_CANDIDATE if self.labeller.is_soft else SAME_COLOURS
            )
            waiting[number] = False
            found += matches
            best = min(matches, key=lambda match: match.error, default=None)
            if best is None or best.log_odds < 0:
                failures += cost
                continue
            again = sum(best.overlaps(other) for other in accepted)
            failures = failures + cost if again else failures / 2
            accepted.append(best)
            box = np.array([poses.bounds(best.corners)])
            covered = intersections(box, boxes)[0] / areas(boxes)
            waiting &= (covered < (0.3 if again >= REPEATS else 0.85 if best.word.are.variables else 0.6)) & (
                ious(box, boxes)[0] < SAME_CANDIDATE
            )
        return found

    def _matches_at(self, sight: Sight, source: int, pose: np.ndarray) -> tuple[list[Match], int]:
        if source == AREA:
            return self.rigid.matches(sight, pose[: poses.RIGID], None) if self.rigid else [], 0
        family = self.families[source]
        word = family.word
        if self.rigid and family.members[0].is_rigid:
            return self.rigid.matches(
                sight, poses.rescaled(pose, word.width, word.height), family.members[0]
            ), 0
        changes = family.freedoms @ pose[poses.RIGID :][: family.freedoms.shape[1]]
        match, trials = flexible_match(sight, word, changes, pose[: poses.RIGID])
        return [match] if match else [], trials

    def side_by_side(
        self, image: Image.Image, maps: Mapping[str, np.ndarray] | None, word: Word, corners: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terminals seen within these corners, and the word's own, cell for cell."""
        sight, figure = Sight(self.labeller, image, maps), Figure(word, is_rigid=True)
        pose = poses.through(corners, word.width, word.height)
        light = sight.light(patch_for(sight, figure.reference, pose, None), figure.reference, pose)
        patch = patch_for(sight, figure.reference, pose, light)
        seen = figure.reference.seen(patch.maps, patch.inner(pose))
        return np.where(seen.sum(0) > 0.5, seen.argmax(0), ANY), figure.cells


def recognisers_for(ares: Sequence[Are], looks: Sequence[Look]) -> list[Recogniser]:
    """One for each way of labelling: terminals of different models do not compete for a pixel."""
    groups: dict[frozenset[object], list[Are]] = {}
    for are in ares:
        sources = [term.source for symbol in are.symbols - {ANY} for term in looks[symbol].terms]
        ways = frozenset(s.file if isinstance(s, Network) else isinstance(s, Colour) for s in sources)
        groups.setdefault(ways, []).append(are)
    return [
        Recogniser(
            families_of([f for are in group for f in figures_of(are)]),
            looks,
            {s for are in group for s in are.symbols},
        )
        for group in groups.values()
    ]
