import numpy as np
import pytest
from scipy import special

from workbench.verdicts.sampler.uniformity import Ranks, judge_ranks


def judged(count, statistic):
    """Evenly spread ranks, moved so that their mean is this many standard errors off."""
    scores = special.ndtri((np.arange(count) + 0.5) / count) + statistic / np.sqrt(count)
    return judge_ranks({"p": Ranks(special.ndtr(scores))}, 1000, 0.002)


@pytest.mark.parametrize(
    ("statistic", "verdict"), [(0, "pass"), (3.29, "inconclusive"), (4, "fail")]
)
def test_a_small_p_value_above_the_level_is_not_a_pass(statistic, verdict):
    found = judged(1000, statistic)
    assert found.verdict == verdict
    assert found.p_value == pytest.approx(min(8 * special.ndtr(-statistic), 1))


def test_the_number_of_simulations_that_it_asks_for_is_enough():
    needed = judged(50, 0).needed
    assert [judged(n, 0).verdict for n in (needed - 20, needed)] == ["inconclusive", "pass"]


def test_monte_carlo_error_in_tied_estimates_is_no_trend():
    """One toss leaves two posteriors, so only each chain's own error orders most estimates."""
    rng, count, error = np.random.default_rng(0), 50_000, 0.03
    drift = rng.normal(0, error, count)
    estimates = rng.choice([-3, 3], count) + drift
    summaries = np.array(np.broadcast_arrays(estimates, 1, error))
    ranks = Ranks(special.ndtr(rng.normal(size=count) - drift), summaries)
    assert judge_ranks({"p": ranks}, 1000, 0.002).p_value > 0.01


def test_one_simulation_is_inconclusive():
    assert judged(1, 0.5).verdict == "inconclusive"
