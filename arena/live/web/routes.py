"""Every address of the site, and what answers it."""

import mimetypes
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from arena.live import invites
from arena.live.calls import calls_left
from arena.live.contest import ORGANISER, Caller, Refusal, Unknown
from arena.live.final import question
from arena.live.views import PAGE, Listed, View, Visibility, record_in
from arena.live.web import callers
from arena.live.web.app import REMEMBERED, Handler, Served, wants_json
from arena.model.live import FAILED, TURNED_AWAY, UNTRIED, WAITING, Ticket
from arena.model.names import name_key

_MATCHES_ON_A_BOTS_PAGE = 10
_TYPES = mimetypes.MimeTypes()  # Python's own table, whatever this machine's says.
_OWN_MATCHES, _OWN_FAULTS, _OWN_UPLOADS, _ON_THE_STATUS_PAGE = 10, 5, 20, 50
T = TypeVar("T")

ROUTES: dict[str, dict[str, Handler]] = {}
"""By path and method."""


# Signing in, an entrant's own page and uploads, and the organiser's status page.


def route(
    method: str, *paths: str, table: dict[str, dict[str, Handler]] = ROUTES
) -> Callable[[Handler], Handler]:
    def add(handler: Handler) -> Handler:
        for path in paths:
            table.setdefault(path, {})[method] = handler
        return handler

    return add


# What anyone may ask for.


@route("GET", "/", "/index.html", "/head-to-head.html", "/rules.html")
async def top_page(served: Served, request: Request) -> Response:
    edition, name = served.pages.edition, request.scope["path"][1:] or "index.html"
    (cache, key), draw = served.pages.place(edition, name), partial(served.pages.top, edition, name)
    return HTMLResponse(cache.get(key) or await served.drawing.run(cache.fill, key, draw))


@route("GET", "/contest.html")
def contest_page(served: Served, request: Request) -> Response:
    return HTMLResponse(served.pages.draw("contest.html", briefing=served.briefing))


@route("GET", "/starter-kit.zip")
async def kit(served: Served, request: Request) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="starter-kit.zip"'}
    return Response(served.briefing.kit, headers=headers, media_type="application/zip")


@route("GET", "/assets/{name}")
async def asset(served: Served, request: Request) -> Response:
    name = request.path_params["name"]
    if name not in served.pages.assets:
        raise Unknown("There is no such file.")
    # Its address changes with its content.
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    kind = _TYPES.guess_type(name)[0]
    return Response(served.pages.assets[name], headers=headers, media_type=kind)


@route("GET", "/api/leaderboard")
async def leaderboard_json(served: Served, request: Request) -> Response:
    return Response(served.pages.edition.json, media_type="application/json")


@route("GET", "/bots/{stem}.html")
def bot_page(served: Served, request: Request) -> Response:
    edition = served.pages.edition
    if (page := edition.bot_pages.get(request.path_params["stem"])) is None:
        raise Unknown("There is no such bot.")

    def draw() -> bytes:
        label, row = f"{page.bot}@{page.version}", edition.rows.get((page.bot, page.version))
        seen = Visibility(served.contest, None, edition.board.names)
        find = partial(seen.matches, edition.board.ladder_id, label, most=_MATCHES_ON_A_BOTS_PAGE)
        try:
            matches, faults = find(), find(faults=True)
        except Unknown:  # Its alias has just changed.
            matches = faults = []
        template = "bot.html" if row else "former-bot.html"
        values = {"page": page, "row": row, "replays": (), "matches": matches, "faults": faults}
        return served.pages.draw(template, "../", edition, **values)

    return HTMLResponse(edition.cache.fill(page.stem, draw))


def _wants_faults(request: Request) -> bool:
    return request.query_params.get("faults", "") not in ("", "0", "false")


def _matches(served: Served, request: Request) -> tuple[list[Listed], str | None]:
    """A page of them, and the query for the next."""
    query = {key: request.query_params.get(key) or None for key in ("bot", "before", "faults")}
    seen = _visibility(served, request)
    ladder_id = served.pages.edition.board.ladder_id
    faults = _wants_faults(request)
    found = seen.matches(ladder_id, query["bot"], query["before"], faults=faults, most=PAGE + 1)
    if len(found) <= PAGE:
        return found, None
    query["before"] = found[PAGE - 1].id
    return found[:PAGE], "?" + urlencode({key: value for key, value in query.items() if value})


@route("GET", "/replays.html")
def matches_page(served: Served, request: Request) -> Response:
    matches, older = _matches(served, request)
    values: dict[str, Any] = {"query": request.query_params, "faults": _wants_faults(request)}
    return HTMLResponse(served.pages.draw("replays.html", matches=matches, older=older, **values))


@route("GET", "/api/matches")
def matches_json(served: Served, request: Request) -> Response:
    matches, older = _matches(served, request)
    rows = [
        {
            "id": match.id,
            "tournament": match.tournament_id,
            "rated": match.rated and not match.dropped,
            "seats": [
                {"bot": seat.bot, "version": seat.version, "rank": seat.rank, "fault": seat.fault}
                for seat in match.seats
            ],
        }
        for match in matches
    ]
    return JSONResponse(rows, headers={"Link": f'<{older}>; rel="next"'} if older else None)


def _visibility(served: Served, request: Request) -> Visibility:
    caller = callers.anyone(served.contest, request)
    return Visibility(served.contest, caller, served.pages.edition.board.names)


def _view(served: Served, request: Request) -> View:
    return _visibility(served, request).view(request.path_params["id"])


async def _replayed(served: Served, request: Request, draw: Callable[[View], bytes]) -> bytes:
    view = await served.reading.run(_view, served, request)
    cache, key = served.pages.lasting, (draw, view)
    return cache.get(key) or await served.replaying.run(cache.fill, key, partial(draw, view))


@route("GET", "/replays/{id}.html")
async def replay_page(served: Served, request: Request) -> Response:
    return HTMLResponse(await _replayed(served, request, served.pages.replay))


@route("GET", "/replays/{id}/seats.json")
async def replay_seats(served: Served, request: Request) -> Response:
    steps = await _replayed(served, request, served.pages.seats)
    return Response(steps, media_type="application/json")


@route("GET", "/replays/{id}.json", "/api/matches/{id}")
def record_json(served: Served, request: Request) -> Response:
    return JSONResponse(record_in(served.contest, _view(served, request)))


def signed_page(served: Served, request: Request, template: str, **values: Any) -> Response:
    key = callers.form_key(request)
    return HTMLResponse(served.pages.draw(template, key=key, **values))


def done(request: Request, page: str = "me") -> Response:
    return JSONResponse({}) if wants_json(request) else RedirectResponse(page, 303)


async def _small_form(request: Request) -> FormData:
    return await request.form(max_files=0, max_fields=4)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list that starts with the newest, and the queries for its neighbours."""

    rows: Sequence[T]
    newer: str | None
    older: str | None


def _number(request: Request, key: str) -> int:
    text = request.query_params.get(key, "0")
    if not (text.isascii() and text.isdigit() and len(text) <= 15):
        raise Refusal(f"{key} is a whole number.")
    return int(text)


def _paged(
    request: Request, key: str, most: int, read: Callable[[int, int], Sequence[T]]
) -> Paged[T]:
    """`read` takes how many to give, and how many to skip. `key` has the latter in the query."""
    skip = _number(request, key)
    rows = read(most + 1, skip)
    newer = f"?{key}={max(0, skip - most)}" if skip else None
    return Paged(rows[:most], newer, f"?{key}={skip + most}" if rows[most:] else None)


@route("GET", "/join")
def join_page(served: Served, request: Request) -> Response:
    return signed_page(
        served, request, "join.html", caller=callers.by_cookie(served.contest, request)
    )


@route("POST", "/join")
async def join(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    token = str((await _small_form(request)).get("token", "")).strip().rpartition("#")[2]
    caller = await served.admitting.run(invites.by_token, served.contest.live, token)
    response = done(request, "status" if caller.is_organiser else "me")
    callers.set_cookie(response, served.contest, request, token)
    return response


@route("POST", "/leave")
async def leave(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    callers.require_form_key(request, await _small_form(request))
    response = done(request, "index.html")
    callers.set_cookie(response, served.contest, request, None)
    return response


@route("GET", "/me")
def own_page(served: Served, request: Request) -> Response:
    caller = callers.signed_in(callers.anyone(served.contest, request))
    if caller.is_organiser:
        return RedirectResponse("status", 303)
    account, board = served.accounts.of(caller), served.pages.edition.board
    alias = board.names.get(account.versions[0].name if account.versions else "", account.alias)
    find = partial(Visibility(served.contest, caller, board.names).matches, board.ladder_id, alias)
    try:
        has_played = bool(account.versions)
        matches = find(most=_OWN_MATCHES) if has_played else []
        faults = find(most=_OWN_FAULTS, faults=True) if has_played else []
    except Unknown:  # A team-mate has just changed the alias.
        matches = faults = []
    own: dict[str, Any] = {"caller": caller, "account": account, "matches": matches}
    uploads = partial(served.accounts.uploads, caller, account.alias)
    earlier = _paged(request, "earlier", _OWN_UPLOADS, lambda most, skip: uploads(most, skip + 1))
    own |= {"faults": faults, "earlier": earlier, "calls": calls_left(served.contest, caller.key)}
    state = served.supervisor.state
    return signed_page(served, request, "me.html", **own, briefing=served.briefing, state=state)


async def form_sender(served: Served, request: Request) -> Caller:
    callers.require_own_origin(request)
    return callers.entrant(await served.admitting.run(callers.by_cookie, served.contest, request))


async def own_form(served: Served, request: Request) -> tuple[Caller, FormData]:
    caller, form = await form_sender(served, request), await _small_form(request)
    callers.require_form_key(request, form)
    return caller, form


@route("POST", "/alias")
async def choose_alias(served: Served, request: Request) -> Response:
    caller, form = await own_form(served, request)
    await served.writing.run(served.accounts.choose_alias, caller, str(form.get("alias", "")))
    return done(request)


@dataclass
class _Attempt:
    file: str


@asynccontextmanager
async def attempt(
    served: Served, request: Request, caller: Caller, file: str
) -> AsyncIterator[_Attempt]:
    """Whatever keeps an upload out of the queue, it gets a stored line."""
    known = _Attempt(file)
    try:
        yield known
    except (callers.OutOfDate, Unknown):
        raise
    except Exception as error:
        cause = error
        if isinstance(error, ClientDisconnect):
            cause = Refusal("The connection broke before all of it had arrived.")
        elif isinstance(error, HTTPException):
            cause = Refusal(error.detail)
        with suppress(Exception):  # The caller must hear of the first error.
            remember = partial(served.uploads.remember, caller, known.file, cause)
            request.scope[REMEMBERED] = (await served.remembering.run(remember)).id
        raise


def queued(request: Request, ticket: Ticket) -> Response:
    response = done(request)
    response.headers["Arena-Upload"] = ticket.id
    return response


@route("POST", "/go-back")
async def go_back(served: Served, request: Request) -> Response:
    caller, form = await own_form(served, request)
    number = str(form.get("version", ""))
    async with attempt(served, request, caller, f"version {number}"):
        return queued(request, await served.writing.run(served.uploads.go_back, caller, number))


async def _receive(served: Served, request: Request, caller: Caller, *, is_form: bool) -> Ticket:
    """The query may give the file's name and size, for a refusal that comes before its bytes."""
    uploads = served.uploads
    async with attempt(served, request, caller, request.query_params.get("name", "")) as known:
        await served.admitting.run(uploads.expect, caller)
        try:
            async with request.form(max_files=1, max_fields=4, max_part_size=1024) as form:
                if is_form:
                    callers.require_form_key(request, form)
                if _number(request, "size") > uploads.max_bytes:
                    raise uploads.too_large()
                if not isinstance(file := form.get("file"), UploadFile):
                    raise Refusal("Send the bot as multipart/form-data, in a file part named file.")
                known.file = file.filename or ""
                content = known.file, file.file, file.size or 0
                with uploads.arrivals.storing() as now:
                    return await served.writing.run(uploads.accept, caller, *content, now)
        finally:
            uploads.arrived(caller)


@route("POST", "/upload")
async def upload_form(served: Served, request: Request) -> Response:
    caller = await form_sender(served, request)
    return queued(request, await _receive(served, request, caller, is_form=True))


async def token_sender(served: Served, request: Request) -> Caller:
    """By token only: another site can make a browser send its cookie, but not a token."""
    token, caller = callers.bearer(request), None
    if token is not None:
        caller = await served.admitting.run(invites.by_token, served.contest.live, token)
    return callers.entrant(caller)


@route("POST", "/api/submissions")
async def upload_json(served: Served, request: Request) -> Response:
    ticket = await _receive(served, request, await token_sender(served, request), is_form=False)
    headers = {"Location": f"submissions/{ticket.id}"}
    return JSONResponse({"id": ticket.id, "status": ticket.status}, 202, headers)


@route("GET", "/api/submissions/{id}")
def outcome_json(served: Served, request: Request) -> Response:
    caller = callers.entrant(callers.anyone(served.contest, request))
    outcome = served.accounts.outcome(caller, request.path_params["id"])
    keys = "id", "status", "bot", "version", "reason", "notes", "match"
    return JSONResponse({key: getattr(outcome, key) for key in keys})


@route("GET", "/status")
def status_page(served: Served, request: Request) -> Response:
    callers.organiser(callers.anyone(served.contest, request))
    contest, live, most = served.contest, served.contest.live, _ON_THE_STATUS_PAGE
    enrolled = live.enrolments_of(contest.config.game_name)
    owned = (bot for bot in live.bots().values() if bot.owner)

    def uploads(key: str, *statuses: str) -> Paged[Ticket]:
        return _paged(request, key, most, partial(live.with_any_status, statuses))

    return signed_page(
        *(served, request, "status.html"),
        state=served.supervisor.state,
        forecast=served.supervisor.forecast,
        question=question(contest),
        own_deadlines=sorted(contest.deadlines().own.items()),
        invited=len(live.invited() - {ORGANISER}),
        bots=sorted(owned, key=lambda bot: name_key(bot.public_name)),
        free_bytes=contest.free_bytes(),
        retired={name for name, (_, retired) in enrolled.items() if retired},
        queue=live.with_status(WAITING),
        refused=uploads("refused", "refused"),
        turned_away=uploads("turned-away", TURNED_AWAY),
        untried=uploads("untried", UNTRIED, FAILED),
        failures=_paged(request, "failures", most, live.failures),
        unstored=list(served.supervisor.troubles.copy())[::-1][:most],
    )
