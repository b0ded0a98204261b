"""What the Gaussian families share: the statistics of a sample, and its likelihood."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    LOG_2PI,
    Array,
    DrawsStatistics,
    Gamma,
    InputError,
    Normal,
    Numbers,
    Parameter,
    Statistics,
    Values,
    counted,
    quietly,
)

MEAN = Parameter("mean")
VARIANCE = Parameter("variance", lower=0)
SD = Parameter("sd", lower=0, derived=True)


@dataclass(frozen=True)
class Moments(Statistics):
    mean: Array
    scatter: Array
    """The sum of squared distances from the sample's mean."""

    def scatter_about(self, centre: Array | float) -> Array:
        return self.scatter + self.n * (self.mean - centre) ** 2


def sd_as_variance(given: Mapping[str, Any]) -> dict[str, Any]:
    if "sd" not in given:
        return dict(given)
    if "variance" in given:
        raise InputError("Give the variance or the sd, not both.")
    rest = {name: value for name, value in given.items() if name != "sd"}
    return rest | {"variance": float(SD.read(given["sd"])[0]) ** 2}


def with_sd(values: Values) -> Values:
    return values | {"sd": np.sqrt(values["variance"])}


def variance_interval(scatter: Array, df: Array, level: float) -> tuple[Values, Values]:
    """From scatter / variance ~ χ²(df). With no scatter there is no interval."""
    small, large = Gamma(df / 2, 0.5).interval(level)
    scatter = np.where(scatter > 0, scatter, np.nan)
    return with_sd({"variance": scatter / large}), with_sd({"variance": scatter / small})


class NormalSample(DrawsStatistics[Moments]):
    name = "gaussian"
    layout = Numbers()

    @abstractmethod
    def mean_and_variance(self, values: Values) -> tuple[Array | float, Array | float]: ...

    def read_values(self, given: Mapping[str, Any]) -> Values:
        return super().read_values(sd_as_variance(given))

    def from_derived(self, values: Values) -> Values:
        return {"variance": values["sd"] ** 2} if "sd" in values else {}

    def distribution(self, values: Values) -> Normal:
        mean, variance = self.mean_and_variance(values)
        return Normal(mean, np.sqrt(variance))

    def statistics(self, observations: Array, weights: Array) -> Moments:
        # Measuring from the first value loses nothing to a large offset, and gives constant
        # data a scatter of exactly zero.
        origin = observations[:, :1].sum(axis=-1)
        offsets = observations - origin[:, None]
        n = weights.sum(axis=-1)
        shift = np.vecdot(weights, offsets) / np.where(n > 0, n, 1)
        offsets -= shift[:, None]
        return Moments(n, origin + shift, np.vecdot(weights, np.square(offsets, out=offsets)))

    def merge(self, first: Moments, second: Moments) -> Moments:
        n = first.n + second.n
        share, gap = second.n / np.where(n > 0, n, 1), second.mean - first.mean
        scatter = first.scatter + second.scatter + first.n * share * gap**2
        return Moments(n, first.mean + share * gap, scatter)

    def draw_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Moments:
        mean, variance = np.broadcast_arrays(*self.mean_and_variance(values))
        scatter = 2 * variance * rng.standard_gamma((n - 1) / 2, mean.shape)
        return Moments(
            np.full(mean.shape, float(n)), rng.normal(mean, np.sqrt(variance / n)), scatter
        )

    def draw_rows(self, data: Moments, rng: np.random.Generator) -> Array:
        noise = rng.standard_normal(int(data.n[0]))
        noise -= noise.mean()
        return data.mean + noise * np.sqrt(data.scatter / (noise @ noise or 1))

    def describe(self, data: Moments) -> str:
        return f"{counted(data.n[0], 'value')} with mean {data.mean[0]:.12g}"

    @quietly
    def log_likelihood(self, values: Values, data: Moments) -> Array:
        mean, variance = self.mean_and_variance(values)
        scatter = data.scatter_about(mean)
        finite = -(data.n * (LOG_2PI + np.log(variance)) + scatter / variance) / 2
        return np.where(variance == 0, np.where(scatter == 0, np.inf, -np.inf), finite)
