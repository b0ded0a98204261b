import numpy as np
from numpy.testing import assert_array_equal

from workbench.core import Normal
from workbench.data.dataset import Sample
from workbench.data.sources import Simulated, SimulatedStatistics, Subsets
from workbench.models.beta_bernoulli import BetaBernoulli


def test_samples_are_nested_and_do_not_depend_on_the_task():
    family = BetaBernoulli()
    source = SimulatedStatistics(None, 1, family.read_values({"p": 0.3}))
    whole = source.statistics(family, [10, 11, 30], range(3), range(2000)).successes.reshape(3, -1)
    assert set(whole[1] - whole[0]) == {0, 1}
    assert_array_equal(
        source.statistics(family, [10, 11, 30], range(2, 3), range(1000, 1100)).successes,
        whole[2, 1000:1100],
    )


def test_observations_are_nested():
    source = Simulated(Normal(0.0, 1.0), 1)
    assert_array_equal(source.observations(3, 500)[:70], source.observations(3, 70))


def test_held_out_rows_are_never_trained_on():
    source = Subsets(Sample(np.arange(50_000.0), np.ones(50_000)), 100, True, 1)
    train, test = source.observations(2, 30_000), source.test_observations(2)
    assert len({*train, *test}) == 30_100
    assert_array_equal(source.observations(2, 10), train[:10])
