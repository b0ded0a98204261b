"""Tasks on a Dask cluster."""

import logging
import pickle
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from workbench.core.errors import InputError, missing_extra
from workbench.studies.tasks import Task

from .jobs import Failure, Files, Job, Lack, Receiver
from .work import perform

PATIENCE = 30.0
"""Seconds for a worker to come back, once the last is lost."""
HEARTBEAT = 1.0
"""Seconds between looks at a cluster that returns nothing."""


class ClusterLost(Exception):
    """No more tasks can be done there. The message says why."""


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None
    try:
        yield client
    finally:
        # If the scheduler is gone, Dask logs a traceback for its cancelled attempt to reconnect.
        log = logging.getLogger("distributed.client")
        disabled, log.disabled = log.disabled, True
        with suppress(OSError):
            client.close(timeout=2)
        log.disabled = disabled


_opened = threading.local()


def _perform(parcel: bytes, task: Task, lack: Lack | None) -> Files | Failure:
    """On a worker, each of whose threads opens the parcel of studies once."""
    if getattr(_opened, "parcel", None) is not parcel:
        _opened.studies, _opened.parcel = pickle.loads(parcel), parcel
    return perform(Job(_opened.studies[task.case], task, lack))


class _Watch:
    """Counts the cluster's threads, and tells a queue for workers from the loss of them all."""

    def __init__(self, client: Any) -> None:
        self._client, self.address = client, client.scheduler.address
        self._last_seen: float | None = None
        self._announced = False

    def scheduler_lost(self) -> ClusterLost:
        return ClusterLost(f"The Dask scheduler at {self.address} was lost. Start it again.")

    def threads(self) -> int:
        if self._client.status != "running":
            raise self.scheduler_lost()
        try:
            threads = sum(self._client.nthreads(callback_timeout=PATIENCE).values())
        except Exception as error:
            raise self.scheduler_lost() from error
        if threads:
            self._last_seen, self._announced = time.monotonic(), False
        elif self._last_seen is not None and time.monotonic() - self._last_seen > PATIENCE:
            raise ClusterLost(f"The Dask cluster at {self.address} lost its workers. Start some.")
        elif not self._announced:
            self._announced = True
            logging.getLogger("workbench").warning(
                "The Dask cluster at %s has no workers. Waiting %s; finished tasks are kept.",
                self.address,
                "for one" if self._last_seen is None else f"{PATIENCE:g} seconds for one",
            )
        return threads


def run_on_cluster(client: Any, jobs: Sequence[Job], receive: Receiver) -> None:
    """The studies and their data are sent once. A few tasks per thread are in flight at a time,
    so finished ones never pile up."""
    if not jobs:
        return
    watch, waiting = _Watch(client), deque(jobs)
    finished: SimpleQueue[Any] = SimpleQueue()
    running: dict[str, Job] = {}

    def submit(*call: Any) -> Any:
        try:
            return client.submit(*call, pure=False)
        except Exception as error:
            raise watch.scheduler_lost() from error

    # As a task's argument, the parcel stays with the scheduler. Scattered, it would be lost with
    # the workers that held it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        parcel = submit(bytes, cloudpickle.dumps({job.task.case: job.study for job in jobs}))
    while waiting or running:
        for _ in range(min(3 * watch.threads() - len(running), len(waiting))):
            job = waiting.popleft()
            future = submit(_perform, parcel, job.task, job.lack)
            running[future.key] = job
            future.add_done_callback(finished.put)
        try:
            future = finished.get(timeout=HEARTBEAT)
        except Empty:
            continue
        try:
            outcome = future.result(timeout=HEARTBEAT)
        except TimeoutError:  # its worker was lost with the result, and it is being done again
            future.add_done_callback(finished.put)
            continue
        except Exception:
            outcome = Failure(traceback.format_exc())
            watch.threads()  # the loss of the scheduler is no fault of the task's
        receive(running.pop(future.key), outcome)
