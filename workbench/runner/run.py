"""Run an experiment into a results folder, or resume or extend it there."""

import time
import tomllib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import groupby

from threadpoolctl import threadpool_limits

from workbench.core.errors import InputError, UnfinishedRun, listed
from workbench.store.folder import CONFIG, REPORT, SUMMARY, Folder, Standing, WriteError
from workbench.store.manifest import Manifest, installed_versions
from workbench.store.stored import curves_file, fits_file
from workbench.store.tables.summarise import summarise, write_summary
from workbench.studies.experiment import Experiment
from workbench.studies.shown import prepared_figures, without_words
from workbench.views.view import FigureTable

from .cluster import ClusterLost, connect, run_on_cluster
from .jobs import Failure, Files, Job
from .pool import LocalPool
from .reuse import StoredTasks

DATA = r"data(-\d+)?\.parquet"
DERIVED = r"report\.html|(figures|diagnostics)/.*"
"""These would show a folder's earlier numbers."""

type Progress = Callable[[int, int], None]
"""Called with the number of fits done and their total."""


def run_experiment(
    experiment: Experiment,
    manifest: Manifest,
    folder: Folder,
    data: Files,
    *,
    pool: LocalPool,
    scheduler: str | None,
    overwrite: bool,
    with_report: bool,
    config_is_source: bool,
    progress: Progress,
) -> None:
    """`data` are files that the config names, to be kept beside it. `config_is_source` says that
    the folder's own `config.toml` is the file being run."""
    jobs = _jobs(experiment)
    manifest.tasks = [job.task.name for job in sorted(jobs, key=_place)]
    keeps_config = config_is_source or _holds_config(folder, manifest.config)
    own = data | ({} if keeps_config else {CONFIG: manifest.config.encode()})
    keep = [CONFIG] * keeps_config + [
        name for name in folder.written(DATA) if folder.path / name in folder.inputs
    ]
    names = [SUMMARY, *own, *[REPORT] * with_report]
    names += [name for job in jobs for name in _files(job)]
    cluster = connect(scheduler) if scheduler else nullcontext()
    with cluster as client, folder.claimed(manifest, names, overwrite, keep) as earlier:
        stored = StoredTasks(folder, earlier.tasks if earlier else ())
        stored.refuse_dropping(experiment)
        pending, stale = stored.plan(jobs)
        if earlier and pending:
            _require_same_packages(folder, earlier)
        is_summarised = False
        if earlier and earlier.finished and not pending:
            is_summarised = _measures(earlier) == _measures(manifest) and bool(
                folder.intact(SUMMARY)
            )
            changed = {"settings", "config", "cases", "data_hashes", "source_hashes", "prepared"}
            manifest = earlier.model_copy(update={key: getattr(manifest, key) for key in changed})
        total = sum(job.task.fits for job in jobs)
        done = total - sum(job.fits for job in pending)
        progress(done, total)

        def receive(job: Job, outcome: Files | Failure) -> None:
            nonlocal done
            if isinstance(outcome, Failure):
                manifest.failures[job.task.name] = outcome.traceback
            else:
                stored.write(job, outcome)
            done += job.fits
            progress(done, total)

        try:
            start = time.perf_counter()
            folder.write_manifest(manifest)
            for name, content in own.items():
                folder.write(name, content)
            if any(job.lack is None for job in pending):
                folder.remove([*stale, *folder.written(DERIVED)])
            if client:
                run_on_cluster(client, pending, receive)
            else:
                pool.run(pending, receive)
            sampled = time.perf_counter()
            if not (manifest.failures or is_summarised):
                manifest.summary_rows = _write_summary(jobs, folder)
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
        cause = _cause(next(iter(manifest.failures.values())))
        raise UnfinishedRun(
            f"{len(manifest.failures)} of {len(jobs)} tasks failed, the first with: {cause}\n"
            f"Their tracebacks are in {folder.path / 'manifest.json'}. The other tasks are kept, "
            "and the same command tries these again."
        )


def supplement(experiment: Experiment, folder: Folder) -> None:
    """Needs the lock. Adds what the experiment's figures lack to a finished run of it."""
    manifest, jobs = folder.manifest(), _jobs(experiment)
    stored = StoredTasks(folder, manifest.tasks)
    pending, _ = stored.plan(jobs)
    if not all(job.lack for job in pending):
        raise folder.damaged("some fits are missing")
    if pending:
        _require_same_packages(folder, manifest)
    folder.make_room([SUMMARY], Standing.OURS)

    def receive(job: Job, outcome: Files | Failure) -> None:
        if isinstance(outcome, Failure):
            raise UnfinishedRun(f"A figure could not be worked out: {_cause(outcome.traceback)}")
        stored.write(job, outcome)

    # Until the end, the tables are ready for no figure in particular.
    folder.write_manifest(manifest.model_copy(update={"prepared": []}))
    LocalPool().run(pending, receive)
    manifest.summary_rows = _write_summary(jobs, folder)
    manifest.prepared = experiment.config.as_table()["figures"]
    folder.write_manifest(manifest)


def _jobs(experiment: Experiment) -> list[Job]:
    return [Job(study, task) for study in experiment.studies for task in study.tasks()]


def _place(job: Job) -> tuple[int, ...]:
    return job.task.case, job.task.variant, job.task.sizes[0], job.task.replicates.start


def _measures(manifest: Manifest) -> list[FigureTable]:
    """The figures that decide which measures the summary has."""
    return [without_words(figure) for figure in prepared_figures(manifest) if figure.measure]


def _require_same_packages(folder: Folder, earlier: Manifest) -> None:
    now = installed_versions()
    if changed := [name for name in now if earlier.versions.get(name) != now[name]]:
        raise InputError(
            f"{folder.path} was run with another version of {listed(changed)}, so nothing can be "
            "added to it. Run the experiment with another --out, or with --overwrite."
        )


def _cause(traceback: str) -> str:
    lines = traceback.strip().splitlines()
    return next((line for line in reversed(lines) if "Error" in line), lines[-1])


def _holds_config(folder: Folder, config: str) -> bool:
    """Whether `config.toml` says the same, whatever comments the user has added."""
    with suppress(OSError, ValueError):
        return tomllib.loads((folder.path / CONFIG).read_text("utf-8-sig")) == tomllib.loads(config)
    return False


def _files(job: Job) -> list[str]:
    name = job.task.name
    return [fits_file(name), *[curves_file(name)] * job.task.has_first_replicate]


def _write_summary(jobs: list[Job], folder: Folder) -> int:
    parts = []
    for study, own in groupby(jobs, lambda job: job.study):
        variants = [
            {job.task.name: job.task.sizes for job in alike}
            for _, alike in groupby(own, lambda job: job.task.variant)
        ]
        labels, methods = study.case.labels, [method.name for method in study.case.methods]
        with threadpool_limits(1):  # a threaded sum would depend on the number of cores
            parts.append(
                summarise(folder, variants, labels, methods, study.has_error, study.extras)
            )
    return write_summary(folder, parts)
