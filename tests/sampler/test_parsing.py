"""Rendered words parse back, and the answer depends on nothing but the pixels and the seed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import dsl
from recognizers.overlaps import ious

GALLERY = ["solar-farm", "scatter", "page", "table", "mirror", "pole"]


def assert_same_boxes(truth, found):
    assert sorted(d.label for d in found) == sorted(d.label for d in truth)
    for one in truth:
        same = np.array([other.box for other in found if other.label == one.label])
        assert ious(np.array([one.box]), same).max() > 0.5


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("name", GALLERY)
def test_gallery_words_parse_back(name, seed):
    grammar = dsl.load(f"examples/{name}.grammar")
    word = grammar.sample(seed=seed)
    picture = grammar.render(word)
    result = grammar.parse(picture)
    assert_same_boxes(word.detections, result.detections)
    assert result.tree in grammar
    assert result.log_odds == pytest.approx(grammar.score(result.tree, picture))
    assert all(0.8 < found.score <= 1 for found in result.detections)


ARRAY = """
terminal tile ~ Colour("#203060")
Image -> Array at scope
    scope ~ Inside(area = Beta(3, 2))
Image -> empty
Array -> Slot at around(c[j], r[i], w, h) for i in m for j in n
    w ~ Uniform(0.03, 0.1) * width
    h ~ LogNormal(0.3, 0.1) * w
    m ~ 1 + Poisson(3)
    n ~ 1 + Poisson(4)
    r[i] ~ Spaced(top, bottom, size = 1.2 * h, gaps = 6)
    c[j] ~ Spaced(left, right, size = 1.2 * w, gaps = 6)
Slot -> tile
    weight 9
Slot -> empty
"""


@pytest.fixture(scope="module")
def array():
    grammar = dsl.loads(ARRAY)
    return grammar, max(grammar.samples(12), key=lambda word: len(word.detections))


def test_rows_and_columns_can_be_read_from_the_tree(array):
    grammar, word = array
    tree = grammar.parse(grammar.render(word)).tree
    assert_same_boxes(word.detections, tree.detections)
    found, truth = tree.children[0], word.children[0]
    assert (found.attributes["m"], found.attributes["n"]) == (truth.attributes["m"], truth.attributes["n"])
    assert [slot.index for slot in found.children] == [slot.index for slot in truth.children]


@pytest.mark.parametrize("size", [(300, 200), (1, 1)])
def test_a_blank_picture_holds_nothing(array, size):
    result = array[0].parse(Image.new("RGB", size, "white"))
    assert (result.detections, result.tree.children) == ([], ())


def test_results_do_not_depend_on_threads_or_earlier_images(array):
    grammar, word = array
    pictures = [grammar.render(word), grammar.render(grammar.sample(seed=3))] * 3
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(grammar.parse, pictures))
    assert results == [dsl.loads(ARRAY).parse(picture) for picture in pictures[:2]] * 3


def test_a_doubtful_terminal_scores_less_than_a_clear_one():
    grammar = dsl.loads(
        "terminal clear ~ Map()\nterminal faint ~ 0.02 * Map()\nS -> One, Other\n"
        "One -> clear at box(0, 0, 20, 20)\nOne -> empty\n"
        "Other -> faint at box(30, 0, 50, 20)\nOther -> empty"
    )
    maps = {name: np.zeros((20, 50)) for name in ("clear", "faint")}
    maps["clear"][:, :20] = maps["faint"][:, 30:] = 1
    picture = Image.new("RGB", (50, 20))
    clear, faint = np.mean(
        [[d.score for d in grammar.parse(picture, n, maps=maps).detections] for n in range(9)], 0
    )
    assert clear > 0.95
    assert 0.5 < faint < 0.85


def test_a_lattice_reaches_past_an_empty_column():
    grammar = dsl.loads(
        'terminal t ~ Colour("#000000")\nS -> t at around(x0 + j * d, y, w, 20) for j in n if on[j]\n'
        " n ~ 1 + Poisson(5)\n x0 ~ Uniform(0, 100)\n d ~ Uniform(20, 50)\n w ~ Uniform(5, 19)\n"
        " on[j] ~ Bernoulli(0.8)"
    )
    pixels = np.full((60, 400, 3), 255, np.uint8)
    for column in (0, 1, 2, 4, 5, 7, 8):
        pixels[20:40, 30 + 35 * column : 45 + 35 * column] = 0
    assert grammar.parse(pixels).tree.attributes["on"] == [1, 1, 1, 0, 1, 1, 0, 1, 1]


def test_arrays_side_by_side_are_told_apart():
    grammar = dsl.loads(
        ARRAY.replace(
            "Array at scope", "Array at box(s[k].start, top, s[k].end, bottom) for k in arrays"
        ).replace(
            "scope ~ Inside(area = Beta(3, 2))", "arrays ~ 1 + Poisson(0.1)\n    s[k] ~ Split(left, right, 4)"
        )
    )
    pixels = np.full((300, 600, 3), 255, np.uint8)
    for left, tops in ((30, (20, 90, 160, 230)), (340, (55, 125, 195))):
        for top in tops:
            for x in range(left, left + 240, 60):
                pixels[top : top + 27, x : x + 20] = 0x20, 0x30, 0x60
    arrays = grammar.parse(pixels).tree.children
    assert [(array.attributes["m"], array.attributes["n"]) for array in arrays] == [(4, 4), (3, 4)]
