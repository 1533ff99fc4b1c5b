"""The recognition chain, on words that the tests paint themselves."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter
from rapidfuzz.distance import Levenshtein

import dsl
from dsl.rendering import terminal_colours
from dsl.results import Node
from recognizers.errors import InputError
from recognizers.overlaps import ious
from recognizers.patterns.distances import compare, expectations, levenshtein, readings

TERMINALS = """
terminal black ~ Colour("#000000")
terminal white ~ Colour("#ffffff")
terminal red ~ Colour("#d02020")
terminal blue ~ Colour("#2040c0")
tolerate error = 0.15, stretch = 0.2, tilt = 10
"""
PATTERNS = """
pattern finder -> A B C^3 B A
    scale u
    A -> black^7
    B -> black white^5 black
    C -> black white black^3 white black
pattern disc -> Cap^4 Bar^2 Cap^4
    scale u
    Cap -> _^a red^(10 - 2 * a) _^a
    Bar -> _^a red^(1 - a) (white^8 | black^8) red^(1 - a) _^a
    a = 5 - sqrt(row * (10 - row))
pattern barrier -> (red^2 white^2)^n red^2
    scale u
    require n >= 2
pattern window -> Edge Side^h Edge
    scale u
    Edge -> blue^(w + 2)
    Side -> blue white^w blue
    require w >= 2 and h >= 2
pattern board -> Top (A B)^m Top
    scale u
    Top -> red^(2 * n + 2)
    A -> red (blue black)^n red
    B -> red (black blue)^n red
    require n >= 2 and m >= 1
pattern frame -> Edge^p Side^q Edge^p
    Edge -> black^(2 * p + q)
    Side -> black^p red^q black^p
    q = 3/2 * p + 1
    require p >= 2
pattern groups -> Row^3
    scale u
    Row -> ((black white)^n blue^2)^m
    require n >= 1 and n <= 3 and m >= 2
"""
GRAMMAR = dsl.loads(TERMINALS + PATTERNS)
WORDS = {
    "finder": ({}, (7, 7)),
    "disc": ({"|1": 1}, (10, 10)),
    "barrier": ({"n": 5}, (22, 1)),
    "window": ({"w": 11, "h": 4}, (13, 6)),
    "board": ({"n": 5, "m": 3}, (12, 8)),
    "groups": ({"n": [1, 3, 2], "m": 3}, (18, 3)),
}


def clutter(seed, size=(300, 220)):
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", size, "grey")
    for _ in range(150):
        corner = rng.uniform(-10, size)
        colour = tuple(rng.integers(256, size=3).tolist())
        getattr(ImageDraw.Draw(image), rng.choice(["rectangle", "ellipse"]))(
            [*corner, *corner + rng.uniform(3, 40, 2)], colour
        )
    return image


def sprite(name, unit, grammar=GRAMMAR):
    values, (width, height) = WORDS[name]
    word = Node(name, (0, 0, width * unit, height * unit), {"u": unit, **values})
    return grammar.patterns.painted(grammar.patterns.cells(word), terminal_colours(grammar.program))


def best_on(box, result):
    found = result.tree.children
    overlaps = ious(np.array([box], float), np.array([node.box for node in found]).reshape(-1, 4))[0]
    assert overlaps.max(initial=0) > 0.7, found
    return found[overlaps.argmax()]


@pytest.mark.parametrize("name", GRAMMAR.patterns.ares)
@settings(max_examples=5, phases=[Phase.generate])
@given(data=st.data(), zoom=st.sampled_from([1, 2, 5]))
def test_every_generated_word_is_recognised_at_any_scale(name, data, zoom):
    word = data.draw(GRAMMAR.patterns.strategy(name, (8, 8, 48, 38)))
    word = evolve(word, box=tuple(zoom * edge for edge in word.box))
    image = Image.new("RGB", (56 * zoom, 46 * zoom), (120, 150, 110))
    GRAMMAR.patterns.paint(word, image, terminal_colours(GRAMMAR.program))
    assert best_on(word.box, GRAMMAR.parse(image)).symbol == name


@pytest.mark.parametrize("name", WORDS)
def test_a_tilted_dim_word_is_found_in_clutter_with_its_variables(name):
    picture = sprite(name, 10).rotate(6, Image.Resampling.BILINEAR, expand=True)
    image = clutter(len(name))
    image.paste(picture, (30, 50), picture)
    image = image.filter(ImageFilter.GaussianBlur(0.7)).point(lambda value: 20 + 0.65 * value)
    result = GRAMMAR.parse(image)
    assert [detection.label for detection in result.detections] == [name]
    found = best_on((30, 50, 30 + picture.width, 50 + picture.height), result)
    assert found.attributes["u"] == pytest.approx(10, rel=0.1)
    for variable, value in WORDS[name][0].items():
        assert found.attributes[variable] == pytest.approx(value, rel=0.12)
    assert found in GRAMMAR


def test_clutter_and_a_single_pixel_give_nothing():
    assert not GRAMMAR.parse(clutter(0)).detections
    assert not GRAMMAR.parse(Image.new("RGB", (1, 1))).detections


@pytest.mark.parametrize(("tilt", "turn", "found"), [(5, 25, False), (30, 25, True), (180, 130, True)])
def test_tilt_is_found_only_within_the_tolerance(tilt, turn, found):
    grammar = dsl.loads(
        TERMINALS.replace("tilt = 10", f"tilt = {tilt}") + PATTERNS.partition("pattern board")[0]
    )
    image, picture = (
        Image.new("RGB", (170, 170), "grey"),
        sprite("window", 9, grammar).rotate(turn, expand=True),
    )
    image.paste(picture, (10, 10), picture)
    detections = grammar.parse(image).detections
    assert [(d.label, d.polygon is not None) for d in detections] == [("window", True)] * found


def test_a_word_cut_by_the_edge_is_found():
    image = Image.new("RGB", (100, 100), "grey")
    image.paste(sprite("finder", 10), (-14, 10))
    assert best_on((0, 10, 56, 80), GRAMMAR.parse(image)).symbol == "finder"


def test_generous_matches_go_beyond_the_tolerated_error():
    image = Image.new("RGB", (100, 100), "grey")
    image.paste(sprite("finder", 10), (10, 10))
    image.paste("green", (10, 10, 46, 36))
    assert not GRAMMAR.patterns.recognise(image)
    [(node, log_odds)] = [
        pair for pair in GRAMMAR.patterns.recognise(image, generous=True) if pair[0].symbol == "finder"
    ]
    assert log_odds < 0
    assert node.attributes["error"] == pytest.approx(36 * 26 / 4900, abs=0.02)
    seen, reference = map(np.asarray, GRAMMAR.patterns.compare(image, node))
    assert (seen != reference).any(2).mean() == pytest.approx(node.attributes["error"], abs=0.04)


def test_patterns_are_found_in_given_maps():
    grammar = dsl.loads("terminal black, white ~ Map()\n" + PATTERNS.partition("pattern disc")[0])
    pixels = np.pad(np.asarray(sprite("finder", 8).convert("L"), int), 20, constant_values=-1)
    result = grammar.parse(Image.new("RGB", (96, 96)), maps={"black": pixels == 0, "white": pixels == 255})
    assert best_on((20, 20, 76, 76), result).symbol == "finder"


def test_a_terminal_without_a_look_is_named():
    with pytest.raises(InputError, match="`a` has no look"):
        dsl.loads("terminal a, b\npattern p -> a b\n").parse(clutter(0))


strings = st.lists(st.integers(0, 2), min_size=1, max_size=12)


@given(strings, strings, st.booleans())
def test_distances_agree_with_rapidfuzz(reference, seen, soft):
    expected = expectations(np.array([reference], np.int16), 3, soft=False)
    read = readings((np.arange(3)[:, None, None] == np.array([seen], int)).astype(np.float32), 0, soft)
    levenshtein(expected, read, 12, np.empty(13), distance := np.empty(1))
    assert distance[0] == Levenshtein.distance(reference, seen)


def test_error_leaves_out_any_pixel_and_area_error_finds_the_worst_rows():
    cells = np.array([[-1, 0, 0, -1], [1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0]], np.int16)
    seen = np.array([[1, 0, 0, 1], [0, 1, 1, 1], [1, 1, 1, 1], [0, 1, 0, 1]])
    result = compare(
        cells,
        expectations(cells, 2, False),
        (np.arange(2)[:, None, None] == seen).astype(np.float32),
        0.2,
        False,
    )
    assert (result.error, result.area_error) == pytest.approx((3 / 14, 2 / 14))
