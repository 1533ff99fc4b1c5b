"""Write patterns over a grammar's terminals, from drawings or annotated photographs.

A sample is an image, whose name becomes the pattern's, or a file of annotations, which gives a pattern
for each category. FILE imports GRAMMAR, so it is ready to parse with.

Example:
  python -m dsl learn signs.grammar parking.png -o my-signs.grammar
"""

import argparse
import os
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from dsl.commands.options import add_grammar
from dsl.errors import Source
from dsl.program import Program
from recognizers.errors import InputError
from recognizers.evidence.looks import Colour, Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grammar(parser)
    parser.add_argument(
        "samples", nargs="+", type=Path, metavar="SAMPLE", help="images, or files of annotations"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the grammar to write"
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def run(arguments: argparse.Namespace) -> int:
    from dsl.loading import load_program
    from dsl.patterns.learning import learn_patterns
    from recognizers.saving import write_whole

    program, output = load_program(arguments.grammar, arguments.constants), arguments.output
    if output.resolve() in (_file_of(source) for source in program.sources):
        raise InputError(f"{output} is part of the grammar to learn over; write to another file")
    if output.is_file() and output.stat().st_size and not arguments.force:
        raise InputError(f"{output} exists; choose another name, or add --force to replace it")
    patterns = learn_patterns(program, arguments.samples)
    write_whole(
        output, "\n".join([_heading(program, set(patterns), output.parent), *patterns.values()]).encode()
    )
    print(f"{output}: {', '.join(patterns)}")
    return 0


def _file_of(source: Source) -> Path:
    return (source.folder / Path(source.name).name).resolve()


def _heading(program: Program, names: set[str], folder: Path) -> str:
    """An import of the grammar; or, as a pattern cannot be defined twice, of its terminals alone."""
    from dsl.sources import SHIPPED

    def spelled(file: Path, may_be_shipped: bool = False) -> str:
        if may_be_shipped and file.is_relative_to(SHIPPED.resolve()):
            name = file.relative_to(SHIPPED.resolve())
            if not (folder / name).exists():
                return name.as_posix()
        return Path(os.path.relpath(file, folder.resolve())).as_posix()

    if names.isdisjoint(pattern.name for pattern in program.patterns):
        return f'import "{spelled(_file_of(program.sources[0]), may_be_shipped=True)}"\n'
    lines = []
    for look in program.looks:
        terms = [
            f"{term.weight:g} * {_evidence(term.source, spelled)}".removeprefix("1 * ") for term in look.terms
        ]
        lines.append((look.terminal, f" ~ {' + '.join(terms)}" if terms else ""))
    return "".join(
        f"terminal {', '.join(name for name, _ in group)}{look}\n"
        for look, group in groupby(lines, key=lambda line: line[1])
    )


def _evidence(source: object, spelled: Callable[[Path], str]) -> str:
    match source:
        case Colour(rgb, spread):
            arguments = [f'"#{bytes(rgb).hex()}"', spread]
        case Model(file):
            arguments = [f'"{spelled(file.resolve())}"', getattr(source, "side", None)]
        case _:
            arguments = [getattr(source, "sd", None)]
    return f"{type(source).__name__}({', '.join(str(each) for each in arguments if each is not None)})"
