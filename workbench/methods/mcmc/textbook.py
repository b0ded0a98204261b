"""A model as a textbook writes it in PyMC, and its variables beside the workbench's parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.core import Array, Bayesian, Belief, Parameter, Values
from workbench.core.arrays.matrices import packed, unpacked
from workbench.core.arrays.records import take


def textbook_model(family: Bayesian[Any, Any], prior: Belief, rows: Array) -> Any:
    """For a batch of one prior. It adds nothing to a model that the caller has open."""
    import pymc as pm

    with pm.Model(model=None):
        return family.textbook_model(take(prior, 0), rows).root


def add_to(whole: Any, part: Any, prefix: str) -> None:
    """Move a model's variables into another, under the names that PyMC gives a nested model's."""
    import pymc as pm

    for dim, labels in part.coords.items():
        if labels is not None and dim not in whole.coords:
            whole.add_coord(dim, labels)

    def naming(variable: Any) -> dict[str, Any]:
        dims = part.named_vars_to_dims.get(variable.name)
        shared = dims and all(part.coords.get(dim) == whole.coords.get(dim, ()) for dim in dims)
        return {"name": f"{prefix}::{variable.name}", "dims": dims if shared else None}

    for rv in part.free_RVs:
        own = {
            "default_transform": part.rvs_to_transforms[rv],
            "initval": part.rvs_to_initial_values[rv],
        }
        whole.register_rv(rv, **naming(rv), **own)
    for rv in part.observed_RVs:
        whole.register_rv(rv, **naming(rv), observed=part.rvs_to_values[rv].eval(mode=in_numpy()))
    for kind, variables in [
        (pm.Deterministic, part.deterministics),
        (pm.Potential, part.potentials),
    ]:
        for variable in variables:
            kind(var=variable, model=whole, **naming(variable))


def in_numpy() -> Any:
    """PyTensor's mode for a graph that is run too few times to repay compiling or rewriting."""
    from pytensor.compile import Mode

    return Mode("py", None)


def shape_of(variable: Any) -> tuple[int, ...]:
    known: tuple[Any, ...] = variable.type.shape
    return known if None not in known else tuple(variable.shape.eval(mode="FAST_COMPILE").tolist())


def as_variables(model: Any, values: Values) -> Values:
    """Values with one axis of draws, in the shapes of the model's variables.

    A parameter lists its entries flat: of a symmetric matrix only the upper triangle, and of a
    Deterministic only those that vary.
    """
    shaped, incomplete = {}, []
    for name, value in values.items():
        shape = shape_of(model[name]) if name in model else value.shape[1:]
        if value[0].size == np.prod(shape):
            shaped[name] = value.reshape(len(value), *shape)
        elif model[name] in model.free_RVs:
            shaped[name] = unpacked(value.reshape(len(value), *shape[:-2], -1))
        else:
            incomplete.append(model[name])
    return shaped | (_at_draws(model, incomplete, shaped, False) if incomplete else {})


def as_parameters(parameters: Sequence[Parameter], draws: Mapping[str, Any]) -> Values:
    """The reverse, from variables of shape (chains, draws, ...) to (chains, draws, one fit)."""

    def flat(parameter: Parameter) -> Array:
        value = np.asarray(draws[parameter.name])
        entries = value if value[0, 0].size == parameter.size else packed(value)
        return entries.reshape(*value.shape[:2], 1, *[parameter.size] * bool(parameter.labels))

    return {parameter.name: flat(parameter) for parameter in parameters}


def log_terms(model: Any, terms: Sequence[Any], variables: Values) -> Values:
    """The log density of each of the model's `terms` at every draw, with no Jacobian."""
    return _at_draws(model, terms, variables, True)


def _at_draws(model: Any, terms: Sequence[Any], variables: Values, logs: bool) -> Values:
    import pytensor
    from pymc.logprob import conditional_logp
    from pymc.logprob.utils import local_check_parameter_to_ninf_switch
    from pytensor.graph.replace import graph_replace, vectorize_graph
    from pytensor.graph.rewriting.basic import in2out
    from pytensor.graph.rewriting.utils import rewrite_graph

    given = {rv: rv.type(rv.name) for rv in model.free_RVs}
    known = given | {rv: model.rvs_to_values[rv] for rv in model.observed_RVs if rv in terms}
    densities = conditional_logp(known) if logs else {}
    each = [
        densities[known[term]] if term in known else graph_replace(term, given, strict=False)
        for term in terms
    ]
    switches = in2out(local_check_parameter_to_ninf_switch)
    each = rewrite_graph(each, include=(), custom_rewrite=switches)
    draws = {
        value: pytensor.tensor.as_tensor(variables[rv.name].astype(rv.dtype))
        for rv, value in given.items()
    }
    found = pytensor.function([], vectorize_graph(each, draws), mode=in_numpy())()
    count = len(next(iter(variables.values())))
    return {
        term.name: np.broadcast_to(value, (count, *value.shape[value.ndim - one.ndim :]))
        for term, one, value in zip(terms, each, found, strict=True)
    }
