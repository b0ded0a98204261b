"""What the two kinds of study that judge samplers share."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from workbench.core import Array, Belief, Exact, InputError, Statistics
from workbench.core.errors import unknown
from workbench.core.randomness import stream
from workbench.core.records import concatenate, take
from workbench.methods import others
from workbench.methods.diagnostics import diagnose_chains
from workbench.methods.mcmc import McmcFit, summarise

from .cases import Case, Finder, require_drawable
from .config import Config, Names
from .family_study import FamilyStudy
from .study import Task


class SamplerConfig(Config):
    samplers: Names = ("nutpie",)


class SamplerStudy[C: SamplerConfig](FamilyStudy[C]):
    def __init__(self, case: Case[C], finder: Finder) -> None:
        super().__init__(case, finder)
        if case.prior is None:
            raise InputError(f"{case.family.name} takes no prior, so there is nothing to sample.")
        require_drawable(case.config)
        self.prior: Belief = case.prior
        self._samplers: dict[str, others.Sampler] = {}
        sampler: others.Sampler
        for name in case.config.samplers:
            if ".py:" in name:
                path, _, function = name.rpartition(":")
                label = f"{Path(path).stem}.{function}"
                sampler = partial(others.users_own, finder.function(name))
            elif name in others.SAMPLERS:
                label, sampler = name, others.built_in(name, case.family)
            else:
                raise unknown("sampler", name, [*others.SAMPLERS, "FILE.py:FUNCTION"])
            if label in self._samplers:
                raise InputError(f"samplers names {label} twice.")
            self._samplers[label] = sampler

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(self._samplers)

    @property
    def samplers(self) -> tuple[str, ...]:
        return self.methods

    def reduce(self, samples: Iterable[Array]) -> Statistics:
        return concatenate([self.family.statistics(x[None], np.ones((1, len(x)))) for x in samples])

    def sample_each(
        self, task: Task, samples: list[Array], data: Statistics
    ) -> tuple[McmcFit, Array]:
        """The fits, with no retries, and the seconds that each took."""
        sampler = self._samplers[self.methods[task.variant]]
        seeds = stream(self.config.seed, "mcmc", *task.place).integers(2**31, size=task.fits)
        runs = [
            sampler(
                others.Problem(
                    self.family,
                    self.prior,
                    x,
                    take(data, slice(at, at + 1)),
                    self.config.mcmc.tuning,
                    int(seed),
                )
            )
            for at, (x, seed) in enumerate(zip(samples, seeds, strict=True))
        ]
        chains = concatenate([run.chains for run in runs])
        posterior = (
            self.family.posterior(self.prior.for_data(data), data)
            if isinstance(self.family, Exact)
            else None
        )
        diverged = np.array([run.diverged for run in runs])
        fit = summarise(
            self.family,
            chains,
            diagnose_chains(chains),
            posterior,
            self.config.level,
            diverged,
        )
        return fit, np.array([run.seconds for run in runs])
