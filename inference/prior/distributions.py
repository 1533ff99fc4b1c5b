"""The distributions of one number, each with parameters `a` and `b`.

A continuous value is kept with its standardised form, whose distribution does not move with the
location and scale. A discrete value is its own standardised form.
"""

import math
from typing import Any

from inference import codes
from recognizers.jit import kernel

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_LARGEST_COUNT = 1e9
_FEW_TRIALS = 20


@kernel
def is_proper(family: int, a: float, b: float) -> bool:
    if not abs(a) + abs(b) < math.inf:
        return False
    if family == codes.UNIFORM:
        return a < b
    if family <= codes.BETA:
        return b > 0 and (family != codes.BETA or a > 0)
    if family == codes.BERNOULLI:
        return 0 <= a <= 1
    if family == codes.INTEGER:
        return a <= b and a % 1 == 0 and b % 1 == 0
    return 0 <= a <= _LARGEST_COUNT and (family == codes.POISSON or (a % 1 == 0 and 0 <= b <= 1))


@kernel
def from_standard(family: int, a: float, b: float, standard: float) -> float:
    if family == codes.UNIFORM:
        return a + (b - a) * standard
    if family == codes.NORMAL:
        return a + b * standard
    return math.exp(a + b * standard) if family == codes.LOG_NORMAL else standard


@kernel
def to_standard(family: int, a: float, b: float, value: float) -> float:
    if family == codes.UNIFORM:
        return (value - a) / (b - a)
    if family == codes.NORMAL:
        return (value - a) / b
    return (math.log(value) - a) / b if family == codes.LOG_NORMAL else value


@kernel
def slope(family: int, a: float, b: float, value: float) -> float:
    """The derivative of the value by its standardised form."""
    if family == codes.UNIFORM:
        return b - a
    if family == codes.NORMAL:
        return b
    return b * value if family == codes.LOG_NORMAL else 1.0


@kernel
def standard_range(family: int, a: float, b: float) -> tuple[float, float]:
    if codes.NORMAL <= family <= codes.LOG_NORMAL:
        return -math.inf, math.inf
    if family == codes.INTEGER:
        return a, b
    if family == codes.BINOMIAL:
        return 0.0, a
    return 0.0, math.inf if family == codes.POISSON else 1.0


@kernel
def standard_moments(family: int, a: float, b: float) -> tuple[float, float]:
    """The mean and the variance of the standardised form."""
    if family == codes.UNIFORM:
        return 0.5, 1 / 12
    if family <= codes.LOG_NORMAL:
        return 0.0, 1.0
    if family == codes.BETA:
        return a / (a + b), a * b / ((a + b) * (a + b) * (a + b + 1))
    if family == codes.BERNOULLI:
        return a, a * (1 - a)
    if family == codes.BINOMIAL:
        return a * b, a * b * (1 - b)
    if family == codes.POISSON:
        return a, a
    return (a + b) / 2, (b - a) * (b - a + 2) / 12


@kernel
def deviation(family: int, a: float, b: float) -> float:
    """The standard deviation of the value."""
    if family == codes.LOG_NORMAL:
        return math.sqrt(math.expm1(b * b)) * math.exp(a + b * b / 2)
    return math.sqrt(standard_moments(family, a, b)[1]) * slope(family, a, b, 0.0)


@kernel
def _times_log(factor: float, value: float) -> float:
    return factor * math.log(value) if factor else 0.0


@kernel
def log_standard_density(family: int, a: float, b: float, standard: float) -> float:
    low, high = standard_range(family, a, b)
    if not low <= standard <= high:
        return -math.inf
    if family == codes.UNIFORM:
        return 0.0
    if family <= codes.LOG_NORMAL:
        return -standard * standard / 2 - _LOG_ROOT_TWO_PI
    if family == codes.BETA:
        normaliser = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return normaliser + _times_log(a - 1, standard) + _times_log(b - 1, 1 - standard)
    if standard % 1:
        return -math.inf
    if family == codes.BERNOULLI:
        return math.log(a if standard else 1 - a)
    if family == codes.BINOMIAL:
        ways = math.lgamma(a + 1) - math.lgamma(standard + 1) - math.lgamma(a - standard + 1)
        return ways + _times_log(standard, b) + _times_log(a - standard, 1 - b)
    if family == codes.POISSON:
        return _times_log(standard, a) - a - math.lgamma(standard + 1)
    return -math.log(b - a + 1)


@kernel
def draw_standard(rng: Any, family: int, a: float, b: float) -> float:
    if codes.NORMAL <= family <= codes.LOG_NORMAL:
        return rng.standard_normal()
    if family == codes.BETA:
        share = rng.standard_gamma(a)
        total = share + rng.standard_gamma(b)
        # Small shapes give shares that round to 0 or 1, where the density is infinite.
        return min(max(share / total, 1e-300), 1 - 1e-16) if total else 0.5
    if family == codes.POISSON:
        return _poisson(rng, a)
    if family == codes.BINOMIAL:
        return _binomial(rng, a, b)
    share = rng.random()
    if family == codes.BERNOULLI:
        return 1.0 if share < a else 0.0
    return share if family == codes.UNIFORM else a + math.floor(share * (b - a + 1))


# The Generator's own versions of these two allocate. Both jump ahead by an order statistic, then count.
@kernel
def _poisson(rng: Any, mean: float) -> float:
    count = 0.0
    while True:
        arrivals = max(float(math.floor(0.875 * mean)), 1.0)
        time = rng.standard_gamma(arrivals)
        if time >= mean:
            return count + _binomial(rng, arrivals - 1, mean / time)
        count, mean = count + arrivals, mean - time


@kernel
def _binomial(rng: Any, trials: float, chance: float) -> float:
    count = 0.0
    while trials > _FEW_TRIALS:
        rank = trials // 2
        middle = rng.standard_gamma(rank)
        middle /= middle + rng.standard_gamma(trials + 1 - rank)
        if middle < chance:
            count, trials, chance = count + rank, trials - rank, (chance - middle) / (1 - middle)
        else:
            trials, chance = rank - 1, chance / middle
    for _ in range(int(trials)):
        count += rng.random() < chance
    return count


@kernel
def below(rng: Any, count: int) -> int:
    """A uniform whole number from 0 to `count` - 1."""
    return int(rng.random() * count)
