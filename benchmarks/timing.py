"""The wall time and peak memory of a whole process."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

import psutil

ROOT = Path(__file__).parents[1]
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
def timed(*arguments: str) -> Timing:
    runs = [_once(arguments)]
    if runs[0].seconds < SHORT:
        runs += [_once(arguments), _once(arguments)]
    return Timing(
        median(run.seconds for run in runs), max(run.gigabytes for run in runs), runs[0].output
    )
