"""The evidence for a word: bringing it up to date for the terminals that an edit touched."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.word.geometry import box_at
from inference.word.grid import enter, find_overlapping, fit_grid, leave, squares_under
from inference.word.memory import add_real, fail, length_of, real, set_real, set_whole, whole
from inference.word.nodes import is_alive, roster, symbol_of, touch
from recognizers.evidence.boxes import box_appearance, box_evidence, shared_evidence
from recognizers.geometry import common
from recognizers.jit import kernel


@kernel
def settle_evidence(m: Machine) -> None:
    moved = whole(m, at.TOUCHED)  # their neighbours are then put in front of them in the list
    if not moved:
        return
    terminal = moved
    while terminal and m.state.work <= m.state.work_limit:
        _lift(m, terminal)
        terminal = whole(m, terminal + at.NEXT_TOUCHED)
    terminals = 0
    for symbol in range(m.distances.shape[1]):
        terminals += length_of(m, roster(symbol))
    fit_grid(m, terminals)
    terminal = moved
    while terminal and not m.state.failure:
        if is_alive(m, terminal):
            _paint(m, terminal)
        terminal = whole(m, terminal + at.NEXT_TOUCHED)
    _share_out_all(m, moved, 0)
    _share_out_all(m, whole(m, at.TOUCHED), moved)
    terminal = whole(m, at.TOUCHED)
    while terminal:
        set_whole(m, terminal + at.IS_TOUCHED, 0)
        terminal = whole(m, terminal + at.NEXT_TOUCHED)
    set_whole(m, at.TOUCHED, 0)


@kernel
def _share_out_all(m: Machine, terminal: int, end: int) -> None:
    while terminal != end and not m.state.failure:
        if m.state.work > m.state.work_limit:
            fail(m, codes.TOO_SLOW)
        elif is_alive(m, terminal):
            _share_out(m, terminal, not end)
        terminal = whole(m, terminal + at.NEXT_TOUCHED)


@kernel
def _lift(m: Machine, terminal: int) -> None:
    if not whole(m, terminal + at.IS_PAINTED):
        return
    box = box_at(m, terminal + at.PAINTED_BOX)
    if whole(m, terminal + at.IS_CROWDED):
        for place in range(find_overlapping(m, box)):
            touch(m, m.neighbours[place])
    if not is_alive(m, terminal):
        if symbol_of(m, terminal).likeness:
            _set_appearance(m, terminal, (0.0, 0.0, 0.0), -1.0)
        leave(m, terminal, squares_under(m, box))
        add_real(m, at.EVIDENCE, -real(m, terminal + at.KEPT_EVIDENCE))


@kernel
def _paint(m: Machine, terminal: int) -> None:
    box = box_at(m, terminal + at.LEFT)
    squares, old_squares = squares_under(m, box), squares_under(m, box_at(m, terminal + at.PAINTED_BOX))
    is_new = not whole(m, terminal + at.IS_PAINTED)
    if is_new:
        set_whole(m, terminal + at.IS_PAINTED, 1)
        enter(m, terminal, squares)
    elif squares != old_squares:
        leave(m, terminal, old_squares)
        enter(m, terminal, squares)
    for edge in range(4):
        set_real(m, terminal + at.PAINTED_BOX + edge, box[edge])
    symbol = symbol_of(m, terminal)
    left, top, right, bottom = box
    set_real(m, terminal + at.OWN_EVIDENCE, box_evidence(m.scene, symbol.terminal, left, top, right, bottom))
    if symbol.likeness:
        _set_appearance(m, terminal, box_appearance(m.scene, left, top, right, bottom), 1.0 * is_new)


@kernel
def _share_out(m: Machine, terminal: int, has_moved: bool) -> None:
    """Count a terminal's evidence, less what it gives up to those painted over it."""
    box, own = box_at(m, terminal + at.PAINTED_BOX), real(m, terminal + at.OWN_EVIDENCE)
    kind = whole(m, terminal + at.SYMBOL)
    neighbours, given = find_overlapping(m, box), 0.0
    for place in range(neighbours):
        other = m.neighbours[place]
        if other == terminal:
            continue
        is_repeat = whole(m, other + at.SYMBOL) == kind
        is_opaque = is_repeat or not symbol_of(m, other).is_transparent
        if is_opaque and given < own and _is_earlier(m, terminal, other):
            part = common(box, box_at(m, other + at.PAINTED_BOX))
            given += shared_evidence(m.scene, kind, box, part, own, is_repeat)
        if has_moved:
            touch(m, other)
    if whole(m, terminal + at.IS_CROWDED) != (neighbours > 1):
        set_whole(m, terminal + at.IS_CROWDED, int(neighbours > 1))
    kept = own - min(given, max(own, 0.0))
    add_real(m, at.EVIDENCE, kept - real(m, terminal + at.KEPT_EVIDENCE))
    set_real(m, terminal + at.KEPT_EVIDENCE, kept)


@kernel
def _is_earlier(m: Machine, one: int, other: int) -> bool:
    while whole(m, one + at.PARENT) != whole(m, other + at.PARENT):
        if whole(m, one + at.DEPTH) > whole(m, other + at.DEPTH):
            one = whole(m, one + at.PARENT)
        else:
            other = whole(m, other + at.PARENT)
    for field in range(at.LINE, at.COLUMN + 1):
        if whole(m, one + field) != whole(m, other + field):
            return whole(m, one + field) < whole(m, other + field)
    return False


@kernel
def _set_appearance(m: Machine, terminal: int, colour: tuple[float, float, float], joins: float) -> None:
    """Change a terminal's part in the sums for `Alike`, as it joins them (1), stays (0) or leaves (-1)."""
    symbol, group = symbol_of(m, terminal), whole(m, terminal + at.GROUP)
    if not group:
        return
    sums = group + symbol.group
    members, squares, square_of_sum = real(m, sums + at.MEMBERS) + joins, real(m, sums + at.SQUARES), 0.0
    for channel in range(3):
        old, new = real(m, terminal + at.APPEARANCE + channel), colour[channel]
        total = real(m, sums + at.SUMS + channel) + new - old
        squares, square_of_sum = squares + new * new - old * old, square_of_sum + total * total
        set_real(m, sums + at.SUMS + channel, total)
        set_real(m, terminal + at.APPEARANCE + channel, new)
    # The members' squared differences from their mean, averaged over the channels.
    penalty = (squares - square_of_sum / members) * symbol.likeness / 6 if members > 1 else 0.0
    add_real(m, at.EVIDENCE, real(m, sums + at.PENALTY) - penalty)
    set_real(m, sums + at.PENALTY, penalty)
    set_real(m, sums + at.SQUARES, squares)
    if joins:
        set_real(m, sums + at.MEMBERS, members)
