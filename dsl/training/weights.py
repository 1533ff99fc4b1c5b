"""Weighing the evidence against the prior, by parsing the annotated images."""

from collections.abc import Sequence

from attrs import evolve
from tqdm import tqdm

from dsl.errors import Span
from dsl.evaluation import Evaluation
from dsl.grammar import Grammar
from dsl.program import Program
from dsl.syntax.expressions import Binary, Call, Number
from dsl.training.lessons import Lesson, spread
from recognizers.evidence.looks import Map

_FACTORS = (0.5, 2.0, 0.25, 4.0)
_MOST_IMAGES = 16
_LEAST_GAIN = 1.0  # points of F1; less is noise


def best_factor(program: Program, lessons: Sequence[Lesson], annotated: set[str], seed: int) -> float:
    """What to multiply the evidence of the annotated terminals by."""
    sources = [term.source for look in program.looks for term in look.terms]
    if program.start is None or not sources or any(isinstance(source, Map) for source in sources):
        return 1.0
    changed = _reweighed(program, annotated)
    labels = {label for lesson in lessons for label, _ in lesson.annotated.boxes} & changed
    chosen = spread(lessons, _MOST_IMAGES)

    def f1(factor: float) -> float:
        looks = tuple(
            evolve(look, terms=tuple(evolve(term, weight=term.weight * factor) for term in look.terms))
            if look.terminal in changed
            else look
            for look in program.looks
        )
        grammar, evaluation = Grammar(evolve(program, looks=looks)), Evaluation(labels)
        for lesson in tqdm(chosen, f"trying the evidence at {factor:g} times", disable=None, leave=False):
            found = grammar.parse(lesson.annotated.image, seed).detections
            evaluation.add(evolve(lesson.annotated, mask=None), found)
        return evaluation.overall()["f1"] or 0.0

    best, to_beat = 1.0, f1(1.0) + _LEAST_GAIN if labels else 100
    for factor in _FACTORS:
        # Go farther only in a direction that has helped.
        if to_beat < 100 and factor / best in (0.5, 2) and (score := f1(factor)) > to_beat:
            best, to_beat = factor, score + _LEAST_GAIN
    return best


def weight_edits(program: Program, annotated: set[str], factor: float) -> dict[Span, str]:
    edits = {}
    for name in _reweighed(program, annotated) if factor != 1 else ():
        match evidence := program.terminals[name].evidence:
            case Binary("*", Number(value) as weight, _):
                edits[weight.span] = f"{value * factor:g}"
            case Call():
                edits[evidence.span] = f"{factor:g} * {evidence.span.text}"
            case Binary():
                edits[evidence.span] = f"{factor:g} * ({evidence.span.text})"
    return edits


def _reweighed(program: Program, annotated: set[str]) -> set[str]:
    """Terminals that are declared together share a weight, so all of them must be annotated."""
    return {
        name
        for name, declaration in program.terminals.items()
        if declaration.evidence and all(each.name in annotated for each in declaration.names)
    }
