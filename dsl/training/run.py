"""The steps of `train`, in order. Nothing is written to the folder until all of them are done."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from dsl.errors import Span
from dsl.fitting import fit_priors
from dsl.loading import Overrides, load_program
from dsl.program import Program
from dsl.training.copies import Copy
from dsl.training.lessons import Lesson, read_lessons, spread
from dsl.training.models import Settings, jobs_of, labels_of
from dsl.training.weights import best_factor, weight_edits
from recognizers.errors import InputError
from recognizers.saving import write_whole

_MOST_FITTED = 120  # images; more would hardly change the numbers


def train(
    grammar: str, annotations: Sequence[Path], folder: Path, constants: Overrides, settings: Settings
) -> Path:
    """Write the trained grammar and its models to the folder, and return the grammar's path."""
    program = load_program(grammar, constants)
    copy = Copy(program)
    copy.refuse_overwriting(folder, annotations)
    _check_writable(folder)
    lessons = read_lessons(program, annotations)
    annotated = labels_of(lessons)
    reasons = {job: job.reason_to_keep(annotated, settings) for job in jobs_of(program)}
    if lacking := [name for name in program.terminals if name not in annotated and program.start]:
        _tell(f"not annotated, so left as they were: {', '.join(lacking)}")

    numbers = _fitted_numbers(program, lessons)
    models = {}
    for job, reason in reasons.items():
        _tell(f"keeping {job.file.name}: {reason}" if reason else f"training {job.file.name}")
        models[copy.models[job.file]] = job.stored() if reason else job.trained(program, lessons, settings)
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch), models | copy.texts(numbers))
        trained = load_program(Path(scratch, copy.main), constants)
        factor = best_factor(trained, lessons, annotated, settings.seed)
        if factor != 1:
            _tell(f"the evidence does best at {factor:g} times its weight")
        texts = Copy(trained).texts(weight_edits(trained, annotated, factor))
    _write(folder, models | texts)
    return folder / copy.main


def _fitted_numbers(program: Program, lessons: Sequence[Lesson]) -> dict[Span, str]:
    if program.start is None:
        return {}
    _tell("fitting the priors")
    values = fit_priors(
        program, [(lesson.size, list(lesson.boxes)) for lesson in spread(lessons, _MOST_FITTED)]
    )
    return {span: f"{float(f'{value:.3g}'):g}" for span, value in values.items()}


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_whole(folder / name, content)


def _tell(news: str) -> None:
    print(news, file=sys.stderr)
