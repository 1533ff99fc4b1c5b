"""A lowered grammar: the numeric tables that the kernels interpret."""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # a row of one of these tables


def record_type(wholes: str, reals: str = "") -> np.dtype:
    fields = [(name, "i8") for name in wholes.split()] + [(name, "f8") for name in reals.split()]
    return np.dtype((np.record, fields), align=True)


# registers[target] = operation(registers[first], registers[second]). A jump's target is its
# destination. An item is read at `field` in the table at `slot`, whose items are `stride` long.
# `axes` tells boxes (2) from intervals (1).
INSTRUCTION = record_type("operation target first second slot stride field axes")

LINE = record_type(
    " number kind"
    " code code_end outputs"  # its instructions, and where its output registers are listed
    " slot stride value width"  # its place in the node; its items' length; their values' place and number
    " axes row_count column_count"  # how many indices, and the lines that count them (else -1)
    " bit"
    " reads_whole"  # a change to any of these changes every item
    " reads_item"  # a change to one item of these changes only the items with the same indices
    " reads_counts"
    " family"  # of a draw
    " is_counting is_geometric"  # whether a draw drives a `for`; whether it only places boxes
    " is_loose"  # whether it counts, or belongs to, items that are each placed freely
    " is_stepwise"  # whether it uses an index as a number
    " driver multiple"  # of a count: the draw that it follows (else -1), and by how many items a step
    " needs"  # all that it depends on, however indirectly
    " symbol parameter_cells group"  # of a child; `group` is the slot of its sums for `Alike`, else 0
)

PRODUCTION = record_type(
    " lines lines_end weight height"  # of its lowest tree
)

SYMBOL = record_type(
    " productions productions_end cells"
    " shares weight_reads"  # the slot of its productions' last shares, if their weights vary
    " terminal"  # its number as a terminal, else -1
    " is_recursive is_transparent"
    " group",  # where its sums lie in a group
    " likeness",  # Alike's weight over the square of its sd
)

MOVE = record_type(
    " kind symbol production line"
    " partner"  # the second line of a coupled step; the parent's `Inside` of an extension
    " axis"  # of an extension: 0 across, 1 down
    " via"  # of an extension: the parent's line that makes the node, or -1 if the scope is its own
    " guided guided_end"  # the lines whose fresh draws a candidate guides
    " proposed accepted work",
    " scale",
)

# What the search tries, in order, to explain a candidate: a SHIFT of a terminal that is there, a
# SWITCH to a production, a STEP of a discrete draw by `amount`, or a BIRTH. A birth that
# divides a `Split` among arrays has that line as `partner`, and the `axis` that it runs along.
EDIT = record_type("kind symbol production line is_late is_loose is_lattice partner axis", "amount")


class Tables(NamedTuple):
    code: np.ndarray
    registers: np.ndarray  # with the constants in place
    outputs: np.ndarray
    lines: np.ndarray
    productions: np.ndarray
    symbols: np.ndarray  # terminals first
    moves: np.ndarray
    edits: np.ndarray
    yields: np.ndarray  # [edit, terminal]: whether the one can give the other
    distances: np.ndarray  # [production, terminal]: the fewest steps from one to the other
    start: int
