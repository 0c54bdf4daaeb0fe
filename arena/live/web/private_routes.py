"""Signing in, an entrant's own page and uploads, and the organiser's status page."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from arena.live import tokens
from arena.live.refusals import Refusal, Unknown
from arena.live.status import read_status
from arena.live.tokens import Caller
from arena.live.visibility import Visibility
from arena.live.web import callers
from arena.live.web.served import Served
from arena.model.live import Ticket

_OWN_MATCHES, _OWN_FAULTS = 10, 5


def wants_json(request: Request) -> bool:
    is_api = request.scope["path"].startswith("/api/")
    return is_api or request.headers.get("accept") == "application/json"


def _page(served: Served, request: Request, template: str, **values: Any) -> Response:
    key = callers.form_key(request)
    return HTMLResponse(served.pages.draw(served.pages.edition, "", template, key=key, **values))


def _done(request: Request, page: str = "me") -> Response:
    return JSONResponse({}) if wants_json(request) else RedirectResponse(page, 303)


async def _small_form(request: Request) -> FormData:
    return await request.form(max_files=0, max_fields=4)


def join_page(served: Served, request: Request) -> Response:
    return _page(served, request, "join.html", caller=callers.by_cookie(served.contest, request))


async def join(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    token = str((await _small_form(request)).get("token", "")).strip().rpartition("#")[2]
    caller = await served.admitting.run(tokens.by_token, served.contest.live, token)
    response = _done(request, "status" if caller.is_organiser else "me")
    callers.set_cookie(response, served.contest, request, token)
    return response


async def leave(served: Served, request: Request) -> Response:
    callers.require_own_origin(request)
    callers.require_form_key(request, await _small_form(request))
    response = _done(request, "index.html")
    callers.set_cookie(response, served.contest, request, None)
    return response


def own_page(served: Served, request: Request) -> Response:
    caller = callers.signed_in(callers.anyone(served.contest, request))
    if caller.is_organiser:
        return RedirectResponse("status", 303)
    account, ladder_id = served.accounts.of(caller), served.pages.edition.board.ladder_id
    find = partial(Visibility(served.contest, caller).matches, ladder_id, account.alias)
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


async def choose_alias(served: Served, request: Request) -> Response:
    return await _change(served, request, "alias", served.accounts.choose_alias)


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


async def upload_form(served: Served, request: Request) -> Response:
    await _receive(served, request, await _form_sender(served, request), is_form=True)
    return _done(request)


async def upload_json(served: Served, request: Request) -> Response:
    """By token only: another site can make a browser send its cookie, but not a token."""
    token, caller = callers.bearer(request), None
    if token is not None:
        caller = await served.admitting.run(tokens.by_token, served.contest.live, token)
    ticket = await _receive(served, request, callers.entrant(caller), is_form=False)
    headers = {"Location": f"submissions/{ticket.id}"}
    return JSONResponse({"id": ticket.id, "status": ticket.status}, 202, headers)


def outcome_json(served: Served, request: Request) -> Response:
    caller = callers.entrant(callers.anyone(served.contest, request))
    outcome = served.accounts.outcome(caller, request.path_params["id"])
    keys = "id", "status", "bot", "version", "reason", "notes", "match"
    return JSONResponse({key: getattr(outcome, key) for key in keys})


def status_page(served: Served, request: Request) -> Response:
    callers.organiser(callers.anyone(served.contest, request))
    status = read_status(served.contest, served.supervisor)
    lists = {
        "queue": [(each.received, each.owner, each.file) for each in status.waiting],
        "refused": [(each.received, each.owner, each.reason or "") for each in status.refused],
        "untried": [(each.received, each.owner, each.reason or "") for each in status.untried],
        "failures": [(time, "", text) for time, text in status.failures],
        "limited": served.turned_away.copy(),
    }
    return _page(served, request, "status.html", status=status, **lists)
