"""One group of a fit: its rows, prior, answers, textbook model and posterior draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.commands.inputs.request import Request
from workbench.core import (
    Array,
    Belief,
    InputError,
    Statistics,
    Values,
    limits,
    quietly,
)
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import blocks, concatenate, repeat, single, take
from workbench.data.dataset import Sample
from workbench.methods.bayes import BAYES, BayesFit
from workbench.methods.draws import Draws, draws_of
from workbench.methods.mcmc.model import build_model, sampler_inputs, with_fast_density
from workbench.methods.mcmc.sampling import MCMC, McmcFit
from workbench.methods.mcmc.textbook import add_to, textbook_model
from workbench.methods.method import Method

from .analysis import Analysis
from .answers import Answer
from .options import FitOptions

CELLS_AT_ONCE = 2**23
MANY_GROUPS = 120


@dataclass(frozen=True)
class FittedGroup:
    analysis: Analysis
    index: int

    def share_of(self, draws: int) -> int:
        """Very many groups share the draws that `MANY_GROUPS` would take."""
        return math.ceil(draws * min(MANY_GROUPS / self.analysis.among, 1))

    @property
    def name(self) -> str:
        return list(self.analysis.request.dataset.samples)[self.index]

    @property
    def prefix(self) -> str:
        """Neither PyMC nor NetCDF takes a slash in a name, and PyMC gives colons a meaning."""
        return self.name.replace("/", "∕").replace(":", "∶")

    @property
    def family(self) -> Any:
        return self.analysis.problem.model

    @property
    def options(self) -> FitOptions:
        return self.analysis.options

    @property
    def sample(self) -> Sample:
        return self.analysis.samples[self.index]

    @cached_property
    def data(self) -> Statistics:
        return single(self.analysis.data, self.index)

    @cached_property
    def request(self) -> Request:
        """With the priors that this group gets."""
        return self.analysis.request.for_data(self.data)

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {k: self.analysis.answer(fit, self.index) for k, fit in self.analysis.fits.items()}

    def status(self, method: Method[Any]) -> str:
        return self.analysis.problem.solved(method).status[self.index].name

    def point(self) -> Values | None:
        """The values that were given, or else ML's, if there are any."""
        method = self.analysis.point
        if not method.applies(self.family) or self.status(method) == "undefined":
            return None
        return single(self.analysis.problem.solved(method).estimate.values, self.index)

    @property
    def prior(self) -> Belief:
        problem = self.analysis.problem
        if problem.stated_prior is None:
            raise InputError(f"{self.family.name} takes no prior, so it has no PyMC model.")
        return single(repeat(problem.prior, len(problem.data.n)), self.index)

    @cached_property
    def rows(self) -> Array:
        return self.sample.one_by_one()

    @property
    def rows_for_prior(self) -> Array:
        """Past the limit on rows, a shipped prior is served as well by a few."""
        few = self.sample.weights.sum() <= limits.SIMULATED_ROWS
        return self.rows if few else self.sample.observations[:100]

    @cached_property
    def model(self) -> Any:
        """The textbook one, if any."""
        if not self.family.has_textbook_model:
            return None
        return textbook_model(self.family, self.prior, self.rows_for_prior)

    def is_discrete(self, outcome: str) -> bool:
        if self.model is None:
            return bool(getattr(self.family.outline.shown(None)[0], "discrete", False))
        named = [rv for rv in self.model.observed_RVs if rv.name == outcome]
        return all("int" in rv.dtype for rv in named or self.model.observed_RVs)

    def fit(self, method: Method[Any]) -> BayesFit | McmcFit:
        if method == BAYES and not BAYES.applies(self.family):
            raise InputError(f"{self.family.name} has no exact posterior to draw from.")
        if method == MCMC and not self.analysis.asked(MCMC):
            raise InputError("This fit has no MCMC draws. Fit it with mcmc among the methods.")
        found = self.analysis.problem.solved(method)
        if (outcome := found.status[self.index]).name == "undefined":
            where = f" for {self.name}" * bool(self.name)
            raise InputError(f"There are no posterior draws{where}. {outcome.reason}")
        return found

    def rng(self, purpose: str) -> np.random.Generator:
        place = np.frombuffer(self.name.encode(), np.uint8).tolist()
        return stream(self.options.seed, purpose, *place)

    def draws(self, method: Method[Any], each: int) -> Draws:
        return draws_of(
            self.analysis.problem, self.fit(method), self.index, each, self.rng("draws")
        )

    @quietly
    def in_blocks(self, work: Callable[[Values], Values], values: Values, rows: Array) -> Values:
        """A few draws at a time, since a row may be set against every parameter."""
        count, width = len(next(iter(values.values()))), rows.size * self.family.dimension
        parts = blocks(count, CELLS_AT_ONCE // max(width, 1))
        return concatenate([work(take(values, part)) for part in parts])


def pymc_model(groups: list[FittedGroup], fast: bool) -> Any:
    """With several groups, variables have names such as `A::mean`."""
    import pymc as pm

    first, prior = groups[0], groups[0].prior
    if fast or not first.family.has_textbook_model:
        family = with_fast_density(first.family)
        analyses = dict.fromkeys(group.analysis for group in groups)
        inputs = [sampler_inputs(a.problem.model, a.problem.prior, a.data) for a in analyses]
        stack = concatenate(inputs)
        return build_model(family, stack if groups[1:] else single(stack, first.index))
    if len(groups) == 1:
        return textbook_model(first.family, prior, first.rows)
    whole = pm.Model(model=None)
    for group in groups:
        add_to(whole, textbook_model(group.family, group.prior, group.rows), group.prefix)
    return whole


def file_order(groups: list[FittedGroup], repeated: bool) -> Array | None:
    """What puts the groups' rows, one after another, back in the order of their file."""
    places = [
        rows.repeat(group.sample.weights.astype(int)) if repeated else rows
        for group in groups
        if (rows := group.sample.rows) is not None
    ]
    return np.concatenate(places).argsort(kind="stable") if len(places) == len(groups) else None
