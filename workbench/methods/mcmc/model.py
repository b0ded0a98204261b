"""A family's PyMC model, for a stack of independent fits."""

from types import SimpleNamespace
from typing import Any

from workbench.core import Array, Belief, InputError, Model, Sampleable, Statistics
from workbench.core.arrays.records import repeat

type Inputs = dict[str, Array]


def with_fast_density(model: Model) -> Sampleable[Any, Any]:
    if not isinstance(model, Sampleable):
        raise InputError(f"{model.name} has no fast PyMC model, which is a family's pymc_model.")
    return model


def sampler_inputs(family: Sampleable[Any, Any], prior: Belief, data: Statistics) -> Inputs:
    return family.sampler_inputs(repeat(prior.for_data(data), len(data.n)), data)


def build_model(family: Sampleable[Any, Any], inputs: Inputs) -> Any:
    """The inputs are `pm.Data` of no fixed length, so one compilation serves any stack."""
    import pymc as pm

    with pm.Model(model=None) as model:
        given = {
            name: pm.Data(f"given_{name}", value.astype(float)) for name, value in inputs.items()
        }
        family.pymc_model(SimpleNamespace(**given))
    return model
