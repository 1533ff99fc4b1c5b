"""The scope half of a grammar at work: sampling, scoring and parsing words."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from dsl.errors import GrammarError
from dsl.lowering.lower import Lowered, lower
from dsl.lowering.moves import describe_move
from dsl.program import Program
from dsl.results import Node, Search
from dsl.words import WordReader, is_same_word, tape_of
from inference import codes
from inference.chain import run_chain
from inference.sampler import NoValidWord, Sampler
from inference.search.run import search
from recognizers.evidence.scene import Scene

Size = tuple[int, int]

REASONS = {
    codes.IMPOSSIBLE: "this value has no chance under its distribution",
    codes.UNMET: "this `require` does not hold",
    codes.NO_AREA: "this box has no area",
    codes.NO_ROOM: "these items do not fit",
    codes.BAD_PARAMETER: "a parameter here is out of range",
    codes.BAD_SUBSCRIPT: "a subscript here is out of range",
    codes.BAD_COUNT: "this count is negative or not whole",
    codes.BAD_NUMBER: "a value here is not a finite number",
    codes.NO_WEIGHT: "no production of this rule has weight",
    codes.TOO_DEEP: f"the word grows deeper than {codes.MOST_DEPTH} here",
    codes.TOO_LARGE: f"the word grows too large here (the limit is {codes.MOST_NODES:,} nodes)",
    codes.TOO_SLOW: "this line makes too many items that must all be compared with each other",
}
_SWEEPS_A_WORD = 40  # of the chain, between the words that it gives


@contextmanager
def blaming(lowered: Lowered) -> Iterator[None]:
    """Turns a failure to draw any word into an error at the line that rejected most."""
    try:
        yield
    except NoValidWord as failure:
        tries = f"{failure.attempts:,} {'try' if failure.attempts == 1 else 'tries'}"
        message = f"no valid word in {tries}, mostly because {REASONS[failure.reason]}"
        raise GrammarError.at(lowered.lines[failure.line].span, message) from None


class Scopes:
    def __init__(self, program: Program) -> None:
        self.lowered = lower(program)
        self.reader = WordReader(self.lowered)
        self._move_names = [f"{describe_move(move)}, line {move.span.line}" for move in self.lowered.moves]

    def sampler(
        self, size: tuple[float, float], rng: np.random.Generator, scene: Scene | None = None
    ) -> Sampler:
        return Sampler(self.lowered.tables, size, rng, scene)

    def words(self, count: int, size: Size, rng: np.random.Generator, by_chain: bool) -> Iterator[Node]:
        sampler = self.sampler(size, rng)
        with blaming(self.lowered):
            for number in range(count):
                if not (by_chain and number):
                    sampler.draw()
                if by_chain:
                    run_chain(sampler.machine, _SWEEPS_A_WORD * len(self.lowered.moves), 0.0, False, False)
                yield self.reader.read(sampler.memory)

    def log_prior(self, word: Node) -> float:
        sampler = self.sampler(word.box[2:], np.random.default_rng(0))
        return sampler.log_prior if self._load(sampler, word) else -math.inf

    def score(self, word: Node, scene: Scene) -> float:
        sampler = self.sampler(word.box[2:], np.random.default_rng(0), scene)
        return sampler.score if self._load(sampler, word) else -math.inf

    def _load(self, sampler: Sampler, word: Node) -> bool:
        tape = tape_of(word, self.lowered)
        if tape is None or not (min(word.box[2:]) > 0 and sampler.load(tape)):
            return False
        return is_same_word(word, self.reader.read(sampler.memory), self.lowered.terminals.__contains__)

    def parse(
        self, scene: Scene, candidates: np.ndarray, size: Size, seed: int, effort: float
    ) -> tuple[Node, float, Search]:
        with blaming(self.lowered):
            found = search(self.lowered.tables, scene, candidates, size, seed, effort)
        counts = zip(found.moves["proposed"].tolist(), found.moves["accepted"].tolist(), strict=True)
        moves = dict(zip(self._move_names, counts, strict=True))
        report = Search(int(found.moves["proposed"].sum()), found.agreed, found.traces, moves)
        return self.reader.read(found.memory, found.support), found.score, report
