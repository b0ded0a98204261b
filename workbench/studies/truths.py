"""The `[truth]` table: the distribution that a study's data come from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core import Distribution, DrawsStatistics, Family, Setup, Values
from workbench.core.errors import listed
from workbench.core.parameters import column_names, to_columns
from workbench.core.records import take


@dataclass(frozen=True)
class Truth:
    law: Distribution
    target: Values
    """What the model's estimates converge to, as a batch of one."""
    description: str
    in_model: bool
    draws_statistics: bool


def truth_categories(given: Mapping[str, Any] | None) -> tuple[str, ...]:
    """A vector's labels are its keys, or else 1, 2, 3 and so on."""
    for value in (given or {}).values():
        if isinstance(value, Mapping):
            return tuple(value)
        if isinstance(value, list):
            return tuple(str(position + 1) for position in range(len(value)))
    return ()


def read_truth(
    given: Mapping[str, Any], family_type: type[Family[Any]], model: Family[Any], setup: Setup
) -> Truth:
    """A parameter that the model fixes may be left out, or be given another value."""
    free = family_type.build(replace(setup, fixed={}))
    modelled = {parameter.name for parameter in model.parameters}
    mentions_fixed = any(name not in modelled for name in given)
    values = free.read_values(given if mentions_fixed else {**setup.fixed, **given})
    law = take(free.distribution(values), 0)
    in_model = all(
        np.allclose(values[name], value, 1e-12, 0) for name, value in setup.fixed.items()
    )
    numbers = to_columns(free.free_parameters, values)[0]
    named = zip(column_names(free.free_parameters), numbers, strict=True)
    return Truth(
        law=law,
        target={name: values[name] for name in modelled}
        if in_model
        else closest_values(model, law),
        description=f"simulated with {listed(f'{name} = {value:.6g}' for name, value in named)}",
        in_model=in_model,
        draws_statistics=in_model and isinstance(model, DrawsStatistics),
    )


def closest_values(model: Family[Any], law: Any) -> Values:
    """Maximum likelihood on the whole population, which minimises KL from the truth."""
    scores = np.linspace(-7, 7, 2801)
    weights = np.exp(-(scores**2) / 2)
    population = model.statistics(law.landmarks(scores)[None], 1e9 * weights[None] / weights.sum())
    return model.max_likelihood(population, 0.95).values
