"""What anyone may ask for."""

import mimetypes
from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from arena.live.refusals import Unknown
from arena.live.visibility import PAGE, View, Visibility, record_in
from arena.live.web import callers
from arena.live.web.served import Served
from arena.model.history import MatchSummary

_MATCHES_ON_A_BOTS_PAGE = 10
_TYPES = mimetypes.MimeTypes()  # Python's own table, whatever this machine's says.


async def top_page(served: Served, request: Request) -> Response:
    edition, name = served.pages.edition, request.scope["path"][1:] or "index.html"
    (cache, key), draw = served.pages.place(edition, name), partial(served.pages.top, edition, name)
    return HTMLResponse(cache.get(key) or await served.drawing.run(cache.fill, key, draw))


def contest_page(served: Served, request: Request) -> Response:
    pages = served.pages
    return HTMLResponse(pages.draw(pages.edition, "", "contest.html", briefing=served.briefing))


async def kit(served: Served, request: Request) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="starter-kit.zip"'}
    return Response(served.briefing.kit, headers=headers, media_type="application/zip")


async def asset(served: Served, request: Request) -> Response:
    name = request.path_params["name"]
    if name not in served.pages.assets:
        raise Unknown("There is no such file.")
    # Its address changes with its content.
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    kind = _TYPES.guess_type(name)[0]
    return Response(served.pages.assets[name], headers=headers, media_type=kind)


async def leaderboard_json(served: Served, request: Request) -> Response:
    return Response(served.pages.edition.json, media_type="application/json")


def bot_page(served: Served, request: Request) -> Response:
    edition = served.pages.edition
    if (page := edition.bot_pages.get(request.path_params["stem"])) is None:
        raise Unknown("There is no such bot.")

    def draw() -> bytes:
        label, row = f"{page.bot}@{page.version}", edition.rows.get((page.bot, page.version))
        try:
            matches = Visibility(served.contest, None).matches(
                edition.board.ladder_id, label, most=_MATCHES_ON_A_BOTS_PAGE
            )
        except Unknown:  # Its alias has just changed.
            matches = []
        template = "bot.html" if row else "former-bot.html"
        values = {"page": page, "row": row, "replays": (), "matches": matches}
        return served.pages.draw(edition, "../", template, **values)

    return HTMLResponse(edition.cache.fill(page.stem, draw))


def _wants_faults(request: Request) -> bool:
    return request.query_params.get("faults", "") not in ("", "0", "false")


def _matches(served: Served, request: Request) -> tuple[list[MatchSummary], str | None]:
    """A page of them, and the query for the next."""
    query = {key: request.query_params.get(key) or None for key in ("bot", "before", "faults")}
    seen = Visibility(served.contest, callers.anyone(served.contest, request))
    ladder_id = served.pages.edition.board.ladder_id
    faults = _wants_faults(request)
    found = seen.matches(ladder_id, query["bot"], query["before"], faults=faults, most=PAGE + 1)
    if len(found) <= PAGE:
        return found, None
    query["before"] = found[PAGE - 1].id
    return found[:PAGE], "?" + urlencode({key: value for key, value in query.items() if value})


def matches_page(served: Served, request: Request) -> Response:
    matches, older = _matches(served, request)
    values: dict[str, object] = {"matches": matches, "older": older, "query": request.query_params}
    values["faults"] = _wants_faults(request)
    return HTMLResponse(served.pages.draw(served.pages.edition, "", "replays.html", **values))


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


def _view(served: Served, request: Request) -> View:
    caller = callers.anyone(served.contest, request)
    return Visibility(served.contest, caller).view(request.path_params["id"])


async def _replayed(served: Served, request: Request, draw: Callable[[View], bytes]) -> bytes:
    view = await served.reading.run(_view, served, request)
    cache, key = served.pages.lasting, (draw, view)
    return cache.get(key) or await served.replaying.run(cache.fill, key, partial(draw, view))


async def replay_page(served: Served, request: Request) -> Response:
    return HTMLResponse(await _replayed(served, request, served.pages.replay))


async def replay_seats(served: Served, request: Request) -> Response:
    steps = await _replayed(served, request, served.pages.seats)
    return Response(steps, media_type="application/json")


def record_json(served: Served, request: Request) -> Response:
    return JSONResponse(record_in(served.contest, _view(served, request)))
