"""Running the instructions of one line."""

import math

import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.tables import Record
from inference.word.memory import fail, real, whole
from recognizers.jit import kernel

_TOUCHING = 1e-9  # an overlap this thin is rounding


@kernel
def output(m: Machine, line: Record, number: int) -> float:
    return m.registers[np.uint64(m.outputs[np.uint64(line.outputs + number)])]


@kernel
def evaluate(m: Machine, node: int, line: Record, row: int, column: int) -> None:
    registers = m.registers
    registers[0], registers[1] = row, column
    position = line.code
    while position < line.code_end:
        step = m.code[np.uint64(position)]
        position += 1
        operation = step.operation
        first, second = registers[np.uint64(step.first)], registers[np.uint64(step.second)]
        if operation == codes.CELL:
            value = real(m, node + step.slot)
        elif operation == codes.MIDDLE:
            value = (real(m, node + step.slot) + real(m, node + step.slot + 2)) / 2
        elif operation == codes.EXTENT:
            value = real(m, node + step.slot + 2) - real(m, node + step.slot)
        elif operation == codes.ITEM:
            value = _read_item(m, whole(m, node + step.slot), step, first, second)
        elif operation <= codes.APART:
            value = _summarise(m, whole(m, node + step.slot), step, first, second)
        elif operation <= codes.JUMP_UNLESS:
            if operation == codes.JUMP or not first:
                position = step.target
            continue
        else:
            value = _calculate(operation, first, second)
        registers[np.uint64(step.target)] = value


@kernel
def _read_item(m: Machine, table: int, step: Record, row: float, column: float) -> float:
    columns = whole(m, table + at.COLUMNS)
    if not (0 <= row < whole(m, table + at.ROWS) and 0 <= column < columns and int(row) == row):
        column = 0.5
    if int(column) != column:
        fail(m, codes.BAD_SUBSCRIPT)
        return math.nan
    return real(m, table + at.ITEMS + (int(row) * columns + int(column)) * step.stride + step.field)


@kernel
def _summarise(m: Machine, table: int, step: Record, row: float, column: float) -> float:
    columns = whole(m, table + at.COLUMNS)
    count, first = whole(m, table + at.ROWS) * columns, table + at.ITEMS + step.field
    if step.operation <= codes.MEAN:
        total = 0.0
        m.state.work += count // 8
        for number in range(count):
            total += real(m, first + number * step.stride)
        return total if step.operation == codes.SUM else total / count
    chosen = int(row) * columns + int(column)
    for one in range(count) if step.operation == codes.DISJOINT else range(chosen, chosen + 1):
        m.state.work += count // 4
        if m.state.work > m.state.work_limit:
            break
        for other in range(count):
            if one != other and _meet(m, first + one * step.stride, first + other * step.stride, step.axes):
                return 0.0
    return 1.0


@kernel
def _meet(m: Machine, one: int, other: int, axes: int) -> bool:
    """Whether two boxes or two intervals overlap."""
    for axis in range(axes):
        end = min(real(m, one + axis + axes), real(m, other + axis + axes))
        if end - max(real(m, one + axis), real(m, other + axis)) <= _TOUCHING:
            return False
    return True


@kernel
def _calculate(operation: int, first: float, second: float) -> float:
    if operation == codes.ADD:
        return first + second
    if operation == codes.SUBTRACT:
        return first - second
    if operation == codes.MULTIPLY:
        return first * second
    if operation == codes.DIVIDE:
        return first / second
    if operation == codes.LESS_HALF:
        return first - second / 2
    if operation == codes.PLUS_HALF:
        return first + second / 2
    if operation == codes.COPY:
        return first
    if operation == codes.MODULO:
        return first % second
    if operation == codes.MINIMUM:
        return min(first, second)
    if operation == codes.MAXIMUM:
        return max(first, second)
    if operation == codes.LESS:
        return 1.0 if first < second else 0.0
    if operation == codes.AT_MOST:
        return 1.0 if first <= second else 0.0
    if operation == codes.EQUAL:
        return 1.0 if first == second else 0.0
    if operation == codes.UNEQUAL:
        return 1.0 if first != second else 0.0
    if operation == codes.NOT:
        return 0.0 if first else 1.0
    if operation == codes.FLOOR:
        return np.floor(first)
    if operation == codes.CEIL:
        return np.ceil(first)
    if operation == codes.ROUND:
        return np.floor(first + 0.5)
    if operation == codes.ABS:
        return abs(first)
    if operation == codes.SQRT:
        return math.sqrt(first)
    return math.exp(first) if operation == codes.EXP else math.log(first)
