"""One word and the machine that holds it: the Python side of the kernels."""

import numba
import numpy as np

from inference import codes
from inference import offsets as at
from inference.machine import Machine, build_machine
from inference.prior.growth import grow
from inference.tables import Tables
from recognizers.evidence.scene import Scene, blank_scene, no_boxes

MOST_REJECTIONS = 10_000


class NoValidWord(Exception):
    """Drawing kept failing. `line` and `reason` are those that rejected most."""

    def __init__(self, rejections: np.ndarray) -> None:
        self.line, self.reason = map(int, np.unravel_index(rejections.argmax(), rejections.shape))
        self.attempts = int(rejections.sum())


class Sampler:
    """Not for sharing between threads. Without a scene, words have no evidence."""

    def __init__(
        self,
        tables: Tables,
        size: tuple[float, float],
        rng: np.random.Generator,
        scene: Scene | None = None,
        candidates: np.ndarray | None = None,
    ) -> None:
        candidates = no_boxes() if candidates is None else candidates
        self.machine = build_machine(tables, scene or blank_scene(0), candidates, rng)
        if not hasattr(Machine, "_numba_type_"):
            # The type never varies, and working it out would cost more than most calls.
            Machine._numba_type_ = numba.typeof(self.machine)  # type: ignore[attr-defined]
        self.state = self.machine.state
        self.state.sees, self.state.guide, self.state.sought = scene is not None, -1, -1
        self.rejections = np.zeros((len(tables.lines), codes.REASONS), np.int64)
        self.restart(size, rng)

    def restart(self, size: tuple[float, float], rng: np.random.Generator) -> None:
        self.state.width, self.state.height = size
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

    def grow_sparse(self, sought: int) -> None:
        """A word with little in it, but with the terminal `sought` if that is not -1."""
        self.state.sought = sought
        self._grow_near(codes.SPARSE, [], [])
        self.state.sought = -1

    def grow_simple(self, steps: list[float], quantiles: list[float], is_wild: bool) -> None:
        """The word that lies `steps` from the simplest, one number for each discrete choice.

        Continuous draws depart from their typical values by `quantiles`. Where that word is
        invalid, the result is a valid one that differs from it in few choices. In a wild word,
        most choices come from the prior.
        """
        if not (is_wild and self._grow_from(codes.SIMPLE, 100, 0.9, steps, quantiles)):
            self._grow_near(codes.SIMPLE, steps, quantiles)

    def _grow_near(self, source: int, tape: list[float], quantiles: list[float]) -> None:
        for attempts, wildness in ((4, 0.0), (30, 0.05), (100, 0.2), (200, 0.5), (200, 0.8)):
            if self._grow_from(source, attempts, wildness, tape, quantiles):
                return
            tape = [steps // 2 for steps in tape] if wildness else tape
        self.draw()

    def _grow_from(
        self,
        source: int,
        attempts: int,
        wildness: float,
        tape: list[float],
        quantiles: list[float] | None = None,
    ) -> bool:
        machine = self.machine._replace(
            tape=np.array(tape, float), quantiles=np.array(quantiles or [], float)
        )
        state = self.state
        state.source, state.wildness = source, wildness
        state.tape_length, state.quantile_length = len(machine.tape), len(machine.quantiles)
        is_valid = grow(machine, attempts, self.rejections)
        state.source, state.wildness = codes.FROM_PRIOR, 0.0
        return is_valid
