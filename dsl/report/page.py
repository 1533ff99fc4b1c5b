"""Puts the facts, the script and the styles into one file."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from recognizers.errors import InputError

_SIGNATURE = b'<meta name="generator" content="image-grammars report">'


def page(facts: Mapping[str, Any]) -> bytes:
    """Users' text reaches the page only inside the JSON, and the script sets it only as text."""
    template, style, script = (
        Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".css", ".js")
    )
    return (
        Template(template)
        .substitute(
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            facts=json.dumps(facts, separators=(",", ":"), default=str).replace("<", "\\u003c"),
        )
        .encode()
    )


def check_replaceable_report(path: Path) -> None:
    if path.exists():
        with path.open("rb") as file:
            start = file.read(400)
        if start and _SIGNATURE not in start:
            raise InputError(f"{path} exists and is not an earlier report; choose another name")
