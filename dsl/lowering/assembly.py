"""Turning a line's expressions into instructions over registers."""

from collections.abc import Mapping

from attrs import define, field

from dsl.checks.constants import evaluate
from dsl.errors import GrammarError, Span
from dsl.lowering.lines import APART, WIDTHS, Line, Plan
from dsl.syntax import expressions as written
from dsl.syntax.expressions import (
    Binary,
    Call,
    Conditional,
    Expression,
    Field,
    Name,
    Number,
    Subscript,
    Unary,
)
from dsl.syntax.signatures import BOX_NAMES
from inference import codes
from inference import offsets as at

_OPERATIONS = {
    "+": codes.ADD,
    "-": codes.SUBTRACT,
    "*": codes.MULTIPLY,
    "/": codes.DIVIDE,
    "%": codes.MODULO,
    "<": codes.LESS,
    "<=": codes.AT_MOST,
    "==": codes.EQUAL,
    "!=": codes.UNEQUAL,
    "floor": codes.FLOOR,
    "ceil": codes.CEIL,
    "round": codes.ROUND,
    "abs": codes.ABS,
    "sqrt": codes.SQRT,
    "exp": codes.EXP,
    "log": codes.LOG,
    "min": codes.MINIMUM,
    "max": codes.MAXIMUM,
}
_MIRRORED = {">": "<", ">=": "<="}
_AGGREGATES = {"sum": codes.SUM, "mean": codes.MEAN, "disjoint": codes.DISJOINT}

Registers = tuple[int, ...]


def bit(number: int) -> int:
    """The last bit is shared, which costs only needless updates."""
    return 1 << min(codes.FIRST_FREE_BIT + number, codes.LAST_BIT)


@define
class Code:
    """The instructions and registers of a whole grammar."""

    constants: Mapping[str, float]
    instructions: list[list[int]] = field(factory=list)
    registers: list[float] = field(factory=lambda: [0.0] * codes.INDEX_REGISTERS)
    fitted: dict[Span, int] = field(factory=dict)  # the register of each `fit` number
    _literals: dict[float, int] = field(factory=dict)

    def new_register(self, value: float = 0.0) -> int:
        self.registers.append(value)
        return len(self.registers) - 1

    def literal(self, value: float) -> int:
        if value not in self._literals:
            self._literals[value] = self.new_register(value)
        return self._literals[value]


class Assembler:
    """Assembles one line, and notes what it reads."""

    def __init__(self, code: Code, plan: Plan, line: Line) -> None:
        self.code, self.plan, self.line = code, plan, line
        self.reads_whole = self.reads_item = 0
        self._known: dict[tuple[int, ...], int] = {}  # what is already computed on this branch
        self._parameters, cell = {}, 0
        for parameter in plan.production.parameters:
            width = WIDTHS[plan.production.kinds[parameter.name]]
            self._parameters[parameter.name] = range(cell, cell + width)
            cell += width

    def outputs(self) -> list[int]:
        first, *rest = self.line.outputs
        registers = list(self._values(first))
        is_optional = self.line.kind == codes.CHILD and first != Number(1.0, span=self.line.span)
        skip = self._jump(codes.JUMP_UNLESS, registers[0]) if is_optional else None
        for expression in rest:
            registers += self._values(expression)
        if skip:
            self._land(skip)
        return registers

    def _values(self, expression: Expression | None) -> Registers:
        if expression is None:
            return tuple(self._own(name) for name in BOX_NAMES[:4])
        if (constant := self._fold(expression)) is not None:
            return (self.code.literal(constant),)
        match expression:
            case Number(value):
                if expression.span not in self.code.fitted:
                    self.code.fitted[expression.span] = self.code.new_register(value)
                return (self.code.fitted[expression.span],)
            case Name(name):
                return self._name(name)
            case Subscript(name, indices):
                attribute = self.plan.named[name]
                place = self._place(attribute, indices)
                return tuple(
                    self._read(codes.ITEM, attribute, place, cell) for cell in range(attribute.width)
                )
            case Field(owner, name):
                return (self._field(self._values(owner), name),)
            case Unary("not", operand):
                return (self._emit(codes.NOT, self._number(operand)),)
            case Unary(_, operand):
                return (self._emit(codes.SUBTRACT, self.code.literal(0.0), self._number(operand)),)
            case Binary("and" | "or" as operator, left, right):
                truth = Binary("!=", right, Number(0.0, span=right.span), span=right.span)
                other = Number(float(operator == "or"), span=left.span)
                return self._branch(left, *((truth, other) if operator == "and" else (other, truth)))
            case Binary(">" | ">=" as operator, left, right):
                return self._values(Binary(_MIRRORED[operator], right, left, span=expression.span))
            case Binary(operator, left, right):
                return (self._emit(_OPERATIONS[operator], self._number(left), self._number(right)),)
            case Conditional(condition, then, otherwise):
                return self._branch(condition, then, otherwise)
        assert isinstance(expression, Call)
        return self._call(expression)

    def _number(self, expression: Expression) -> int:
        return self._values(expression)[0]

    def _fold(self, expression: Expression) -> float | None:
        for part in written.walk(expression):
            is_own = isinstance(part, Name) and part.name not in self.plan.constants
            is_box = isinstance(part, Call) and part.name not in _OPERATIONS
            if (
                is_own
                or is_box
                or isinstance(part, Subscript | Field)
                or (isinstance(part, Number) and part.fit)
            ):
                return None
        try:
            return evaluate(expression, self.code.constants)
        except GrammarError:  # a branch that is never taken may have no value
            return None

    def _call(self, call: Call) -> Registers:
        match call.arguments[0]:
            case Name(name) if call.name in _AGGREGATES:
                self.reads_whole |= self.plan.named[name].bit
                return (self._read(_AGGREGATES[call.name], self.plan.named[name], (0, 0), 0),)
            case Subscript(name, indices) if call.name == APART:
                attribute = self.plan.named[name]
                return (self._read(codes.APART, attribute, self._place(attribute, indices), 0),)
        arguments = [self._number(argument) for argument in call.arguments]
        if call.name == "box":
            return tuple(arguments)
        if call.name == "around":
            sides = (codes.LESS_HALF, codes.PLUS_HALF)
            return tuple(
                self._emit(side, arguments[axis], arguments[axis + 2]) for side in sides for axis in (0, 1)
            )
        result = arguments[0]
        for argument in arguments[1:] or arguments:
            result = self._emit(_OPERATIONS[call.name], result, argument)
        return (result,)

    def _name(self, name: str) -> Registers:
        if name in self.line.indices:
            self.reads_whole |= self.plan.named[name].bit  # a birth renumbers the items after it
            return (self.line.indices.index(name),)
        if name in self._parameters:
            for cell in self._parameters[name]:
                self.reads_whole |= bit(cell)
            return tuple(self._emit(codes.CELL, slot=at.BODY + cell) for cell in self._parameters[name])
        if attribute := self.plan.named.get(name):
            self.reads_whole |= attribute.bit
            first = attribute.slot + attribute.value
            return tuple(self._emit(codes.CELL, slot=first + cell) for cell in range(attribute.width))
        return (self._own(name),)

    def _own(self, name: str) -> int:
        number = BOX_NAMES.index(name)
        axis = number % 2
        if number < 6:
            self.reads_whole |= codes.LEFT_BIT << number
        else:
            self.reads_whole |= (codes.LEFT_BIT | codes.RIGHT_BIT) << axis
        if number < 4:
            return self._emit(codes.CELL, slot=at.LEFT + number)
        return self._emit(codes.EXTENT if number < 6 else codes.MIDDLE, slot=at.LEFT + axis)

    def _field(self, owner: Registers, name: str) -> int:
        number = ("start", "end").index(name) if len(owner) == 2 else BOX_NAMES.index(name)
        if number < 4:
            return owner[number]
        low, high = owner[number % 2], owner[number % 2 + 2]
        length = self._emit(codes.SUBTRACT, high, low)
        return length if number < 6 else self._emit(codes.PLUS_HALF, low, length)

    def _place(self, attribute: Line, indices: tuple[Expression, ...]) -> Registers:
        names = tuple(index.name if isinstance(index, Name) else "" for index in indices)
        if names == attribute.indices:
            self.reads_item |= attribute.bit
            place = [self.line.indices.index(name) for name in names]
        else:
            self.reads_whole |= attribute.bit
            place = [self._number(index) for index in indices]
        return *place, self.code.literal(0.0)

    def _read(self, operation: int, attribute: Line, place: Registers, cell: int) -> int:
        table = attribute.slot, attribute.stride, attribute.value + cell, attribute.width // 2
        return self._emit(operation, place[0], place[1], *table)

    def _emit(self, operation: int, first: int = 0, second: int = 0, slot: int = 0, *item_layout: int) -> int:
        operands = first, second, slot, *(item_layout or (0, 0, 0))
        if (key := (operation, *operands)) not in self._known:
            self._known[key] = self.code.new_register()
            self.code.instructions.append([operation, self._known[key], *operands])
        return self._known[key]

    def _jump(self, operation: int, condition: int = 0) -> list[int]:
        self.code.instructions.append([operation, 0, condition, 0, 0, 0, 0, 0])
        return self.code.instructions[-1]

    def _land(self, jump: list[int]) -> None:
        jump[1] = len(self.code.instructions)

    def _branch(self, condition: Expression, then: Expression, otherwise: Expression) -> Registers:
        to_otherwise = self._jump(codes.JUMP_UNLESS, self._number(condition))
        results = self._arm(then, ())
        to_end = self._jump(codes.JUMP)
        self._land(to_otherwise)
        self._arm(otherwise, results)
        self._land(to_end)
        return results

    def _arm(self, expression: Expression, results: Registers) -> Registers:
        known = self._known.copy()
        values = self._values(expression)
        results = results or tuple(self.code.new_register() for _ in values)
        for result, value in zip(results, values, strict=True):
            self.code.instructions.append([codes.COPY, result, value, 0, 0, 0, 0, 0])
        self._known = known
        return results
