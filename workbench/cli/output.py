"""Results go to standard output; progress and errors go to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FAILED, BAD_INPUT, INCONCLUSIVE = 1, 2, 3
PIPE_WIDTH = 200


def show(result: Any, as_json: bool = False, out: str | None = None) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from rich.console import Console

        from workbench.text import terminal

        terminal.show(result.blocks(), Console(width=None if sys.stdout.isatty() else PIPE_WIDTH))
    if out:
        print(f"\nReport: {Path(out, 'report.html')}", file=sys.stderr if as_json else sys.stdout)


def complain(error: object) -> None:
    from workbench.text.terminal import as_shown

    print(f"Error: {as_shown(str(error)).plain}", file=sys.stderr)


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """In a terminal, a spinner with the latest progress, which leaves no trace. In a log file, a
    line of progress now and then."""
    from workbench.text import progress

    if not sys.stderr.isatty():
        with progress.relayed(_log):
            yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as spinner:
        task = spinner.add_task(text)
        with progress.relayed(lambda line: spinner.update(task, description=line)):
            yield


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """It appears with the first update, so a refused run prints only its message."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    from workbench.text import progress

    bar = Progress(
        "Fitting",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        "elapsed,",
        TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        refresh_per_second=4,
        speed_estimate_period=600,
    )
    task, in_log = bar.add_task(""), progress.Progress("Fitting", _log)

    def update(done: int, total: int) -> None:
        if not bar.live.is_started:  # what a resumed run had done says nothing of its pace
            bar.reset(task, completed=done, total=total)
            bar.start()
        bar.update(task, completed=done, total=total)
        if done < total and not sys.stderr.isatty():
            in_log.reach(done / total)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
