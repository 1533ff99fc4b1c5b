"""Choosing a node's production, and scoring that choice."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.dropping import drop_production
from inference.prior.evaluation import evaluate, output
from inference.prior.sources import current_source, read_steps, read_tape
from inference.tables import Record
from inference.word.ledger import set_density
from inference.word.memory import fail, real, set_real, set_whole, whole
from inference.word.nodes import symbol_of
from recognizers.jit import kernel


@kernel
def weigh(m: Machine, node: int) -> None:
    """Put the normalised weights of the node's productions in `m.shares`."""
    symbol, total = symbol_of(m, node), 0.0
    for production in range(symbol.productions, symbol.productions_end):
        m.state.blame = m.productions[production].weight
        line = m.lines[m.state.blame]
        evaluate(m, node, line, 0, 0)
        m.shares[production] = output(m, line, 0)
        total += m.shares[production]
        if not 0 <= m.shares[production] < math.inf:
            fail(m, codes.BAD_PARAMETER)
            return
    if not total:
        fail(m, codes.NO_WEIGHT)
    for production in range(symbol.productions, symbol.productions_end):
        m.shares[production] /= total


@kernel
def set_production(m: Machine, node: int, production: int) -> None:
    """Give the node a production, after `weigh`."""
    if not m.shares[production] > 0:
        fail(m, codes.NO_WEIGHT)
    density = math.log(m.shares[production])
    set_whole(m, node + at.PRODUCTION, production)
    set_density(m, node, density, density)
    symbol = symbol_of(m, node)
    if symbol.weight_reads:
        for other in range(symbol.productions, symbol.productions_end):
            set_real(m, node + symbol.shares + other - symbol.productions, m.shares[other])


@kernel
def update_production(m: Machine, node: int) -> bool:
    """Choose a production if the node has none, or follow a change in the weights. True if it is new.

    When its share shrinks, a production is kept with probability new share / old share; otherwise
    one whose share grew takes over. That is reversible, and the weights cancel in the ratio.
    """
    weigh(m, node)
    if m.state.failure:
        return False
    symbol, production = symbol_of(m, node), whole(m, node + at.PRODUCTION)
    old_density, is_new = real(m, node + at.DENSITY), production < 0
    if is_new:
        production = _choose(m, node, symbol)
    else:
        old, share = _old_share(m, node, symbol, production), m.shares[production]
        is_sampling = m.state.source == codes.FROM_PRIOR
        is_new = share < old and (not share or (is_sampling and m.rng.random() * old >= share))
        if is_new:
            drop_production(m, node)
            production = _pick(m, node, symbol, True)
        else:
            m.state.correction += old_density
    set_production(m, node, production)
    m.state.correction -= real(m, node + at.DENSITY)
    return is_new


@kernel
def _old_share(m: Machine, node: int, symbol: Record, production: int) -> float:
    return real(m, node + symbol.shares + production - symbol.productions)


@kernel
def _pick(m: Machine, node: int, symbol: Record, by_growth: bool) -> int:
    """A production, with odds as its share or as the growth of its share."""
    chosen, total = symbol.productions, 0.0
    for production in range(symbol.productions, symbol.productions_end):
        odds = m.shares[production] - (_old_share(m, node, symbol, production) if by_growth else 0.0)
        if odds > 0:
            total += odds
            if total == odds or m.rng.random() * total < odds:
                chosen = production
    return chosen


@kernel
def _choose(m: Machine, node: int, symbol: Record) -> int:
    first, count = symbol.productions, symbol.productions_end - symbol.productions
    source = current_source(m)
    if source == codes.GIVEN:
        return first + min(int(read_tape(m)), count - 1)
    if source == codes.FROM_PRIOR or count == 1:
        return _pick(m, node, symbol, False)
    steps = read_steps(m, count - 1) if source == codes.SIMPLE else 0
    seeks = source == codes.SPARSE and _seeks(m, node, symbol)
    chosen, passed = first, -math.inf
    for _ in range(steps + 1):
        least = math.inf
        for production in range(first, first + count):
            rank = _rank(m, production, seeks, source)
            if m.shares[production] > 0 and passed < rank < least:
                chosen, least = production, rank
        passed = least
    return chosen


@kernel
def _rank(m: Machine, production: int, seeks: bool, source: int) -> float:
    """Lowest for the production that is nearest the sought terminal, or simplest."""
    if source == codes.SIMPLE:
        return m.productions[production].height + production / len(m.productions)
    lottery = 1 - m.rng.random() ** (0.5 / m.shares[production])
    return lottery + (m.distances[production, m.state.sought] if seeks else m.productions[production].height)


@kernel
def distance_to(m: Machine, symbol: Record, terminal: int) -> int:
    distance = 0 if symbol.terminal == terminal else codes.UNREACHABLE
    for production in range(symbol.productions, symbol.productions_end):
        distance = min(distance, m.distances[production, terminal])
    return distance


@kernel
def _seeks(m: Machine, node: int, symbol: Record) -> bool:
    """Whether to head for the sought terminal. A recursion does so only while that gets it nearer."""
    sought, parent = m.state.sought, whole(m, node + at.PARENT)
    distance = distance_to(m, symbol, sought) if sought >= 0 else codes.UNREACHABLE
    if distance < codes.UNREACHABLE and symbol.is_recursive and parent and symbol_of(m, parent).is_recursive:
        return distance < m.distances[whole(m, parent + at.PRODUCTION), sought]
    return distance < codes.UNREACHABLE
