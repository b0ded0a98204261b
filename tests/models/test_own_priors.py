"""A family of the user's own, whose prior has a key that may be zero or negative."""

from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import exact

import workbench
from workbench import core
from workbench.models._shared.event_rate import GammaBelief
from workbench.models.beta_bernoulli import BetaBelief
from workbench.testing import check_family


@dataclass(frozen=True)
class Sums(core.Statistics):
    total: np.ndarray
    squares: np.ndarray


@dataclass(frozen=True)
class Bell(core.Belief):
    mean: np.ndarray
    sd: np.ndarray

    def marginals(self):
        return {"mu": core.Normal(self.mean, self.sd)}

    def describe(self):
        return f"mu ~ N({self.mean[0]:g}, sd = {self.sd[0]:g})"


@dataclass(frozen=True)
class UnitNormal(core.Exact):
    name = "unit-normal"
    layout = core.Numbers()
    parameters = (core.Parameter("mu"),)
    example_truth = {"mu": -2}  # noqa: RUF012

    def distribution(self, values):
        return core.Normal(values["mu"], 1.0)

    def statistics(self, observations, weights):
        return Sums(*((weights * observations**power).sum(-1) for power in range(3)))

    def log_likelihood(self, values, data):
        mu = values["mu"]
        return -(data.n * (core.LOG_2PI + mu**2) - 2 * mu * data.total + data.squares) / 2

    @core.quietly
    def max_likelihood(self, data, level):
        mean = data.total / data.n
        lower, upper = core.Normal(mean, data.n**-0.5).interval(level)
        status = core.Status.unless((data.n == 0, "undefined", "There are no observations."))
        return core.Estimate({"mu": mean}, {"mu": lower}, {"mu": upper}, "normal", status)

    def unit_errors(self, values):
        return {"mu": np.ones_like(values["mu"])}

    def presets(self):
        return {"standard": Bell(core.one(0), core.one(1))}

    def posterior(self, prior, data):
        precision = prior.sd**-2 + data.n
        return Bell((prior.mean / prior.sd**2 + data.total) / precision, precision**-0.5)

    def predictive(self, belief):
        return core.Normal(belief.mean, np.hypot(1, belief.sd))


@pytest.mark.parametrize(
    ("prior", "mean"), [(None, 0), ({"mean": 0, "sd": 1}, 0), ({"mean": -2, "sd": 1}, -2)]
)
def test_a_mean_may_be_zero_or_negative(prior, mean):
    x = [-1, -2, -3]
    result = exact(x, UnitNormal, prior=prior)
    assert result.prior["proper"]
    assert result.bayes.parameters["mu"].estimate == approx((mean - 6) / 4)
    joint = stats.multivariate_normal([mean] * 3, np.eye(3) + 1)
    assert result.bayes.log_evidence == approx(joint.logpdf(x))


def test_a_scale_must_still_be_positive():
    with pytest.raises(workbench.InputError, match="sd must be above 0"):
        exact([1, 2], UnitNormal, prior={"mean": 0, "sd": 0})


def test_it_passes_the_common_checks():
    assert "posterior_matches_integration" in check_family(UnitNormal)


@pytest.mark.parametrize("belief", [BetaBelief, GammaBelief])
def test_a_shape_or_rate_of_zero_or_less_is_improper(belief):
    first, second = np.array([[1, 0, 1, 0, -1, 2, -1, np.nan], [1, 1, 0, 0, 2, -1, -1, 1]])
    assert belief(first, second).proper().tolist() == [True] + [False] * 7
