"""Many pictures of one size on a contact sheet."""

import math

from PIL import Image, ImageDraw

MOST_PICTURES = 1000
_LONGEST_CELL, _LONGEST_SHEET = 320, 3200
_GAP, _CAPTION = 6, 14


class Sheet:
    def __init__(self, count: int, size: tuple[int, int]) -> None:
        width, height = size
        self._columns = max(min(math.ceil(math.sqrt(1.3 * count * height / width)), count), 1)
        rows = max(math.ceil(count / self._columns), 1)
        scale = min(_LONGEST_CELL / max(size), _LONGEST_SHEET / max(self._columns * width, rows * height), 1)
        self._cell = max(round(width * scale), 1), max(round(height * scale), 1)
        self._step = self._cell[0] + _GAP, self._cell[1] + _CAPTION + _GAP
        whole = self._columns * self._step[0] + _GAP, rows * self._step[1] + _GAP
        self.picture = Image.new("RGB", whole, "white")

    def add(self, number: int, picture: Image.Image) -> None:
        row, column = divmod(number, self._columns)
        left, top = _GAP + column * self._step[0], _GAP + row * self._step[1]
        self.picture.paste(picture.resize(self._cell, Image.Resampling.BOX), (left, top))
        ImageDraw.Draw(self.picture).text((left, top + self._cell[1] + 1), str(number), "black")
