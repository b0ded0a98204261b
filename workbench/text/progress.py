"""How far a long job has come, and how long the rest will take, as lines of a log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

LOG = logging.getLogger("workbench.progress")
FIRST_REPORT, LONGEST_SILENCE = 5.0, 60.0
"""Seconds. Each wait is a quarter longer than the last, so a long job makes a short log."""


class Progress:
    """The time left is at the pace since the last line, as a chain's first draws are slow."""

    def __init__(self, doing: str, say: Callable[[str], None] = LOG.info) -> None:
        self._doing, self._say, self._wait = doing, say, FIRST_REPORT
        self._last: tuple[float, float] | None = None

    def reach(self, share: float) -> None:
        """The clock starts at the first call, which leaves compiling out of the pace."""
        now = monotonic()
        then, before = self._last = self._last or (now, share)
        if now - then >= self._wait and before < share < 1:
            left = _in_words((1 - share) * (now - then) / (share - before))
            self._say(f"{self._doing}: {int(100 * share)}% done, about {left} left.")
            self._last, self._wait = (now, share), min(1.25 * self._wait, LONGEST_SILENCE)

    def reach_within(self, part: slice, total: int, share: float) -> None:
        """A share of the way through `part` of so many items."""
        self.reach((part.start + share * (part.stop - part.start)) / total)


def unwatched(share: float) -> None:
    """For a caller that reports no progress."""


@contextmanager
def relayed(say: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile, each line of the log goes to `say`."""

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    level, relay = LOG.level, Relay()
    LOG.setLevel(logging.INFO)
    LOG.addHandler(relay)
    try:
        yield
    finally:
        LOG.removeHandler(relay)
        LOG.setLevel(level)


def _in_words(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 2):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
