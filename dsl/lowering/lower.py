"""Putting the tables together."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_

import numpy as np
from attrs import frozen

from dsl.errors import Span
from dsl.lowering.assembly import Assembler, Code
from dsl.lowering.lines import Line, Plan, plan_production
from dsl.lowering.moves import Move, derive_edits, derive_moves
from dsl.lowering.reach import Reach
from dsl.lowering.roles import Roles, counts_with
from dsl.lowering.slots import NodeLayout, assign_slots
from dsl.program import Program
from inference import codes, tables
from inference import offsets as at
from recognizers.evidence.looks import Alike

_FAMILIES = {
    "Uniform": codes.UNIFORM,
    "Normal": codes.NORMAL,
    "LogNormal": codes.LOG_NORMAL,
    "Beta": codes.BETA,
    "Bernoulli": codes.BERNOULLI,
    "Binomial": codes.BINOMIAL,
    "Poisson": codes.POISSON,
    "Integer": codes.INTEGER,
}
_UNWRITTEN_READS = {
    codes.CHILD: codes.ORDER_BIT,
    codes.INSIDE: codes.LEFT_BIT | codes.TOP_BIT | codes.RIGHT_BIT | codes.BOTTOM_BIT,
}
_FIRST_STEP_SCALE = 0.5  # in standard deviations of the prior

Row = Mapping[str, float]


@frozen(eq=False)
class Lowered:
    """The tables, with what each row of them came from."""

    tables: tables.Tables
    terminals: list[str]  # patterns too
    placed_patterns: frozenset[str]  # those that a production has as a child
    symbols: list[str]
    rules: dict[str, list[Plan]]
    plans: list[Plan]
    lines: list[Line]
    moves: list[Move]
    fitted: dict[Span, int]  # the register of each `fit` number


def lower(program: Program) -> Lowered:
    return _Lowering(program).result()


class _Lowering:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.rules: dict[str, list[Plan]] = {}
        for production in program.productions:
            self.rules.setdefault(production.symbol, []).append(
                plan_production(production, program.constants)
            )
        self.plans = [plan for plans in self.rules.values() for plan in plans]
        self.terminals = [*program.terminals, *(pattern.name for pattern in program.patterns)]
        self.symbols = {name: number for number, name in enumerate([*self.terminals, *self.rules])}
        self.likeness = {
            look.terminal: likeness
            for look in program.looks
            if (likeness := sum(t.weight / t.source.sd**2 for t in look.terms if isinstance(t.source, Alike)))
        }
        group_size = at.GROUP_SIZE * len(self.likeness)
        self.layouts = {symbol: assign_slots(plans, group_size) for symbol, plans in self.rules.items()}
        self.lines = [line for plan in self.plans for line in (*plan.lines, plan.weight)]
        for items in (self.plans, self.lines):
            for number, item in enumerate(items):
                item.number = number  # type: ignore[attr-defined]
        self.reach = Reach(self.rules)
        self.roles = {plan: Roles(plan, self.reach) for plan in self.plans}
        self.code = Code(program.constants)
        self.outputs: list[int] = []

    def result(self) -> Lowered:
        assert self.program.start is not None
        lines = [self._line(plan, line) for plan in self.plans for line in (*plan.lines, plan.weight)]
        symbols = [*map(self._terminal, self.terminals), *(self._rule(name, lines) for name in self.rules)]
        has_evidence = bool(self.program.patterns) or any(look.terms for look in self.program.looks)
        moves = derive_moves(self.rules, self.roles, self.reach, has_evidence)
        edits = derive_edits(self.rules, self.roles, self.reach, self.terminals)
        distances = [[self.reach.distance(plan, name) for name in self.terminals] for plan in self.plans]
        built = tables.Tables(
            code=np.array([tuple(step) for step in self.code.instructions], tables.INSTRUCTION),
            registers=np.array(self.code.registers),
            outputs=np.array(self.outputs, np.int64),
            lines=_table(lines, tables.LINE),
            productions=_table(map(self._production, self.plans), tables.PRODUCTION),
            symbols=_table(symbols, tables.SYMBOL),
            moves=_table(map(self._move, moves), tables.MOVE),
            edits=_table(map(self._move, edits), tables.EDIT),
            yields=self._by_terminal([self._yields(edit) for edit in edits], np.bool_),
            distances=self._by_terminal(distances, np.int64),
            start=self.symbols[self.program.start],
        )
        patterns = frozenset(pattern.name for pattern in self.program.patterns)
        placed = patterns.intersection(child.name for plan in self.plans for child in plan.children)
        return Lowered(
            built,
            self.terminals,
            placed,
            list(self.symbols),
            self.rules,
            self.plans,
            self.lines,
            moves,
            self.code.fitted,
        )

    def _line(self, plan: Plan, line: Line) -> Row:
        first_instruction, first_output = len(self.code.instructions), len(self.outputs)
        assembler = Assembler(self.code, plan, line)
        self.outputs += assembler.outputs()
        roles, counts = self.roles[plan], plan.counts_of(line)
        is_child = line.kind == codes.CHILD
        child = self.layouts.get(line.name, NodeLayout(0, 0, 0)) if is_child else NodeLayout(0, 0, 0)
        return {
            "number": line.number,
            "kind": line.kind,
            "code": first_instruction,
            "code_end": len(self.code.instructions),
            "outputs": first_output,
            "slot": line.slot,
            "stride": line.stride,
            "value": line.value,
            "width": line.width,
            "axes": len(counts),
            "row_count": counts[0].number if counts else -1,
            "column_count": counts[1].number if counts[1:] else -1,
            "bit": line.bit,
            "reads_whole": assembler.reads_whole | _UNWRITTEN_READS.get(line.kind, 0),
            "reads_item": assembler.reads_item | line.bit,
            "reads_counts": _mask(counts),
            "needs": _mask(plan.sources(plan.reads(*line.outputs))) if is_child else 0,
            "family": _FAMILIES.get(line.distribution, 0),
            "is_counting": line in roles.counting,
            "is_geometric": line in roles.geometric,
            "is_loose": any(roles.drivers.get(each, each) in roles.loose for each in (line, *counts)),
            "is_stepwise": counts_with(line, set(line.indices)),
            "multiple": roles.multiples.get(line, 0),
            "driver": _number(roles.drivers.get(line)),
            "symbol": self.symbols[line.name] if is_child else -1,
            "parameter_cells": child.parameter_cells,
            "group": line.slot + 1,
        }

    def _production(self, plan: Plan) -> Row:
        end = plan.weight.number
        return {
            "lines": end - len(plan.lines),
            "lines_end": end,
            "weight": end,
            "height": self.reach.height(plan),
        }

    def _terminal(self, name: str) -> Row:
        declaration = self.program.terminals.get(name)
        return {
            "cells": at.TERMINAL_SIZE,
            "terminal": self.symbols[name],
            "is_transparent": bool(declaration and declaration.transparent),
            "group": at.GROUP_SIZE * list(self.likeness).index(name) if name in self.likeness else 0,
            "likeness": self.likeness.get(name, 0.0),
        }

    def _rule(self, name: str, lines: list[Row]) -> Row:
        plans = self.rules[name]
        return {
            "productions": plans[0].number,
            "productions_end": plans[-1].number + 1,
            "cells": self.layouts[name].size,
            "shares": self.layouts[name].shares,
            "weight_reads": reduce(or_, (int(lines[plan.weight.number]["reads_whole"]) for plan in plans)),
            "terminal": -1,
            "is_recursive": self.reach.is_recursive(name),
        }

    def _by_terminal(self, rows: list[list[int]], kind: type) -> np.ndarray:
        return np.array(rows, kind).reshape(len(rows), len(self.terminals))

    def _yields(self, edit: Move) -> list[int]:
        if not edit.plan:
            return [name == edit.symbol for name in self.terminals]
        children = [c for c in edit.plan.children if not edit.line or edit.line in edit.plan.sources({c})]
        if edit.kind == codes.BIRTH:
            drivers = self.roles[edit.plan].drivers
            children = [c for c in children if edit.line in map(drivers.get, edit.plan.counts_of(c))]
        return [
            any(self.reach.steps(c, name) < codes.UNREACHABLE for c in children) for name in self.terminals
        ]

    def _move(self, move: Move) -> Row:
        guided = range(len(self.lines) * move.is_guided)
        if move.is_guided and move.plan and any(len(child.indices) > 1 for child in move.plan.children):
            # One candidate says where a row is, but not what each of its cells is like.
            is_row = move.line not in self.roles[move.plan].loose
            guided = range(move.plan.lines[0].number, move.plan.weight.number) if is_row else guided
        return {
            "kind": move.kind,
            "symbol": self.symbols[move.symbol],
            "production": _number(move.plan),
            "line": _number(move.line),
            "partner": _number(move.partner),
            "axis": move.axis,
            "via": _number(move.via),
            "guided": guided.start,
            "guided_end": guided.stop,
            "is_loose": bool(move.plan and move.line in self.roles[move.plan].loose),
            "is_lattice": bool(move.plan and move.line in self.roles[move.plan].lattice),
            "is_late": move.is_late,
            "amount": move.amount,
            "scale": _FIRST_STEP_SCALE,
        }


def _number(item: Line | Plan | None) -> int:
    return item.number if item else -1


def _mask(lines: Iterable[Line]) -> int:
    return reduce(or_, (line.bit for line in lines), 0)


def _table(rows: Iterable[Row], record: np.dtype) -> np.ndarray:
    return np.array([tuple(row.get(name, 0) for name in record.names or ()) for row in rows], record)
