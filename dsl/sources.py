"""Finds grammar files, reads them, and follows their imports."""

import os
from collections import Counter
from pathlib import Path

from attrs import evolve

from dsl.checks.findings import Findings
from dsl.errors import GrammarError, LoadError, Source, Span, suggestion
from dsl.syntax.reading import read
from dsl.syntax.rules import Declaration, Import, Pattern, Tolerate

SHIPPED = Path(__file__).resolve().parent.parent / "grammars"
LARGEST_FILE = 4 * 2**20
DEEPEST_IMPORT = 100


def find_grammar(name: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The file of this name in the folder, else the shipped grammar. The suffix may be left out."""
    name = os.fspath(name)
    for place in (folder, SHIPPED):
        for path in (place / name, place / f"{name}.grammar"):
            if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112 (these never raise)
                return path
    if os.path.isdir(folder / name):  # noqa: PTH112
        raise LoadError(f"`{name}` is a folder, not a grammar")
    shipped = sorted(path.name for path in SHIPPED.glob("*.grammar"))
    nearby = [path.name for path in folder.glob("*.grammar")]
    hint = suggestion(Path(name).stem, [Path(each).stem for each in nearby + shipped]).replace(
        "`?", ".grammar`?"
    )
    listing = f"; the shipped ones are {', '.join(shipped)}" if shipped and folder == Path() else ""
    raise LoadError(f"there is no grammar `{name}`{hint or listing}")


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        _refuse_size(str(path), len(data))
        return make_source(str(path), data.decode("utf-8"), path.parent)
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        source = make_source(str(path), data[: error.start].decode("utf-8"), path.parent)
        raise _not_text(source, len(source.text)) from None


def make_source(name: str, text: str, folder: Path) -> Source:
    _refuse_size(name, len(text))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    source = Source(name, text, folder.absolute())
    if "\0" in text:
        raise _not_text(source, text.index("\0"))
    return source


def _not_text(source: Source, offset: int) -> GrammarError:
    span = Span(source, 1, 1, 0, offset).tail(0)
    return GrammarError.at(span, "this is not UTF-8 text; a grammar must be saved as UTF-8")


def _refuse_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise LoadError(f"{name} is larger than 4 MB, the limit for a grammar")


class Gathering:
    """The declarations of a source, with those of each import in its place. A file counts once."""

    def __init__(self, main: Source, findings: Findings) -> None:
        self.findings = findings
        self.sources: list[Source] = []
        self.declarations: list[Declaration] = []
        self.mentions: Counter[str] = Counter()
        self._seen: set[Path] = set()
        self._gather(main, [(main.folder / Path(main.name).name).resolve()])

    def _gather(self, source: Source, chain: list[Path]) -> None:
        self.sources.append(source)
        reading = read(source)
        self.mentions += reading.mentions
        self.findings.doubtful |= reading.doubtful
        self.findings.add(reading.mistakes)
        defaults = [each for each in reading.declarations if isinstance(each, Tolerate)]
        for extra in defaults[1:]:
            message = f"this file already has `tolerate`, on line {defaults[0].span.line}"
            self.findings.error(extra.span, f"{message}; if this one is for a pattern, indent it")
        for declaration in reading.declarations:
            if isinstance(declaration, Import):
                self._import(declaration, chain)
            elif isinstance(declaration, Pattern) and defaults:
                self.declarations.append(
                    evolve(declaration, tolerate=_merged(declaration.tolerate, defaults[0]))
                )
            else:
                self.declarations.append(declaration)

    def _import(self, line: Import, chain: list[Path]) -> None:
        try:
            name = line.path.replace("\\", "/")
            path = find_grammar(name, line.span.source.folder)
            # A user's `signs.grammar` may build on the shipped grammar of the same name.
            if path.resolve() == chain[-1] and (SHIPPED / name).is_file():
                path = SHIPPED / name
            if (identity := path.resolve()) in chain:
                circle = " -> ".join(each.name for each in [*chain[chain.index(identity) :], identity])
                raise LoadError(f"this import is circular ({circle})")
            if len(chain) > DEEPEST_IMPORT:
                raise LoadError(f"imports are nested more than {DEEPEST_IMPORT} deep")
            if identity not in self._seen:
                self._seen.add(identity)
                self._gather(read_source(path), [*chain, identity])
        except LoadError as error:
            self.findings.error(line.span, str(error))
            self.findings.doubtful.update(self.mentions)  # any name might have come from that file


def _merged(own: Tolerate | None, default: Tolerate) -> Tolerate:
    if own is None:
        return default
    given = {name for name, _ in own.settings}
    return evolve(
        own, settings=own.settings + tuple(each for each in default.settings if each[0] not in given)
    )
