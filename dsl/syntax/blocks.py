"""Gathers logical lines into declarations."""

from collections.abc import Iterable, Iterator

from dsl.syntax.lines import Line


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Each declaration's lines. A line that lacks its indentation stays in its block, to be blamed once."""
    block: list[Line] = []
    missing_rows: set[str] = set()
    for group in _by_indentation(lines):
        if block and not _belongs_to(block[0].tokens[0].text, missing_rows, group):
            yield block
            block = []
        if not block:
            tokens = group[0].tokens
            missing_rows = {token.text for token in tokens} if tokens[0].text == "pattern" else set()
        block += group
        missing_rows -= {line.tokens[0].text for line in group}
    if block:
        yield block


def _by_indentation(lines: Iterable[Line]) -> Iterator[list[Line]]:
    group: list[Line] = []
    for line in lines:
        if group and not line.is_indented:
            yield group
            group = []
        group.append(line)
    if group:
        yield group


def _belongs_to(owner: str, missing_rows: set[str], group: list[Line]) -> bool:
    first, second = [*(token.text for token in group[0].tokens[:2]), ""][:2]
    if (
        first in ("weight", "require", "scale")
        or second in ("~", "[")
        or (first, second) == ("transparent", "")
    ):
        return not first[0].isupper()
    if second == "=":
        return len(group) > 1 and not first[0].isupper() and (owner == "pattern" or owner[0].isupper())
    return second == "->" and first[0].isupper() and first in missing_rows
