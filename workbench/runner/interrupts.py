"""Ctrl-C, made to stop code that would catch it and return a cut-short result."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class _Stop(BaseException):
    """Passes the `except KeyboardInterrupt` in PyMC's samplers, and in users' own."""


@contextmanager
def stopped_by_interrupt() -> Iterator[None]:
    """If Ctrl-C came during the block, it ends in KeyboardInterrupt, whatever it did about it."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield  # Ctrl-C raises nothing here
        return
    interrupted = False

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        try:
            usual(number, frame)
        except (KeyboardInterrupt, _Stop):  # the second from an enclosing block
            interrupted = True
            raise _Stop from None

    try:
        signal.signal(signal.SIGINT, stop)
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if interrupted:
            raise KeyboardInterrupt from None
