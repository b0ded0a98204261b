"""Real processes: killed, interrupted, out of disk, and on a Dask cluster."""

import json
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import tomli_w
from support import config, write

import workbench

SLOW_FAMILY = """
import os, time
from dataclasses import dataclass
from workbench.models.beta_bernoulli import BetaBernoulli

@dataclass(frozen=True)
class Slow(BetaBernoulli):
    def log_evidence(self, prior, data):
        time.sleep(0.15)
        if data.n[0] == 20 and os.path.exists("sabotage"):
            raise ZeroDivisionError("sabotaged")
        return super().log_evidence(prior, data)
"""


def slow_study(**changes):
    write("slow.py", SLOW_FAMILY)
    models = {"coin": {"family": "slow.py:Slow"}}
    table = config(
        model=None, models=models, truth={"p": 0.3}, sizes=[10], sweep={"seed": list(range(24))}
    )
    return write("study.toml", tomli_w.dumps(table | changes))


def start(*arguments, **options):
    command = [sys.executable, "-m", "workbench", "run", "study.toml", "--no-report", *arguments]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def tasks_done(folder):
    return len(list(Path(folder).glob("fits/*.parquet")))


def summary(out, **options):
    return (
        workbench.run("study.toml", out, report=False, **options).path / "summary.csv"
    ).read_bytes()


def alive(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if running(process)]


def test_killed_runs_resume_to_the_same_numbers_and_leave_no_worker():
    slow_study()
    chance = random.Random(0)
    for sign in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        target = tasks_done("out") + chance.randint(1, 4)
        run = start("--out", "out", "--jobs", "2")
        wait_until(lambda target=target: tasks_done("out") >= target)
        time.sleep(chance.uniform(0, 0.15))
        workers = psutil.Process(run.pid).children(recursive=True)
        assert workers
        (os.killpg if sign == signal.SIGINT else os.kill)(run.pid, sign)
        _, err = run.communicate(timeout=60)
        wait_until(lambda workers=workers: not alive(workers), 30)
        if sign == signal.SIGINT:
            assert (run.returncode, "Traceback" in err) == (1, False), err
            assert "resume" in err
        with pytest.raises(workbench.InputError, match="unfinished"):
            workbench.load("out")
    kept = {path: path.stat().st_mtime_ns for path in Path("out/fits").iterdir()}
    assert summary("out", jobs=2) == summary("unbroken", jobs=1)
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())


def test_a_full_disk_loses_nothing():
    slow_study(sweep={"replicates": [10, 11, 5000]})
    run = start(
        "--out",
        "out",
        "--jobs",
        "1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    _, err = run.communicate(timeout=120)
    assert (run.returncode, tasks_done("out") >= 2, "Traceback" in err) == (1, True, False), err
    assert summary("out") == summary("unbroken")


def test_a_task_that_raises_is_recorded_and_the_rest_go_on(cli):
    slow_study(sweep={"models.coin.sizes": [[10], [20], [30]]})
    sabotage = write("sabotage", "")
    ran = cli("run", "study.toml", "--out", "out", "--jobs", "1")
    assert (ran.status, tasks_done("out")) == (1, 2)
    assert "ZeroDivisionError: sabotaged" in ran.err
    assert "slow.py" in "".join(
        json.loads(Path("out/manifest.json").read_text())["failures"].values()
    )
    sabotage.unlink()
    assert summary("out") == summary("unbroken")


def test_a_changed_family_is_never_mixed_in():
    slow_study(sweep={})
    summary("out")
    write("slow.py", SLOW_FAMILY.replace("0.15", "0.1"))
    with pytest.raises(workbench.InputError, match="model's source"):
        summary("out")


@contextmanager
def cluster(folder):
    """Its processes run in another folder, where none of the run's files are."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--port", str(port), *local], worker, worker]
    processes = [
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        from distributed import Client

        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_numbers_are_the_same_for_one_job_two_jobs_and_dask(tmp_path_factory):
    slow_study(methods=["ml", "bayes", "mcmc"], replicates=4, sweep={"seed": list(range(16))})
    expected = summary("one", jobs=1)
    assert summary("two", jobs=2) == expected
    with cluster(tmp_path_factory.mktemp("elsewhere")) as (address, victim):

        def kill_a_worker(done, total):
            if done >= total // 4:
                victim.kill()

        assert summary("dask", scheduler=address, progress=kill_a_worker) == expected
        assert victim.wait(10) == -signal.SIGKILL
        fits = {path: path.stat().st_mtime_ns for path in Path("dask/fits").iterdir()}
        assert summary("dask", scheduler=address, set={"figures": [{"view": "steps"}]}) == expected
        assert {path: path.stat().st_mtime_ns for path in fits} == fits
