"""The F and t distributions. Most groups need one, and importing SciPy is a tenth of a rebuild."""

from functools import lru_cache
from math import erfc, exp, isqrt, lgamma, log, log1p, pi, sqrt
from statistics import NormalDist

_AS_NORMAL = 1e7  # from so many degrees of freedom on, t is nearer to the normal than it can be computed


def f_tail(ratio: float, used: float, freedom: float) -> float:
    """Return the probability of a ratio of variances at least this large, for these degrees of freedom."""
    a, b, odds = freedom / 2, used / 2, used * ratio / freedom
    x = 1 / (1 + odds)
    if not (x > 0 and odds > 0):
        return x
    scale = exp(b * log(odds) - (a + b) * log1p(odds) + lgamma(a + b) - lgamma(a) - lgamma(b))
    if x < (a + 1) / (a + b + 2):  # or else the other tail converges sooner
        return scale * _beta_fraction(a, b, x)
    return 1 - scale * _beta_fraction(b, a, odds * x)


def t_tails(t: float, freedom: float) -> float:
    """Return the probability that Student's t lies at least this far from zero."""
    return f_tail(t * t, 1, freedom) if freedom < _AS_NORMAL else erfc(abs(t) / sqrt(2))


@lru_cache(maxsize=1024)
def critical_t(level: float, freedom: float) -> float:
    """Return the t for which `t_tails` gives this level, by Newton's method from the normal's."""
    t = NormalDist().inv_cdf(1 - level / 2)
    if freedom < _AS_NORMAL:
        peak = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(pi * freedom)
        step = t
        while step > 1e-9 * t:
            density = peak * (1 + t * t / freedom) ** (-(freedom + 1) / 2)
            step = (t_tails(t, freedom) - level) / (2 * density)
            t += step
    return t


def _beta_fraction(a: float, b: float, x: float) -> float:
    """Return the continued fraction of the incomplete beta function."""
    fraction = 1.0
    for m in range(20 + isqrt(int(a + b)), -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    return 1 / (a * fraction)
