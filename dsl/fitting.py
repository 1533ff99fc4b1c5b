"""New values for a grammar's `fit` numbers, from annotated boxes."""

from collections.abc import Sequence

import numpy as np

from dsl.errors import Span
from dsl.lowering.lines import Line
from dsl.lowering.lower import Lowered, lower
from dsl.program import Program
from dsl.results import Box
from dsl.scopes import blaming
from dsl.syntax.expressions import Number, walk
from dsl.words import WordReader, tape_of
from inference import codes
from inference.fitting import Example, Group, maximise_prior
from inference.sampler import Sampler
from inference.search.run import search
from recognizers.evidence.labels import labelled_scene

Annotated = tuple[tuple[int, int], Sequence[tuple[str, Box]]]

_ROUNDS = 3
_EFFORT = 3.0  # here the structure matters, not only the boxes


def fit_priors(program: Program, examples: Sequence[Annotated], rounds: int = _ROUNDS) -> dict[Span, float]:
    """Alternates parsing the boxes with raising the prior of those parses. An example is a size and boxes."""
    if program.start is None or not (lowered := lower(program)).fitted:
        return {}
    tables, labels = lowered.tables, {label for _, boxes in examples for label, _ in boxes}
    groups, words = _groups(lowered, labels), [Example(size, []) for size, _ in examples]
    for seed in range(rounds if groups else 0):
        pairs = zip(words, examples, strict=True)
        words = [_parse_boxes(lowered, labels, boxes, word, seed) for word, (_, boxes) in pairs]
        maximise_prior(tables, words, groups)
    fitted = {register for group in groups for register in group.registers}
    return {span: float(tables.registers[r]) for span, r in lowered.fitted.items() if r in fitted}


def _parse_boxes(
    lowered: Lowered, labels: set[str], boxes: Sequence[tuple[str, Box]], last: Example, seed: int
) -> Example:
    """The best word for some boxes; that of the last round, unless the search finds a better."""
    names = lowered.terminals
    truth = np.array([(names.index(label), *box) for label, box in boxes if label in names]).reshape(-1, 5)
    labelled = [number for number, name in enumerate(names) if name in labels]
    scene, candidates = labelled_scene(len(names), labelled, last.size, truth)
    with blaming(lowered):
        found = search(lowered.tables, scene, candidates, last.size, seed, _EFFORT)
    sampler = Sampler(lowered.tables, last.size, np.random.default_rng(seed), scene)
    if sampler.load(last.tape) and sampler.score > found.score:
        return last
    return Example(last.size, tape_of(WordReader(lowered).read(found.memory), lowered) or [])


def _groups(lowered: Lowered, labels: set[str]) -> list[Group]:
    """The numbers of each line, and of each rule's weights.

    What concerns only terminals without annotations is left as it is.
    """
    is_labelled = np.array([name in labels for name in lowered.terminals], bool)
    reaches = lowered.tables.distances < codes.UNREACHABLE
    groups = []
    for plans in lowered.rules.values():
        known = [p for p in plans if (reaches[p.number] & is_labelled).any() or not reaches[p.number].any()]
        weights = [_registers(plan.weight, lowered) for plan in known]
        groups.append(Group([register for weight in weights for register in weight], all(weights)))
        for plan in known:
            seen = {c for c in plan.children if c.name in labels or c.name in lowered.rules}
            unseen = plan.sources(set(plan.children) - seen) - plan.sources(seen)
            groups += [
                Group(_registers(line, lowered))
                for line in plan.lines
                if line.is_random and line not in unseen
            ]
    return [group for group in groups if group.registers]


def _registers(line: Line, lowered: Lowered) -> list[int]:
    parts = (part for output in filter(None, line.outputs) for part in walk(output))
    return list(dict.fromkeys(lowered.fitted[p.span] for p in parts if isinstance(p, Number) and p.fit))
