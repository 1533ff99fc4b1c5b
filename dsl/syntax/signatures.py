"""The built-in names: functions, distributions, kinds of evidence and the fields of boxes."""

from enum import Enum

from attrs import field, frozen


class Kind(Enum):
    """What an expression stands for."""

    NUMBER = "a number"
    BOX = "a box"
    INTERVAL = "an interval"


@frozen
class Signature:
    """The last `optional` parameters may be left out; those in `defaults` are then filled in."""

    parameters: tuple[str, ...]
    summary: str
    kind: Kind = Kind.NUMBER
    optional: int = 0
    defaults: dict[str, float] = field(factory=dict)

    def spell(self, name: str) -> str:
        return f"{name}({', '.join(self.parameters)})"


BOX_NAMES = ("left", "top", "right", "bottom", "width", "height", "x", "y")
FIELDS = {Kind.BOX: BOX_NAMES, Kind.INTERVAL: ("start", "end")}
TRUTHS = {"false": 0.0, "true": 1.0}

FUNCTIONS = {
    "floor": Signature(("value",), "Rounds down."),
    "ceil": Signature(("value",), "Rounds up."),
    "round": Signature(("value",), "The nearest whole number."),
    "abs": Signature(("value",), "Drops the sign."),
    "sqrt": Signature(("value",), "The square root."),
    "exp": Signature(("value",), "e to this power."),
    "log": Signature(("value",), "The natural logarithm."),
    "min": Signature(("a", "b"), "The least of two or more numbers."),
    "max": Signature(("a", "b"), "The greatest of two or more numbers."),
    "sum": Signature(("attribute",), "The total of an indexed attribute's values."),
    "mean": Signature(("attribute",), "The average of an indexed attribute's values."),
    "disjoint": Signature(("attribute",), "Whether no two of an indexed attribute's boxes overlap."),
    "box": Signature(("left", "top", "right", "bottom"), "A box, by its edges.", Kind.BOX),
    "around": Signature(("x", "y", "width", "height"), "A box, by its centre and size.", Kind.BOX),
}
AGGREGATES = ("sum", "mean", "disjoint")  # these take the bare name of an indexed attribute

DISTRIBUTIONS = {
    "Uniform": Signature(("lo", "hi"), "Any number from lo to hi, all equally likely."),
    "Normal": Signature(("mean", "sd"), "A number near the mean."),
    "LogNormal": Signature(("mu", "sigma"), "A positive number whose logarithm is Normal(mu, sigma)."),
    "Beta": Signature(("a", "b"), "A share between 0 and 1, on average a / (a + b)."),
    "Bernoulli": Signature(("p",), "1 with probability p, else 0."),
    "Binomial": Signature(("n", "p"), "How many of n trials succeed, each with probability p."),
    "Poisson": Signature(("mean",), "A count with no upper limit."),
    "Integer": Signature(("lo", "hi"), "A whole number from lo to hi, both included."),
    "Spaced": Signature(
        ("lo", "hi", "size", "gaps"),
        "Centres of items that stand in order between lo and hi. A larger `gaps` spaces them more evenly.",
        optional=1,
        defaults={"gaps": 3.0},
    ),
    "Split": Signature(
        ("lo", "hi", "evenness"),
        "Intervals (.start, .end) that fill lo..hi. A larger `evenness` makes them more alike.",
        Kind.INTERVAL,
        optional=1,
        defaults={"evenness": 3.0},
    ),
    "Inside": Signature(
        ("area",), "A box within this one; `area` is the distribution of its share.", Kind.BOX
    ),
}
LAYOUTS = ("Spaced", "Split", "Inside")
DISCRETE = ("Bernoulli", "Binomial", "Poisson", "Integer")

EVIDENCE = {
    "Colour": Signature(("colour", "spread"), 'Closeness to a colour, written "#rrggbb".', optional=1),
    "Haar": Signature(("file",), "Boosted box features, made by `train`."),
    "Alike": Signature(("sd",), "A penalty for differing in colour from the others in the same `for`."),
    "Network": Signature(("file",), "A small network that labels each pixel, made by `train`."),
    "Onnx": Signature(("file", "side"), "A segmentation network, with a map for each terminal.", optional=1),
    "Map": Signature((), "A probability map that is supplied with each image."),
}
