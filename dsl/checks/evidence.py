"""From the evidence written after `terminal ... ~` to looks."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from dsl.checks.arguments import in_order
from dsl.checks.constants import Constants
from dsl.checks.findings import Findings
from dsl.errors import GrammarError, suggestion
from dsl.syntax.expressions import Call, Expression, Name, Text, walk
from dsl.syntax.linear import linear_form
from dsl.syntax.rules import Terminals
from dsl.syntax.signatures import EVIDENCE
from recognizers.evidence import looks
from recognizers.evidence.looks import Look, Term

ONLY_SUMS = "evidence can only be added and weighted, as in `A(...) + 0.5 * B(...)`"
KINDS = f"the kinds are {', '.join(EVIDENCE)}"


def read_looks(declarations: Iterable[Terminals], constants: Constants, findings: Findings) -> list[Look]:
    reader, found = _Reader(constants), []
    for declaration in declarations:
        with findings.attempt():
            calls = reader.weighted_calls(declaration.evidence) if declaration.evidence else []
            for name in declaration.names:
                terms = tuple(Term(weight, reader.source(call, name.name)) for weight, call in calls)
                found.append(Look(name.name, terms))
    return found


class _Reader:
    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self.channels: dict[Path, dict[str, int]] = defaultdict(dict)

    def weighted_calls(self, evidence: Expression) -> list[tuple[float, Call]]:
        offset, terms = linear_form(evidence, ONLY_SUMS)
        if offset is None:
            return [(self.constants.number(factor) if factor else 1.0, call) for call, factor in terms]
        for part in walk(offset):
            if isinstance(part, Name) and part.name in EVIDENCE:
                raise GrammarError.at(
                    part.span, f"this needs brackets: `{EVIDENCE[part.name].spell(part.name)}`"
                )
            if isinstance(part, Call):
                raise _unknown(part)
            if isinstance(part, Text) and part.value.startswith("#"):
                raise GrammarError.at(
                    part.span, f"a colour alone is not evidence; write `Colour({part.span.text})`"
                )
        raise GrammarError.at(offset.span, f"this is not evidence; {KINDS}")

    def source(self, call: Call, terminal: str) -> looks.Source:
        if call.name not in EVIDENCE:
            raise _unknown(call)
        if call.fit:
            raise GrammarError.at(call.span, "evidence needs no `fit`: `train` makes its models anyway")
        arguments = in_order(call.name, call, EVIDENCE[call.name])
        if call.name == "Map":
            return looks.Map()
        if call.name == "Alike":
            return looks.Alike(self.positive(arguments[0], "sd"))
        if call.name == "Colour":
            spread = self.positive(arguments[1], "spread") if arguments[1:] else None
            return looks.Colour(self.colour(arguments[0]), spread)
        file = self.file(arguments[0])
        channel = self.channels[file].setdefault(terminal, len(self.channels[file]))
        if call.name == "Onnx":
            return looks.Onnx(file, channel, self.side(arguments[1]) if arguments[1:] else None)
        return looks.Haar(file, channel) if call.name == "Haar" else looks.Network(file, channel)

    def positive(self, argument: Expression, parameter: str) -> float:
        if (value := self.constants.number(argument)) <= 0:
            raise GrammarError.at(argument.span, f"`{parameter}` must be above 0, but is {value:g}")
        return value

    def side(self, argument: Expression) -> int:
        if not (value := self.positive(argument, "side")).is_integer():
            raise GrammarError.at(argument.span, f"`side` must be a whole number of pixels, but is {value:g}")
        return int(value)

    def colour(self, argument: Expression) -> tuple[int, int, int]:
        text = self.constants.text(argument)
        if not text or not re.fullmatch("#[0-9a-fA-F]{6}", text.value):
            message = 'a colour is `#` and six hexadecimal digits in quotes, as in "#c8281e"'
            if text and (digits := re.fullmatch(r"\s*#?((?:[0-9a-fA-F]{3}){1,2})\s*", text.value)):
                full = digits[1] if len(digits[1]) == 6 else "".join(2 * digit for digit in digits[1])
                message = f'a colour is `#` and six hexadecimal digits; write "#{full}"'
            raise GrammarError.at((text or argument).span, message)
        red, green, blue = bytes.fromhex(text.value[1:])
        return red, green, blue

    def file(self, argument: Expression) -> Path:
        text = self.constants.text(argument)
        if not text or not text.value or "\0" in text.value:
            raise GrammarError.at(argument.span, 'the name of a model file is needed here, as in "model.npz"')
        return Path(os.path.normpath(text.span.source.folder / text.value.replace("\\", "/")))


def _unknown(call: Call) -> GrammarError:
    hint = suggestion(call.name, EVIDENCE) or f"; {KINDS}"
    return GrammarError.at(call.span, f"`{call.name}` is not a kind of evidence{hint}")
