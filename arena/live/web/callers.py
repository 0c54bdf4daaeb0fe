"""Who is asking: by token in a header, or by cookie."""

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from arena.live import invites
from arena.live.contest import Caller, Contest, NotAllowed, NotSignedIn

COOKIE = "arena"
_COOKIE_SECONDS = 180 * 86_400
_OLD_COOKIE = "arena.old_cookie"
REVOKED = (
    "The link that you signed in with no longer works, as happens when the organiser makes a new "
    "one. Your bot and its matches are kept. Open your newest link, or ask the organiser for it."
)


class OutOfDate(NotAllowed):
    """The form was not drawn for this caller, so it is not put down to them."""


def bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def by_cookie(contest: Contest, request: Request) -> Caller | None:
    cookie = request.cookies.get(COOKIE)
    caller = invites.by_cookie(contest.live, cookie) if cookie else None
    request.scope[_OLD_COOKIE] = bool(cookie) and not caller
    return caller


def has_old_cookie(request: Request) -> bool:
    """Whether `by_cookie` was asked, and found that it is nobody's now."""
    return bool(request.scope.get(_OLD_COOKIE))


def anyone(contest: Contest, request: Request) -> Caller | None:
    """A token that is not valid is refused, and an old cookie is only ignored."""
    token = bearer(request)
    return by_cookie(contest, request) if token is None else invites.by_token(contest.live, token)


def signed_in(caller: Caller | None) -> Caller:
    if caller is None:
        raise NotSignedIn("Open the private link that the organiser sent you, or use its token.")
    return caller


def entrant(caller: Caller | None) -> Caller:
    if (caller := signed_in(caller)).is_organiser:
        raise NotAllowed("This is the organiser's link, which has no bot.")
    return caller


def organiser(caller: Caller | None) -> Caller:
    if not (caller := signed_in(caller)).is_organiser:
        raise NotAllowed("This page is for the organiser.")
    return caller


def form_key(request: Request) -> str:
    return invites.form_key(request.cookies.get(COOKIE, ""))


def require_own_origin(request: Request) -> None:
    """Browsers say where a form came from. They send the first header only over https."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_ours:
        raise NotAllowed("This form came from another site.")


def require_form_key(request: Request, form: FormData) -> None:
    given = str(form.get("key", "")).encode(errors="replace")
    if not hmac.compare_digest(given, form_key(request).encode()):
        raise OutOfDate("This form is out of date. Reload the page, and try again.")


def set_cookie(response: Response, contest: Contest, request: Request, token: str | None) -> None:
    """With no token, it signs out. Under a path, several contests can share one host name."""
    origin, public = request.headers.get("origin", ""), contest.settings.serve.url or ""
    is_public = bool(origin) and f"{public}/".startswith(f"{origin}/")
    response.set_cookie(
        COOKIE,
        invites.cookie_for(token) if token else "",
        max_age=_COOKIE_SECONDS if token else 0,
        path=(is_public and urlsplit(public).path) or "/",
        secure=origin.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
