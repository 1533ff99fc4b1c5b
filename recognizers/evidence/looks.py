"""How terminals look: the kinds of evidence, as plain descriptions that touch no file."""

from pathlib import Path

from attrs import frozen


@frozen
class Colour:
    rgb: tuple[int, int, int]
    spread: float | None = None


@frozen
class Alike:
    sd: float


@frozen
class Map:
    pass


@frozen
class Model:
    """A trained file. A terminal takes the channel of its name, else number `channel`."""

    file: Path
    channel: int


@frozen
class Haar(Model):
    pass


@frozen
class Network(Model):
    pass


@frozen
class Onnx(Model):
    side: int | None = None


Source = Colour | Alike | Map | Haar | Network | Onnx


@frozen
class Term:
    weight: float
    source: Source


@frozen
class Look:
    terminal: str
    terms: tuple[Term, ...] = ()
