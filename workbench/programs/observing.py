"""What a built model holds beside its parameters."""

from typing import Any

import numpy as np
from pymc.distributions.censored import CensoredRV
from pytensor.graph.traversal import ancestors

from workbench.core import Values
from workbench.methods.mcmc.textbook import in_numpy

from .structure.observed import observations_of


def constants_in(model: Any) -> Values:
    """PyMC compares these with the model's own, to tell which draws it may reuse."""
    observed = set(ancestors([model.rvs_to_values[rv] for rv in model.observed_RVs]))
    return {x.name: x.eval(mode=in_numpy()) for x in model.data_vars if x not in observed}


def censored_in(model: Any) -> Values:
    seen = observations_of(model)
    return {
        rv.name: np.any(
            [seen[rv.name] == end.eval(mode=in_numpy()) for end in rv.owner.inputs[1:3]], axis=0
        )
        for rv in model.observed_RVs
        if isinstance(rv.owner.op, CensoredRV)
    }
