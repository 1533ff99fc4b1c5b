"""What each rule can lead to."""

from dsl.lowering.lines import Line, Plan
from inference import codes


class Reach:
    def __init__(self, rules: dict[str, list[Plan]]) -> None:
        self._rules = rules
        self._below = {symbol: self._steps_from(plans) for symbol, plans in rules.items()}
        self._heights: dict[str, int] = {}
        while lower := {
            symbol: height
            for symbol, plans in rules.items()
            if (height := min(map(self.height, plans))) < self._heights.get(symbol, codes.UNREACHABLE)
        }:
            self._heights |= lower

    def _steps_from(self, plans: list[Plan]) -> dict[str, int]:
        steps: dict[str, int] = {}
        distance = 1
        while reached := {child.name for plan in plans for child in plan.children} - steps.keys():
            steps |= dict.fromkeys(reached, distance)
            plans = [plan for symbol in reached for plan in self._rules.get(symbol, ())]
            distance += 1
        return steps

    def steps(self, child: Line, terminal: str) -> int:
        return (
            0 if child.name == terminal else self._below.get(child.name, {}).get(terminal, codes.UNREACHABLE)
        )

    def distance(self, plan: Plan, terminal: str) -> int:
        """The fewest steps from a production to a terminal."""
        return min([codes.UNREACHABLE, *(1 + self.steps(child, terminal) for child in plan.children)])

    def height(self, plan: Plan) -> int:
        """Of the production's lowest tree. A child that may be absent counts as a leaf."""
        heights = [
            self._heights.get(child.name, codes.UNREACHABLE)
            if child.name in self._rules and not child.is_optional
            else 0
            for child in plan.children
        ]
        recurs = any(plan.production.symbol in self._below.get(child.name, ()) for child in plan.children)
        return 1 + recurs + max(heights, default=-1)

    def is_recursive(self, symbol: str) -> bool:
        return symbol in self._below[symbol]

    def has_loops(self, symbol: str) -> bool:
        """Whether a symbol or anything below it has a `for`."""
        symbols = {symbol, *self._below.get(symbol, ())}
        return any(c.indices for s in symbols for plan in self._rules.get(s, ()) for c in plan.children)
