"""Birth and death, at any index, of everything that carries an index."""

from inference.machine import Machine
from inference.moves.step import nudge
from inference.prior.distributions import below
from inference.prior.resizing import splice
from inference.tables import Record
from inference.word.items import count_of, first_free_item, lines_of
from inference.word.nodes import schedule, schedule_range
from recognizers.jit import kernel


@kernel
def is_driven(m: Machine, count_line: int, driver: int) -> bool:
    return count_line >= 0 and m.lines[count_line].driver == driver


@kernel
def places_for(m: Machine, node: int, driver: Record, change: int) -> int:
    """At how many places a birth (change 1) or a death (-1) could be."""
    places = 0
    for number in lines_of(m, node):
        if is_driven(m, number, driver.number):
            last = _last_place(m, node, number, change)
            if last < 0:
                return 0
            places = max(places, last + 1)
    return places


@kernel
def _last_place(m: Machine, node: int, count_line: int, change: int) -> int:
    return count_of(m, node, count_line) + min(change, 0) * m.lines[count_line].multiple


@kernel
def birth_or_death(m: Machine, node: int, driver: Record, change: int) -> bool:
    """A birth picks one of n + 1 places and its reverse one of n + 1 items, so those odds cancel."""
    places = places_for(m, node, driver, change)
    if places:
        change_count(m, node, driver, below(m.rng, places), change)
    return places > 0


@kernel
def change_count(m: Machine, node: int, driver: Record, place: int, change: int) -> None:
    """Add to a draw and leave absent items at `place`, or take one from it and drop those there."""
    spliced, index, has_several = 0, -1, False
    for number in lines_of(m, node):
        line = m.lines[number]
        for axis in range(line.axes):
            count_line = line.column_count if axis else line.row_count
            if is_driven(m, count_line, driver.number) and not m.state.failure:
                # The start of a Split's first interval is not free, so the second's stands in.
                own_place = min(max(place, first_free_item(line)), _last_place(m, node, count_line, change))
                splice(m, node, line, axis, own_place, change * m.lines[count_line].multiple)
                spliced |= line.bit
                has_several |= 0 <= index != count_line
                index = count_line
    nudge(m, node, driver, 0, 0, float(change))
    if has_several:
        schedule(m, node, spliced)
    else:
        end = place + max(change * m.lines[index].multiple, 1)
        schedule_range(m, node, spliced, (index, max(place - 1, 0), end), (-1, 0, 1))
