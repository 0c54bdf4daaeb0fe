"""From a secret to its holder. Secrets are long and random, so a plain hash protects them."""

import secrets
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from arena.live.refusals import NotSignedIn
from arena.store.live import Live

ORGANISER = ""
"""The key of the organiser's invite, which no owner can have."""


@dataclass(frozen=True)
class Caller:
    key: str
    owner: str = ""
    name: str = ""
    wished_alias: str = ""

    @property
    def is_organiser(self) -> bool:
        return self.key == ORGANISER


def _hash(purpose: str, secret: str) -> str:
    return sha256(f"{purpose} {secret}".encode(errors="replace")).hexdigest()


def issue(live: Live, key: str) -> str:
    """A new token. The holder's earlier one stops working, and so do the cookies made from it."""
    token = secrets.token_hex(20)
    live.invite(key, _hash("stored", token), _hash("stored", cookie_for(token)))
    return token


def cookie_for(token: str) -> str:
    return _hash("cookie", token)


def form_key(cookie: str) -> str:
    """What a form must send along. Another site cannot know it."""
    return _hash("form", cookie)


def by_token(live: Live, token: str) -> Caller:
    if caller := _holder(live, "token_hash", token):
        return caller
    raise NotSignedIn(
        "This token is not valid. It may be cut short, or a newer link may have replaced it. "
        "Ask the organiser for a new link."
    )


def by_cookie(live: Live, cookie: str) -> Caller | None:
    return _holder(live, "cookie_hash", cookie)


def _holder(live: Live, column: Literal["token_hash", "cookie_hash"], secret: str) -> Caller | None:
    key, owner, name, alias = live.holder(column, _hash("stored", secret)) or (None,) * 4
    if key == ORGANISER:
        return Caller(ORGANISER)
    # An import may have merged an entrant who had sent nothing into a team.
    return Caller(key, owner, name or owner, alias or "") if key and owner else None
