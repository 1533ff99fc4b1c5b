"""The cells of a word. Every write is journalled, so any edit can be undone."""

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import JOURNAL_ENTRIES, MEMORY_CELLS, Machine
from recognizers.jit import kernel

_SMALL_BLOCK = 64


@kernel
def whole(m: Machine, address: int) -> int:
    return m.wholes[np.uint64(address)]  # unsigned, to spare the test for a negative index


@kernel
def real(m: Machine, address: int) -> float:
    return m.reals[np.uint64(address)]


@kernel
def _remember(m: Machine, address: int) -> None:
    length = min(m.state.journal_length, JOURNAL_ENTRIES - 1)
    m.journal_addresses[np.uint64(length)] = address
    m.journal_values[np.uint64(length)] = whole(m, address)
    m.state.journal_length = length + 1


@kernel
def set_whole(m: Machine, address: int, value: int) -> None:
    _remember(m, address)
    m.wholes[np.uint64(address)] = value


@kernel
def set_real(m: Machine, address: int, value: float) -> None:
    _remember(m, address)
    m.reals[np.uint64(address)] = value


@kernel
def add_whole(m: Machine, address: int, amount: int) -> None:
    set_whole(m, address, whole(m, address) + amount)


@kernel
def add_real(m: Machine, address: int, amount: float) -> None:
    set_real(m, address, real(m, address) + amount)


@kernel
def undo(m: Machine, mark: int) -> None:
    """Go back to when the journal was `mark` long."""
    length = m.state.journal_length
    m.state.work += length - mark
    while length > mark:
        length -= 1
        m.wholes[np.uint64(m.journal_addresses[np.uint64(length)])] = m.journal_values[np.uint64(length)]
    m.state.journal_length = mark


@kernel
def fail(m: Machine, reason: int) -> None:
    if not m.state.failure:
        m.state.failure = reason


@kernel
def _size_class(size: int) -> tuple[int, int]:
    """The free list for blocks of a size, and the size that they really have."""
    if size <= _SMALL_BLOCK:
        return at.FREE_LISTS + (size + 3) // 4, (size + 3) // 4 * 4
    free_list, room = at.FREE_LISTS + _SMALL_BLOCK // 4, _SMALL_BLOCK
    while room < size:
        free_list, room = free_list + 1, 2 * room
    return free_list, room


@kernel
def allocate(m: Machine, size: int) -> int:
    """A block of zeros; or address 0, and the edit fails."""
    free_list, room = _size_class(min(size, MEMORY_CELLS))
    block = whole(m, free_list)
    top = whole(m, at.TOP_OF_MEMORY) - at.BLOCK_SIZE
    if (not block and top + room > MEMORY_CELLS) or 2 * m.state.journal_length > JOURNAL_ENTRIES:
        fail(m, codes.TOO_LARGE)
        return 0
    if block:
        set_whole(m, free_list, whole(m, block + at.BLOCK_LINK))
    else:
        block = top
        set_whole(m, at.TOP_OF_MEMORY, block + room)
        m.wholes[block + at.BLOCK_SIZE] = room
    for address in range(block, block + size):
        m.wholes[np.uint64(address)] = 0
    return block


@kernel
def retire(m: Machine, block: int) -> None:
    """Give a block up. It stays readable until the edit is accepted."""
    if block:
        set_whole(m, block + at.BLOCK_LINK, whole(m, at.RETIRED))
        set_whole(m, at.RETIRED, block)


@kernel
def commit(m: Machine) -> None:
    block = whole(m, at.RETIRED)
    while block:
        following = whole(m, block + at.BLOCK_LINK)
        free_list, _ = _size_class(whole(m, block + at.BLOCK_SIZE))
        m.wholes[block + at.BLOCK_LINK] = whole(m, free_list)
        m.wholes[free_list] = block
        block = following
    m.wholes[at.RETIRED] = 0
    m.state.work += m.state.journal_length
    m.state.journal_length = 0


@kernel
def copy_cells(source: np.ndarray, start: int, target: np.ndarray, destination: int, count: int) -> None:
    for step in range(count):
        target[np.uint64(destination + step)] = source[np.uint64(start + step)]


@kernel
def length_of(m: Machine, holder: int) -> int:
    return whole(m, holder + at.LENGTH)


@kernel
def element(m: Machine, holder: int, place: int) -> int:
    return whole(m, whole(m, holder + at.BLOCK) + place)


@kernel
def append(m: Machine, holder: int, value: int) -> None:
    block, length = whole(m, holder + at.BLOCK), length_of(m, holder)
    if not block or length == whole(m, block + at.BLOCK_SIZE):
        larger = allocate(m, max(2 * length, 4))
        if not larger:
            return
        copy_cells(m.wholes, block, m.wholes, larger, length)
        retire(m, block)
        set_whole(m, holder + at.BLOCK, larger)
        block = larger
    set_whole(m, block + length, value)
    set_whole(m, holder + at.LENGTH, length + 1)


@kernel
def remove(m: Machine, holder: int, place: int) -> int:
    """Take an element out of a vector, and return the last one, which fills its place."""
    last = element(m, holder, length_of(m, holder) - 1)
    set_whole(m, whole(m, holder + at.BLOCK) + place, last)
    add_whole(m, holder + at.LENGTH, -1)
    return last
