"""Everything that one chain works on, in the one bundle that all kernels take."""

from typing import Any, NamedTuple

import numpy as np

from inference import codes
from inference import offsets as at
from inference.tables import Record, Tables, record_type
from recognizers.evidence.scene import Scene

# Room is reserved for the largest word allowed; the system supplies pages only as they are used.
MEMORY_CELLS = 8_000_000
JOURNAL_ENTRIES = 16_000_000
MOST_UNKNOWNS = 48
MIX_SLOTS = 1024

STATE = record_type(
    " journal_length agenda_length doomed_length"
    " work"  # cells written so far
    " failure blame"  # why the edit is invalid, and at which line
    " site edited"  # the node and the line that the move edits
    " guarded"  # a node that the move must not regrow
    " focus_node focused"  # the mask of that node's lines that changed only at the focus
    " row_focus row_from row_to column_focus column_from column_to"  # a count's line, and a range
    " holds_standard"
    " source"
    " guide"  # the candidate that guides fresh draws, else -1
    " sought"  # the terminal that sparse growth looks for, else -1
    " tape_position tape_length quantile_position quantile_length"
    " sees"  # whether there is an image
    " is_lenient"  # whether a density of zero is counted as a fault rather than ending the edit
    " is_recording fresh_length"
    " is_observing unknown observation_length"
    " pulled",  # the terminal that is being fitted to a candidate
    " correction"  # log of the reverse proposal's density over the forward one's, with Jacobians
    " wildness"  # the chance that a sparse or simple choice comes from the prior after all
    " width height",
)

# A choice made during this edit: an item of a line, or with line -1 a node.
FRESH = record_type("node line number")

# How a cell responds to an unknown, and what the fit wants of that cell.
OBSERVATION = record_type("address unknown previous", "value slope centre precision low high")

UNKNOWN = record_type("node line number cell", "spread")

CANDIDATE = record_type("terminal", "left top right bottom evidence")


class Machine(NamedTuple):
    code: np.ndarray
    registers: np.ndarray
    outputs: np.ndarray
    lines: np.ndarray
    productions: np.ndarray
    symbols: np.ndarray
    moves: np.ndarray
    edits: np.ndarray
    distances: np.ndarray
    start: int

    wholes: np.ndarray
    reals: np.ndarray  # the same memory
    journal_addresses: np.ndarray
    journal_values: np.ndarray
    state: Record
    rng: Any

    agenda: np.ndarray
    doomed: np.ndarray
    neighbours: np.ndarray
    shares: np.ndarray
    mix: np.ndarray  # moves, each as often as it should be tried
    tape: np.ndarray
    quantiles: np.ndarray

    scene: Scene
    candidates: np.ndarray
    aims: np.ndarray  # [candidate, line, value]: what the line drew to explain the candidate

    fresh: np.ndarray
    unknowns: np.ndarray
    observations: np.ndarray
    latest_observation: np.ndarray  # by address
    equations: np.ndarray
    gradient: np.ndarray
    factors: np.ndarray
    solution: np.ndarray
    stash: np.ndarray


def build_machine(tables: Tables, scene: Scene, candidates: np.ndarray, rng: np.random.Generator) -> Machine:
    """`candidates` has a row of terminal, box and evidence for each box that may show a terminal."""
    wholes = np.empty(MEMORY_CELLS, np.int64)
    wholes[: at.ROSTERS] = 0
    fields = zip(candidates.T, CANDIDATE.names or (), strict=True)
    return Machine(
        *tables._replace(registers=tables.registers.copy(), moves=tables.moves.copy()),
        wholes=wholes,
        reals=wholes.view(np.float64),
        journal_addresses=np.empty(JOURNAL_ENTRIES, np.int32),
        journal_values=np.empty(JOURNAL_ENTRIES, np.int64),
        state=np.zeros(1, STATE)[0],
        rng=rng,
        agenda=np.empty(2 * codes.MOST_NODES, np.int64),
        doomed=np.empty(2 * codes.MOST_NODES, np.int64),
        neighbours=np.empty(2 * codes.MOST_NODES, np.int64),
        shares=np.empty(len(tables.productions)),
        mix=np.resize(np.arange(len(tables.moves)), max(MIX_SLOTS, 8 * len(tables.moves))),
        tape=np.empty(0),
        quantiles=np.empty(0),
        scene=scene,
        candidates=np.asarray(np.rec.fromarrays([c.astype(CANDIDATE[n]) for c, n in fields], CANDIDATE)),
        aims=np.full((len(candidates), len(tables.lines), 4), np.nan, np.float32),
        fresh=np.empty(20_000, FRESH),
        unknowns=np.empty(MOST_UNKNOWNS, UNKNOWN),
        observations=np.empty(200_000, OBSERVATION),
        latest_observation=np.empty(MEMORY_CELLS, np.int32),
        equations=np.empty((MOST_UNKNOWNS, MOST_UNKNOWNS)),
        gradient=np.empty(MOST_UNKNOWNS),
        factors=np.empty((MOST_UNKNOWNS, MOST_UNKNOWNS)),
        solution=np.empty(MOST_UNKNOWNS),
        stash=np.empty(MEMORY_CELLS, np.int64),
    )
