"""Tasks on this machine: in this process and a few more."""

import gc
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib import import_module
from typing import Any

import loky
import psutil

from workbench.studies.study import Study

from .interrupts import stopped_by_interrupt
from .jobs import Failure, Files, Job, Receiver
from .work import perform

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)
# loky takes the memory of a compiler, loaded by a later task, for a leak.
NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
PATIENCE = 0.25
FEW_JOBS = 10
"""So few, without a sampler, may be over in that many seconds, and need no helper."""
MOST_EARLY = 3
PROCESS_BYTES = 6e8


def _serve_only_while_alive(parent: int) -> None:
    """A parent killed outright cannot stop its workers, so each watches for that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # collecting among the objects that imports make is wasted time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def new_worker() -> Any:
    """An executor of one process, which leaves Ctrl-C to this one and ends when it does."""
    return loky.ProcessPoolExecutor(
        1, initializer=_serve_only_while_alive, initargs=[os.getpid()], env=ONE_THREAD | NO_RESTARTS
    )


def _sendable(work: object) -> Any:
    """By cloudpickle alone. loky's own rule for bound methods fails on a PyMC model's."""
    return loky.wrap_non_picklable_objects(work, keep_wrapper=False)


def _load(module: str) -> None:
    import_module(module)
    import_module("workbench.studies.experiment")


def _most_processes(jobs: Sequence[Job]) -> int:
    """Fewer than the jobs, where the draws of one each would not fit in memory."""
    if not jobs or jobs[0].study.runs_alone:
        return 1
    each = max(study.memory_for_a_fit for study in {job.study for job in jobs})
    return min(len(jobs), int(psutil.virtual_memory().available // (each + PROCESS_BYTES)))


class LocalPool:
    """This process works too, and a helper takes a task only once it has started up. A short run
    therefore never waits for one. A pool runs once, and must be closed."""

    def __init__(self, processes: int | None = None) -> None:
        self._processes = processes or loky.cpu_count()
        self._queue: deque[Job] = deque()
        self._changed = threading.Condition()
        self._busy = 0
        self._closed = False
        self._error: BaseException | None = None
        self._early: list[Any] = []
        self._executors: list[Any] = []

    def start_early(self, module: str) -> None:
        """Helpers import a slow module while this process is still planning."""
        self._early = [new_worker() for _ in range(min(self._processes - 1, MOST_EARLY))]
        for executor in self._early:
            executor.submit(_load, module)

    def run(self, jobs: Sequence[Job], receive: Receiver) -> None:
        self._queue.extend(jobs)
        for _ in range(min(self._processes, _most_processes(jobs)) - 1):
            threading.Thread(target=self._help, args=[jobs[0].study, receive], daemon=True).start()
        with closing(self):
            with stopped_by_interrupt():
                self._work(perform, receive)
                with self._changed:
                    # Under polars' signal handler, a wait with no end would not notice Ctrl-C.
                    while self._busy and not self._error:
                        self._changed.wait(0.2)
            if self._error:
                raise self._error

    def close(self) -> None:
        with self._changed:
            self._closed = True
        for executor in [*self._executors, *self._early]:
            executor.shutdown(kill_workers=True)

    def _work(self, run: Callable[[Job], Files | Failure], receive: Receiver) -> None:
        while True:
            with self._changed:
                if self._closed or self._error or not self._queue:
                    return
                job = self._queue.popleft()
                self._busy += 1
            outcome = run(job)
            with self._changed:
                if not self._closed:
                    receive(job, outcome)
                self._busy -= 1
                self._changed.notify_all()

    def _new_executor(self) -> Any:
        with self._changed:
            if self._closed:
                raise InterruptedError
            self._executors.append(self._early.pop() if self._early else new_worker())
            return self._executors[-1]

    def _help(self, study: Study[Any], receive: Receiver) -> None:
        executor: Any = None

        def run(job: Job) -> Files | Failure:
            nonlocal executor
            try:
                outcome: Files | Failure = executor.submit(perform, _sendable(job)).result()
            except loky.BrokenProcessPool:
                outcome, executor = Failure(traceback.format_exc()), self._new_executor()
            return outcome

        try:
            time.sleep(0 if study.samplers or len(self._queue) > FEW_JOBS else PATIENCE)
            executor = self._new_executor()
            executor.submit(_sendable(study.warm_up)).exception()
            self._work(run, receive)
        except BaseException as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()
