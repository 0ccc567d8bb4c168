import math

import pytest
from scipy.special import fdtrc, stdtr, stdtrit

from sitegen.analysis.distributions import critical_t, f_tail, t_tails


@pytest.mark.parametrize("used", [1, 2, 3, 7, 40, 2500])
def test_the_f_tail_equals_scipys(used):
    for freedom in (2, 3, 8, 25, 500, 50_000):
        for ratio in (0, 1e-20, 1e-3, 0.5, 0.99, 1, 1.01, 1.5, 3, 10, 1e3, 1e12):
            expected = pytest.approx(fdtrc(used, freedom, ratio), rel=1e-8, abs=1e-250)
            assert f_tail(ratio, used, freedom) == expected, (freedom, ratio)


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 4, 17.5, 300, 1e5, 9.9e6, 1e7, 1e12, math.inf])
def test_t_equals_scipys(freedom):
    error = 1e-10 if freedom < 1000 else 1e-5
    for level in (0.05, 0.001):
        assert critical_t(level, freedom) == pytest.approx(stdtrit(freedom, 1 - level / 2), rel=error)
    for t in (0, 1e-4, -0.3, 1, 1.7, 1.96, -4, 1e200, math.inf):
        assert t_tails(t, freedom) == pytest.approx(2 * stdtr(freedom, -abs(t)), rel=error, abs=1e-150), t
