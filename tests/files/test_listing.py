from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsl.batch.listing import list_images
from dsl.batch.naming import distinct_stems
from recognizers.errors import InputError


@pytest.fixture
def city(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        "b.JPG",
        "a/č 1.png",
        "c.heic",
        "notes.txt",
        "._b.JPG",
        ".cache/x.png",
        "out/b.png",
        "b.mask.png",
    ]:
        (path := Path("city", name)).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    Path("city/a/loop").symlink_to("..")


def test_folders_give_their_images_in_order(city):
    assert list_images(["city"], [Path("city/out")]) == ["city/a/č 1.png", "city/b.JPG", "city/c.heic"]


def test_lists_as_users_save_them(city):
    Path("city/list.txt").write_bytes(
        '\ufeff# ours\r\n"city/a/č 1.png" \r\n\r\nb.JPG\r\ncity/out\r\ngone.png'.encode()
    )
    assert list_images(["@city/list.txt"]) == ["city/a/č 1.png", "city/b.JPG", "city/out/b.png", "gone.png"]


def test_nothing_to_parse_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no images"):
        list_images([str(tmp_path)])


def test_stems_are_plain_where_they_can_be():
    images = ["city/a/1.jpg", "city/b/1.jpg", "city/2.jpg", "city/2.png"]
    assert distinct_stems(images) == ["a/1", "b/1", "2.jpg", "2.png"]


folders = st.sampled_from(["", "a/", "A/", "../", "/"])
names = st.sampled_from(["a.png", "A.png", "a.jpg", "a.jpg.png", "a.png-2.png", "\xe9.png", "e\u0301.png"])


@given(st.lists(st.tuples(folders, names).map("".join), min_size=1))
def test_stems_never_collide_or_leave_the_folder(images):
    stems = distinct_stems(images)
    assert len({stem.lower().replace("e\u0301", "\xe9") for stem in stems}) == len(images)
    assert not any(Path(stem).is_absolute() or ".." in Path(stem).parts for stem in stems)
