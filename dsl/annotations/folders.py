"""Telling which format a folder of annotations is in, and reading all of it."""

import importlib.util
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from attrs import evolve

from dsl.annotations.annotated import Annotated, blaming, label_of
from dsl.annotations.coco import read_coco
from recognizers.errors import InputError
from recognizers.images import SUFFIXES

_NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "_darknet.labels")
_SPLITS = {"train", "val", "valid", "validation", "test", "obj_train_data", "obj_valid_data"}
_LEVELS_UP = 3  # from labels/train or train/labels to the file of names


def read_file(path: Path) -> list[Annotated]:
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return _with_categories([_readers().read_voc(path)])
    if path.is_file() and (suffix in (".yaml", ".yml", ".names") or path.name in _NAME_FILES):
        return _read_yolo(path.parent, path)
    if suffix in (".zip", ".txt") and path.is_file():
        raise InputError(f"{path}: give the {'unpacked' if suffix == '.zip' else 'whole'} folder instead")
    with blaming(path):
        content = _read_json(path)
    if isinstance(content, dict) and "shapes" in content:
        return _with_categories([_readers().read_labelme(path)])
    if not isinstance(content, dict) or "images" not in content:
        raise InputError(f"{path}: this is neither COCO nor labelme; export the annotations as COCO")
    return read_coco(path, content)


def read_folder(folder: Path) -> list[Annotated]:
    kinds: dict[str | None, list[Path]] = {"coco": [], "labelme": [], None: []}
    for path in _files(folder, {".json"}):
        kinds[_kind_of_json(path)].append(path)
    if len(kinds["coco"]) > 1:
        choices = ", ".join(str(path) for path in kinds["coco"])
        raise InputError(f"{folder} holds several COCO files; name one of {choices}")
    if kinds["coco"]:
        return read_file(kinds["coco"][0])
    if kinds["labelme"]:
        return _with_categories(list(map(_readers().read_labelme, _one_split(folder, kinds["labelme"]))))
    if voc := _files(folder, {".xml"}):
        return _with_categories(list(map(_readers().read_voc, _one_split(folder, voc))))
    if _files(folder, {".txt"}):
        return _read_yolo(folder, _find_names(folder))
    raise InputError(f"{folder}: there are no COCO, Pascal VOC, YOLO or labelme annotations in it")


def _read_json(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None


def _kind_of_json(path: Path) -> str | None:
    with blaming(path):
        content = _read_json(path)
    keys = content.keys() if isinstance(content, dict) else set()
    return "labelme" if "shapes" in keys else "coco" if {"images", "annotations"} <= keys else None


def _files(folder: Path, suffixes: frozenset[str] | set[str]) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes)
    return sorted(p for p in found if not any(part.startswith(".") for part in p.relative_to(folder).parts))


def _one_split(folder: Path, files: list[Path]) -> list[Path]:
    """Reading the splits together would train on the test images, or measure on the training ones."""
    splits = {
        str(folder / above)
        for path in files
        for above in path.relative_to(folder).parents
        if above.name in _SPLITS
    }
    if len({Path(split).name for split in splits}) > 1:
        raise InputError(f"{folder} holds several splits; name one of {', '.join(sorted(splits))}")
    return files


def _readers() -> ModuleType:
    if not importlib.util.find_spec("globox"):
        raise InputError(
            "Pascal VOC, YOLO and labelme need the `annotations` extra: pip install '.[annotations]'"
        )
    return importlib.import_module("dsl.annotations.per_image")


def _find_names(folder: Path) -> Path:
    for place in [folder.resolve(), *folder.resolve().parents][:_LEVELS_UP]:
        for path in (*(place / name for name in _NAME_FILES), place / "labels/classes.txt"):
            if path.is_file():
                return path
    raise InputError(
        f"{folder}: YOLO labels need their classes' names, in data.yaml, classes.txt or obj.names"
    )


def _read_yolo(folder: Path, names_file: Path) -> list[Annotated]:
    names = _readers().read_class_names(names_file)
    _one_split(folder, _files(folder, {".txt"}))
    images = _files(folder, SUFFIXES) or _files(_swapped(folder.resolve(), "labels", "images"), SUFFIXES)
    if not images:
        raise InputError(f"{folder}: the images of these YOLO labels are neither here nor in `images`")
    labels = [next(_label_files(image), None) for image in images]
    if not any(labels):
        raise InputError(f"{folder}: no image has YOLO labels, beside it or in `labels`")
    read = _readers().read_yolo
    return _with_categories([read(*pair, names) for pair in zip(images, labels, strict=True)], names)


def _label_files(image: Path) -> Iterator[Path]:
    places = (image, _swapped(image.absolute(), "images", "labels"))
    return (path for place in places if (path := place.with_suffix(".txt")).is_file())


def _swapped(path: Path, old: str, new: str) -> Path:
    """The path with its last folder called `old` renamed."""
    for folder in (path, *path.parents):
        if folder.name == old:
            return folder.with_name(new) / path.relative_to(folder)
    return path


def _with_categories(annotated: list[Annotated], names: Sequence[str] = ()) -> list[Annotated]:
    labels = list(map(label_of, names)) or sorted({label for item in annotated for label, _ in item.boxes})
    categories = {label: number for number, label in enumerate(labels, 1)}
    return [evolve(item, categories=categories) for item in annotated]
