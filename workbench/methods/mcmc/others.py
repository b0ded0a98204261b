"""Samplers other than the stacked one, each run on one data set."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Bayesian,
    Belief,
    InputError,
    Model,
    Statistics,
)
from workbench.core.arrays.chains import Chains
from workbench.core.errors import missing_extra
from workbench.core.layouts import Arguments
from workbench.methods.method import Tuning

from .model import build_model, sampler_inputs, with_fast_density
from .own_sampler import Attempt
from .sampling import sampler_of
from .textbook import as_parameters, textbook_model

ADVI_STEPS = 30_000
IN_JAX = ("numpyro", "blackjax")


@dataclass(frozen=True)
class OneFit:
    family: Bayesian[Any, Any]
    prior: Belief
    observations: Array
    data: Statistics
    tuning: Tuning
    seed: int
    textbook: bool = False
    """Whether the model is the one that a textbook writes, or else the family's fast density."""

    def model(self) -> Any:
        if self.textbook:
            return textbook_model(self.family, self.prior, self.observations)
        family = with_fast_density(self.family)
        return build_model(family, sampler_inputs(family, self.prior, self.data))

    def chains(self, posterior: Mapping[str, Any]) -> Chains:
        """From draws of shape (chains, draws, ...)."""
        values = as_parameters(self.family.free_parameters, posterior)
        return Chains.from_values(self.family.parameters, self.family.labelled(values, self.data))


@dataclass(frozen=True)
class Sampled:
    chains: Chains
    seconds: float
    diverged: bool = False


type Sampler = Callable[[OneFit], Sampled]


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    """The study reports convergence itself, once, and PyMC would for every fit."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _require_whole(done: Mapping[str, int], **wanted: int) -> None:
    """PyMC catches an interrupt, and returns what it has so far."""
    if any(done[name] < count for name, count in wanted.items()):
        raise KeyboardInterrupt


def _nutpie(problem: OneFit) -> Sampled:
    return _pm_sample(problem, nuts="nutpie") if problem.textbook else _workbenchs_own(problem)


def _workbenchs_own(problem: OneFit) -> Sampled:
    draw = sampler_of(problem.family).draw
    attempt = Attempt(problem.family, problem.prior, problem.data, problem.tuning, problem.seed)
    draw(replace(attempt, tuning=replace(problem.tuning, draws=8, tune=20)))  # compiles, untimed
    start = time.perf_counter()
    chains, (statistics,) = draw(attempt)
    return Sampled(chains, time.perf_counter() - start, bool(statistics["diverging"].any()))


def _compiled(step: Any, model: Any) -> Any:
    """Numba compiles at the first call, which would count as sampling. So take a step, undone."""
    state = step.sampling_state
    step.step(model.initial_point())
    step.sampling_state = state
    return step


def _pm_sample(problem: OneFit, step: str | None = None, nuts: str = "pymc") -> Sampled:
    import pymc as pm

    tuning = problem.tuning
    with _quiet_pymc(), problem.model() as model:
        options: dict[str, Any] = {"step": _compiled(getattr(pm, step)(), model)} if step else {}
        # The default needs one JAX device a chain.
        on_one_device = {"nuts": {"chain_method": "vectorized"}} if nuts in IN_JAX else {}
        trace = pm.sample(
            draws=tuning.draws,
            tune=tuning.tune,
            chains=tuning.chains,
            cores=1,
            random_seed=problem.seed,
            nuts_sampler=nuts,
            progressbar=False,
            compute_convergence_checks=False,
            **(options or {"target_accept": tuning.target_accept}),
            **on_one_device,
        )
    _require_whole(trace["posterior"].sizes, chain=tuning.chains, draw=tuning.draws)
    diverged = "diverging" in trace["sample_stats"] and bool(
        trace["sample_stats"]["diverging"].any()
    )
    seconds = (trace["posterior"].attrs | trace["sample_stats"].attrs)["sampling_time"]
    return Sampled(problem.chains(trace["posterior"]), seconds, diverged)


def _from_a_wide_start(problem: OneFit) -> Any:
    """The same posterior, under a wide Student t prior over the model's own coordinates."""
    import pymc as pm
    from pytensor.graph.replace import graph_replace

    model = problem.model()
    reported = [parameter.name for parameter in problem.family.free_parameters]
    outputs = [model.logp(), *model.replace_rvs_by_values([model[name] for name in reported])]
    point = model.initial_point()
    with pm.Model(model=None) as widened:
        wide = {"nu": 4, "mu": 0, "sigma": 3}
        swaps = {
            value: pm.StudentT(f"start_{value.name}", **wide, shape=point[value.name].shape)
            for value in model.value_vars
        }
        log_density, *parameters = graph_replace(outputs, swaps)
        start_density = sum(pm.logp(pm.StudentT.dist(**wide), x).sum() for x in swaps.values())
        pm.Potential("target", log_density - start_density)
        for name, parameter in zip(reported, parameters, strict=True):
            pm.Deterministic(name, parameter)
    return widened


def _smc(problem: OneFit) -> Sampled:
    """SMC starts from the prior, and neither an improper one nor a fast density has any draws."""
    import pymc as pm

    drawable = problem.textbook and problem.prior.proper()[0]
    model = problem.model() if drawable else None
    with _quiet_pymc(), model if model and not model.potentials else _from_a_wide_start(problem):
        start = time.perf_counter()
        trace = pm.sample_smc(
            draws=problem.tuning.draws,
            chains=problem.tuning.chains,
            cores=1,
            random_seed=problem.seed,
            progressbar=False,
            compute_convergence_checks=False,
        )
    return Sampled(problem.chains(trace["posterior"]), time.perf_counter() - start)


def _advi(problem: OneFit) -> Sampled:
    """Mean-field ADVI. Its independent draws are dealt into chains."""
    import pymc as pm

    shape = problem.tuning.chains, problem.tuning.draws
    with _quiet_pymc(), problem.model():
        start = time.perf_counter()
        approximation = pm.fit(ADVI_STEPS, "advi", random_seed=problem.seed, progressbar=False)
        _require_whole({"step": len(approximation.hist)}, step=ADVI_STEPS)
        posterior = approximation.sample(shape[0] * shape[1], random_seed=problem.seed)["posterior"]
    dealt = {name: v.values.reshape(*shape, *v.shape[2:]) for name, v in posterior.items()}
    return Sampled(problem.chains(dealt), time.perf_counter() - start)


SAMPLERS: dict[str, Sampler] = {
    "nutpie": _nutpie,
    "hmc": _workbenchs_own,
    "nuts": _pm_sample,
    "metropolis": partial(_pm_sample, step="Metropolis"),
    "slice": partial(_pm_sample, step="Slice"),
    "smc": _smc,
    "advi": _advi,
    "numpyro": partial(_pm_sample, nuts="numpyro"),
    "blackjax": partial(_pm_sample, nuts="blackjax"),
}


def built_in(name: str, family: Model, textbook: bool) -> Sampler:
    if name == "numpyro" and find_spec(name) is None:
        raise missing_extra(f"The {name} sampler", "jax")
    if name == "hmc" and sampler_of(family).name != name:
        raise InputError(f"The hmc sampler is for plain PyMC models, which {family.name} is not.")
    if textbook:
        return partial(_on_the_textbook_model, SAMPLERS[name])
    with_fast_density(family)
    return SAMPLERS[name]


def _on_the_textbook_model(sampler: Sampler, problem: OneFit) -> Sampled:
    return sampler(replace(problem, textbook=True))


def users_own(draw: Callable[..., Mapping[str, Any]], problem: OneFit) -> Sampled:
    prior = {
        key: value[0]
        for key, value in problem.prior.for_data(problem.data).hyperparameters().items()
    }
    shape = problem.tuning.chains, problem.tuning.draws
    rows = problem.observations
    if isinstance(problem.family.layout, Arguments) and rows.shape[1:] == (1,):
        rows = rows[:, 0]
    start = time.perf_counter()
    drawn = draw(rows.copy(), prior, *shape, np.random.default_rng(problem.seed))
    seconds = time.perf_counter() - start
    for parameter in problem.family.free_parameters:
        wanted = (*shape, *filter(None, [len(parameter.labels)]))
        if not isinstance(drawn, Mapping) or np.shape(drawn.get(parameter.name, ())) != wanted:
            raise InputError(
                f'The sampler must return a dict whose "{parameter.name}" has the shape {wanted}.'
            )
    return Sampled(problem.chains(drawn), seconds)
