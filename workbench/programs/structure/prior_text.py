"""A plain model's prior: in words, and as distributions."""

from typing import Any

import numpy as np
from pymc.pytensorf import rvs_in_graph

from workbench.core import Array, Normal, Univariate
from workbench.programs.laws import recipe_of

from .function import PYTENSOR
from .graphs import quiet_pymc
from .reading import Reading
from .restrictions import restricting_transforms

ARGUMENTS = {
    "normal": ("mu", "sigma"),
    "lognormal": ("mu", "sigma"),
    "t": ("nu", "mu", "sigma"),
    "truncated_normal": ("mu", "sigma", "lower", "upper"),
    "halfnormal": (None, "sigma"),
    "halfstudentt": ("nu", "sigma"),
    "cauchy": ("centre", "scale"),
    "laplace": ("centre", "scale"),
    "logistic": ("centre", "scale"),
    "weibull": ("shape", "scale"),
    "pareto": ("shape", "minimum"),
    "halfcauchy": ("scale",),
    "exponential": ("mean",),
    "gamma": ("shape", "scale"),
    "invgamma": ("shape", "scale"),
    "beta": ("alpha", "beta"),
    "uniform": ("lower", "upper"),
    "dirichlet": ("a",),
}
"""PyMC keeps some arguments in another form than it takes them, so each is named. A distribution
that is not listed is given by its name alone."""


def independent_priors(model: Any, reading: Reading) -> dict[str, Univariate]:
    """Each parameter's prior, as a batch of one. It is undefined where it depends on another, or
    a transform restricts it."""
    laws: dict[str, Univariate] = {}
    for parameter in reading.parameters:
        shape = (1, *[parameter.size] * bool(parameter.labels))
        laws[parameter.name] = Normal(*np.full((2, *shape), np.nan))
        if parameter.derived or (recipe := recipe_of(model[parameter.name])).lacking():
            continue
        if not (recipe.parts or rvs_in_graph(recipe.own) or parameter.name in reading.restricted):
            own = reading.shapes[parameter.name]
            given = (np.broadcast_to(_numbers(x), own).reshape(shape) for x in recipe.own)
            laws[parameter.name] = recipe.law(each.astype(float) for each in given)
    return laws


def _numbers(argument: Any) -> Array:
    with PYTENSOR:
        return argument.data if hasattr(argument, "data") else argument.eval(mode="FAST_COMPILE")


def prior_in_words(model: Any, data_potentials: tuple[str, ...]) -> str:
    with PYTENSOR, quiet_pymc():
        limits = {name: _restriction(x) for name, x in restricting_transforms(model).items()}
        parts = [
            f"{rv.name} ~ {_distribution(rv, model)}{limits.get(rv.name, '')}"
            for rv in model.free_RVs
        ]
    own = [each.name for each in model.potentials if each.name not in data_potentials]
    return "; ".join([*parts, *(f"times the Potential {name}" for name in own)])


def _restriction(transform: Any) -> str:
    name = getattr(transform, "transform_list", [transform])[-1].name
    return ", ordered" if name == "ordered" else f", restricted by the transform {name}"


def _distribution(rv: Any, model: Any) -> str:
    op = rv.owner.op
    name = str(getattr(op, "_print_name", [""])[0])
    if not name[:1].isupper():
        name = type(op).__name__.strip("_").removesuffix("RV")
    if op.name not in ARGUMENTS:
        return name
    given = zip(ARGUMENTS[op.name], op.dist_params(rv.owner), strict=True)
    return f"{name}({', '.join(f'{key} = {_value(x, model)}' for key, x in given if key)})"


def _value(argument: Any, model: Any) -> str:
    if parents := rvs_in_graph(argument):
        plain = argument.owner.inputs[0] if "ExpandDims" in str(argument.owner.op) else argument
        names = ", ".join(rv.name for rv in model.basic_RVs if rv in parents)
        return plain.name if plain in parents else f"f({names})"
    values = np.ravel(_numbers(argument))
    shown = [f"{value:.6g}" for value in values[:4]] + ["…"] * (len(values) > 4)
    return shown[0] if (values == values[0]).all() else f"[{', '.join(shown)}]"
