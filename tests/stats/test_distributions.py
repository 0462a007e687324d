import pytest
from scipy import stats

from benchgate.stats.distributions import t_critical, t_tail

DOFS = [1, 1.5, 2, 4.3, 9, 29, 500, 99_999, 5e6, 1e9]


@pytest.mark.parametrize("dof", DOFS)
def test_tail_equals_scipy(dof):
    for t in (0, 1e-3, 0.5, 1.7, 1.96, 4, 12, 30):
        assert t_tail(t, dof) == pytest.approx(stats.t.sf(t, dof), rel=1e-10 if dof < 1000 else 1e-3, abs=0)


@pytest.mark.parametrize("dof", DOFS)
def test_critical_value_equals_scipy(dof):
    for tail in (0.499, 0.2, 0.025, 1e-3, 1e-9):
        assert t_critical(tail, dof) == pytest.approx(stats.t.isf(tail, dof), rel=1e-8)
