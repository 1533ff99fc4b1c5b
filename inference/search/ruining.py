"""Knocking a part out of a word, so that it can be built again in another way."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import birth_or_death
from inference.moves.regrow import regrow
from inference.prior.distributions import below
from inference.prior.propagation import abandon, begin_edit, finish_edit
from inference.word.memory import commit, element, length_of, whole
from inference.word.nodes import roster
from recognizers.jit import kernel

_TRIES = 50


@kernel
def ruin(m: Machine, cuts: int) -> None:
    """Apply one kind of death or sparse regrowth, up to `cuts` times, whatever it does to the score."""
    m.state.sought = -1
    move, made = m.moves[0], 0
    for _ in range(_TRIES):
        if not made:
            move = m.moves[below(m.rng, len(m.moves))]
        holder = roster(move.symbol)
        if made == cuts or not length_of(m, holder):
            continue
        node = element(m, holder, below(m.rng, length_of(m, holder)))
        begin_edit(m)
        if move.kind == codes.REGROW and (m.symbols[move.symbol].is_recursive or m.rng.random() < 0.2):
            regrow(m, node)
        elif move.kind == codes.BIRTH and whole(m, node + at.PRODUCTION) == move.production:
            if not birth_or_death(m, node, m.lines[move.line], -1):
                continue
        else:
            continue
        if finish_edit(m):
            commit(m)
            made += 1
        else:
            abandon(m, 0)
