"""The `[truth]` table: the distribution that a study's data come from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import (
    Categorical,
    Conditional,
    Distribution,
    FromSciPy,
    InputError,
    Model,
    Numbers,
    Parameter,
    Parametric,
    Setup,
    Univariate,
    Values,
)
from workbench.core.arrays.records import take
from workbench.core.distributions.mixtures import Blend, UnivariateBlend
from workbench.core.distributions.multivariate import Multivariate
from workbench.core.errors import listed, unknown
from workbench.core.parameters import sorted_by
from workbench.data.truth import Truth, endless_sample
from workbench.verdicts.agreement.density_error import comparable
from workbench.verdicts.agreement.distances import kl_divergence

type FamilyType = type[Parametric[Any]]
type Find = Callable[[str], FamilyType]

NO_ERROR = 1e-6


def truth_categories(given: Mapping[str, Any], model: Any, find: Find) -> tuple[str, ...]:
    if isinstance(parts := given.get("mixture"), list) and parts and isinstance(parts[0], Mapping):
        return truth_categories(parts[0], model, find)
    family = find(given["family"]) if isinstance(given.get("family"), str) else model
    return family.truth_categories(given)


@dataclass(frozen=True)
class _Reader:
    modelled: frozenset[str]
    setup: Setup
    find: Find
    model_type: FamilyType

    def law(self, given: Mapping[str, Any]) -> tuple[Distribution, str]:
        if "mixture" in given:
            return self._mixture(given)
        if "scipy" in given:
            law = from_scipy(given)
            return law, f"scipy.stats.{law.name}({in_words(law.parameters)})"
        family, values = self.member(given)
        numbers = {key: value for key, value in given.items() if key != "family"}
        return take(family.distribution(values), 0), f"{family.name}({in_words(numbers)})"

    def member(self, given: Mapping[str, Any]) -> tuple[Parametric[Any], Values]:
        """In the model's own family, a parameter that the model fixes may be left out."""
        keys = {key: value for key, value in given.items() if key not in ("family", "options")}
        family_type = self.find(given["family"]) if "family" in given else self.model_type
        if not isinstance(given.get("options", {}), Mapping):
            raise InputError("options must be a table, such as { degree = 2 }.")
        setup = self.setup
        if family_type is not self.model_type or "options" in given:
            setup = Setup(setup.categories, options=given.get("options", {}))
        family = family_type.build_truth(setup, keys)
        fixed_away = {p.name for p in family.parameters} - self.modelled
        return family, family.read_values(
            keys if fixed_away & keys.keys() else {**setup.fixed, **keys}
        )

    def _mixture(self, given: Mapping[str, Any]) -> tuple[Distribution, str]:
        parts = given["mixture"]
        if (
            len(given) > 1
            or not isinstance(parts, list)
            or not parts
            or not all(isinstance(part, Mapping) and "weight" in part for part in parts)
        ):
            raise InputError("A mixture is a list of tables, each with a weight, and stands alone.")
        labels = tuple(map(str, range(len(parts))))
        weights = Parameter("weight", lower=0, labels=labels, simplex=1).read(
            [part["weight"] for part in parts]
        )[0]
        laws, names = zip(
            *(self.law({k: v for k, v in part.items() if k != "weight"}) for part in parts),
            strict=True,
        )
        if len({_kind(law) for law in laws}) > 1 or isinstance(laws[0], Categorical | Conditional):
            raise InputError("A mixture's parts must all be counts, all numbers or all vectors.")
        blend = UnivariateBlend if isinstance(laws[0], Univariate) else Blend
        return blend(laws, tuple(weights)), " + ".join(
            f"{w:g} {name}" for w, name in zip(weights, names, strict=True)
        )


def in_words(keys: Mapping[str, Any]) -> str:
    texts = (f"{key} = {value}" for key, value in keys.items())
    return listed(text if len(text) < 90 else text[:85] + "…" for text in texts)


def from_scipy(given: Mapping[str, Any]) -> FromSciPy:
    from scipy import stats

    laws = {
        name: law
        for name, law in vars(stats).items()
        if isinstance(law, stats.rv_continuous | stats.rv_discrete)
    }
    if (name := str(given["scipy"])) not in laws:
        raise unknown("SciPy distribution", name, laws)
    shapes = (laws[name].shapes or "").replace(",", " ").split()
    optional = {"loc": 0} | ({"scale": 1} if isinstance(laws[name], stats.rv_continuous) else {})
    keys = sorted_by(
        [*shapes, *optional],
        optional | {k: v for k, v in given.items() if k != "scipy"},
        f"argument of {name}",
    )
    law = FromSciPy(name, {key: float(Parameter(key).read(value)[0]) for key, value in keys})
    if np.isnan(law.ppf(0.5)):
        raise InputError(f"SciPy's {name} does not allow those arguments.")
    return law


def _kind(law: Any) -> tuple[Any, ...]:
    """What a distribution's observations look like."""
    law = law.parts()[0][1] if isinstance(law, Blend) else law
    if isinstance(law, Conditional):
        return "rows", getattr(law, "labels", None)
    if not isinstance(law, Univariate | Multivariate):
        return (type(law),)
    return (
        getattr(law, "discrete", False),
        len(getattr(law, "labels", ())),
        getattr(law, "dimension", 1),
    )


def read_law(
    given: Mapping[str, Any], find: Find, family: Any = Model, categories: tuple[str, ...] = ()
) -> tuple[Distribution, str]:
    """With its name. `family` is that of a truth that names none."""
    setup = Setup(categories or truth_categories(given, family, find))
    return _Reader(frozenset(), setup, find, family).law(given)


def read_truth(
    given: Mapping[str, Any], model: Model, setup: Setup, find: Find, model_type: FamilyType
) -> Truth:
    reader = _Reader(frozenset(p.name for p in model.parameters), setup, find, model_type)
    law, name = reader.law(given)
    description = f"simulated from {name}"
    if not isinstance(model, Parametric):
        if not comparable(law):
            raise InputError(f"{model.name} needs a continuous truth of one or two columns.")
        return Truth(law, {}, description)
    if not {"mixture", "scipy"} & given.keys():
        family, values = reader.member(given)
        if family == model:
            return Truth(law, values, description)

    if _kind(law) != _kind(model.outline):
        raise InputError(f"{model.name} cannot describe this truth's kind of observation.")
    if (
        isinstance(model.layout, Numbers)
        and isinstance(law, Univariate)
        and law.cdf(model.layout.lower - law.discrete) > 0
    ):
        raise InputError(
            f"The truth gives values below {model.layout.lower:g}, which {model.name} rules out."
        )
    # Maximum likelihood on the whole population minimises the KL divergence from the truth.
    target = model.max_likelihood(endless_sample(model, law), 0.95).values
    if not np.isfinite(floor := float(kl_divergence(law, model.distribution(target))[0])):
        raise InputError(
            f"The truth's tails are too heavy: no {model.name} is at a finite KL divergence from "
            "it."
        )
    return Truth(law, target, description, floor * (floor > NO_ERROR))
