"""The application: its threads, and how a refusal or a failure is answered."""

import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from inspect import iscoroutinefunction
from math import ceil
from typing import Any, ParamSpec, TypeVar, cast

import trio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import ArenaError
from arena.live.challenges.desk import Desk
from arena.live.contest import Contest, NotSignedIn, Refusal, TooLarge, TooMany
from arena.live.queue import Uploads
from arena.live.supervisor import Supervisor
from arena.live.views import Accounts
from arena.live.web import callers
from arena.live.web.connections import Guard
from arena.live.web.kit import prepare_briefing
from arena.live.web.pages import Pages
from arena.wording import storable

P = ParamSpec("P")
T = TypeVar("T")
Handler = Callable[["Served", Request], Any]
"""A plain function is run on a thread."""

_UPLOADS = ("/upload", "/api/submissions", "/challenges", "/api/challenges")
_FORM_BYTES = 8192
REMEMBERED = "arena.upload"
"""In a request's scope: the id under which its upload is stored, though it was not taken."""


class Threads:
    """Work off the event loop. Each kind has its own, so that none can starve another."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self._limiter, self._most_waiting = trio.CapacityLimiter(threads), most_waiting

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._limiter.statistics().tasks_waiting >= self._most_waiting:
            raise TooMany("The server is busy. Try again in a moment.", 5)
        return await trio.to_thread.run_sync(
            partial(function, *args, **kwargs), limiter=self._limiter
        )


class Served:
    """All that the routes work with."""

    def __init__(self, contest: Contest, uploads: Uploads, supervisor: Supervisor) -> None:
        self.contest, self.uploads, self.supervisor = contest, uploads, supervisor
        self.accounts, self.pages = Accounts(contest), Pages(contest)
        self.challenges = Desk(contest, uploads)
        self.briefing = prepare_briefing(contest)
        self.reading, self.writing = Threads(2, 300), Threads(2, 300)
        self.admitting = Threads(2, 400)
        """For who sends an upload or a form, so that a crowd of readers cannot hold those up."""
        self.drawing, self.replaying = Threads(1, 300), Threads(1, 50)
        self.remembering = Threads(1, 50)
        """For uploads that were not taken, so that a flood of those holds up no other."""


def build_app(served: Served, routes: dict[str, dict[str, Handler]]) -> ASGIApp:
    router = Router(
        [Route(path, _endpoint(served, by), methods=list(by)) for path, by in routes.items()],
        redirect_slashes=False,
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = app  # With it, Starlette raises its refusals, so they get our form.
        try:
            await router(scope, receive, send)
        except Exception as error:
            await _answer(served, Request(scope), error)(scope, receive, send)

    def limit_for(path: str) -> tuple[int, Refusal]:
        if path in _UPLOADS:
            return served.uploads.max_bytes + _FORM_BYTES, served.uploads.too_large()
        return _FORM_BYTES, TooLarge(f"A form may be up to {_FORM_BYTES >> 10} KB.")

    return Guard(app, limit_for)


def _endpoint(
    served: Served, handlers: dict[str, Handler]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        handler = handlers["GET" if request.method == "HEAD" else request.method]
        if iscoroutinefunction(handler):
            return cast(Response, await handler(served, request))
        return cast(Response, await served.reading.run(handler, served, request))

    return endpoint


def _answer(served: Served, request: Request, error: Exception) -> Response:
    status, message, headers = 400, str(error), dict[str, str]()
    if isinstance(error, Refusal):
        status = error.http_status
        if isinstance(error, TooMany):
            headers["Retry-After"] = str(ceil(error.seconds))
        if isinstance(error, NotSignedIn):
            headers["WWW-Authenticate"] = "Bearer"
            message = callers.REVOKED if callers.has_old_cookie(request) else message
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
        message = "There is no such page." if status == 404 else message
    elif not isinstance(error, ClientDisconnect):
        # The core's own errors may name a bot behind its alias, so only the organiser reads them.
        cause = str(error) if isinstance(error, ArenaError | OSError) else traceback.format_exc()
        served.supervisor.note(f"A request failed. {cause}")
        status, message = 500, "The server failed. Its organiser can see why. Try again later."
    if id := request.scope.get(REMEMBERED):
        headers["Arena-Upload"] = id
    if wants_json(request):
        return JSONResponse({"error": storable(message)}, status, headers)
    root = "../" * (request.scope["raw_path"].count(b"/") - 1)
    page = served.pages.draw("error.html", root, status=status, text=message)
    return HTMLResponse(page, status, headers)


def wants_json(request: Request) -> bool:
    is_api = request.scope["path"].startswith("/api/")
    return is_api or request.headers.get("accept") == "application/json"
