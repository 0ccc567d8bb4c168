"""The tail of the F distribution. Every sweep needs it, and importing SciPy is a tenth of a rebuild."""

from math import exp, isqrt, lgamma, log, log1p


def f_tail(ratio: float, used: int, freedom: int) -> float:
    """Return the probability of a ratio of variances at least this large, for these degrees of freedom."""
    a, b, x = freedom / 2, used / 2, freedom / (freedom + used * ratio)
    if not 0 < x < 1:
        return x
    is_quick = x < (a + 1) / (a + b + 2)  # to converge; if not, the other tail is
    return _beta_fraction(a, b, x) if is_quick else 1 - _beta_fraction(b, a, 1 - x)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """Return the regularised incomplete beta function, by its continued fraction."""
    fraction = 1.0
    for m in range(20 + isqrt(int(a + b)), -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * fraction)
