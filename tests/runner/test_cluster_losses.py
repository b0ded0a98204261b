"""A Dask cluster of this process's own, on the loopback address, that loses its parts."""

from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from support import config, write

import workbench

pytestmark = pytest.mark.filterwarnings("ignore:Port .* is already in use")
TABLE = config(sweep={"seed": list(range(12))})


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr("workbench.runner.cluster.PATIENCE", 2.0)
    monkeypatch.setattr("workbench.runner.cluster.HEARTBEAT", 0.1)
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as started:
        yield started
        started.shutdown_scheduler = False  # or closing would wait for one that is lost
        started.scale(0)
        started.sync(started.scheduler.close)


def summary(out, table=TABLE, **options):
    return (workbench.run(table, out, report=False, **options).path / "summary.csv").read_bytes()


def after_the_first_task(action):
    pending = [action]
    return lambda done, total: done and pending and pending.pop()()


def test_a_lost_scheduler_is_named_and_the_run_resumes(cluster, caplog):
    lose = after_the_first_task(lambda: cluster.sync(cluster.scheduler.close))
    with pytest.raises(workbench.UnfinishedRun, match="scheduler at .* was lost.*resumes"):
        summary("out", scheduler=cluster.scheduler_address, progress=lose)
    assert not [r for r in caplog.records if r.name == "distributed.client" and r.exc_info]
    assert list(Path("out/fits").iterdir())
    assert summary("out", jobs=1) == summary("unbroken", jobs=1)


def test_the_loss_of_the_last_worker_is_said_and_ends_the_wait(cluster, caplog):
    lose = after_the_first_task(lambda: cluster.scale(0))
    with pytest.raises(workbench.UnfinishedRun, match="lost its workers"):
        summary("out", scheduler=cluster.scheduler_address, progress=lose)
    assert "has no workers" in caplog.text


def test_a_worker_that_comes_back_finishes_the_run(cluster):
    def replace_it():
        for count in (0, 1):
            cluster.scale(count)
            cluster.sync(cluster._correct_state)

    again = after_the_first_task(replace_it)
    assert summary("out", scheduler=cluster.scheduler_address, progress=again) == summary(
        "unbroken", jobs=1
    )


def test_the_data_are_sent_once(cluster, monkeypatch):
    from distributed.comm.tcp import TCP

    values = np.random.default_rng(0).normal(size=100_000)
    write("x.csv", "x\n" + "\n".join(map(str, values)))
    table = TABLE | {"data": {"file": "x.csv", "holdout": 0.001}}
    del table["truth"]
    sent, send = [], TCP.write

    async def counted(*arguments, **options):
        sent.append(size := await send(*arguments, **options))
        return size

    monkeypatch.setattr(TCP, "write", counted)
    summary("out", table, scheduler=cluster.scheduler_address)
    assert sum(size > values.nbytes for size in sent) == 2  # to the scheduler, and to the worker
