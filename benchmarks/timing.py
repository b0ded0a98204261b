"""The wall time of a call, and the wall time and peak memory of a whole process."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from timeit import Timer

import psutil

ROOT = Path(__file__).parents[1]
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
SHORT = 6.0
"""A command that takes less than this many seconds is run three times, for the median."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    """The peak, over the process and its children together."""
    output: str

    @property
    def each_further_fit(self) -> float:
        return float(self.output.split()[-1])


def _once(arguments: tuple[str, ...]) -> Timing:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak, polls = time.perf_counter(), 0, 0
        process = psutil.Popen([sys.executable, *arguments], stdout=out, stderr=err, cwd=ROOT)
        while process.poll() is None:
            time.sleep(0.005)
            polls += 1
            if polls % 20 == 0:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode:
            print(err.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, arguments)
        return Timing(seconds, peak / 1e9, out.read())


@cache
def timed(*arguments: str, runs: int = 3) -> Timing:
    timings = [_once(arguments)]
    if timings[0].seconds < SHORT:
        timings += [_once(arguments) for _ in range(runs - 1)]
    return Timing(
        median(each.seconds for each in timings),
        max(each.gigabytes for each in timings),
        timings[0].output,
    )


def command(*arguments: str, runs: int = 3) -> Timing:
    return timed("-m", "workbench", *arguments, runs=runs)


def peer(module: str, *arguments: object, runs: int = 3) -> Timing:
    return timed("-m", f"benchmarks.peers.{module}", *map(str, arguments), runs=runs)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few goes, after one that loads what it needs."""
    timer = Timer(work)
    first = timer.timeit(1)
    calls = max(int(0.1 / first), 1)
    return min(timer.repeat(repeats if first < SHORT else 1, calls)) / calls


def shown(time: float) -> str:
    if time < 0.1:
        return f"{1000 * time:.2g} ms"
    return f"{time:.3g} s" if time < 100 else f"{time:,.0f} s"


def ratio(ours: float, theirs: float) -> str:
    return f"{theirs / ours:,.1f}× faster" if ours <= theirs else f"{ours / theirs:,.1f}× slower"
