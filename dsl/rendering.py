"""Pictures of words."""

import itertools
import math
from collections.abc import Callable

from PIL import Image, ImageColor, ImageDraw

from dsl.program import Program
from dsl.results import Node
from recognizers.evidence.looks import Colour

Rgb = tuple[int, int, int]

_PALETTE = ("#27496d", "#b5651d", "#3c7a3c", "#8e2f4f", "#5b4b9e", "#1d8a8a", "#9a8a12", "#444444")
_GROUNDS = ((222, 216, 202), (140, 140, 140), (150, 175, 150), (40, 40, 40))
_UNLIKE = 100  # the distance in RGB at which a background cannot be taken for a terminal


def terminal_colours(program: Program) -> dict[str, Rgb]:
    """A terminal's `Colour`; else the colour that it is named after; else one from a palette."""
    palette, colours = itertools.cycle(_PALETTE), {}
    for look in program.looks:
        own = [term.source.rgb for term in look.terms if isinstance(term.source, Colour) and term.weight > 0]
        name = look.terminal if look.terminal in ImageColor.colormap else next(palette)
        red, green, blue = own[0] if own else ImageColor.getrgb(name)[:3]
        colours[look.terminal] = red, green, blue
    return colours


def background(colours: dict[str, Rgb]) -> Rgb:
    """A quiet colour if one is unlike every terminal, else the most unlike."""
    levels = (0, 64, 128, 192, 255)
    options = [*_GROUNDS, *itertools.product(levels, levels, levels)]
    return max(options, key=lambda rgb: min([_UNLIKE, *(math.dist(rgb, c) for c in colours.values())]))


def render(
    word: Node, colours: dict[str, Rgb], paint_pattern: Callable[[Node, Image.Image, dict[str, Rgb]], None]
) -> Image.Image:
    size = max(math.ceil(word.box[2]), 1), max(math.ceil(word.box[3]), 1)
    canvas = Image.new("RGB", size, background(colours))
    pen = ImageDraw.Draw(canvas)
    for node in word.walk():
        if node.symbol in colours:
            left, top, right, bottom = (round(min(max(edge, -2), max(size) + 2)) for edge in node.box)
            pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), colours[node.symbol])
        elif node.score is not None:
            paint_pattern(node, canvas, colours)
    return canvas
