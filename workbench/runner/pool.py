"""Tasks on this machine: in this process and a few more."""

import gc
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from workbench.studies.study import Study

from .interrupts import stopped_by_interrupt
from .jobs import Failure, Files, Job, Receiver, perform

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)
# loky takes the memory of a compiler, loaded by a later task, for a leak.
NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
PATIENCE = 0.25
"""Seconds. A run without a sampler may be over by then, and need no helper."""
MOST_EARLY = 3

_early: list[Any] = []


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
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        1, initializer=_serve_only_while_alive, initargs=[os.getpid()], env=ONE_THREAD | NO_RESTARTS
    )


def start_early(count: int, module: str) -> None:
    """Helpers that import a slow module while this process is still planning."""
    for _ in range(min(count, MOST_EARLY)):
        _early.append(new_worker())
        _early[-1].submit(_load, module)


@contextmanager
def without_leftover_helpers() -> Iterator[None]:
    try:
        yield
    finally:
        while _early:
            _early.pop().shutdown(kill_workers=True)


def _load(module: str) -> None:
    import_module(module)
    import_module("workbench.studies.experiment")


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
            with stopped_by_interrupt():
                self._work(perform)
                with self._changed:
                    # Under polars' signal handler, a wait with no end would not notice Ctrl-C.
                    while self._busy and not self._error:
                        self._changed.wait(0.2)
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
        with self._changed:
            if self._closed:
                raise InterruptedError
            self._executors.append(_early.pop() if _early else new_worker())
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
