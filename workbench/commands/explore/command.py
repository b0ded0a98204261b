"""`explore`: start the server, and stop it on Ctrl-C."""

import errno
import socket
import webbrowser
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from workbench.commands.inputs.catalogue import ModelSpec
from workbench.core.errors import InputError, missing_extra

from . import page
from .subjects import subjects_for

PORT = 8642


def explore(
    model: ModelSpec | None = None,
    port: int = PORT,
    *,
    fix: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    browser: bool = True,
) -> None:
    """Serve a live page on 127.0.0.1, until Ctrl-C or a notebook's stop button.

    The page has a coin, a die and a Gaussian, and opens with `model` if one is given. Port 0 takes
    any that is free.
    """
    try:
        import uvicorn

        from .server import HOST, Sampler, application
    except ModuleNotFoundError:
        raise missing_extra("workbench explore", "explore") from None
    if model is None and (fix or options):
        raise InputError("--fix and --option belong to a model. Name it with --model.")
    subjects, sampler = subjects_for(model, fix or {}, options or {}), Sampler()
    page.reply(page.lecture_at(subjects, ""))  # a model that cannot be shown is refused here
    config = uvicorn.Config(
        application(subjects, sampler),
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
    )
    server = uvicorn.Server(config)
    # The server has a thread of its own, since a notebook already runs an event loop in this one.
    with _listening(HOST, port) as listener, ThreadPoolExecutor(1) as thread:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        serving = thread.submit(server.run, [listener])
        try:
            with suppress(KeyboardInterrupt):
                print(f"The workbench is at {address} (Ctrl-C stops it)", flush=True)
                if browser:
                    webbrowser.open(address)
                # polars' signal handler restarts an endless wait, and Ctrl-C would go unnoticed.
                while not wait([serving], timeout=0.1).done:
                    pass
                serving.result()
        finally:
            server.should_exit = True
            sampler.stop()


def _listening(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535; it is {port}.")
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        busy = error.errno == errno.EADDRINUSE
        cause = "is in use, perhaps by another workbench explore" if busy else "cannot be opened"
        raise InputError(f"Port {port} {cause}. Choose another with --port.") from None
    # Otherwise a reply's body waits up to 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
