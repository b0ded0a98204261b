"""A fit as ArviZ's DataTree, with every group of it that exists."""

from contextlib import suppress
from typing import Any

import numpy as np

from workbench.commands.fit.group import FittedGroup, file_order
from workbench.core import Array, InputError, Values, limits, quietly
from workbench.core.arrays.records import concatenate, take
from workbench.core.errors import unknown
from workbench.methods.bayes import BAYES
from workbench.methods.draws import Draws
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.mcmc.textbook import as_variables, log_terms
from workbench.methods.method import METHODS, Method

PRIOR_DRAWS = 500
TIE_BREAK = 1e-11
CELLS_IN_A_FILE = 5 * 10**6
"""Draws × observed values. `trace.nc` then takes up to about 100 MB."""
FEWEST_IN_A_FILE = 400
BY_OBSERVATION = (
    "observed_data", "constant_data", "log_likelihood", "posterior_predictive", "prior_predictive",
)  # fmt: skip
WITHOUT_DRAWS = ("observed_data", "constant_data")

type Parts = dict[str, Values]
"""By ArviZ's group. Those with draws have one axis of them."""


def to_datatree(
    groups: list[FittedGroup], name: str | None, draws: int | None = None, pointwise: bool = True
) -> Any:
    method = _method(groups, name)
    chains, each = _size(groups, method)
    if draws is not None:
        if isinstance(draws, bool) or not isinstance(draws, int | np.integer) or draws < 1:
            raise InputError(f"draws must be a whole number above 0; it is {draws}.")
        each = min(draws, each) if method == MCMC else draws
        limits.require_at_most(each, limits.DRAWS, "draws")
    if pointwise and chains * each * (cells := _observed_values(groups)) > limits.POINTWISE:
        fewer = limits.POINTWISE // (chains * cells)
        raise InputError(
            f"{chains * each:,} draws of {cells:,} observed values are over the limit of "
            f"{limits.POINTWISE:,} in all. Give "
            + f"draws={fewer} for fewer draws in each chain, or " * (fewer >= 100)
            + "pointwise=False for the parameters alone."
        )
    drawn = [group.draws(method, each) for group in groups]
    parts = [_parts(*pair, pointwise) for pair in zip(groups, drawn, strict=True)]
    tree = _assembled(groups, parts, chains)
    tree.attrs |= {"model": groups[0].family.name, "method": method.name}
    return tree


def trace_netcdf(groups: list[FittedGroup]) -> bytes | None:
    """Thinned to a size that is easy to send. None where no posterior was asked for, or found."""
    if not any(map(groups[0].analysis.asked, (BAYES, MCMC))):
        return None
    try:
        chains, each = _size(groups, _method(groups))
    except InputError:
        return None
    most = CELLS_IN_A_FILE // max(_observed_values(groups), 1)
    whole = most >= min(FEWEST_IN_A_FILE, chains * each)
    tree = to_datatree(groups, None, min(each, most // chains) if whole else each, whole)
    return bytes(tree.to_netcdf(engine="h5netcdf"))


def _method(groups: list[FittedGroup], name: str | None = None) -> Method[Any]:
    if not name:
        return MCMC if groups[0].analysis.asked(MCMC) else BAYES
    if name not in (MCMC.name, BAYES.name):
        raise unknown("method", name, (MCMC.name, BAYES.name))
    return METHODS[name]


def _size(groups: list[FittedGroup], method: Method[Any]) -> tuple[int, int]:
    """The chains, and the draws in each that every group has."""
    for group in groups:
        group.fit(method)
    asked = groups[0].options.mcmc
    sampled = min(group.analysis.problem.tuning.draws for group in groups)
    return asked.chains, sampled if method == MCMC else asked.draws


def _observed_values(groups: list[FittedGroup]) -> int:
    """Worked out from each distinct row, so that a count of a billion is refused at once."""
    total = 0.0
    for group in groups:
        rows, weights = group.sample.observations, group.sample.weights
        size = sum(each.size for each in group.family.outcomes(rows).values()) or len(rows)
        total += size * weights.sum() / max(len(rows), 1)
    return round(total)


@quietly
def _parts(group: FittedGroup, draws: Draws, pointwise: bool) -> Parts:
    family, model, rng = group.family, group.model, group.rng("replicates")
    samples = {"posterior": draws.values}
    if group.prior.proper()[0]:
        samples["prior"] = family.prior_draws(group.prior, group.rows_for_prior, PRIOR_DRAWS, rng)
    parts = {name: as_variables(model, v) if model else v for name, v in samples.items()}
    parts["sample_stats"] = {name: value.ravel() for name, value in draws.statistics.items()}
    if model:
        potentials = [p for p in model.potentials if p.name not in family.likelihood_potentials]
        terms = [*model.free_RVs, *potentials]
        parts["log_prior"] = log_terms(model, terms, parts["posterior"])
    elif "prior" in samples:
        density = group.prior.log_density(take(draws.values, np.s_[:, None]))
        parts["log_prior"] = {"prior": density[:, 0]}
    parts["log_prior"] = _without_ties(parts.get("log_prior", {}), rng)
    if not pointwise:
        return parts

    rows = group.rows

    def typed(outcomes: Values) -> Values:
        return {k: v.astype(int if group.is_discrete(k) else float) for k, v in outcomes.items()}

    parts["observed_data"] = typed(family.outcomes(rows))
    # ArviZ's plots of censored data look for the events under the outcome's own name.
    events = {name: 1 - where for name, where in family.censored(rows).items()}
    parts["constant_data"] = family.constants(rows) | events
    parts["log_likelihood"] = group.in_blocks(
        lambda values: family.pointwise(values, rows), draws.values, rows
    )
    for name, values in samples.items():
        # A vague prior may give a rate that no count can be drawn at, and a law may have no draws.
        with suppress(ValueError, NotImplementedError):
            new = group.in_blocks(lambda some: family.replicates(some, rows, rng), values, rows)
            parts[f"{name}_predictive"] = typed(new)
    return parts


def _without_ties(log_prior: Values, rng: np.random.Generator) -> Values:
    """Power-scaling a flat prior changes nothing, but `psense` raises an error unless it varies."""
    total = sum(term.reshape(len(term), -1).sum(axis=1) for term in log_prior.values())
    noise = TIE_BREAK * (np.ptp(total) < TIE_BREAK)
    return {name: term + noise * rng.random(term.shape) for name, term in log_prior.items()}


def _assembled(groups: list[FittedGroup], parts: list[Parts], chains: int) -> Any:
    """Each group's parameters have their own names, and all groups' observations share one."""
    import xarray

    datasets = {}
    for title in dict.fromkeys(title for each in parts for title in each):
        axes = () if title in WITHOUT_DRAWS else ("chain", "draw")
        variables = {}
        coords: Values = {}
        for name, (group, own, value) in _variables(groups, parts, title).items():
            if axes:
                value = value.reshape(
                    1 if title.startswith("prior") else chains, -1, *value.shape[1:]
                )
            dims = [*axes, *_dims(group, own, value.ndim - len(axes), title)]
            for at, size in enumerate(value.shape):
                labels = _labels(group, dims[at], size)
                if not np.array_equal(coords.get(dims[at], labels), labels):
                    dims[at] = f"{name}_{dims[at]}"
                coords[dims[at]] = labels
            variables[name] = dims, value
        variables = {name: each for name, each in variables.items() if name not in coords}
        if variables:
            datasets[title] = xarray.Dataset(variables, coords)
    if "sample_stats" in datasets and len(groups) > 1:
        datasets["sample_stats"].attrs["scope"] = "the stack that the first group was sampled in"
    return xarray.DataTree.from_dict(datasets)


def _variables(
    groups: list[FittedGroup], parts: list[Parts], title: str
) -> dict[str, tuple[FittedGroup, str, Array]]:
    """By their names in the tree, with their names in their own group."""
    if len(groups) == 1 or title == "sample_stats":
        return {k: (groups[0], k, v) for k, v in parts[0].get(title, {}).items()}
    if not all(title in each for each in parts):
        return {}
    if title not in BY_OBSERVATION:
        return {
            f"{group.prefix}::{name}": (group, name, value)
            for group, each in zip(groups, parts, strict=True)
            for name, value in each[title].items()
        }
    axis, order = int(title not in WITHOUT_DRAWS), file_order(groups, repeated=True)
    own = [
        {k: v.swapaxes(0, axis) for k, v in each[title].items() if v.ndim > axis} for each in parts
    ]
    if title == "constant_data":
        for group, constants, each in zip(groups, own, parts, strict=True):
            for outcome in list(each["observed_data"].values())[:1]:
                constants["group"] = np.full(len(outcome), group.name)
    return {
        name: (groups[0], name, _in_order(value, order).swapaxes(0, axis))
        for name, value in concatenate(own).items()
    }


def _in_order(rows: Array, order: Array | None) -> Array:
    return rows[order] if order is not None and len(order) == len(rows) else rows


def _dims(group: FittedGroup, name: str, count: int, title: str) -> list[str]:
    """The model's own, or else those that PyMC would make up."""
    if title == "constant_data" and not (
        group.model and name in {v.name for v in group.model.data_vars}
    ):
        name = next(iter(group.family.outcomes(group.sample.observations)), name)
    own = list(group.model.named_vars_to_dims.get(name, ())) if group.model else []
    if any(parameter.name == name and parameter.labels for parameter in group.family.parameters):
        own = own or [f"{name}_label"] * (count == 1)
    return [(own[at:] or [None])[0] or f"{name}_dim_{at}" for at in range(count)]


def _labels(group: FittedGroup, dim: str, size: int) -> Array:
    known = {f"{p.name}_label": p.labels for p in group.family.parameters}
    labels = (known | (group.model.coords if group.model else {})).get(dim)
    return np.array(labels) if labels is not None and len(labels) == size else np.arange(size)
