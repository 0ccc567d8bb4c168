import pytest
from scipy.special import fdtrc

from sitegen.analysis.f_distribution import f_tail


@pytest.mark.parametrize("used", [1, 2, 3, 7, 40, 2500])
def test_the_tail_equals_scipys(used):
    for freedom in (2, 3, 8, 25, 500, 50_000):
        for ratio in (0, 1e-20, 1e-3, 0.5, 0.99, 1, 1.01, 1.5, 3, 10, 1e3, 1e12):
            expected = pytest.approx(fdtrc(used, freedom, ratio), rel=1e-8, abs=1e-250)
            assert f_tail(ratio, used, freedom) == expected, (freedom, ratio)
