"""What a folder's stored tasks are worth to an experiment, and what is left to do."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from workbench.core import InputError
from workbench.core.errors import listed
from workbench.store.folder import Folder
from workbench.store.stored import case_of, curves_file, fits_file, trace_file
from workbench.store.task_files import (
    CurvesRecord,
    FitsRecord,
    record_of,
    recorded_bytes,
    sampled_fits,
    with_more_columns,
)
from workbench.studies.experiment import Experiment

from .jobs import Files, Job, Lack


class StoredTasks:
    def __init__(self, folder: Folder, names: Iterable[str]) -> None:
        self.folder = folder
        self.records = {name: record_of(folder, fits_file(name), FitsRecord) for name in names}

    def refuse_dropping(self, experiment: Experiment) -> None:
        """A folder may gain fits, and never loses one unasked."""
        sizes = [set(study.case.sizes) for study in experiment.studies]
        dropped, most = set(), 0
        for name, record in self.records.items():
            if record:
                dropped |= set(record.sizes) - sizes[case_of(name)]
                if record.replicates[1] > experiment.studies[case_of(name)].config.replicates:
                    most = max(most, record.replicates[1])
        if dropped or most:
            what = f"n = {listed(sorted(dropped))}" if dropped else f"{most:,} replicates"
            raise InputError(
                f"{self.folder.path} holds fits of {what}, which this config would drop. Put them "
                "in the config, choose another --out, or give --overwrite to start again."
            )

    def _whole(self, job: Job) -> FitsRecord | None:
        """A trace may have been removed to save space, but one that is there must be whole."""
        record = self.records.get(job.task.name)
        if not (record and record.is_of_same_fits(job.fits_record())):
            return None
        traces = [name for name in record.traces if (self.folder.path / name).exists()]
        return record if all(map(self.folder.intact, traces)) else None

    def plan(self, jobs: list[Job]) -> tuple[list[Job], list[str]]:
        """The jobs to do, and the files of tasks that have no place among them."""
        whole = {job.task.name: record for job in jobs if (record := self._whole(job))}
        pending = []
        for job in jobs:
            if job.task.name not in whole:
                pending.append(job)
            elif lack := self._lack(job, whole[job.task.name]):
                pending.append(replace(job, lack=lack))
        return pending, list(self._files(self.records.keys() - whole.keys()))

    def _files(self, tasks: Iterable[str]) -> Iterator[str]:
        for name in tasks:
            record = self.records[name]
            yield from (fits_file(name), curves_file(name), *(record.traces if record else ()))

    def _lack(self, job: Job, record: FitsRecord) -> Lack | None:
        study, task = job.study, job.task
        measures = job.fits_record().extras - record.extras
        curves = record_of(self.folder, curves_file(task.name), CurvesRecord)
        if not task.has_first_replicate or curves == job.curves_record():
            return Lack(measures) if measures else None
        replicate, samplers = study.pictured, [m.name for m in study.case.methods if m.is_sampler]
        sampled = sampled_fits(self.folder.table(fits_file(task.name)), samplers, replicate)
        names = [trace_file(task.case, method, n, replicate) for method, n in sampled]
        traces = {name: content for name in names if (content := self.folder.intact(name))}
        return Lack(measures, pictures=True, traces=traces if len(traces) == len(names) else None)

    def write(self, job: Job, files: Files) -> None:
        for name, content in self._joined(job, files).items():
            self.folder.write(name, content)

    def _joined(self, job: Job, files: Files) -> Files:
        """A job's files, with what it adds set beside what its task has stored."""
        name, before = fits_file(job.task.name), self.records.get(job.task.name)
        if not (job.lack and before):
            return files
        traces = dict.fromkeys([*before.traces, *(n for n in files if n.startswith("traces/"))])
        extras = before.extras | job.lack.measures
        if (record := before.model_copy(update={"extras": extras, "traces": (*traces,)})) == before:
            return files
        table = self.folder.table(name)
        table = with_more_columns(table, files[name]) if name in files else table
        return files | {name: recorded_bytes(table, record)}
