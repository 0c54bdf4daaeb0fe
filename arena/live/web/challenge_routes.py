"""The addresses of challenges. Each answers only the entrant whose challenge it is."""

from functools import partial
from math import inf
from typing import Any

import trio
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from arena.live.challenges import client
from arena.live.challenges.allowance import allowance_of
from arena.live.challenges.desk import KEPT, MAX_RIVALS, Draft, Shown
from arena.live.contest import Caller, Refusal, TooMany
from arena.live.web import callers
from arena.live.web.app import Handler, Served
from arena.live.web.routes import (
    attempt,
    done,
    form_sender,
    own_form,
    queued,
    route,
    signed_page,
    token_sender,
)
from arena.model.challenges import Challenge
from arena.model.live import Ticket
from arena.model.values import as_dict
from arena.wording import duration

LONGEST_WAIT, _POLL_SECONDS = 50, 0.3
_MOST_WAITING, _MOST_WAITING_EACH = 100, 4
"""Past these, a request is answered at once, so that waiting cannot take all the connections."""

CHALLENGE_ROUTES: dict[str, dict[str, Handler]] = {}
_route = partial(route, table=CHALLENGE_ROUTES)


def _ranking(served: Served) -> list[int]:
    return [row.id for row in served.pages.edition.content.standings]


def _json(shown: Shown) -> dict[str, Any]:
    return as_dict(shown) | {"replays": list(map(as_dict, shown.replays))}


def _reader(served: Served, request: Request) -> Caller:
    return callers.entrant(callers.anyone(served.contest, request))


def _read(form: FormData) -> tuple[Draft | None, list[str]]:
    draft, against = None, []
    for key, value in form.multi_items():
        if key == "file" and isinstance(value, UploadFile):
            # For an empty choice, a browser sends a file with neither name nor content.
            if value.filename or value.size:
                draft = Draft(value.filename or "", value.file, value.size or 0)
        elif key == "against" and isinstance(value, str):
            against += [value] * bool(value.strip())
        elif value and key != "key":
            raise Refusal("A challenge takes a file part named file, and text parts named against.")
    return draft, against


async def _receive(served: Served, request: Request, caller: Caller, *, is_form: bool) -> Challenge:
    desk = served.challenges
    if "json" in request.headers.get("content-type", "").partition(";")[0]:
        raise Refusal("Send a challenge as multipart/form-data, and not as JSON.")
    with desk.counted(caller, "arriving") as (arriving, _):
        if arriving > served.contest.settings.serve.pending:
            raise TooMany("Other challenges of yours are still arriving. Wait for those.")
        await served.admitting.run(desk.admit, caller)
        async with request.form(max_files=1, max_fields=64, max_part_size=1024) as form:
            if is_form:
                callers.require_form_key(request, form)
            return await served.writing.run(desk.accept, caller, *_read(form), _ranking(served))


@_route("POST", "/api/challenges")
async def start_json(served: Served, request: Request) -> Response:
    challenge = await _receive(served, request, await token_sender(served, request), is_form=False)
    headers = {"Location": f"challenges/{challenge.id}"}
    return JSONResponse({"id": challenge.id, "status": challenge.status}, 202, headers)


@_route("GET", "/api/challenges")
def list_json(served: Served, request: Request) -> Response:
    caller = _reader(served, request)
    latest = served.challenges.latest(caller, served.pages.edition.board.names)
    allowance = as_dict(allowance_of(served.contest, caller.key))
    return JSONResponse({"allowance": allowance, "challenges": list(map(_json, latest))})


@_route("GET", "/api/challenges/{id}")
async def one_json(served: Served, request: Request) -> Response:
    desk, id, run = served.challenges, request.path_params["id"], served.reading.run
    caller = await run(_reader, served, request)
    try:
        if not 0 <= (seconds := float(request.query_params.get("wait") or 0)) < inf:
            raise ValueError
    except ValueError:
        raise Refusal(f"wait is a number of seconds, from 0 to {LONGEST_WAIT}.") from None
    with desk.counted(caller, "waiting") as (own, everyone):
        has_room = own <= _MOST_WAITING_EACH and everyone <= _MOST_WAITING
        end = trio.current_time() + min(seconds, LONGEST_WAIT) * has_room
        while (challenge := await run(desk.find, caller, id)).is_open and trio.current_time() < end:
            await trio.sleep_until(min(end, trio.current_time() + _POLL_SECONDS))
    return JSONResponse(_json(await run(desk.show, challenge, served.pages.edition.board.names)))


@_route("POST", "/api/challenges/{id}/stop")
async def stop_json(served: Served, request: Request) -> Response:
    caller = await token_sender(served, request)
    await served.writing.run(served.challenges.stop, caller, request.path_params["id"])
    response: Response = await one_json(served, request)
    return response


async def _submit(served: Served, request: Request, caller: Caller, id: str) -> Ticket:
    challenge = await served.admitting.run(served.challenges.with_draft, caller, id)
    async with attempt(served, request, caller, challenge.file or ""):
        return await served.writing.run(served.challenges.submit, caller, challenge)


@_route("POST", "/api/challenges/{id}/submit")
async def submit_json(served: Served, request: Request) -> Response:
    caller = await token_sender(served, request)
    ticket = await _submit(served, request, caller, request.path_params["id"])
    headers = {"Location": f"../../submissions/{ticket.id}"}
    return JSONResponse({"id": ticket.id, "status": ticket.status}, 202, headers)


@_route("GET", "/challenges")
def page(served: Served, request: Request) -> Response:
    caller, desk, closed = _reader(served, request), served.challenges, ""
    try:
        desk.require_open(caller)
    except Refusal as refusal:
        closed = str(refusal)
    live, rivals = desk.field(caller, _ranking(served))
    return signed_page(
        *(served, request, "challenges.html"),
        challenges=desk.latest(caller, served.pages.edition.board.names),
        allowance=allowance_of(served.contest, caller.key),
        live_version=live,
        rivals=rivals,
        closed=closed,
        most_rivals=MAX_RIVALS,
        kept=KEPT,
        words=client,
        duration=duration,
    )


@_route("POST", "/challenges")
async def start_form(served: Served, request: Request) -> Response:
    await _receive(served, request, await form_sender(served, request), is_form=True)
    return done(request, "challenges")


@_route("POST", "/stop-challenge")
async def stop_form(served: Served, request: Request) -> Response:
    caller, form = await own_form(served, request)
    await served.writing.run(served.challenges.stop, caller, str(form.get("challenge", "")))
    return done(request, "challenges")


@_route("POST", "/submit-draft")
async def submit_form(served: Served, request: Request) -> Response:
    caller, form = await own_form(served, request)
    return queued(request, await _submit(served, request, caller, str(form.get("challenge", ""))))
