"""Every address of the site, and what answers it."""

import mimetypes
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from arena.live import invites
from arena.live.contest import ORGANISER, Caller, Refusal, Unknown
from arena.live.final import question
from arena.live.views import PAGE, View, Visibility, record_in
from arena.live.web import callers
from arena.live.web.app import Handler, Served, wants_json
from arena.model.history import MatchSummary
from arena.model.live import UNTRIED, WAITING, Ticket
from arena.model.names import name_key

_MATCHES_ON_A_BOTS_PAGE = 10
_TYPES = mimetypes.MimeTypes()  # Python's own table, whatever this machine's says.
_OWN_MATCHES, _OWN_FAULTS, _ON_THE_STATUS_PAGE = 10, 5, 50

ROUTES: dict[str, dict[str, Handler]] = {}
"""By path and method."""


# Signing in, an entrant's own page and uploads, and the organiser's status page.


def _route(method: str, *paths: str) -> Callable[[Handler], Handler]:
    def add(handler: Handler) -> Handler:
        for path in paths:
            ROUTES.setdefault(path, {})[method] = handler
        return handler

    return add


# What anyone may ask for.


@_route("GET", "/", "/index.html", "/head-to-head.html", "/rules.html")
async def top_page(served: Served, request: Request) -> Response:
    edition, name = served.pages.edition, request.scope["path"][1:] or "index.html"
    (cache, key), draw = served.pages.place(edition, name), partial(served.pages.top, edition, name)
    return HTMLResponse(cache.get(key) or await served.drawing.run(cache.fill, key, draw))


@_route("GET", "/contest.html")
def contest_page(served: Served, request: Request) -> Response:
    return HTMLResponse(served.pages.draw("contest.html", briefing=served.briefing))


@_route("GET", "/starter-kit.zip")
async def kit(served: Served, request: Request) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="starter-kit.zip"'}
    return Response(served.briefing.kit, headers=headers, media_type="application/zip")


@_route("GET", "/assets/{name}")
async def asset(served: Served, request: Request) -> Response:
    name = request.path_params["name"]
    if name not in served.pages.assets:
        raise Unknown("There is no such file.")
    # Its address changes with its content.
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    kind = _TYPES.guess_type(name)[0]
    return Response(served.pages.assets[name], headers=headers, media_type=kind)


@_route("GET", "/api/leaderboard")
async def leaderboard_json(served: Served, request: Request) -> Response:
    return Response(served.pages.edition.json, media_type="application/json")


@_route("GET", "/bots/{stem}.html")
def bot_page(served: Served, request: Request) -> Response:
    edition = served.pages.edition
    if (page := edition.bot_pages.get(request.path_params["stem"])) is None:
        raise Unknown("There is no such bot.")

    def draw() -> bytes:
        label, row = f"{page.bot}@{page.version}", edition.rows.get((page.bot, page.version))
        try:
            matches = Visibility(served.contest, None, edition.board.names).matches(
                edition.board.ladder_id, label, most=_MATCHES_ON_A_BOTS_PAGE
            )
        except Unknown:  # Its alias has just changed.
            matches = []
        template = "bot.html" if row else "former-bot.html"
        values = {"page": page, "row": row, "replays": (), "matches": matches}
        return served.pages.draw(template, "../", edition, **values)

    return HTMLResponse(edition.cache.fill(page.stem, draw))


def _wants_faults(request: Request) -> bool:
    return request.query_params.get("faults", "") not in ("", "0", "false")


def _matches(served: Served, request: Request) -> tuple[list[MatchSummary], str | None]:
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


@_route("GET", "/replays.html")
def matches_page(served: Served, request: Request) -> Response:
    matches, older = _matches(served, request)
    values: dict[str, Any] = {"query": request.query_params, "faults": _wants_faults(request)}
    return HTMLResponse(served.pages.draw("replays.html", matches=matches, older=older, **values))


@_route("GET", "/api/matches")
def matches_json(served: Served, request: Request) -> Response:
    matches, older = _matches(served, request)
    rows = [
        {
            "id": match.id,
            "tournament": match.tournament_id,
            "rated": match.rated,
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


@_route("GET", "/replays/{id}.html")
async def replay_page(served: Served, request: Request) -> Response:
    return HTMLResponse(await _replayed(served, request, served.pages.replay))


@_route("GET", "/replays/{id}/seats.json")
async def replay_seats(served: Served, request: Request) -> Response:
    steps = await _replayed(served, request, served.pages.seats)
    return Response(steps, media_type="application/json")


@_route("GET", "/replays/{id}.json", "/api/matches/{id}")
def record_json(served: Served, request: Request) -> Response:
    return JSONResponse(record_in(served.contest, _view(served, request)))


def _page(served: Served, request: Request, template: str, **values: Any) -> Response:
    key = callers.form_key(request)
    return HTMLResponse(served.pages.draw(template, key=key, **values))


def _done(request: Request, page: str = "me") -> Response:
    return JSONResponse({}) if wants_json(request) else RedirectResponse(page, 303)


async def _small_form(request: Request) -> FormData:
    return await request.form(max_files=0, max_fields=4)


@_route("GET", "/join")
def join_page(served: Served, request: Request) -> Response:
    return _page(served, request, "join.html", caller=callers.by_cookie(served.contest, request))


@_route("POST", "/join")
async def join(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    token = str((await _small_form(request)).get("token", "")).strip().rpartition("#")[2]
    caller = await served.admitting.run(invites.by_token, served.contest.live, token)
    response = _done(request, "status" if caller.is_organiser else "me")
    callers.set_cookie(response, served.contest, request, token)
    return response


@_route("POST", "/leave")
async def leave(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    callers.require_form_key(request, await _small_form(request))
    response = _done(request, "index.html")
    callers.set_cookie(response, served.contest, request, None)
    return response


@_route("GET", "/me")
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
    own = {"caller": caller, "account": account, "matches": matches, "faults": faults}
    state = served.supervisor.state
    return _page(served, request, "me.html", **own, briefing=served.briefing, state=state)


async def _form_sender(served: Served, request: Request) -> Caller:
    callers.require_own_origin(request)
    return callers.entrant(await served.admitting.run(callers.by_cookie, served.contest, request))


async def _change(
    served: Served, request: Request, field: str, change: Callable[[Caller, str], object]
) -> Response:
    caller, form = await _form_sender(served, request), await _small_form(request)
    callers.require_form_key(request, form)
    await served.writing.run(change, caller, str(form.get(field, "")))
    return _done(request)


@_route("POST", "/alias")
async def choose_alias(served: Served, request: Request) -> Response:
    return await _change(served, request, "alias", served.accounts.choose_alias)


@_route("POST", "/go-back")
async def go_back(served: Served, request: Request) -> Response:
    return await _change(served, request, "version", served.uploads.go_back)


async def _receive(served: Served, request: Request, caller: Caller, *, is_form: bool) -> Ticket:
    uploads = served.uploads
    try:
        await served.admitting.run(uploads.expect, caller)
        try:
            async with request.form(max_files=1, max_fields=4, max_part_size=1024) as form:
                if is_form:
                    callers.require_form_key(request, form)
                if not isinstance(file := form.get("file"), UploadFile):
                    raise Refusal("Send the bot as multipart/form-data, in a file part named file.")
                content = file.filename or "", file.file, file.size or 0
                with uploads.arrivals.storing() as now:
                    return await served.writing.run(uploads.accept, caller, *content, now)
        finally:
            uploads.arrived(caller)
    except Refusal as refusal:
        served.turn_away(caller.owner, str(refusal))
        raise


@_route("POST", "/upload")
async def upload_form(served: Served, request: Request) -> Response:
    await _receive(served, request, await _form_sender(served, request), is_form=True)
    return _done(request)


@_route("POST", "/api/submissions")
async def upload_json(served: Served, request: Request) -> Response:
    """By token only: another site can make a browser send its cookie, but not a token."""
    token, caller = callers.bearer(request), None
    if token is not None:
        caller = await served.admitting.run(invites.by_token, served.contest.live, token)
    ticket = await _receive(served, request, callers.entrant(caller), is_form=False)
    headers = {"Location": f"submissions/{ticket.id}"}
    return JSONResponse({"id": ticket.id, "status": ticket.status}, 202, headers)


@_route("GET", "/api/submissions/{id}")
def outcome_json(served: Served, request: Request) -> Response:
    caller = callers.entrant(callers.anyone(served.contest, request))
    outcome = served.accounts.outcome(caller, request.path_params["id"])
    keys = "id", "status", "bot", "version", "reason", "notes", "match"
    return JSONResponse({key: getattr(outcome, key) for key in keys})


@_route("GET", "/status")
def status_page(served: Served, request: Request) -> Response:
    callers.organiser(callers.anyone(served.contest, request))
    contest, live, most = served.contest, served.contest.live, _ON_THE_STATUS_PAGE
    failures = sorted([*live.incidents(most), *served.supervisor.troubles.copy()], reverse=True)
    owned = (bot for bot in live.bots().values() if bot.owner)

    def reasons(tickets: list[Ticket]) -> list[tuple[float, str, str]]:
        return [(each.received, each.owner, each.reason or "") for each in tickets]

    return _page(
        *(served, request, "status.html"),
        state=served.supervisor.state,
        question=question(contest),
        own_deadlines=[(time, key, "") for key, time in sorted(contest.deadlines().own.items())],
        invited=len(live.invited() - {ORGANISER}),
        bots=sorted(owned, key=lambda bot: name_key(bot.public_name)),
        free_bytes=contest.free_bytes(),
        queue=[(each.received, each.owner, each.file) for each in live.with_status(WAITING)],
        refused=reasons(live.with_status("refused", most)[::-1]),
        untried=reasons(live.with_status(UNTRIED)),
        failures=[(time, "", text) for time, text in failures[:most]],
        limited=served.turned_away.copy(),
    )
