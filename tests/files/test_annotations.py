import json

import pytest
from PIL import Image

from dsl.annotations import check_images, read_annotations
from recognizers.errors import InputError

BOXES = (("shop_front", (10, 20, 40, 60)),)
VOC = """<annotation><filename>a b.jpg</filename><size><width>200</width><height>100</height></size>
<object><name>Shop front</name><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40</xmax><ymax>60.0</ymax></bndbox>
</object></annotation>"""
YOLO = "1 0.125 0.4 0.15 0.4\n"


def coco(file_name="a b.jpg", size=(200, 100), **annotation):
    return json.dumps(
        {
            "images": [{"id": 0, "file_name": file_name, "width": size[0], "height": size[1]}],
            "categories": [{"id": 0, "name": "all"}, {"id": 1, "name": "Shop front"}],
            "annotations": [{"image_id": 0, "category_id": 1, "bbox": [10, 20, 30, 40]} | annotation],
        }
    )


def labelme(kind, points):
    shapes = [{"label": "shop_front", "shape_type": kind, "points": points}]
    shapes.append({"label": "kerb", "shape_type": "line", "points": [[0, 0], [9, 9]]})
    return json.dumps(
        {"shapes": shapes, "imagePath": "..\\x\\a b.jpg", "imageWidth": 200, "imageHeight": 100}
    )


def lay_out(folder, image, files):
    for name, content in {image: "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    Image.new("RGB", (200, 100)).save(folder / image)


def assert_read(path, image):
    [item] = annotated = read_annotations(path)
    check_images(annotated)
    assert item.image.resolve() == image.resolve()
    assert [(label, tuple(round(edge, 6) for edge in box)) for label, box in item.boxes] == list(BOXES)
    assert "shop_front" in item.categories


@pytest.mark.parametrize(
    ("image", "name", "content"),
    [
        ("a b.jpg", "_annotations.coco.json", coco()),  # Roboflow
        ("images/default/a b.jpg", "annotations/instances_default.json", coco()),  # CVAT
        ("images/a b.jpg", "annotations/instances_default.json", coco()),
        ("train2017/a b.jpg", "annotations/instances_train2017.json", coco()),
        (
            "images/cb0618f6-a.jpg",
            "result.json",
            coco("..\\..\\media\\upload\\4\\cb0618f6-a.jpg"),
        ),  # Label Studio
        ("images/a.jpg", "result.json", coco("/data/upload/4/cb0618f6-a.jpg")),
        ("images/a b.jpg", "result.json", coco("/data/local-files/?d=city/a%20b.jpg", (None, None))),
        ("a b.jpg", "a.json", "\ufeff" + coco(bbox=["10", "20", "30", "40"], image_id="0", category_id=1.0)),
        ("a b.jpg", "a.json", coco(bbox=[40, 60, -30, -40])),
        ("a b.jpg", "a.json", coco(bbox=[], segmentation=[[10, 20, 40, 25, 30, 60]])),
    ],
)
def test_coco_as_tools_export_it(tmp_path, image, name, content):
    lay_out(tmp_path, image, {name: content})
    assert_read(tmp_path / name, tmp_path / image)
    assert_read(tmp_path, tmp_path / image)


@pytest.mark.parametrize(
    ("image", "files", "given"),
    [
        ("a b.jpg", {"a b.xml": VOC}, "a b.xml"),
        ("JPEGImages/a b.jpg", {"Annotations/a b.xml": VOC, "ImageSets/Main/all.txt": "a b"}, "."),
        ("renamed.jpg", {"renamed.xml": VOC.replace(">200<", ">0<")}, "."),
        ("a b.jpg", {"a b.json": labelme("rectangle", [[40, 60], [10, 20]])}, "."),
        ("a b.jpg", {"a b.json": labelme("polygon", [[10, 20], [40, 25], [30, 60]])}, "a b.json"),
        (
            "images/a.jpg",
            {"labels/a.txt": YOLO, "classes.txt": "no\r\nshop front\r\n", "notes.json": "{}"},
            ".",
        ),
        (
            "images/val/a.jpg",
            {"labels/val/a.txt": YOLO, "data.yaml": "names: {0: no, 1: shop_front}"},
            "labels/val",
        ),
        (
            "val/images/a.jpg",
            {"val/labels/a.txt": YOLO + "\n\n", "data.yaml": "names: [no, shop_front]"},
            "data.yaml",
        ),
        ("obj_train_data/a.jpg", {"obj_train_data/a.txt": YOLO, "obj.names": "no\nshop_front"}, "."),
        ("a.jpg", {"a.txt": "\ufeff1 0.05 0.2 0.2 0.25 0.15 0.6", "classes.txt": "no\nshop_front"}, "."),
    ],
)
def test_formats_with_a_file_for_each_image(tmp_path, image, files, given):
    pytest.importorskip("globox")
    lay_out(tmp_path, image, files)
    assert_read(tmp_path / given, tmp_path / image)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": "{\n  oops"}, r"a\.json:2:3: not valid JSON"),
        ({"a.json": coco(category_id=5)}, "annotation 1: no category has the id 5"),
        ({"a.json": coco(bbox=[1, 2, 3])}, "annotation 1: 'bbox' must be"),
        ({"a.json": coco(bbox=[1, 2, 3, float("nan")])}, "not a number"),
        ({"a.json": coco("gone.jpg")}, r"gone\.jpg: No such file"),
        ({"a.json": coco(size=(100, 200))}, "200x100, but its annotations say 100x200.*EXIF"),
        ({"a.json": coco(), "b.json": coco()}, "several COCO files"),
        ({"a.xml": VOC[:50]}, r"a\.xml: "),
        ({"train/a.xml": VOC, "test/a.xml": VOC}, "several splits"),
        ({"a b.txt": YOLO}, "classes' names"),
        ({"a b.txt": YOLO, "classes.txt": "one"}, r"a b\.txt:1: there is no class 1"),
        ({"a b.txt": "0 10 20 30 40", "classes.txt": "one"}, "each from 0 to 1"),
        ({}, "there are no COCO"),
    ],
)
def test_mistakes_are_named(tmp_path, files, message):
    pytest.importorskip("globox")
    lay_out(tmp_path, "a b.jpg", files)
    with pytest.raises(InputError, match=message):
        check_images(read_annotations(tmp_path))


def test_crowds_are_kept_apart_and_masks_are_found(tmp_path):
    lay_out(tmp_path, "images/a.jpg", {"a.json": coco("images/a.jpg", iscrowd=1), "masks/a.png": ""})
    [item] = read_annotations(tmp_path / "a.json")
    assert (item.boxes, item.crowds, item.mask) == ((), BOXES, tmp_path / "masks/a.png")
