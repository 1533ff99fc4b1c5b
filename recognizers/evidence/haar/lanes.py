"""Eight float32 numbers in one vector register, for kernels.

numba vectorises long loops only. A box needs many short ones, over the channels of a pixel, and
spelling those as vectors is several times faster. Lanes have `+ - * /` and the functions below.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_POINTER = types.CPointer(types.float32)


_intrinsic: Any = intrinsic(prefer_literal=True)


class Lanes(types.Type):
    pass


_lanes = Lanes("Lanes")


@register_model(Lanes)
class _Register(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, kind: Any, memory: Any, index: Any) -> Any:
    start = memory if kind == _POINTER else context.make_array(kind)(context, builder, memory).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [index], inbounds=True)


@_intrinsic
def load(typing_context: Any, memory: Any, index: Any) -> Any:
    """The `index`th eight numbers of a contiguous float32 array, or of `scratch`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, memory, *arguments), align=4)

    return _lanes(memory, types.intp), generate


@_intrinsic
def store(typing_context: Any, memory: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, memory, *arguments[:2]), align=4)

    return types.void(memory, types.intp, _lanes), generate


@_intrinsic
def scratch(typing_context: Any, count: Any) -> Any:
    """Room on the calling kernel's stack for a constant count of lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, _VECTOR, size=count.literal_value)
        return builder.bitcast(room, ir.FloatType().as_pointer())

    return _POINTER(count), generate


@_intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))

    return _lanes(types.float32), generate


@_intrinsic
def clip(typing_context: Any, value: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, low, high = arguments
        value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
        return builder.select(builder.fcmp_ordered("<", value, high), value, high)

    return _lanes(_lanes, _lanes, _lanes), generate


@_intrinsic
def total(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = [builder.extract_element(arguments[0], ir.IntType(32)(lane)) for lane in range(LANES)]
        while len(numbers) > 1:
            numbers = [builder.fadd(a, b) for a, b in zip(numbers[::2], numbers[1::2], strict=True)]
        return numbers[0]

    return types.float32(_lanes), generate


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def choose(typing_context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(operation, Lanes, Lanes)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
