"""One word and the machine that holds it: the Python side of the kernels."""

import weakref
from collections.abc import Sequence

import numba
import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine, Room, build_machine, new_room
from inference.prior.growth import grow
from inference.tables import Tables
from recognizers.evidence.scene import Scene, blank_scene, no_boxes

MOST_REJECTIONS = 10_000

_NO_SCENE = blank_scene(0)
_idle_rooms: list[Room] = []


class NoValidWord(Exception):
    """Drawing kept failing. `line` and `reason` are those that rejected most."""

    def __init__(self, rejections: np.ndarray) -> None:
        self.line, self.reason = map(int, np.unravel_index(rejections.argmax(), rejections.shape))
        self.attempts = int(rejections.sum())


class Sampler:
    """Without a scene, words have no evidence. Views of its memory are good only while it lives."""

    def __init__(
        self,
        tables: Tables,
        size: tuple[float, float],
        rng: np.random.Generator,
        scene: Scene | None = None,
        candidates: np.ndarray | None = None,
    ) -> None:
        candidates = no_boxes() if candidates is None else candidates
        try:
            room = _idle_rooms.pop()
        except IndexError:
            room = new_room()
        weakref.finalize(self, _idle_rooms.append, room)
        self.machine = build_machine(tables, room, scene or _NO_SCENE, candidates, rng)
        if not hasattr(Machine, "_numba_type_"):
            # The type never varies, and working it out would cost more than most calls.
            Machine._numba_type_ = numba.typeof(self.machine)  # type: ignore[attr-defined]
        self.state = self.machine.state
        self.state.sees, self.state.sought = scene is not None, -1
        self.rejections = np.zeros((len(tables.lines), codes.REASONS), np.int64)
        self.state.width, self.state.height = size

    def reseed(self, rng: np.random.Generator) -> None:
        self.machine = self.machine._replace(rng=rng)

    @property
    def log_prior(self) -> float:
        return float(self.machine.reals[at.LOG_PRIOR])

    @property
    def evidence(self) -> float:
        return float(self.machine.reals[at.EVIDENCE])

    @property
    def score(self) -> float:
        return self.evidence + float(self.machine.reals[at.CAPPED_PRIOR])

    @property
    def memory(self) -> np.ndarray:
        """The cells in use. A copy is a snapshot of the word."""
        return self.machine.wholes[: self.machine.wholes[at.TOP_OF_MEMORY]]

    def nodes_of(self, symbol: int) -> np.ndarray:
        """The addresses of a symbol's nodes."""
        holder = self.machine.wholes[at.ROSTERS + at.HOLDER_SIZE * symbol :]
        return self.machine.wholes[holder[at.BLOCK] :][: holder[at.LENGTH]]

    def terminals(self) -> np.ndarray:
        """The addresses of all terminals."""
        rosters = map(self.nodes_of, range(self.machine.distances.shape[1]))
        return np.concatenate([*rosters, np.zeros(0, np.int64)])

    def restore(self, snapshot: np.ndarray) -> None:
        self.machine.wholes[: len(snapshot)] = snapshot

    def draw(self) -> None:
        """An exact draw from the prior."""
        self.rejections[:] = 0
        if not grow(self.machine, MOST_REJECTIONS, self.rejections):
            raise NoValidWord(self.rejections)

    def load(self, tape: list[float]) -> bool:
        """Rebuild a known word from its choices in written order. False if it is invalid."""
        return self._grow_from(codes.GIVEN, 1, 0.0, tape) and self.state.tape_position == len(tape)

    def follow(self, choices: list[int], is_asking: bool) -> int:
        """Grow the word that some choices start. Returns COMPLETE, INVALID, or what it wants next."""
        self.state.is_asking, self.state.wanted = is_asking, codes.INVALID
        return codes.COMPLETE if self._grow_from(codes.SIMPLE, 1, 0.0, choices) else int(self.state.wanted)

    def grow_sparse(self, sought: int) -> None:
        """A word with little in it, but with the terminal `sought` if that is not -1."""
        self.state.sought = sought
        limit = self.state.work + codes.MOST_WORK
        for attempts, wildness in ((4, 0.0), (30, 0.05), (100, 0.2), (200, 0.5), (200, 0.8)):
            if self.state.work < limit and self._grow_from(codes.SPARSE, attempts, wildness, []):
                break
        else:
            self.draw()
        self.state.sought = -1

    def _grow_from(self, source: int, attempts: int, wildness: float, tape: Sequence[float]) -> bool:
        state = self.state
        if len(tape) > len(self.machine.tape):
            self.machine = self.machine._replace(tape=np.empty(2 * len(tape)))
        self.machine.tape[: len(tape)] = tape
        state["source"], state["wildness"], state["tape_length"] = source, wildness, len(tape)
        is_valid = grow(self.machine, attempts, self.rejections)
        state["source"], state["wildness"] = codes.FROM_PRIOR, 0.0
        return is_valid
