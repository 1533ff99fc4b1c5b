"""Gathers logical lines into declarations."""

from collections.abc import Iterable, Iterator

from dsl.syntax.lines import Line


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Each declaration's lines. A line that has lost its indentation stays in its block, to be blamed once."""
    block: list[Line] = []
    for group in _by_indentation(lines):
        if block and not _belongs_to(block[0], group):
            yield block
            block = []
        block += group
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


def _belongs_to(head: Line, group: list[Line]) -> bool:
    first, second = [*(token.text for token in group[0].tokens[:2]), ""][:2]
    owner = head.tokens[0].text
    if first in ("weight", "require", "scale") or second in ("~", "[") or (first, second) == ("transparent", ""):
        return not first[0].isupper()
    if second == "=":
        return len(group) > 1 and not first[0].isupper() and (owner == "pattern" or owner[0].isupper())
    is_row = second == "->" and first[0].isupper() and owner == "pattern"
    return is_row and any(token.text == first for token in head.tokens)
