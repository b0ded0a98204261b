"""What the two kinds of study that judge samplers share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from workbench.core import InputError, Model
from workbench.core.arrays.records import concatenate
from workbench.core.errors import unknown
from workbench.data.dataset import Sample
from workbench.data.settings import Names
from workbench.measures.trial import Case, Trial
from workbench.methods.mcmc.one_by_one import sampler_method
from workbench.methods.mcmc.others import SAMPLERS, built_in, users_own
from workbench.methods.mcmc.sampling import sampler_of
from workbench.methods.method import Method
from workbench.studies.cases.builder import Finder, require_drawable
from workbench.studies.config import Config
from workbench.studies.study import Study
from workbench.studies.tasks import Task, Width, tiled


class SamplerConfig(Config):
    samplers: Names | None = None


class SamplerStudy[C: SamplerConfig](Study[C]):
    """Each task has one sampler, its variant."""

    also_sampled: ClassVar[tuple[str, ...]] = ()
    """The samplers that run by default, beside the one that the model is fitted with."""

    def prepared(self, case: Case, finder: Finder) -> Case:
        if case.prior is None:
            raise InputError(f"{case.model.name} takes no prior, so there is nothing to sample.")
        require_drawable(self.config)
        names = self.config.samplers or dict.fromkeys(
            [sampler_of(case.model).name, *self.also_sampled]
        )
        textbook = self.on_textbook_model(case.model)
        methods = [_sampler(name, case.model, finder, textbook) for name in names]
        for method in methods:
            if methods.count(method) > 1:
                raise InputError(f"samplers names {method.name} twice.")
        return replace(case, methods=tuple(methods))

    def on_textbook_model(self, model: Model) -> bool:
        """Or else on the family's fast density."""
        return not sampler_of(model).stacks

    def width(self, method: Method[Any]) -> Width:
        return lambda n: 1

    def tasks(self) -> Iterator[Task]:
        sizes, replicates = self.case.sizes, self.config.replicates
        for variant, method in enumerate(self.case.methods):
            yield from tiled(self.index, sizes, replicates, self.width(method), variant)

    def methods_of(self, task: Task) -> tuple[Method[Any], ...]:
        return (self.case.methods[task.variant],)

    def grown_through(self, task: Task) -> tuple[int, ...]:
        return ()

    def trials(self, task: Task) -> Iterator[Trial]:
        model, source = self.case.model, self.case.source
        rows = [source.observations(r, n) for n in task.sizes for r in task.replicates]
        data = concatenate([Sample(each, np.ones(len(each))).statistics(model) for each in rows])
        yield self.trial(task, data, *rows)


def _sampler(name: str, model: Model, finder: Finder, textbook: bool) -> Method[Any]:
    if ".py:" in name:
        path, _, function = name.rpartition(":")
        own = partial(users_own, finder.function(name))
        return sampler_method(f"{Path(path).stem}.{function}", own)
    if name not in SAMPLERS:
        raise unknown("sampler", name, [*SAMPLERS, "FILE.py:FUNCTION"])
    return sampler_method(name, built_in(name, model, textbook))
