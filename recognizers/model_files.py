"""Trained models as `.npz` files: plain arrays, never pickles, with a kind and a format version."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from recognizers.errors import InputError
from recognizers.saving import write_whole


def save_arrays(path: Path, kind: str, version: int, arrays: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, kind=kind, version=version, allow_pickle=False, **arrays)
    write_whole(path, buffer.getvalue())


def load_arrays(path: Path, kind: str, version: int) -> dict[str, np.ndarray]:
    """The arrays of a model of this kind, written in format `version` or an earlier one."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        stored_kind, stored_version = str(arrays["kind"]), int(arrays["version"])
    except Exception as error:  # zipfile, zlib and numpy each raise their own kinds
        reason = getattr(error, "strerror", None) or f"not a {kind} model, or a damaged one"
        raise InputError(f"{path}: {reason}") from None
    if stored_kind != kind:
        raise InputError(f"{path}: this is a {stored_kind} model, not a {kind} one")
    if stored_version > version:
        raise InputError(
            f"{path}: the model has format version {stored_version}, and this release reads up to "
            f"{version}; upgrade image-grammars"
        )
    return arrays
