"""A grid over the image that lists the terminals in each square, to find overlaps in constant time."""

import math

from inference import offsets as at
from inference.machine import Machine
from inference.word.geometry import box_at
from inference.word.memory import allocate, append, element, length_of, remove, retire, set_whole, whole
from inference.word.nodes import roster
from recognizers.geometry import Box, area, common
from recognizers.jit import kernel

Squares = tuple[int, int, int, int]

_TERMINALS_A_SQUARE = 4
_LEAST_SIDE = 4


@kernel
def _square(position: float, length: float, side: int) -> int:
    return int(min(max(position * side / length, 0.0), side - 1.0))


@kernel
def squares_under(m: Machine, box: Box) -> Squares:
    """First and last columns and rows, in the order of a box. The outer squares reach to infinity."""
    side, width, height = whole(m, at.GRID_SIDE), m.state.width, m.state.height
    return (
        _square(box[0], width, side),
        _square(box[1], height, side),
        _square(box[2], width, side),
        _square(box[3], height, side),
    )


@kernel
def _holder(m: Machine, row: int, column: int) -> int:
    return whole(m, at.GRID) + at.HOLDER_SIZE * (row * whole(m, at.GRID_SIDE) + column)


@kernel
def enter(m: Machine, terminal: int, squares: Squares) -> None:
    for row in range(squares[1], squares[3] + 1):
        for column in range(squares[0], squares[2] + 1):
            append(m, _holder(m, row, column), terminal)


@kernel
def leave(m: Machine, terminal: int, squares: Squares) -> None:
    for row in range(squares[1], squares[3] + 1):
        for column in range(squares[0], squares[2] + 1):
            holder = _holder(m, row, column)
            for place in range(length_of(m, holder)):
                if element(m, holder, place) == terminal:
                    remove(m, holder, place)
                    break


@kernel
def find_overlapping(m: Machine, box: Box) -> int:
    """List in `m.neighbours` the painted terminals that overlap a box, and count them."""
    found = 0
    if not whole(m, at.GRID):
        return found
    squares = squares_under(m, box)
    is_in_one = squares[:2] == squares[2:]
    for row in range(squares[1], squares[3] + 1):
        for column in range(squares[0], squares[2] + 1):
            holder = _holder(m, row, column)
            m.state.work += length_of(m, holder)
            for place in range(length_of(m, holder)):
                terminal = element(m, holder, place)
                shared = common(box, box_at(m, terminal + at.PAINTED_BOX))
                # A pair counts in the one square that holds the first corner of what they share.
                if area(shared) > 0 and (is_in_one or squares_under(m, shared)[:2] == (column, row)):
                    m.neighbours[found] = terminal
                    found += 1
    return found


@kernel
def fit_grid(m: Machine, terminals: int) -> None:
    """Make the grid finer if this many terminals would crowd it."""
    old, old_side = whole(m, at.GRID), whole(m, at.GRID_SIDE)
    if old and terminals <= _TERMINALS_A_SQUARE * old_side**2:
        return
    side = max(int(math.sqrt(terminals)), _LEAST_SIDE)
    grid = allocate(m, at.HOLDER_SIZE * side**2)
    if not grid:
        return
    for square in range(old_side**2):
        retire(m, whole(m, old + at.HOLDER_SIZE * square + at.BLOCK))
    retire(m, old)
    set_whole(m, at.GRID, grid)
    set_whole(m, at.GRID_SIDE, side)
    for symbol in range(m.distances.shape[1]):
        for place in range(length_of(m, roster(symbol))):
            terminal = element(m, roster(symbol), place)
            if whole(m, terminal + at.IS_PAINTED):
                enter(m, terminal, squares_under(m, box_at(m, terminal + at.PAINTED_BOX)))
