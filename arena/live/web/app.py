"""The routes, and how a refusal or a failure is answered."""

import traceback
from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from math import ceil
from typing import Any, cast

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import ArenaError
from arena.live.refusals import NotAllowed, NotSignedIn, Refusal, TooLarge, TooMany, Unknown
from arena.live.web import private_routes as private
from arena.live.web import public_routes as public
from arena.live.web.guard import Guard
from arena.live.web.served import Served
from arena.wording import storable

Handler = Callable[[Served, Request], Any]
"""A plain function is run on a thread."""

ROUTES: dict[str, dict[str, Handler]] = {
    "/": {"GET": public.top_page},
    "/index.html": {"GET": public.top_page},
    "/head-to-head.html": {"GET": public.top_page},
    "/rules.html": {"GET": public.top_page},
    "/contest.html": {"GET": public.contest_page},
    "/starter-kit.zip": {"GET": public.kit},
    "/assets/{name}": {"GET": public.asset},
    "/bots/{stem}.html": {"GET": public.bot_page},
    "/replays.html": {"GET": public.matches_page},
    "/replays/{id}.html": {"GET": public.replay_page},
    "/replays/{id}.json": {"GET": public.record_json},
    "/replays/{id}/seats.json": {"GET": public.replay_seats},
    "/join": {"GET": private.join_page, "POST": private.join},
    "/leave": {"POST": private.leave},
    "/me": {"GET": private.own_page},
    "/upload": {"POST": private.upload_form},
    "/alias": {"POST": private.choose_alias},
    "/go-back": {"POST": private.go_back},
    "/status": {"GET": private.status_page},
    "/api/leaderboard": {"GET": public.leaderboard_json},
    "/api/submissions": {"POST": private.upload_json},
    "/api/submissions/{id}": {"GET": private.outcome_json},
    "/api/matches": {"GET": public.matches_json},
    "/api/matches/{id}": {"GET": public.record_json},
}
_UPLOADS = ("/upload", "/api/submissions")
_FORM_BYTES = 8192
_STATUSES = {NotSignedIn: 401, NotAllowed: 403, Unknown: 404, TooLarge: 413, TooMany: 429}


def build_app(served: Served) -> ASGIApp:
    router = Router(
        [Route(path, _endpoint(served, by), methods=list(by)) for path, by in ROUTES.items()],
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
        status = _STATUSES.get(type(error), 400)
        if isinstance(error, TooMany):
            headers["Retry-After"] = str(ceil(error.seconds))
        if isinstance(error, NotSignedIn):
            headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
        message = "There is no such page." if status == 404 else message
    elif not isinstance(error, ClientDisconnect):
        # The core's own errors may name a bot behind its alias, so only the organiser reads them.
        cause = str(error) if isinstance(error, ArenaError | OSError) else traceback.format_exc()
        served.supervisor.note(f"A request failed. {cause}")
        status, message = 500, "The server failed. Its organiser can see why. Try again later."
    if private.wants_json(request):
        return JSONResponse({"error": storable(message)}, status, headers)
    root = "../" * (request.scope["raw_path"].count(b"/") - 1)
    page = served.pages.draw(served.pages.edition, root, "error.html", status=status, text=message)
    return HTMLResponse(page, status, headers)
