"""What parsing and sampling return."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from attrs import define, field, frozen

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]  # left, top, right, bottom
Polygon = tuple[tuple[float, float], ...]


def corners_of(box: Box) -> Polygon:
    """Clockwise from the top left."""
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


@frozen
class Detection:
    label: str
    box: Box
    score: float
    polygon: Polygon | None = None


@define  # not frozen, which would double the time to make one
class Node:
    """A node of a word; the root stands for the word."""

    symbol: str
    box: Box
    attributes: dict[str, Any] = field(factory=dict)
    children: tuple[Node, ...] = ()
    index: tuple[int, ...] = ()  # of the `for`s that made it
    production: int | None = None  # which of its symbol's productions, from 0 in written order
    score: float | None = None  # terminals and patterns have one
    polygon: Polygon | None = None

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in written order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children))

    @property
    def detections(self) -> list[Detection]:
        return [Detection(n.symbol, n.box, n.score, n.polygon) for n in self.walk() if n.score is not None]

    def _repr_png_(self) -> bytes:
        from dsl.output.notebook import word_png

        return word_png(self)


@frozen
class Search:
    """How the search for a parse went."""

    proposals: int
    agreed: bool  # whether independent chains ended on the same terminals
    traces: tuple[tuple[float, ...], ...]  # each chain's score as it ran
    moves: dict[str, tuple[int, int]]  # proposed and accepted


@frozen
class Result:
    tree: Node
    width: int
    height: int
    seed: int
    log_odds: float
    search: Search | None = None
    backdrop: Image | None = field(default=None, eq=False, repr=False)  # kept only in a notebook

    @property
    def detections(self) -> list[Detection]:
        return self.tree.detections

    def _repr_png_(self) -> bytes:
        from dsl.output.notebook import word_png

        return word_png(self.tree, self.backdrop)
