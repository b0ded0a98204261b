"""`diagnose`: a run's sampler health, and ArviZ's view of any one fit."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.core import InputError
from workbench.core.arrays.randomness import stream
from workbench.core.errors import unknown
from workbench.methods.mcmc.trace import to_datatree
from workbench.reporting.health import health_in_a_terminal
from workbench.store.folder import Folder
from workbench.store.stored import Stored
from workbench.store.tables.health import Health
from workbench.studies.experiment import KINDS
from workbench.text.blocks import Block, Paragraph

from .inputs.catalogue import ModelSpec
from .outputs.display import Displayed
from .reopened import reopened


@dataclass(frozen=True, repr=False)
class Diagnosis(Displayed):
    description: list[Block]
    fits: Any = None
    """For a whole run: a DataFrame with one row a sampled fit, the worst first."""
    trace: Any = None
    """For one fit: its DataTree, ArviZ's summary of it, and the plots that were written."""
    summary: Any = None
    plots: tuple[Path, ...] = ()

    def blocks(self) -> list[Block]:
        return self.description


def diagnose(
    path: str | os.PathLike[str],
    n: int | None = None,
    replicate: int | None = None,
    prior: str | None = None,
    *,
    where: Mapping[str, str] | None = None,
    method: str | None = None,
    alone: bool = False,
    model: ModelSpec | None = None,
) -> Diagnosis:
    """With no fit picked, the health of the whole run.

    A fit whose trace was not kept is replayed in its original stack, or with `alone` sampled anew
    by itself. Replaying a family or a sampler from a file needs that file as `model`.
    """
    stored = Stored(Folder(path))
    stored.require_finished()
    methods = stored.sampled_methods()
    labels = dict(where or {}) | ({} if prior is None else {"prior": prior})
    is_study = stored.manifest.kind in KINDS
    if is_study and not (labels or alone or method) and n is None and replicate is None:
        health = Health(stored)
        return Diagnosis(health_in_a_terminal(stored, health), fits=health.table.to_pandas())

    from workbench.views._arviz import summary_table, write_diagnostic_plots

    method, replicate = method or methods[0], replicate or 0
    if method not in methods:
        raise unknown("sampler", method, methods)
    case = stored.find_case(labels)
    n = stored.find_size(case, n)
    if not (alone or (replicate and not is_study)) and (
        stored.has_trace(case, method, n, replicate) or not is_study
    ):
        trace, origin = stored.trace(case, method, n, replicate), "the stored trace"
    else:
        trace, origin = _replay(stored, case, method, n, replicate, alone, model)
    name = f"case{case}-{method}-n{n}-replicate{replicate}{'-alone' * alone}"
    with stored.folder.locked():
        plots = write_diagnostic_plots(stored.folder, name, trace)
    summary, table = summary_table(trace, stored.manifest.cases[case].level)
    picked = [f"{key} {value}" for key, value in stored.manifest.cases[case].labels.items()]
    heading = ", ".join([f"n = {n:,}", f"replicate {replicate}", *picked])
    description: list[Block] = [Paragraph(f"{heading}: {origin}."), table]
    description += [Paragraph(f"Wrote {plot}") for plot in plots]
    return Diagnosis(description, trace=trace, summary=summary, plots=plots)


def _replay(
    stored: Stored,
    case: int,
    method: str,
    n: int,
    replicate: int,
    alone: bool,
    model: ModelSpec | None,
) -> tuple[Any, str]:
    manifest = stored.manifest
    if manifest.kind not in KINDS:
        raise InputError(
            f"A {manifest.kind} folder keeps replicate 0's traces and cannot replay others."
        )
    uppers = [f"upper:{column}" for column in manifest.cases[case].columns]
    fits = stored.fits_of(case, method, ["status", "reason", *uppers]).filter(n=n)
    if not 0 <= replicate < len(fits):
        raise InputError(f"Replicates run from 0 to {len(fits) - 1}; there is no {replicate}.")
    _, _, status, reason, *before = fits.row(replicate)
    if status == "undefined":
        raise InputError(f"That fit was not sampled. {reason}")
    experiment, _ = reopened(stored, model)
    study = experiment.studies[case]
    (sampler,) = (each for each in study.case.methods if each.name == method)
    task = next(
        task
        for task in study.tasks()
        if n in task.sizes and replicate in task.replicates and sampler in study.methods_of(task)
    )
    if alone:
        (trial,) = study.trials(task.alone(n, replicate))
        problem = replace(trial.problem, rng=stream(study.config.seed, "alone", case, n, replicate))
        origin = "a new fit of the same data, sampled alone; not the draws that were scored"
        return to_datatree(problem.solved(sampler), 0), origin
    (trial,) = study.trials(task)
    with threadpool_limits(1):
        fit, index = trial.solved(sampler), trial.index(n, replicate)
    origin = f"replayed in its stack of {task.fits}, with the very draws that were scored"
    if not np.array_equal(before, fit.numbers["upper"][index]):
        origin = (
            "replayed, but the draws differ from those scored: the packages or the machine have "
            "changed"
        )
    return to_datatree(fit, index), origin
