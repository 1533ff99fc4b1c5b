"""Learning patterns over a grammar's terminals, from drawings and from annotated photographs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from attrs import evolve
from PIL import Image
from tqdm import tqdm

from dsl.annotations import Annotated, check_images, read_annotations
from dsl.annotations.annotated import label_of
from dsl.errors import GrammarError
from dsl.loading import read_program
from dsl.patterns.book import PatternBook
from dsl.patterns.writing import pattern_text
from dsl.program import Program
from dsl.rendering import terminal_colours
from recognizers.errors import InputError
from recognizers.evidence.looks import Network
from recognizers.evidence.network import PATCH
from recognizers.images import SUFFIXES, read_image
from recognizers.overlaps import covers, ious
from recognizers.patterns import poses
from recognizers.patterns.expressions import ANY, Tolerance
from recognizers.patterns.families import figures_of
from recognizers.patterns.labelling import Labeller, Sight
from recognizers.patterns.learning.drawings import drawn_cells, inks_of, nearest_colours, without_page
from recognizers.patterns.learning.photographs import Sample, photographed_cells
from recognizers.patterns.learning.tolerances import USUAL, WIDEST, tolerance_for
from recognizers.patterns.matches import Match, winners
from recognizers.patterns.recogniser import recognisers_for

MOST_SAMPLES = 40  # of one pattern, the largest
SMALLEST_SAMPLE = 6  # pixels
FARTHEST_PAGE = 60  # in RGB; a page of another colour than this from every terminal is no terminal


def learn_patterns(program: Program, samples: Sequence[Path]) -> dict[str, str]:
    """The text of a pattern for each name. One that the grammar has already is refined, not begun anew."""
    if not program.terminals:
        raise InputError(f"{program.sources[0].name} has no terminals to write patterns over")
    return _Learner(program).learn(samples)


class _Learner:
    def __init__(self, program: Program) -> None:
        self.program, self.terminals = program, list(program.terminals)
        self.ares = PatternBook(program).ares
        self.pictures = {
            name: figures_of(are)[0].cells for name, are in self.ares.items() if not are.variables
        }
        self.colours = np.array(list(terminal_colours(program).values()))
        self.photographs: list[Annotated] = []
        self.learned: dict[str, np.ndarray] = {}

    @cached_property
    def labeller(self) -> Labeller:
        seen = {number for number, look in enumerate(self.program.looks) if look.terms}
        return Labeller(self.program.looks, seen or set(range(len(self.terminals))))

    def learn(self, samples: Sequence[Path]) -> dict[str, str]:
        for path in _files(samples):
            if path.suffix.lower() in SUFFIXES:
                self._read_picture(path)
            else:
                check_images(annotated := read_annotations(path))
                self.photographs += annotated
        for name, crops in tqdm(self._crops().items(), "learning", disable=None, leave=False):
            rivals = [cells for other, cells in self.pictures.items() if other != name]
            self._keep(name, photographed_cells(crops, self.pictures.get(name), rivals), name)
        if not self.learned:
            raise InputError(
                f"there is no usable sample: no box is at least {SMALLEST_SAMPLE} pixels wide and high"
            )
        tolerances = self._tolerances()
        return {name: self._text(name, tolerances[name]) for name in self.learned}

    def _text(self, name: str, tolerance: Tolerance) -> str:
        taken = {*self.terminals, *self.program.constants}
        return pattern_text(name, self.learned[name], self.terminals, tolerance, taken)

    def _keep(self, name: str, cells: np.ndarray, source: object) -> None:
        if len(shown := np.unique(cells)) < 2:
            held = "no terminal" if shown.max(initial=ANY) == ANY else f"only `{self.terminals[shown[0]]}`"
            raise InputError(
                f"{source}: no usable sample: it shows {held}, so there is no transition to scan for"
            )
        self.pictures[name] = self.learned[name] = cells

    def _name(self, label: str) -> str:
        name = re.sub(r"\W+", "_", label_of(label)).strip("_")
        name = name if name[:1].isalpha() else f"pattern_{name}"
        try:
            read_program(f"terminal a_, b_\npattern {name} -> a_ b_\n")
            if name not in {*self.terminals, *self.program.constants}:
                return name
        except GrammarError:
            pass
        raise InputError(f"`{label}` cannot name a pattern in this grammar; rename the sample")

    def _read_picture(self, path: Path) -> None:
        image, name = read_image(path, keep_alpha=True).convert("RGBA"), self._name(path.stem)
        if (drawing := inks_of(np.asarray(image))) is None:
            self.photographs.append(Annotated(path, image.size, ((name, (0, 0, *image.size)),)))
            return
        inks, numbers = drawing
        is_foreign = (
            np.linalg.norm(inks[:, None] - self.colours, axis=2).min(1, initial=np.inf) > FARTHEST_PAGE
        )
        is_grey = np.ptp(inks, axis=1) < 30
        is_network = self._has_network()
        numbers = (
            numbers
            if len(inks) < 2
            else without_page(
                numbers,
                lambda ink: inks[ink].min() > 230 or (is_foreign[ink] and (is_grey[ink] or not is_network)),
            )
        )
        if (numbers == ANY).all():
            raise InputError(f"{path}: no usable sample: the picture is blank")
        terminals = self._voted(inks, numbers) if is_network else nearest_colours(inks, self.colours)
        self._keep(name, drawn_cells(np.append(terminals, ANY)[numbers]), path)

    def _has_network(self) -> bool:
        sources = [term.source for look in self.program.looks for term in look.terms]
        return any(isinstance(source, Network) and source.file.exists() for source in sources)

    def _voted(self, inks: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Each ink's terminal, as the network labels the drawing; by its colour where that is in doubt."""
        margin = max(numbers.shape) // 8
        numbers = np.pad(numbers, margin, constant_values=ANY)
        page = Image.fromarray(np.vstack([inks, [110, 120, 100]]).astype(np.uint8)[numbers])
        maps = Sight(self.labeller, page, None).patch((0, 0, *page.size), PATCH / max(page.size)).maps
        small = np.asarray(
            Image.fromarray(numbers.astype(np.int32)).resize(maps.shape[:0:-1], Image.Resampling.NEAREST)
        )
        terminals = nearest_colours(inks, self.colours)
        for ink in range(len(inks)):
            votes = maps[:, small == ink].sum(1)
            if votes.max() > max(20, 0.7 * votes.sum()):
                terminals[ink] = votes.argmax()
        return terminals

    def _crops(self) -> dict[str, list[Sample]]:
        boxes = defaultdict(list)
        for number, photograph in enumerate(self.photographs):
            for label, box in photograph.boxes:
                inside = np.clip(box, 0, photograph.size * 2)
                if (side := (inside[2:] - inside[:2]).min()) >= SMALLEST_SAMPLE:
                    boxes[label].append((-side, number, box))
        self.names = {label: self._name(label) for label in boxes}
        chosen = sorted(
            (n, label, box) for label, each in boxes.items() for _, n, box in sorted(each)[:MOST_SAMPLES]
        )
        crops: dict[str, list[Sample]] = {name: [] for name in self.names.values()}
        for number, label, box in chosen:
            crops[self.names[label]].append(
                Sample(self.labeller, read_image(self.photographs[number].image), box)
            )
        return crops

    def _tolerances(self) -> dict[str, Tolerance]:
        """With no photographs, a new pattern is as tolerant as the grammar's others."""
        known = [(t.error, t.stretch, t.tilt) for t in (are.tolerance for are in self.ares.values())]
        usual = Tolerance(*np.median(known, axis=0).round(2).tolist()) if known else USUAL
        true, false = self._trial()
        kin = [match for matches in true.values() for match in matches]
        return {name: tolerance_for(true[name], kin, false[name], usual) for name in self.learned}

    def _trial(self) -> tuple[dict[str, list[Match]], dict[str, list[Match]]]:
        """How the new patterns match in the photographs: on their own boxes, and away from all boxes."""
        true: dict[str, list[Match]] = defaultdict(list)
        false: dict[str, list[Match]] = defaultdict(list)
        if not self.photographs:
            return true, false
        text = f"terminal {', '.join(self.terminals)}\n" + "".join(
            self._text(name, WIDEST) for name in self.learned
        )
        book = PatternBook(evolve(read_program(text), looks=self.program.looks))
        recognisers = recognisers_for(list(book.ares.values()), self.program.looks)
        for photograph in tqdm(self.photographs, "setting tolerances", disable=None, leave=False):
            image = read_image(photograph.image)
            boxes = np.array([box for _, box in photograph.boxes]).reshape(-1, 4)
            for match in winners(
                [m for each in recognisers for m in each.matches(image, None, 1.0)], rivals=False
            ):
                name, box = match.word.are.name, np.array([poses.bounds(match.corners)])
                is_own = np.array([self.names.get(label) == name for label, _ in photograph.boxes], bool)
                if (ious(box, boxes[is_own]) > 0.5).any():
                    true[name].append(match)
                elif not (covers(box, boxes) > 0.3).any():
                    false[name].append(match)
        return true, false


def _files(samples: Sequence[Path]) -> Iterator[Path]:
    """A folder that holds only images stands for them; any other is a folder of annotations."""
    for path in samples:
        inside = sorted(each for each in path.glob("[!.]*")) if path.is_dir() else []
        is_plain = not any(
            each.is_dir() or each.suffix.lower() in (".json", ".xml", ".yaml") for each in inside
        )
        images = [each for each in inside if each.suffix.lower() in SUFFIXES]
        yield from images if images and is_plain else [path]
