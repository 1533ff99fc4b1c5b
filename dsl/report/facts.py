"""What the page shows, as plain data. Every place in it is in the pixels of the original image."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dsl.errors import Span
from dsl.grammar import Grammar, Maps
from dsl.output.labels import label_ids
from dsl.output.pictures import label_colour
from dsl.program import Program
from dsl.results import Node, Result
from dsl.straightening import map_back, straighten
from dsl.syntax.rules import Production
from recognizers.evidence.scene import BOX, EVIDENCE, TERMINAL
from recognizers.rectify import Plane

LONGEST_PHOTO, LONGEST_MAP = 1600, 800
MOST_CANDIDATES, MOST_COMPARISONS = 5000, 60


def gather_facts(
    grammar: Grammar,
    name: str,
    image: Image.Image,
    result: Result,
    effort: float = 1.0,
    maps: Maps = None,
    corners: Sequence[Sequence[float]] | None = None,
) -> dict[str, Any]:
    program, plane, picture = grammar.program, None, image
    if program.rectify or corners is not None:
        plane, picture, maps = straighten(image, maps, corners)
    candidates, pictures = _box_evidence(grammar, picture, maps, effort) if program.start else ([], {})
    matches = grammar.patterns.recognise(picture, effort, True, maps) if program.patterns else []
    search = result.search
    return {
        "name": name,
        "size": image.size,
        "photo": _address(_reduced(image, LONGEST_PHOTO), "JPEG"),
        "seed": result.seed,
        "logOdds": _rounded(result.log_odds),
        "straightened": plane is not None,
        "hasProductions": program.start is not None,
        "colours": {label: label_colour(number) for label, number in label_ids(program).items()},
        "sources": [{"name": Path(source.name).name, "text": source.text} for source in program.sources],
        "nodes": _nodes(result.tree, program),
        "maps": [[label, _address(_heat(values, plane, image.size))] for label, values in pictures.items()],
        "candidates": [_candidate(node, evidence, plane) for node, evidence in candidates],
        "matches": [
            _candidate(node, log_odds, plane)
            | {"attributes": _rounded(node.attributes)}
            | (_comparison(grammar, picture, node, maps) if rank < MOST_COMPARISONS else {})
            for rank, (node, log_odds) in enumerate(matches[:MOST_CANDIDATES])
        ],
        "search": search
        and {"agreed": search.agreed, "traces": _rounded(search.traces), "moves": list(search.moves.items())},
    }


def _box_evidence(
    grammar: Grammar, picture: Image.Image, maps: Maps, effort: float
) -> tuple[list[tuple[Node, float]], dict[str, np.ndarray]]:
    scene, _ = grammar.scene_of(picture, maps, effort)
    names = list(grammar.program.terminals)
    candidates = [
        (Node(names[int(row[TERMINAL])], tuple(row[BOX].tolist())), float(row[EVIDENCE]))
        for row in grammar.evidence.candidates(scene)[:MOST_CANDIDATES]
        if row[TERMINAL] < len(names)
    ]
    return candidates, grammar.evidence.pictures(scene)


def _comparison(grammar: Grammar, picture: Image.Image, node: Node, maps: Maps) -> dict[str, list[str]]:
    return {"pictures": [_address(each) for each in grammar.patterns.compare(picture, node, maps)]}


def _place(node: Node) -> dict[str, Any]:
    return {"symbol": node.symbol, "box": _rounded(node.box), "polygon": _rounded(node.polygon)}


def _candidate(node: Node, evidence: float, plane: Plane | None) -> dict[str, Any]:
    return _place(map_back(node, plane) if plane else node) | {"evidence": _rounded(evidence)}


def _nodes(tree: Node, program: Program) -> list[dict[str, Any]]:
    """Parents first. `lines` are those that made the node, the most telling first."""
    rules = defaultdict(list)
    for each in program.productions:
        rules[each.symbol].append(each)
    declared = {name: [each.span] for name, each in program.terminals.items()}
    declared |= {each.name: [each.span, *(row.span for row in each.rows)] for each in program.patterns}
    nodes: list[dict[str, Any]] = []
    pending: list[tuple[Node, int | None, Production | None]] = [(tree, None, None)]
    while pending:
        node, parent, maker = pending.pop()
        production = None if node.production is None else rules[node.symbol][node.production]
        if production:
            block = (production.weight, *production.attributes, *production.requirements)
            spans = [production.span, *(line.span for line in block if line)]
        else:
            spans = [child.span for child in (maker.children if maker else ()) if child.symbol == node.symbol]
            spans += declared.get(node.symbol, [])
        pending += [(child, len(nodes), production) for child in reversed(node.children)]
        details = {"index": node.index, "score": node.score, "attributes": node.attributes}
        nodes.append(_place(node) | _rounded(details) | {"parent": parent, "lines": _lines(spans, program)})
    return nodes


def _lines(spans: Iterable[Span], program: Program) -> list[tuple[int, int]]:
    return [
        (program.sources.index(span.source), span.line + more)
        for span in spans
        for more in range(span.text.count("\n") + 1)
    ]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    if isinstance(value, float):
        return round(value, 3) if math.isfinite(value) else None
    return value


def _reduced(image: Image.Image, longest: int) -> Image.Image:
    scale = min(1, longest / max(image.size))
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def _heat(values: np.ndarray, plane: Plane | None, size: tuple[int, int]) -> Image.Image:
    """Orange where the map speaks for the terminal, blue where against, and clear where it cannot tell."""
    levels = _reduced(Image.fromarray(np.round(values * 63).astype(np.uint8)), LONGEST_MAP)
    if plane:
        scale = min(1, LONGEST_MAP / max(size))
        to_map = np.diag([levels.width / plane.size[0], levels.height / plane.size[1], 1])
        matrix = to_map @ np.linalg.inv(plane.matrix) @ np.diag([1 / scale, 1 / scale, 1])
        shown = math.ceil(size[0] * scale), math.ceil(size[1] * scale)
        coefficients = (matrix / matrix[2, 2]).ravel()[:8].tolist()
        levels = levels.transform(shown, Image.Transform.PERSPECTIVE, coefficients, fillcolor=32)
    palette = [
        (*((255, 140, 0) if level > 31 else (20, 50, 140)), round(abs(level - 31.5) * 6))
        for level in range(64)
    ]
    levels.putpalette([part for colour in palette for part in colour], "RGBA")
    return levels


def _address(picture: Image.Image, kind: str = "PNG") -> str:
    buffer = io.BytesIO()
    picture.info = {}  # a report gets passed on, and a photograph's notes are not for its readers
    picture.save(buffer, kind, quality=88)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
