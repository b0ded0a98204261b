"""The density that MCMC samples, held to the model that a textbook would write."""

from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from workbench.core import Array, Belief, Parameter, Sampleable, Values
from workbench.methods.mcmc.model import build_model, sampler_inputs
from workbench.methods.mcmc.textbook import (
    as_variables,
    in_numpy,
    log_terms,
    shape_of,
    textbook_model,
)

POINTS = 4
STEP = 1e-4
"""Of the central differences that give the Jacobian."""


def assert_same_density(
    family: Sampleable[Any, Any], prior: Belief, rows: Array, rng: np.random.Generator
) -> None:
    """At a few random points, the textbook's likelihood is the family's. With its prior and the
    Jacobian of the sampler's coordinates, it is the fast density, up to a constant."""
    model = textbook_model(family, prior, rows)
    with_priors = [p for p in family.parameters if p.name in {rv.name for rv in model.free_RVs}]
    fast, values, log_jacobians = _fast_density(family, prior, rows, with_priors, rng)
    terms = log_terms(model, [*model.basic_RVs, *model.potentials], as_variables(model, values))
    totals = {name: term.reshape(POINTS, -1).sum(axis=1) for name, term in terms.items()}
    assert_allclose(
        sum(totals[rv.name] for rv in model.observed_RVs),
        sum(term.sum(axis=1) for term in family.pointwise(values, rows).values()),
        rtol=1e-8,
        err_msg="The textbook model's likelihood is not the family's.",
    )
    gaps = fast - log_jacobians - sum(totals.values())
    assert_allclose(
        gaps - gaps[0],
        0,
        atol=1e-4,
        err_msg=f"Under {prior.describe()}, pymc_model's density is not the textbook model's.",
    )


def _fast_density(
    family: Sampleable[Any, Any],
    prior: Belief,
    rows: Array,
    over: list[Parameter],
    rng: np.random.Generator,
) -> tuple[Array, Values, Array]:
    """At each point: the log density, the parameters, and ln |∂ `over` / ∂ position|.

    A model with more coordinates than parameters names the rest `spare_…`, in Deterministics, and
    their own density likewise, in Potentials.
    """
    data = family.statistics(rows[None], np.ones((1, len(rows))))
    model = build_model(family, inputs := sampler_inputs(family, prior, data))
    spare = [each for each in model.deterministics if each.name.startswith("spare_")]
    terms = [*model.basic_RVs, *(p for p in model.potentials if not p.name.startswith("spare_"))]
    free = family.free_parameters
    reported = model.replace_rvs_by_values([*(model[p.name] for p in free), *spare])
    density, constrained = (
        model.compile_fn(
            outputs, inputs=model.value_vars, on_unused_input="ignore", mode=in_numpy()
        )
        for outputs in (model.logp(terms), reported)
    )
    shapes = {model.rvs_to_values[rv].name: _free_shape(model, rv) for rv in model.free_RVs}
    sizes = [int(np.prod(shape)) for shape in shapes.values()]

    def at(function: Any, positions: Array) -> Any:
        """Each position is one fit of a stack."""
        for name, value in inputs.items():
            model[f"given_{name}"].set_value(value.astype(float).repeat(len(positions), axis=0))
        parts = zip(shapes.items(), np.split(positions, np.cumsum(sizes)[:-1], axis=1), strict=True)
        return function({name: part.reshape(-1, *shape) for (name, shape), part in parts})

    def values(found: list[Array]) -> Values:
        return family.derive({p.name: each for p, each in zip(free, found, strict=False)})

    def coordinates(positions: Array) -> Array:
        """The last entry of each simplex is fixed by the others."""
        found, count = at(constrained, positions), len(positions)
        own = values(found)
        entries = [
            own[p.name].reshape(count, p.simplex, -1)[..., :-1] if p.simplex else own[p.name]
            for p in over
        ]
        return np.hstack([x.reshape(count, x.size // count) for x in entries + found[len(free) :]])

    size = sum(sizes)
    positions = rng.uniform(-1, 1, (POINTS, size))
    above, below = (
        coordinates((positions[:, None] + step * np.eye(size)).reshape(-1, size))
        for step in (STEP, -STEP)
    )
    return (
        np.array([at(density, position[None]) for position in positions]),
        values(at(constrained, positions)),
        np.linalg.slogdet((above - below).reshape(POINTS, size, size) / (2 * STEP))[1],
    )


def _free_shape(model: Any, rv: Any) -> tuple[int, ...]:
    """Of one fit's unconstrained coordinates."""
    transform = model.rvs_to_transforms[rv]
    return shape_of(transform.forward(rv, *rv.owner.inputs) if transform else rv)[1:]
