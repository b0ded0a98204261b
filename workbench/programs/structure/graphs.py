"""A model's densities as PyTensor graphs whose inputs are the constants that its outline leaves
open. A position is the free variables on the unconstrained scale, side by side."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.distributions.censored import CensoredRV
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import compile as compile_random
from pymc.pytensorf import reseed_rngs
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors, graph_inputs
from pytensor.tensor.random.type import RandomType

from workbench.core import Array

from .function import PYTENSOR
from .outline import Outline, outputs_of, value_of
from .restrictions import restricted_sampler, restricting_transforms


def quiet_pymc() -> warnings.catch_warnings:
    """PyMC warns of things that are either refused by name here or handled."""
    return warnings.catch_warnings(action="ignore")


class Graphs:
    def __init__(
        self, model: Any, outline: Outline, data_potentials: Sequence[str], derived: Sequence[str]
    ) -> None:
        self.inputs = [pt.tensor(dtype=v.dtype, shape=v.shape) for v in outline.inputs.values()]
        self.is_whole = outline.is_whole
        swaps = dict(zip(outline.inputs, self.inputs, strict=True))
        self._generators = []
        for leaf in graph_inputs(outputs := outputs_of(model)):
            if isinstance(leaf.type, RandomType):
                swaps[leaf] = pytensor.shared(np.random.default_rng(0))
                self._generators.append(swaps[leaf])
            elif isinstance(leaf, SharedVariable) and leaf not in swaps:
                swaps[leaf] = pt.constant(np.array(value_of(leaf)), dtype=leaf.dtype)
        twin = dict(zip(outputs, clone_replace(outputs, swaps), strict=True))

        self.free = [twin[rv] for rv in model.free_RVs]
        self.observed = [twin[rv] for rv in model.observed_RVs]
        self.derived = [twin[model[name]] for name in derived]
        self._observations = {twin[rv]: twin[model.rvs_to_values[rv]] for rv in model.observed_RVs}
        self._transforms = {twin[rv]: model.rvs_to_transforms[rv] for rv in model.free_RVs}
        self._prior_terms = [twin[p] for p in model.potentials if p.name not in data_potentials]
        self._data_terms = [twin[model[name]] for name in data_potentials]
        self.names = [rv.name for rv in model.free_RVs]
        self.term_names = [*(rv.name for rv in model.observed_RVs), *data_potentials]

        self.coordinates = [value.type(value.name) for value in model.value_vars]
        self.values = [rv.type(rv.name) for rv in model.free_RVs]
        point = model.initial_point(0)
        self.coordinate_shapes = [point[value.name].shape for value in model.value_vars]
        self.dimension = sum(map(np.size, point.values()))
        self._restricted = {name: twin[model[name]] for name in restricting_transforms(model)}
        self._by_rejection: dict[str, Callable[..., Array]] = {}
        self._simulators: dict[tuple[str, ...], Callable[..., list[Array]]] = {}

    def _mapping(self, unconstrained: bool) -> dict[str, Any]:
        given = self.coordinates if unconstrained else self.values
        return {
            "rvs_to_values": dict(zip(self.free, given, strict=True)) | self._observations,
            "rvs_to_transforms": dict.fromkeys([*self.free, *self.observed])
            | (self._transforms if unconstrained else {}),
        }

    def expressed(self, outputs: Sequence[Any], unconstrained: bool) -> list[Any]:
        """As functions of `coordinates`, or else of `values`."""
        return replace_rvs_by_values(list(outputs), **self._mapping(unconstrained))

    def log_terms(self, unconstrained: bool) -> tuple[Any, list[Any]]:
        """The log prior, with its Jacobian on the unconstrained scale, and the log-likelihood's
        terms. The likelihood never has a Jacobian."""
        variables = [*self.free, *self.observed]
        with PYTENSOR, quiet_pymc():
            terms = transformed_conditional_logp(variables, **self._mapping(unconstrained))
        count = len(self.free)
        prior = terms[:count] + self.expressed(self._prior_terms, unconstrained)
        likelihood = terms[count:] + self.expressed(self._data_terms, unconstrained)
        return pt.add(0.0, *(term.sum() for term in prior)), likelihood

    def absent_from_likelihood(self) -> list[str]:
        """The free variables, such as a hierarchy's top level, that only priors depend on."""
        used = set(ancestors([*self.observed, *self._data_terms], self.free))
        return [rv.name for rv in self.free if rv not in used]

    def is_censored(self) -> bool:
        """Whether what is seen may differ from what is predicted."""
        return bool(self._data_terms) or any(
            isinstance(rv.owner.op, CensoredRV) for rv in self.observed
        )

    def has_binary_outcome(self) -> bool:
        return any(rv.owner.op.name in ("bernoulli", "binomial") for rv in self.observed)

    def transformed(self) -> list[Any]:
        """The free variables on the unconstrained scale."""
        return [
            transform.forward(rv, *rv.owner.inputs) if transform else rv
            for rv, transform in self._transforms.items()
        ]

    def simulate(
        self, inputs: Sequence[Array], truth: Mapping[str, Array], rng: np.random.Generator
    ) -> tuple[list[Array], list[Array]]:
        """The free variables, drawn from the prior where `truth` lacks them, and then the observed
        ones."""
        with PYTENSOR:
            lacking = [name for name in self._restricted if name not in truth]
            truth = {**truth, **{name: self._rejecting(name)(rng, *inputs) for name in lacking}}
            if (names := tuple(truth)) not in self._simulators:
                self._simulators[names] = self._simulator(names)
            reseed_rngs(self._generators, int(rng.integers(2**63)))
            drawn = self._simulators[names](*inputs, *truth.values())
        return drawn[: len(self.free)], drawn[len(self.free) :]

    def _rejecting(self, name: str) -> Callable[..., Array]:
        if name not in self._by_rejection:
            rv = self._restricted[name]
            with quiet_pymc():
                self._by_rejection[name] = restricted_sampler(rv, self._transforms[rv], self.inputs)
        return self._by_rejection[name]

    def _simulator(self, names: tuple[str, ...]) -> Callable[..., list[Array]]:
        places = [self.names.index(name) for name in names]
        swaps = {self.free[place]: self.values[place] for place in places}
        with quiet_pymc():
            return compile_random(
                [*self.inputs, *swaps.values()],
                clone_replace([*self.free, *self.observed], swaps),
                mode="FAST_COMPILE",
                on_unused_input="ignore",
            )
