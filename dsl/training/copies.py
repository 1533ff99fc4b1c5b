"""The trained copy of a grammar: its files side by side in one folder, changed only where they must be."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from dsl.errors import Source, Span
from dsl.program import Program
from dsl.sources import SHIPPED, find_grammar
from dsl.syntax.expressions import Text, walk
from dsl.syntax.reading import read
from dsl.syntax.rules import Constant, Declaration, Import, Terminals
from recognizers.errors import InputError
from recognizers.evidence.looks import Model


class Copy:
    """Where each grammar file and model goes, relative to the folder."""

    def __init__(self, program: Program) -> None:
        self._taken: set[str] = set()
        self.sources = {source: self._free(_path(source).name) for source in program.sources}
        self.main = self.sources[program.sources[0]]
        self.models: dict[Path, str] = {}
        self._renamed: dict[Span, str] = {}
        files = {t.source.file for look in program.looks for t in look.terms if isinstance(t.source, Model)}
        for source in program.sources:
            for declaration in read(source).declarations:
                if isinstance(declaration, Import):
                    self._rename(declaration.span, declaration.path, self._imported(declaration))
                for text in _texts(declaration):
                    self._place_model(text, files)

    def _free(self, wanted: str) -> str:
        path, number = PurePosixPath(wanted), 1
        while wanted.casefold() in self._taken:
            wanted = str(path.with_stem(f"{path.stem}-{(number := number + 1)}"))
        self._taken.add(wanted.casefold())
        return wanted

    def _rename(self, span: Span, written: str, name: str) -> None:
        if name not in (written, f"{written}.grammar"):
            self._renamed[span] = f'"{name}"'

    def _imported(self, line: Import) -> str:
        name = line.path.replace("\\", "/")
        path = find_grammar(name, line.span.source.folder).resolve()
        if path == _path(line.span.source).resolve():
            path = (SHIPPED / name).resolve()
        return next(copied for source, copied in self.sources.items() if _path(source).resolve() == path)

    def _place_model(self, text: Text, files: set[Path]) -> None:
        written = PurePosixPath(text.value.replace("\\", "/"))
        file = Path(os.path.normpath(text.span.source.folder / written))
        if file in files:
            if file not in self.models:
                stays_inside = not (Path(written).is_absolute() or ".." in written.parts)
                self.models[file] = self._free(str(written) if stays_inside else f"models/{written.name}")
            self._rename(text.span, text.value, self.models[file])

    def refuse_overwriting(self, folder: Path, others: Iterable[Path]) -> None:
        inputs = [path for path in (*map(_path, self.sources), *self.models, *others) if path.exists()]
        for name in (*self.sources.values(), *self.models.values()):
            if (target := folder / name).exists() and any(map(target.samefile, inputs)):
                raise InputError(
                    f"{target} is an input, and would be overwritten; choose another folder for -o"
                )

    def texts(self, edits: Mapping[Span, str]) -> dict[str, bytes]:
        """The grammar files with these spans replaced; the main one comes last."""
        files = {}
        for source, name in reversed(self.sources.items()):
            text = source.text
            own = [(span, new) for span, new in {**self._renamed, **edits}.items() if span.source is source]
            for span, new in sorted(own, key=lambda edit: -edit[0].start):
                text = text[: span.start] + new + text[span.end :]
            files[name] = text.encode()
        return files


def _path(source: Source) -> Path:
    return source.folder / Path(source.name).name


def _texts(declaration: Declaration) -> list[Text]:
    match declaration:
        case Terminals(evidence=expression) | Constant(value=expression) if expression:
            return [part for part in walk(expression) if isinstance(part, Text)]
    return []
