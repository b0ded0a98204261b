"""The web application: who may ask, and which process answers."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from multiprocessing import resource_tracker
from typing import Any

from loky import BrokenProcessPool
from loky.process_executor import ShutdownExecutorError
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from workbench.core import InputError
from workbench.data.settings import Settings
from workbench.runner.pool import new_worker
from workbench.text.pages import template

from . import page
from .state import LONGEST_ADDRESS

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Question(Settings):
    address: str = ""
    action: str = ""
    value: str = ""


class Sampler:
    """MCMC and reports run in a process of their own, at low priority. In a thread, compiling a
    model would hold the interpreter for seconds, and every redraw with it."""

    def __init__(self) -> None:
        self._worker: Any = None
        self._stopped = False

    async def run(self, work: Callable[..., page.Reply], *arguments: Any) -> page.Reply:
        if self._stopped:
            raise InputError("The workbench is stopping.")
        if self._worker is None:
            self._worker = new_worker()
            if hasattr(signal, "pthread_sigmask"):
                # The process inherits the block, so that Ctrl-C cannot interrupt its imports
                # noisily. Starting the tracker lifts it, so that comes first.
                resource_tracker.ensure_running()
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            self._worker.submit(_yield_to_redraws)
        try:
            return await asyncio.wrap_future(self._worker.submit(work, *arguments))
        except (BrokenProcessPool, ShutdownExecutorError):
            self._worker = None
            raise InputError("The sampler's process ended. The next change restarts it.") from None

    def stop(self) -> None:
        self._stopped = True
        if self._worker:
            self._worker.shutdown(kill_workers=True)


def _yield_to_redraws() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


async def only_from_this_page(
    request: Request, proceed: Callable[[Request], Awaitable[Response]]
) -> Response:
    """A link from elsewhere, as on a slide, may open the page. Nothing else from elsewhere may."""
    headers, own = request.headers, f"http://{request.headers['host']}"
    followed = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed
    if foreign or headers.get("origin", own) != own:
        return PlainTextResponse("Requests from other origins are refused.", 403)
    response = await proceed(request)
    response.headers.update(HEADERS)
    return response


def application(subjects: page.Subjects, sampler: Sampler) -> Starlette:
    def route(name: str, answer: Callable[[Question], Awaitable[page.Reply]]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return JSONResponse(
                    await answer(Question.model_validate_json(await request.body()))
                )
            except (InputError, ValidationError) as error:
                return JSONResponse({"message": str(error), "refused": True}, 400)

        return Route(f"/{name}", endpoint, methods=["POST"])

    shell, script = (template(name).render() for name in ("explore.html", "explore.js"))
    routes = [
        Route("/", lambda _: HTMLResponse(shell)),
        Route("/explore.js", lambda _: Response(script, media_type="text/javascript")),
        route(
            "change",
            lambda q: run_in_threadpool(page.change, subjects, q.address, q.action, q.value),
        ),
        route("command", lambda q: run_in_threadpool(page.command, subjects, q.address)),
        route("sample", lambda q: sampler.run(page.sample, subjects, q.address)),
        route("report", lambda q: sampler.run(page.report, subjects, q.address)),
    ]
    guards = [
        # Another site can point a name of its own at this machine, and so share the page's origin.
        Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
        Middleware(BaseHTTPMiddleware, dispatch=only_from_this_page),
    ]
    return Starlette(routes=routes, middleware=guards, max_body_size=4 * LONGEST_ADDRESS)
