"""Run an experiment into a results folder, or resume it there."""

import time
import tomllib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import psutil
import tomli_w
from threadpoolctl import threadpool_limits

from workbench.core.errors import UnfinishedRun
from workbench.store.folder import CONFIG, REPORT, SUMMARY, Folder, WriteError
from workbench.store.manifest import Manifest
from workbench.store.stored import case_of, curves_file, fits_file, trace_file
from workbench.store.tables.summarise import summarise, write_summary
from workbench.studies.experiment import Experiment
from workbench.studies.memory import memory_for_draws
from workbench.studies.study import Study

from .cluster import ClusterLost, connect, run_on_cluster
from .jobs import Failure, Files, Job
from .pool import LocalPool

type Progress = Callable[[int, int], None]
"""Called with the number of fits done and their total."""


def run_experiment(
    experiment: Experiment,
    manifest: Manifest,
    folder: Folder,
    *,
    processes: int,
    scheduler: str | None,
    overwrite: bool,
    with_report: bool,
    config_is_source: bool,
    progress: Progress,
) -> None:
    """`config_is_source` says that the folder's own `config.toml` is the file being run."""
    jobs = [Job(study, task) for study in experiment.studies for task in study.tasks()]
    manifest.tasks = [job.task.name for job in jobs]
    manifest.config = tomli_w.dumps(experiment.resolved_config())
    keep = CONFIG if config_is_source or _holds_config(folder, manifest.config) else ""
    names = [SUMMARY, *[CONFIG] * (not keep), *[REPORT] * with_report]
    names += [name for job in jobs for name in _tables(job) + _traces(job)]
    cluster = connect(scheduler) if scheduler else nullcontext()
    with cluster as client, folder.claimed(manifest, names, overwrite, keep) as earlier:
        pending = [job for job in jobs if not (earlier and _is_done(folder, job))]
        total = sum(job.task.fits for job in jobs)
        done = total - sum(job.task.fits for job in pending)
        progress(done, total)

        def receive(job: Job, outcome: Files | Failure) -> None:
            nonlocal done
            if isinstance(outcome, Failure):
                manifest.failures[job.task.name] = outcome.traceback
            else:
                for name, content in outcome.items():
                    folder.write(name, content)
            done += job.task.fits
            progress(done, total)

        if earlier and earlier.finished and not pending:
            manifest = earlier
        elif earlier and earlier.versions != manifest.versions:
            raise folder.damaged("some fits are missing, and the packages have changed since")
        try:
            start = time.perf_counter()
            folder.write_manifest(manifest)
            if not keep:
                folder.write(CONFIG, manifest.config.encode())
            if client:
                run_on_cluster(client, pending, receive)
            else:
                LocalPool(pending, receive).run(_affordable(processes, experiment))
            sampled = time.perf_counter()
            if not manifest.failures:
                with threadpool_limits(1):  # a threaded sum would depend on the number of cores
                    manifest.summary_rows = _write_summary(
                        experiment.studies, manifest.tasks, folder
                    )
            if not manifest.finished:
                manifest.timings = {
                    "fits": sampled - start,
                    "summary": time.perf_counter() - sampled,
                }
            manifest.finished = not manifest.failures
            folder.write_manifest(manifest)
        except KeyboardInterrupt:
            raise UnfinishedRun(
                f"Interrupted after {done:,} of {total:,} fits. Run the same command to resume."
            ) from None
        except (WriteError, ClusterLost) as error:
            raise UnfinishedRun(
                f"{error} {done:,} of {total:,} fits are kept, and the same command resumes."
            ) from error
    if manifest.failures:
        lines = next(iter(manifest.failures.values())).strip().splitlines()
        cause = next((line for line in reversed(lines) if "Error" in line), lines[-1])
        raise UnfinishedRun(
            f"{len(manifest.failures)} of {len(jobs)} tasks failed, the first with: {cause}\n"
            f"Their tracebacks are in {folder.path / 'manifest.json'}. The other tasks are kept, "
            "and the same command tries these again."
        )


def _holds_config(folder: Folder, config: str) -> bool:
    """Whether `config.toml` says the same, whatever comments the user has added."""
    with suppress(OSError, ValueError):
        return tomllib.loads((folder.path / CONFIG).read_text("utf-8-sig")) == tomllib.loads(config)
    return False


def _tables(job: Job) -> list[str]:
    name = job.task.name
    return (
        [fits_file(name), curves_file(name)] if job.task.has_first_replicate else [fits_file(name)]
    )


def _traces(job: Job) -> list[str]:
    """The names that its traces have, if it keeps any."""
    case, task = job.study.case, job.task
    samplers = [method.name for method in job.study.methods_of(task) if method.is_sampler]
    positions = task.positions if task.has_first_replicate else ()
    return [trace_file(task.case, name, case.sizes[at]) for name in samplers for at in positions]


def _is_done(folder: Folder, job: Job) -> bool:
    """A trace may have been removed to save space, but one that is there must be whole."""
    traces = [name for name in _traces(job) if (folder.path / name).exists()]
    return all(map(folder.is_intact, _tables(job) + traces))


def _affordable(processes: int, experiment: Experiment) -> int:
    """Fewer processes, where the draws of one each would not fit in memory."""
    if experiment.studies[0].runs_alone:
        return 1
    each = max(
        memory_for_draws(len(study.columns), study.config.mcmc) if study.samplers else 0
        for study in experiment.studies
    )
    return max(min(processes, int(psutil.virtual_memory().available // (each + 6e8))), 1)


def _write_summary(studies: list[Study[Any]], tasks: list[str], folder: Folder) -> int:
    parts = [
        summarise(
            folder,
            [task for task in tasks if case_of(task) == study.index],
            study.case.labels,
            [method.name for method in study.case.methods],
            study.has_error,
        )
        for study in studies
    ]
    return write_summary(folder, parts)
