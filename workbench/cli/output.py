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


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """A spinner and a clock, in a terminal only, which leave no trace."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), text
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as spinner:
        spinner.add_task("")
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """It appears with the first update, so a refused run prints only its message."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    bar = Progress(
        "Fitting",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        refresh_per_second=4,
    )
    task = bar.add_task("")

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
