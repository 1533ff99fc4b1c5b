"""An output file that survives a kill.

Beside FILE lies FILE.resume. Its first line holds the run's settings, and each further line
announces one piece of FILE, with its length and checksum, before that piece is written. So a
resumed run can tell a piece that was cut short, which it redoes, from a file that someone changed.
"""

import json
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from attrs import astuple

from dsl.output.formats import Done
from recognizers.errors import InputError

_VERSION = 1


class Journal:
    def __init__(self, path: Path, output: BinaryIO, log: BinaryIO) -> None:
        self._path, self._output, self._log = path, output, log
        self.done: list[Done] = []
        self.has_header = self._is_torn = False

    def write(self, text: str, done: Done | None = None) -> None:
        """Append an image's piece or, without `done`, the header or footer."""
        if self._is_torn:  # Ctrl-C came within a write, and only the last piece may be cut short
            return
        self._is_torn = True
        piece = text.encode(errors="surrogateescape")
        self._note([len(piece), zlib.crc32(piece), done and astuple(done)])
        self._append(self._output, piece)
        self.done += [done] if done else []
        self._is_torn = False

    def _note(self, entry: object) -> None:
        self._append(self._log, json.dumps(entry).encode() + b"\n")

    def _append(self, file: BinaryIO, content: bytes) -> None:
        try:
            while content:
                content = content[file.write(content) :]
        except OSError as error:
            message = f"cannot write {self._path}: {error.strerror}; --resume continues from what is written"
            raise InputError(message) from None

    def begin(self, settings: Mapping[str, str]) -> None:
        self._log.truncate(0)
        self._note({"version": _VERSION, "settings": settings})

    def resume(self, settings: Mapping[str, str]) -> None:
        """Keep the header and every whole image; drop a footer, or a piece that was cut short."""
        self._log.seek(0)
        self._output.seek(0)
        *lines, _ = self._log.read().split(b"\n")
        try:
            self._check_settings(json.loads(lines[0]), settings)
            output_end, log_end = 0, len(lines[0]) + 1
            for line in lines[1:]:
                length, checksum, done = json.loads(line)
                piece = self._output.read(length)
                if len(piece) < length:
                    break
                if zlib.crc32(piece) != checksum:
                    raise self._refusal("the file was changed after it was written")
                if done or not self.has_header:
                    self.has_header = True
                    self.done += [Done(*done)] if done else []
                    output_end, log_end = output_end + length, log_end + len(line) + 1
        except InputError:
            raise
        except (ValueError, LookupError, TypeError):
            raise self._refusal(f"{self._path.name}.resume is damaged") from None
        if self._output.read(1):
            raise self._refusal("the file was added to after it was written")
        self._output.truncate(output_end)
        self._log.truncate(log_end)

    def _check_settings(self, stored: dict, settings: Mapping[str, str]) -> None:
        if stored["version"] > _VERSION:
            raise self._refusal("a newer release wrote it")
        if changed := [name for name in settings if stored["settings"].get(name) != settings[name]]:
            raise self._refusal(f"{changed[0]} has changed since it was begun")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"cannot resume {self._path}: {reason}")


@contextmanager
def open_journal(path: Path, settings: Mapping[str, str], resume: bool) -> Iterator[Journal]:
    log = path.with_name(f"{path.name}.resume")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file; leave out -o to write to standard output")
    is_begun = path.exists() and path.stat().st_size > 0
    if is_begun and not resume:
        raise InputError(f"{path} exists already; continue it with --resume, or choose another name")
    if is_begun and not log.exists():
        raise InputError(f"cannot resume {path}: {log.name} is missing, so its settings are unknown")
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            files = [stack.enter_context(each.open("a+b", buffering=0)) for each in (path, log)]
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        _lock(files[0], path)
        journal = Journal(path, *files)
        if is_begun:
            journal.resume(settings)
        else:
            journal.begin(settings)
        yield journal


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another run is writing {path}") from None
        except OSError:
            pass  # some network file systems have no locks
