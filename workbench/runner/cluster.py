"""Tasks on a Dask cluster."""

import traceback
from collections.abc import Sequence
from itertools import islice
from typing import Any

from workbench.core.errors import InputError, missing_extra

from .jobs import Failure, Job, Receiver, perform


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
