"""Everything that one chain works on, in the one bundle that all kernels take."""

import mmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from inference import codes
from inference.tables import Record, Tables, record_type
from recognizers.evidence.scene import Scene

# Room is reserved for the largest word allowed; the system supplies pages only as they are used.
MEMORY_CELLS = 8_000_000
JOURNAL_ENTRIES = 16_000_000
MOST_UNKNOWNS = 400
MIX_SLOTS = 1024

STATE = record_type(
    " journal_length agenda_length doomed_length"
    " work"  # cells written so far, and the like
    " work_limit"  # at which this edit is given up
    " failure blame"  # why the edit is invalid, and at which line
    " guarded"  # a node that the move must not regrow
    " focus_node focused"  # the mask of that node's lines that changed only at the focus
    " row_focus row_from row_to column_focus column_from column_to"  # a count's line, and a range
    " holds_standard"
    " source"
    " guide guided guided_end"  # a candidate, and the lines whose fresh draws it guides
    " sought"  # the terminal that sparse growth looks for, else -1
    " tape_position tape_length"
    " is_asking wanted"  # whether a SIMPLE word stops at the end of its tape, and what for
    " sees"  # whether there is an image
    " is_lenient"  # whether a density of zero is counted as a fault rather than ending the edit
    " is_recording fresh_length"
    " is_pinning"  # whether a fit keeps terminals just where they are, not near their candidates
    " is_sliding"  # whether a fit ignores all terminals but the pulled one
    " frozen"  # a line that no fit may move, else -1
    " is_observing unknown observation_length"
    " pulled relief",  # the terminal that is being fitted to a candidate, and one that takes its place
    " correction"  # log of the reverse proposal's density over the forward one's, with Jacobians
    " wildness"  # the chance that a sparse or simple choice comes from the prior after all
    " width height",
)

# A choice made during this edit: an item of a line, or with line -1 a node.
FRESH = record_type("node line number")

# How a cell responds to an unknown, and what the fit wants of that cell.
OBSERVATION = record_type("address unknown previous first", "value slope centre precision low high")

# `first` is the earliest unknown that shares a spring with it.
UNKNOWN = record_type("node line number cell first", "spread")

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
    yields: np.ndarray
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

    scene: Scene
    candidates: np.ndarray
    by_left: np.ndarray  # their numbers, in order of their left edges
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


class Room(NamedTuple):
    """The large arrays. A machine needs nothing of what they held before, so they are used again."""

    wholes: np.ndarray
    journal_addresses: np.ndarray
    journal_values: np.ndarray
    agenda: np.ndarray
    doomed: np.ndarray
    neighbours: np.ndarray
    fresh: np.ndarray
    observations: np.ndarray
    latest_observation: np.ndarray
    stash: np.ndarray
    unknowns: np.ndarray
    equations: np.ndarray
    gradient: np.ndarray
    factors: np.ndarray
    solution: np.ndarray


def new_room() -> Room:
    return Room(
        wholes=_reserve(MEMORY_CELLS, np.int64),
        journal_addresses=_reserve(JOURNAL_ENTRIES, np.int32),
        journal_values=_reserve(JOURNAL_ENTRIES, np.int64),
        agenda=_reserve(2 * codes.MOST_NODES, np.int64),
        doomed=_reserve(2 * codes.MOST_NODES, np.int64),
        neighbours=_reserve(2 * codes.MOST_NODES, np.int64),
        fresh=_reserve(20_000, FRESH),
        observations=_reserve(200_000, OBSERVATION),
        latest_observation=_reserve(MEMORY_CELLS, np.int32),
        stash=_reserve(MEMORY_CELLS, np.int64),
        unknowns=np.empty(MOST_UNKNOWNS, UNKNOWN),
        equations=np.empty((MOST_UNKNOWNS, MOST_UNKNOWNS)),
        gradient=np.empty(MOST_UNKNOWNS),
        factors=np.empty((MOST_UNKNOWNS, MOST_UNKNOWNS)),
        solution=np.empty(MOST_UNKNOWNS),
    )


def _reserve(length: int, kind: DTypeLike) -> np.ndarray:
    """Unlike `numpy.empty`, this asks for no huge pages, which would make a small word cost megabytes."""
    return np.frombuffer(mmap.mmap(-1, length * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY), kind)


def build_machine(
    tables: Tables, room: Room, scene: Scene, candidates: np.ndarray, rng: np.random.Generator
) -> Machine:
    """`candidates` has a row of terminal, box and evidence for each box that may show a terminal."""
    records = np.empty(len(candidates), CANDIDATE)
    for name, column in zip(CANDIDATE.names or (), candidates.T, strict=True):
        records[name] = column
    return Machine(
        *tables._replace(registers=tables.registers.copy(), moves=tables.moves.copy()),
        **room._asdict(),
        reals=room.wholes.view(np.float64),
        state=np.zeros(1, STATE)[0],
        rng=rng,
        shares=np.empty(len(tables.productions)),
        mix=np.arange(MIX_SLOTS + 8 * len(tables.moves)) % len(tables.moves),
        tape=np.empty(0),
        scene=scene,
        candidates=records,
        by_left=np.argsort(records["left"], kind="stable"),
        aims=np.full((len(candidates), len(tables.lines), 4), np.nan, np.float32),
    )
