"""Finding a line's items in a node."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.tables import Record
from inference.word.memory import real, whole
from recognizers.jit import kernel


@kernel
def shape_of(m: Machine, node: int, line: Record) -> tuple[int, int]:
    if not line.axes:
        return 1, 1
    table = whole(m, node + line.slot)
    return whole(m, table + at.ROWS), whole(m, table + at.COLUMNS)


@kernel
def item_count(m: Machine, node: int, line: Record) -> int:
    rows, columns = shape_of(m, node, line)
    return rows * columns


@kernel
def item_at(m: Machine, node: int, line: Record, number: int) -> int:
    """The address of an item; they are numbered row by row."""
    if not line.axes:
        return node + line.slot
    return whole(m, node + line.slot) + at.ITEMS + number * line.stride


@kernel
def count_of(m: Machine, node: int, count_line: int) -> int:
    """How many values an index takes; an index that a line lacks (-1) takes one."""
    return 1 if count_line < 0 else int(real(m, node + m.lines[count_line].slot))


@kernel
def is_layout(line: Record) -> bool:
    return codes.SPACED <= line.kind <= codes.SPLIT


@kernel
def is_random(line: Record) -> bool:
    return line.kind <= codes.SPLIT


@kernel
def is_discrete(line: Record) -> bool:
    return line.kind == codes.DRAW and line.family >= codes.BERNOULLI


@kernel
def first_free_item(line: Record) -> int:
    """The first interval of a `Split` starts where it must."""
    return 1 if line.kind == codes.SPLIT else 0


@kernel
def lines_of(m: Machine, node: int) -> range:
    production = m.productions[whole(m, node + at.PRODUCTION)]
    return range(production.lines, production.lines_end)
