"""Writing a file so that it is either whole or as it was."""

import uuid
from pathlib import Path

from recognizers.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """Write beside `path`, then rename. Missing folders are made."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
