"""Rebuild signs.grammar, its families and its model from the pictograms and the training splits.

python benchmarks/rebuild_signs.py ../shared/data [-o grammars] [--keep-model] [--effort X]
"""

import argparse
import json
from pathlib import Path

import dsl
from dsl.annotations import read_annotations
from dsl.editing.formatting import formatted
from dsl.patterns.learning import learn_patterns
from dsl.patterns.training import train_network
from dsl.sources import make_source
from recognizers.saving import write_whole

# Before there is a model, the drawings' inks are told apart by colour. Grey is to count as black.
INKS = {"red": "#c1121c", "white": "#ffffff", "black": "#323232", "blue": "#154889", "yellow": "#f7ba0b"}
MODEL = "models/sign-colours.npz"
COLOURS = f"""# The paints of road signs, as a small network sees them in any light.
# Trained on GTSDB (Houben et al.) and GTSRB (Stallkamp et al.); docs/signs.md has the method.

terminal {", ".join(INKS)} ~ Network("../{MODEL}")
"""
FAMILY = """# German road signs: {family}. Written by `learn`, from the official designs and from photographs.

import "colours.grammar"

"""
MAIN = """# The 43 German road signs of GTSDB and GTSRB. To add a sign, add a pattern: see docs/signs.md.

"""


def write(folder: Path, patterns: dict[str, str], families: dict[str, str]) -> dsl.Grammar:
    texts = {"signs/colours.grammar": COLOURS, "signs.grammar": MAIN}
    for name, family in families.items():
        if (file := f"signs/{family}.grammar") not in texts:
            texts[file] = FAMILY.format(family=family)
            texts["signs.grammar"] += f'import "{file}"\n'
        texts[file] += patterns[name] + "\n"
    for file, text in texts.items():
        write_whole(folder / file, formatted(make_source(file, text, folder)).encode())
    return dsl.load(folder / "signs.grammar")


def rebuild(data: Path, folder: Path, annotations: list[Path], effort: float | None) -> dsl.Grammar:
    """The signs that the annotations have categories for. With no `effort`, the model is kept."""
    categories = json.loads(annotations[0].read_text())["categories"]
    families = {category["name"]: category["supercategory"] for category in categories}
    inks = dsl.loads("".join(f'terminal {name} ~ Colour("{ink}")\n' for name, ink in INKS.items()))
    drawn = learn_patterns(inks.program, [data / "pictograms" / f"{name}.png" for name in families])
    program = write(folder, drawn, families).program
    if effort:
        examples = [example for file in annotations for example in read_annotations(file)]
        train_network(program, program.looks[0].terms[0].source.file, examples, folder / MODEL, effort)
    return write(folder, learn_patterns(program, annotations), families)


def training_splits(data: Path) -> list[Path]:
    return [data / name / "train/annotations.json" for name in ("gtsdb", "gtsrb")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parent.parent / "grammars")
    parser.add_argument("--keep-model", action="store_true")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the training")
    options = parser.parse_args()
    rebuild(
        options.data,
        options.output,
        training_splits(options.data),
        None if options.keep_model else options.effort,
    )
