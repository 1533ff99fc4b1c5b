"""Results as the plain objects of the `jsonl` format."""

from collections.abc import Iterable
from typing import Any

from dsl.results import Detection, Node, Result

Record = dict[str, Any]


def result_record(image: str, result: Result, seconds: float) -> Record:
    record = {"image": image, "width": result.width, "height": result.height, "seed": result.seed}
    record |= {"seconds": round(seconds, 4), "log_odds": round(result.log_odds, 3)}
    if result.search:
        record["agreed"] = result.search.agreed
    return record | word_record(result.tree)


def word_record(word: Node) -> Record:
    return {"detections": list(map(detection_record, word.detections)), "tree": _node_record(word)}


def detection_record(detection: Detection) -> Record:
    record = {"label": detection.label, "box": _pixels(detection.box), "score": round(detection.score, 6)}
    if detection.polygon:
        record["polygon"] = list(map(_pixels, detection.polygon))
    return record


def _node_record(node: Node) -> Record:
    record: Record = {"symbol": node.symbol, "box": _pixels(node.box)}
    if node.polygon:
        record["polygon"] = list(map(_pixels, node.polygon))
    if node.index:
        record["index"] = node.index
    if node.production is not None:
        record["production"] = node.production
    if node.score is not None:
        record["score"] = round(node.score, 6)
    return record | {"attributes": node.attributes, "children": list(map(_node_record, node.children))}


def _pixels(numbers: Iterable[float]) -> list[float]:
    return [round(float(number), 3) for number in numbers]
