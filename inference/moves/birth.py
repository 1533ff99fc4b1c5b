"""Birth and death, at any index, of everything that carries an index."""

from inference import codes
from inference.machine import Machine
from inference.moves.step import nudge
from inference.prior.distributions import below
from inference.prior.resizing import splice
from inference.tables import Record
from inference.word.items import count_of, lines_of
from inference.word.nodes import schedule, schedule_range
from recognizers.jit import kernel


@kernel
def is_driven(m: Machine, count_line: int, driver: int) -> bool:
    return count_line >= 0 and m.lines[count_line].driver == driver


@kernel
def driven_counts(m: Machine, node: int, driver: Record) -> tuple[int, int]:
    """The least and the greatest of the counts that a draw drives."""
    least, greatest = codes.MOST_NODES, 0
    for number in lines_of(m, node):
        if is_driven(m, number, driver.number):
            count = count_of(m, node, number)
            least, greatest = min(least, count), max(greatest, count)
    return least, greatest


@kernel
def birth_or_death(m: Machine, node: int, driver: Record) -> bool:
    """A birth picks one of n + 1 places and its reverse one of n + 1 items, so those odds cancel."""
    least, greatest = driven_counts(m, node, driver)
    if m.rng.random() < 0.5:
        change_count(m, node, driver, below(m.rng, greatest + 1), 1)
    elif least:
        change_count(m, node, driver, below(m.rng, greatest), -1)
    else:
        return False
    return True


@kernel
def change_count(m: Machine, node: int, driver: Record, place: int, change: int) -> None:
    """Add to a count and leave absent items at `place`, or take one from it and drop those there."""
    spliced, index, has_several = 0, -1, False
    for number in lines_of(m, node):
        line = m.lines[number]
        for axis in range(line.axes):
            count_line = line.column_count if axis else line.row_count
            if is_driven(m, count_line, driver.number) and not m.state.failure:
                last = count_of(m, node, count_line) + min(change, 0)
                # The start of a Split's first interval is not free, so the second's stands in.
                first = 1 if line.kind == codes.SPLIT else 0
                splice(m, node, line, axis, min(max(place, first), last), change)
                spliced |= line.bit
                has_several |= 0 <= index != count_line
                index = count_line
    nudge(m, node, driver, 0, 0, float(change))
    if has_several:
        schedule(m, node, spliced)
    else:
        schedule_range(m, node, spliced, (index, max(place - 1, 0), place + max(change, 1)), (-1, 0, 1))
