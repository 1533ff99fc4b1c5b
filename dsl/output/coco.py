"""Detections as a COCO data set, each annotation with a `score`."""

import json
from collections.abc import Mapping, Sequence

from dsl.output.formats import Done, Format
from dsl.output.records import Record, detection_record
from dsl.results import Detection, Result, corners_of


class Coco(Format):
    """Images are numbered from 1 in order, unless `image_ids` gives their ids."""

    def __init__(self, label_ids: Mapping[str, int], image_ids: Mapping[str, int | str]) -> None:
        self._label_ids, self._image_ids = label_ids, image_ids
        self._written: int | None = None

    def header(self) -> str:
        categories = [{"id": number, "name": name} for name, number in self._label_ids.items()]
        return f'{{"info": {{}}, "licenses": [],\n"categories": {json.dumps(categories)},\n"annotations": ['

    def result(self, image: str, result: Result, seconds: float, before: Sequence[Done]) -> str:
        if self._written is None:
            self._written = sum(done.detections for done in before)
        image_id, lines = self._image_ids.get(image, len(before) + 1), []
        for detection in result.detections:
            self._written += 1
            annotation = {"id": self._written, "image_id": image_id} | self._annotation(detection)
            lines.append(("\n" if self._written == 1 else ",\n") + json.dumps(annotation))
        return "".join(lines)

    def footer(self, done: Sequence[Done]) -> str:
        images = (
            {
                "id": self._image_ids.get(d.image, n),
                "file_name": d.image,
                "width": d.width,
                "height": d.height,
            }
            for n, d in enumerate(done, 1)
            if d.width
        )
        return '],\n"images": [\n' + ",\n".join(map(json.dumps, images)) + "]}\n"

    def _annotation(self, detection: Detection) -> Record:
        record = detection_record(detection)
        left, top, right, bottom = record["box"]
        width, height = round(right - left, 3), round(bottom - top, 3)
        outline = record.get("polygon") or corners_of(record["box"])
        return {
            "category_id": self._label_ids[detection.label],
            "bbox": [left, top, width, height],
            "area": round(width * height, 3),
            "segmentation": [[number for point in outline for number in point]],
            "iscrowd": 0,
            "score": record["score"],
        }
