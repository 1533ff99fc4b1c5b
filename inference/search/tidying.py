"""Greedy repairs to a part that has just been grown: snap its terminals, then rethink its choices."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.step import nudge
from inference.moves.switch import switch_to
from inference.prior.propagation import abandon, begin_edit, finish_edit, propagate
from inference.search.matching import nearest_candidate
from inference.search.pulling import CLOSE, fit_of, pull, stage_step
from inference.search.unknowns import ALL, UNSHARED, WITH_OTHERS, gather_all_unknowns, nearest_loop
from inference.word.items import is_discrete, is_random, item_count, lines_of
from inference.word.ledger import score
from inference.word.memory import commit, element, length_of, real, set_whole, whole
from inference.word.nodes import is_alive, roster, symbol_of
from recognizers.jit import kernel

_SNUG = 0.93  # an overlap that a pull would not improve
_FEW_TERMINALS = 4
_RELAXATIONS = 3
_WORTH_REPEATING = 10.0  # nats


@kernel
def keep_if_better(m: Machine, mark: int, to_beat: float) -> bool:
    if finish_edit(m) and score(m) > to_beat + 1e-9:
        return True
    abandon(m, mark)
    return False


@kernel
def try_pull(m: Machine, terminal: int, candidate: int, top: int, freedom: int) -> bool:
    mark, before = begin_edit(m), score(m)
    pull(m, terminal, candidate, top, freedom)
    return keep_if_better(m, mark, before)


@kernel
def snap(m: Machine, terminal: int) -> int:
    """Pull a terminal, alone, to the candidate that it overlaps. Returns that, or -1."""
    candidate = nearest_candidate(m, terminal, True)
    if candidate >= 0:
        set_whole(m, terminal + at.MATCH, candidate + 1)
        if fit_of(m, terminal, candidate) < _SNUG:
            try_pull(m, terminal, candidate, nearest_loop(m, terminal), UNSHARED)
    return candidate


@kernel
def tidy(m: Machine, placed: int, top: int, freedom: int) -> None:
    """Repair what `m.fresh` lists, but for the terminal already `placed`."""
    terminals = 0
    for number in range(m.state.fresh_length):
        terminals += m.fresh[number].line < 0 and symbol_of(m, m.fresh[number].node).terminal >= 0
    for number in range(m.state.fresh_length):
        node = m.fresh[number].node
        is_terminal = m.fresh[number].line < 0 and symbol_of(m, node).terminal >= 0
        if is_terminal and node != placed and is_alive(m, node):
            is_lost = snap(m, node) < 0 and real(m, node + at.KEPT_EVIDENCE) < 0
            if is_lost and terminals <= _FEW_TERMINALS and freedom != UNSHARED and is_alive(m, node):
                candidate = nearest_candidate(m, node, False)
                if candidate >= 0:
                    try_pull(m, node, candidate, top, freedom)
    m.state.sought = -1
    for number in range(m.state.fresh_length - 1, -1, -1):
        note = m.fresh[number]
        if note.line < 0:
            _rethink_production(m, note.node)
        else:
            _rethink_draw(m, note.node, note.line, note.number)


@kernel
def _rethink_production(m: Machine, node: int) -> None:
    """Try each other production, with the node's own terminals pulled to their candidates."""
    symbol, first = symbol_of(m, node), whole(m, node + at.PRODUCTION)
    for production in range(symbol.productions, symbol.productions_end):
        mark, before = begin_edit(m), score(m)
        if production == first or not (is_alive(m, node) and switch_to(m, node, production)):
            continue
        if not propagate(m):
            abandon(m, mark)
            continue
        lines = lines_of(m, node)
        has_draws = False
        for number in lines:
            has_draws |= is_random(m.lines[number])
        for number in range(lines.start, lines.stop if has_draws else 0):
            line = m.lines[number]
            child = whole(m, node + line.slot) if line.kind == codes.CHILD and not line.axes else 0
            if child and symbol_of(m, child).terminal >= 0:
                candidate = nearest_candidate(m, child, True)
                if candidate >= 0 and fit_of(m, child, candidate) < _SNUG:
                    pull(m, child, candidate, node, ALL)
        keep_if_better(m, mark, before)


@kernel
def _rethink_draw(m: Machine, node: int, line_number: int, number: int) -> None:
    line = m.lines[line_number]
    if not (is_discrete(line) and is_alive(m, node)) or line.is_geometric:
        return
    lines = lines_of(m, node)
    if lines.start <= line_number < lines.stop and number < item_count(m, node, line):
        for amount in (-1.0, 1.0):
            mark, before = begin_edit(m), score(m)
            nudge(m, node, line, number, 0, amount)
            if keep_if_better(m, mark, before):
                return


@kernel
def sharpen(m: Machine, wide_pulls: int) -> None:
    """Snap every terminal to its candidate, and for a few that do not arrive, free all values."""
    for kind in range(m.distances.shape[1]):
        place = 0
        while place < length_of(m, roster(kind)):
            terminal = element(m, roster(kind), place)
            candidate = snap(m, terminal)
            if candidate >= 0 and 0 <= fit_of(m, terminal, candidate) < CLOSE:
                _rethink_production(m, whole(m, terminal + at.PARENT))
            if candidate >= 0 and wide_pulls and 0 <= fit_of(m, terminal, candidate) < _SNUG:
                try_pull(m, terminal, candidate, 0, WITH_OTHERS)
                wide_pulls -= 1
            commit(m)
            place += 1


@kernel
def relax(m: Machine) -> None:
    """Raise the prior with the terminals held still: a row moves to the middle of its items, say."""
    m.state.is_pinning = 1
    for _ in range(_RELAXATIONS):
        before = score(m)
        stage_step(m, gather_all_unknowns(m))
        keep_if_better(m, 0, before)
        commit(m)
        if score(m) < before + _WORTH_REPEATING:
            break
    m.state.is_pinning = 0
