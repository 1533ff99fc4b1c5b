"""What every output format provides, and the two plain ones: `text` and `jsonl`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from attrs import asdict, frozen, has

from dsl.output.records import Record, result_record
from dsl.output.summary import summary
from dsl.results import Result

_NOT_FINITE = re.compile(r'("(?:[^"\\]|\\.)*")|-?Infinity|NaN')


@frozen
class Done:
    """The little that is remembered of an image once its result is written."""

    image: str
    width: int = 0  # 0 if it failed
    height: int = 0
    detections: int = 0


class Format:
    """Output is a header, a piece for each image and a footer, so it can be written as it comes."""

    def header(self) -> str:
        return ""

    def result(self, image: str, result: Result, seconds: float, before: Sequence[Done]) -> str:
        raise NotImplementedError

    def error(self, image: str, message: str) -> str:
        return ""

    def footer(self, done: Sequence[Done]) -> str:
        return ""


class Text(Format):
    def result(self, image: str, result: Result, seconds: float, before: Sequence[Done]) -> str:
        facts = f"{result.width}x{result.height}, log-odds {result.log_odds:.1f}, {seconds:.2f} s"
        doubt = ""
        if result.search and not result.search.agreed:
            doubt = "  The search's chains disagreed; a higher --effort may find a better parse.\n"
        return summary(image, facts, result.tree) + doubt


class JsonLines(Format):
    def result(self, image: str, result: Result, seconds: float, before: Sequence[Done]) -> str:
        return json_line(result_record(image, result, seconds))

    def error(self, image: str, message: str) -> str:
        return json_line({"image": image, "error": message})


def json_line(record: Record) -> str:
    """JSON has no infinity, which a derived attribute may be: that is written as null."""
    text = json.dumps(record, default=_plain)
    if "Infinity" in text or "NaN" in text:
        text = _NOT_FINITE.sub(lambda match: match[1] or "null", text)
    return text + "\n"


def _plain(value: Any) -> Any:
    if has(type(value)):
        return asdict(value)
    return value.tolist() if hasattr(value, "tolist") else float(value)
