"""What the folder of a fit holds beside its numbers: curves, figures and traces."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from workbench.commands.criticism.figures import ranking_drawings
from workbench.commands.criticism.tree import trace_netcdf
from workbench.commands.outputs.report import Report
from workbench.core import InputError, quietly
from workbench.data.sources import GivenWithStates
from workbench.measures.trial import Trial
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.mcmc.trace import to_netcdf
from workbench.store.case_result import CaseResult
from workbench.store.folder import TRACE
from workbench.store.manifest import CaseRecord
from workbench.store.stored import trace_file
from workbench.store.tables.curves import Curves
from workbench.store.tables.health import FitHealth
from workbench.views.canvas import Drawing, Figure
from workbench.views.record import describe_case
from workbench.views.view import VIEWS, Scene

from .answers import McmcAnswer
from .chosen_figures import ON_REQUEST, asked_for, chosen_figures
from .figures import fit_drawings
from .group import FittedGroup
from .result import FitResult

MOST_PICTURED_GROUPS = 6


class FitReport(Report[FitResult]):
    def pictured(self) -> list[tuple[CaseRecord, Curves]]:
        groups = self.result._groups[:MOST_PICTURED_GROUPS]
        pictured = [_pictured(group) for group in groups]
        cases = [CaseResult(record, partial(Curves, curves)) for record, curves in pictured]
        if asked := {*asked_for(groups[0].options)}:
            for name in sorted(asked - {each.view for each in self.drawings(cases)}):
                VIEWS[name].report_left_out()
        return pictured

    def plot(self, view: str | None, *paper: Any) -> Figure:
        group = self.result._groups[0]
        chosen = [each.view for each in chosen_figures(group.analysis.case, group.options)]
        if view in ON_REQUEST and view not in chosen:
            raise InputError(f'The {view} figure is drawn on request. Give fit figures="{view}".')
        return super().plot(view, *paper)

    def drawings(self, cases: list[CaseResult]) -> Iterable[Drawing]:
        result, own = self.result, fit_drawings(self.result, cases)
        if not result.loo:
            return own
        name = next(iter(result.models))
        own = (replace(each, title=f"{name}: {each.title}") for each in own)
        return [*ranking_drawings(result.loo), *own]

    def sampler(self) -> str | None:
        return next((each.mcmc.sampler for each in self.result._each.values() if each.mcmc), None)

    def _chains(self) -> Iterator[tuple[int, int, McmcAnswer]]:
        """Each sampled group's place, size and answer."""
        for case, each in enumerate(self.result._each.values()):
            if each.mcmc and each.mcmc.status != "undefined":
                yield case, each.n, each.mcmc

    def traces(self) -> dict[str, bytes]:
        names = chain([TRACE], (f"traces/model{place}.nc" for place in count(2)))
        trees = zip(names, self.result.models.values() or [self.result], strict=False)
        whole = {name: file for name, fit in trees if (file := trace_netcdf(fit._groups))}
        return whole | {
            trace_file(case, MCMC.name, n): to_netcdf(*answer.source)
            for case, n, answer in self._chains()
        }

    def sampled(self) -> list[FitHealth]:
        return [_health(*each) for each in self._chains()]


def _health(case: int, n: int, mcmc: McmcAnswer) -> FitHealth:
    each = [[p.r_hat, p.ess_bulk, p.ess_tail] for p in mcmc.parameters.values()]
    r_hat, *ess = np.array(each, float).T
    worst = np.fmax.reduce(r_hat), *map(np.fmin.reduce, ess)
    numbers = *worst, mcmc.retries, mcmc.stack_divergences
    return FitHealth._make([case, MCMC.name, mcmc.status, mcmc.check, n, 0, *numbers, mcmc.reason])


def _pictured(group: FittedGroup) -> tuple[CaseRecord, Curves]:
    analysis, name, n = group.analysis, group.name, int(group.data.n[0])
    figures, labels = chosen_figures(analysis.case, group.options), {"group": name} if name else {}
    case = replace(analysis.case, sizes=(n,), labels=labels, priors=group.request.priors)
    if (states := group.request.states) and name in states.samples:
        case = replace(case, source=GivenWithStates(states.samples[name].observations[:, 0]))
    trial = Trial(case, analysis.problem, case.methods)
    scene = Scene(trial, group.index, n, lambda: group.sample, Curves(), figures)
    for figure in figures:
        if (view := VIEWS[figure.view]).applies(case):
            quietly(view.store)(scene)
    return describe_case(case), scene.curves
