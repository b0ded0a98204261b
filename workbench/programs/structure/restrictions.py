"""Priors that a transform restricts, as `ordered` does, and draws from them.

PyMC's own forward sampling ignores a transform, so its draws are not from the prior that is fitted.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size
from pymc.distributions.transforms import Ordered, _default_transform
from pymc.pytensorf import compile as compile_random
from pymc.pytensorf import find_rng_nodes, reseed_rngs, rvs_in_graph

from workbench.core import Array, quietly

CANDIDATES = 1000
MOST_ROUNDS = 2000


def restricting_transforms(model: Any) -> dict[str, Any]:
    """By variable, those that are not its distribution's own."""
    return {
        rv.name: transform
        for rv in model.free_RVs
        if (transform := model.rvs_to_transforms[rv])
        and type(transform) is not type(_default_transform(rv.owner.op, rv))
    }


def can_be_drawn(model: Any, rv: Any) -> bool:
    """No draw meets a restriction that takes away a dimension, as a sum to one does. One on a
    variable with random arguments changes their prior too."""
    size = model.initial_point(0)[model.rvs_to_values[rv].name].size
    return size == int(rv.size.eval(mode="FAST_COMPILE")) and not rvs_in_graph(rv.owner.inputs)


@quietly
def keeps_to_transform(model: Any, name: str, value: Array) -> bool:
    rv = model[name]
    shaped = pt.as_tensor(value).reshape(rv.shape, ndim=rv.ndim)
    moved = model.rvs_to_transforms[rv].forward(shaped, *rv.owner.inputs)
    return not np.isnan(moved.eval(mode="FAST_COMPILE")).any()


def _sorts(rv: Any, transform: Any) -> bool:
    """Whether its entries are to ascend, and are independent and alike. Sorting then changes their
    density only by a constant."""
    last, op = getattr(transform, "transform_list", [transform])[-1], rv.owner.op
    if not (isinstance(last, Ordered) and last.ascending and op.ndim_supp == 0):
        return False
    return all(all(each.type.broadcastable[-1:]) for each in op.dist_params(rv.owner))


def restricted_sampler(rv: Any, transform: Any, inputs: Sequence[Any]) -> Callable[..., Array]:
    """A function of a generator and the `inputs`' values, which draws by rejection."""
    batch = change_dist_size(rv, (CANDIDATES,), expand=True)
    generators = find_rng_nodes([batch])
    batch = pt.sort(batch, axis=-1) if _sorts(rv, transform) else batch
    outside = pt.isnan(transform.forward(batch, *rv.owner.inputs)).reshape((CANDIDATES, -1))
    candidates = compile_random(
        inputs, batch[~outside.any(axis=1)], mode="FAST_COMPILE", on_unused_input="ignore"
    )

    @quietly
    def draw(rng: np.random.Generator, *values: Array) -> Array:
        reseed_rngs(generators, int(rng.integers(2**63)))
        for _ in range(MOST_ROUNDS):
            if len(kept := candidates(*values)):
                return kept[0]
        raise ValueError(
            f"none of {CANDIDATES * MOST_ROUNDS:,} draws from the prior of {rv.name} kept to its "
            "transform. Give it a prior whose draws mostly do."
        )

    return draw
