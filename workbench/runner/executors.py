"""Where tasks run: this process with a few more, or a Dask cluster."""

import gc
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from workbench.core.errors import InputError, missing_extra
from workbench.store.folder import parquet_bytes
from workbench.store.stored import curves_file, fits_file
from workbench.studies.study import Study, Task

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)
# loky takes the memory of a compiler, loaded by a later task, for a leak.
NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
PATIENCE = 0.25
"""Seconds. A run without a sampler may be over by then, and need no helper."""


@dataclass(frozen=True)
class Job:
    study: Study[Any]
    task: Task


@dataclass(frozen=True)
class Failure:
    traceback: str


type Files = dict[str, bytes]
"""By name, in the order in which to write them. The last marks the task as done."""
type Receiver = Callable[[Job, Files | Failure], None]


def perform(job: Job) -> Files | Failure:
    """Returns bytes, so that a worker needs no access to the results folder."""
    try:
        with threadpool_limits(1):
            output = job.study.run(job.task)
    except Exception:
        return Failure(traceback.format_exc())
    if not job.study.samplers:
        gc.collect(1)  # cycles hold arrays, and make too few objects to set off a collection
    files = dict(output.traces)
    if job.task.first_replicates():
        files[curves_file(job.task.name)] = parquet_bytes(output.curves)
    return files | {fits_file(job.task.name): parquet_bytes(output.fits)}


def _serve_only_while_alive(parent: int) -> None:
    """A parent killed outright cannot stop its workers, so each watches for that."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # collecting among the objects that imports make is wasted time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _warm_up(study: Study[Any]) -> None:
    study.warm_up()


class LocalPool:
    """This process works too, and a helper takes a task only once it has started up. A short run
    therefore never waits for one."""

    def __init__(self, jobs: Sequence[Job], receive: Receiver) -> None:
        self._queue, self._receive = deque(jobs), receive
        self._changed = threading.Condition()
        self._busy = 0
        self._closed = False
        self._error: BaseException | None = None
        self._executors: list[Any] = []

    def run(self, processes: int) -> None:
        for _ in range(min(processes, len(self._queue)) - 1):
            threading.Thread(target=self._help, args=[self._queue[0].study], daemon=True).start()
        try:
            self._work(perform)
            with self._changed:
                self._changed.wait_for(lambda: not self._busy or self._error)
            if self._error:
                raise self._error
        finally:
            with self._changed:
                self._closed = True
            for executor in self._executors:
                executor.shutdown(kill_workers=True)

    def _work(self, run: Callable[[Job], Files | Failure]) -> None:
        while True:
            with self._changed:
                if self._closed or self._error or not self._queue:
                    return
                job = self._queue.popleft()
                self._busy += 1
            outcome = run(job)
            with self._changed:
                if not self._closed:
                    self._receive(job, outcome)
                self._busy -= 1
                self._changed.notify_all()

    def _new_executor(self) -> Any:
        from loky import ProcessPoolExecutor

        with self._changed:
            if self._closed:
                raise InterruptedError
            self._executors.append(
                ProcessPoolExecutor(
                    1,
                    initializer=_serve_only_while_alive,
                    initargs=[os.getpid()],
                    env=ONE_THREAD | NO_RESTARTS,
                )
            )
            return self._executors[-1]

    def _help(self, study: Study[Any]) -> None:
        from loky import BrokenProcessPool

        executor: Any = None

        def run(job: Job) -> Files | Failure:
            nonlocal executor
            try:
                outcome: Files | Failure = executor.submit(perform, job).result()
            except BrokenProcessPool:
                outcome, executor = Failure(traceback.format_exc()), self._new_executor()
            return outcome

        try:
            time.sleep(0 if study.samplers else PATIENCE)
            executor = self._new_executor()
            executor.submit(_warm_up, study).exception()
            self._work(run)
        except BaseException as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None


def run_on_cluster(client: Any, jobs: Sequence[Job], receive: Receiver) -> None:
    """A few tasks per thread are in flight at a time, so finished ones never pile up."""
    from distributed import as_completed

    waiting, finished = iter(jobs), as_completed(loop=client.loop)
    running: dict[Any, Job] = {}

    def top_up() -> None:
        room = 3 * max(sum(client.nthreads().values()), 1) - len(running)
        for job in islice(waiting, max(room, 0)):
            future = client.submit(perform, job, pure=False)
            running[future] = job
            finished.add(future)

    top_up()
    for future in finished:
        try:
            outcome = future.result()
        except Exception:
            outcome = Failure(traceback.format_exc())
        receive(running.pop(future), outcome)
        top_up()
