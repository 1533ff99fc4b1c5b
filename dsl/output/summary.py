"""A word as a few lines for a person to read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

from dsl.results import Node

_MOST_SIBLINGS = 12  # more than these, from one `for`, are counted instead of listed
_MOST_LINES = 60


def summary(title: str, facts: str, word: Node, nothing: str = "nothing found") -> str:
    lines = list(_outline([word], 1))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"  ... {len(lines) - _MOST_LINES} more lines; --format jsonl has them all"]
    return "\n".join([f"{title}: {_tally([word]) or nothing} ({facts})", *lines, ""])


def _outline(siblings: Sequence[Node], depth: int) -> Iterator[str]:
    repeats: dict[str, list[Node]] = {}
    for node in siblings:
        if node.index:
            repeats.setdefault(node.symbol, []).append(node)
    for node in siblings:
        group = repeats.get(node.symbol, []) if node.index else []
        if len(group) > _MOST_SIBLINGS:
            if node is group[0]:
                held = _tally(child for member in group for child in member.children)
                yield "  " * depth + f"{len(group)} x {node.symbol}" + (f": {held}" if held else "")
        elif node.index and len(node.children) == 1 and not node.children[0].children:
            yield "  " * depth + f"{node.symbol}{list(node.index)}: {_describe(node.children[0])}"
        elif len(group) > 1 and node.children:
            yield "  " * depth + f"{_describe(node)}: {_tally(node.children) or 'empty'}"
        else:
            yield "  " * depth + _describe(node)
            yield from _outline(node.children, depth + 1)


def _describe(node: Node) -> str:
    left, top, right, bottom = node.box
    name = node.symbol + (str(list(node.index)) if node.index else "")
    words = [name, f"{right - left:.0f}x{bottom - top:.0f} at {round(left)},{round(top)}"]
    if node.score is not None:
        words.append(f"score {node.score:.2f}")
    words += [
        f"{key}={float(value):.4g}" for key, value in node.attributes.items() if isinstance(value, Real)
    ]
    return "  ".join(words)


def _tally(nodes: Iterable[Node]) -> str:
    counts = Counter(part.symbol for node in nodes for part in node.walk() if part.score is not None)
    return ", ".join(f"{count} {label}" for label, count in counts.most_common())
