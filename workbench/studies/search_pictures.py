"""For a family that is fitted by EM: its steps, the likelihood's peaks, and the hidden states."""

from collections.abc import Set

import numpy as np

from workbench.core import Array, MultivariateNormal, Series, Statistics, Univariate, quietly
from workbench.core.family import single
from workbench.core.iterative import Iterative, Observed
from workbench.core.parameters import from_columns
from workbench.core.records import blocks, take

from .pictures import PLANE_POINTS, POINTS, Pictures
from .predictive_pictures import MOST_DOTS
from .ways import Ways

CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 65)).view(float).reshape(-1, 2)


@quietly
def add_search_pictures(
    pictures: Pictures,
    n: int,
    data: Statistics,
    ways: Ways,
    fit: int,
    observations: Array,
    views: Set[str],
) -> None:
    family = pictures.family
    if (
        not (isinstance(family, Iterative) and isinstance(data, Observed) and ways.ml)
        or ways.ml.status[fit].name == "undefined"
    ):
        return
    if "em" in views:
        _add_steps(pictures, family, n, data, observations)
    if "peaks" in views:
        _add_peaks(pictures, family, n, data, ways, fit)
    if "hidden" in views and isinstance(family.layout, Series):
        rows = observations[:MOST_DOTS]
        states = next(
            iter(family.hidden(single(ways.ml.estimate.values, fit), observations).values())
        )
        pictures.add(
            n, "hidden", "", "ml", np.arange(1, len(rows) + 1), rows[:, 0], states[: len(rows)]
        )


def _add_steps(
    pictures: Pictures, family: Iterative, n: int, data: Observed, observations: Array
) -> None:
    """Each component's density in one column, or its two-sd ellipse in the first two."""
    if not (climb := family.longest_climb(data.samples[0])):
        return
    pictures.add(n, "em", "log-likelihood", "ml", np.arange(len(climb.path)), climb.log_likelihoods)
    last = len(climb.path) - 1
    for step in dict.fromkeys(min(step, last) for step in (0, 1, 3, max(last // 3, 5), last)):
        law, shown = take(family.distribution(climb.path[step]), 0).shown(observations)
        assert shown is not None
        for number, (weight, part) in enumerate(law.parts(), 1):
            if isinstance(part, MultivariateNormal):
                pictures.add(
                    n,
                    "em",
                    f"step {step}",
                    str(number),
                    *part.marginal([0, 1]).transport(2 * CIRCLE).T,
                )
            elif isinstance(part, Univariate) and not part.discrete:
                x = np.linspace(np.nanmin(shown), np.nanmax(shown), POINTS)
                pictures.add(n, "em", f"step {step}", str(number), x, weight * part.pdf(x))


def _add_peaks(
    pictures: Pictures, family: Iterative, n: int, data: Observed, ways: Ways, fit: int
) -> None:
    """The log-likelihood over two components' means, with the rest at their ML values under the
    likelier of the two labellings."""
    assert ways.ml
    estimate = ways.ml.by_parameter["estimate"][fit]
    if not (names := list(family.swapped_columns)):
        return
    at = [pictures.position[name] for name in names]
    low, high = np.sort(estimate[at])
    x, y = np.meshgrid(
        *[np.linspace(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low, PLANE_POINTS)] * 2
    )
    columns = np.tile(estimate, (x.size, 1, 1))
    columns[:, 0, at] = np.column_stack([x.ravel(), y.ravel()])
    parts = blocks(x.size, 2**19 // max(n, 1))
    logs = np.concatenate(
        [
            family.log_likelihood(from_columns(family.parameters, columns[part]), data)
            for part in parts
        ]
    )
    logs = np.fmax(logs.reshape(x.shape), logs.reshape(x.shape).T)
    label = " | ".join(names)
    pictures.add(n, "peaks", label, "likelihood", x, y, logs - np.nanmax(logs))
    pictures.add(n, "peaks", label, "ml", *estimate[at])
    if ways.mcmc:
        pictures.add(n, "peaks", label, "mcmc", *ways.mcmc.chains.pooled[fit, at, ::20][:, :200])
