"""Time zones as people write them."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache

_OFFSET = re.compile(r"(?:utc|gmt)?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?")
_AT_THE_END = re.compile(
    r"(.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?) ?\(?"
    r"(z|aoe|anywhere on earth|(?:utc|gmt) ?|(?:utc|gmt)? ?[-+\u2212] ?[\d:]+|[a-z]+/[\w/+-]+)\)?",
    re.IGNORECASE,
)


@cache
def zone_names() -> dict[str, str]:
    from zoneinfo import available_timezones  # Most settings name none.

    return {name.casefold(): name for name in available_timezones()}


def read_zone(text: str) -> tzinfo | None:
    """Europe/Berlin, UTC+5:30 or AoE. UTC-12 is behind UTC, unlike the database's Etc/GMT-12."""
    key = "_".join(text.casefold().replace("\u2212", "-").replace("\u2013", "-").split())
    if key in ("aoe", "anywhere_on_earth"):
        return timezone(timedelta(hours=-12), "AoE")
    if key and (found := _OFFSET.fullmatch("" if key == "z" else key.replace("_", ""))):
        offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
        is_real = offset <= timedelta(hours=14)
        return timezone(-offset if found[1] == "-" else offset) if is_real else None
    from zoneinfo import ZoneInfo

    return ZoneInfo(zone_names()[key]) if key in zone_names() else None


def split_zone(text: str) -> tuple[str, tzinfo | None]:
    """A time without the zone that it ends in, and that zone."""
    if (found := _AT_THE_END.fullmatch(text)) and (zone := read_zone(found[2])):
        return found[1], zone
    return text, None
