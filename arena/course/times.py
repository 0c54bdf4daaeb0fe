"""Reads a date with a time of day, as spreadsheets and course systems write it in any language.

The library would guess whether 10/6 is in June or October, so that is settled here first.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import TYPE_CHECKING

from arena.model.zones import split_zone

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_MAX_CHARS = 100
_STAMP = re.compile(r"(\d{4})\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)")
_NUMBERS = re.compile(r"(?<![\d:])(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?T?")
_CLOCK = re.compile(r"\d[:.h]\d\d|\d ?[AP]M", re.IGNORECASE)
_NO_COLON = re.compile(r"(?<= )(\d\d?)(\d\d)(?= ?[AP]M$)")
_DOTTED_HALF = re.compile(r"\b([ap])\. ?m\.", re.IGNORECASE)
_ABBREVIATION = re.compile(r"(.*) ([A-Z]{3,5})")
_WORD = re.compile(r"[^\W\d]{3}|[^\x00-\x7f]")
_ANY_CLOCK = re.compile(r"\d+(:\d\d)+|\d\d?\.\d\d(?=\D*$)")
_THREE_NUMBERS = re.compile(r"(?<!\d)\d\d?\W+\d\d?\W+\d\d")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
# Croatian's listopad is October, and that of Polish and Czech is November.
_TWO_MONTHS = re.compile(r"(?<![a-z])(lip|lis|listopad[au]?|srp|nyakanga)(?![a-z])", re.IGNORECASE)
_THEIR_LANGUAGES = ("hr", "pl", "cs", "rw", "rn")
_NEAR = timedelta(days=300)
_EXAMPLE = "Write times like 2026-10-05 23:59."
_FORMAT = "In a spreadsheet, give the column the format YYYY-MM-DD HH:MM"


class UnclearTime(ValueError):
    """Its message goes on from "The time ..."."""


class Times:
    """The times of one column. A 13/10 among them settles what 6/10 means."""

    def __init__(
        self, texts: Iterable[str], zone: tzinfo | None = None, near: date | None = None
    ) -> None:
        """A year of two digits must be `near`. Only `zone`'s own abbreviations are read."""
        self._zone, self._near = zone, near or date.today()
        self._orders = defaultdict[tuple[str, bool, bool], set[str]](lambda: {"dmy", "mdy", "ymd"})
        for text in texts:
            if (found := _NUMBERS.search(text[:_MAX_CHARS])) and (days := self._days(found)):
                self._orders[_shape(found)] &= days.keys()

    def read(self, text: str) -> datetime:
        """With a zone only if the text has one."""
        if len(text) > _MAX_CHARS:
            raise UnclearTime(f"is too long for a time. {_EXAMPLE}")
        text, zone = split_zone(_DOTTED_HALF.sub(r"\1m", " ".join(text.split())))
        named = _ABBREVIATION.fullmatch(text)
        time = self._local(named[1] if named else text)
        if not named:
            return time.replace(tzinfo=zone)
        for local in (time.replace(tzinfo=self._zone, fold=fold) for fold in (0, 1)):
            if local.tzname() == named[2]:
                return time.replace(tzinfo=timezone(local.utcoffset() or timedelta()))
        raise UnclearTime(f"ends in {named[2]}. Write its zone as UTC+2 or Europe/Berlin.")

    def _local(self, text: str) -> datetime:
        if stamp := _STAMP.fullmatch(text):
            text = "{}-{}-{} {}:{}:{}".format(*stamp.groups())
        rest = text = _NO_COLON.sub(r"\1:\2", text)
        if found := _NUMBERS.search(text):
            rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,")
            rest = rest if ":" in rest else re.sub(r"(?<=\d)\.(?=\d)", ":", rest)
            text = f"{self._day(found)} {rest}"
        elif _SERIAL.fullmatch(text):  # It is saved as it is shown, so it may be rounded.
            raise UnclearTime(f"is a count of days. {_FORMAT}.")
        elif not _WORD.search(text) or _THREE_NUMBERS.search(_ANY_CLOCK.sub("T", text)):
            raise UnclearTime(f"cannot be read as a date and a time. {_EXAMPLE}")
        if not _CLOCK.search(rest):
            raise UnclearTime(f"is not a date with a time of day. {_EXAMPLE}")
        with suppress(ValueError):
            if not (time := datetime.fromisoformat(text)).tzinfo:
                return time
        readings = set[datetime]()
        for language in _THEIR_LANGUAGES if _TWO_MONTHS.search(text) else [None]:
            with suppress(ValueError, OverflowError):
                read = _parser(language).get_date_data(text)
                if (parsed := read.date_obj) and read.period == "time" and not parsed.tzinfo:
                    if found:  # Some languages would turn even 2026-10-06 round.
                        return datetime.combine(self._day(found), parsed.time())
                    if str(parsed.year) in text or abs(parsed.date() - self._near) < _NEAR:
                        readings.add(parsed)
        if not readings:
            raise UnclearTime(f"cannot be read as a date and a time. {_EXAMPLE}")
        _require_one(readings)
        return readings.pop()

    def _day(self, found: re.Match[str]) -> date:
        days = self._days(found)
        agreed = {day for order, day in days.items() if order in self._orders[_shape(found)]}
        possible = agreed or set(days.values())
        if not possible:
            raise UnclearTime(f"is no date, or its year is unclear. {_EXAMPLE}")
        _require_one(possible)
        return possible.pop()

    def _days(self, found: re.Match[str]) -> dict[str, date]:
        """What it can mean, by the order of its parts. Nobody writes the month first with dots."""
        separator, year_first, year_last = _shape(found)
        orders = ["dmy"] + ["mdy"] * (separator != ".") + ["ymd"] * (not year_last)
        days = {}
        for order in ["ymd"] if year_first else orders:
            part = dict(zip(order, map(int, found.group(1, 3, 4)), strict=True))
            with suppress(ValueError):
                day = date(part["y"] + 2000 * (part["y"] < 100), part["m"], part["d"])
                if year_first or year_last or abs(day - self._near) < _NEAR:
                    days[order] = day
        return days


def _require_one(possible: Collection[date]) -> None:
    if len(possible) > 1:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(possible))
        raise UnclearTime(
            f"is ambiguous: it may be {either}. {_EXAMPLE} {_FORMAT}, or save it as .xlsx."
        )


@cache
def _parser(language: str | None) -> "DateDataParser":
    from dateparser.date import DateDataParser  # Most times need none.

    return DateDataParser(
        languages=[language] if language else None,
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RETURN_TIME_AS_PERIOD": True,
            "TIMEZONE": "UTC",
        },
    )


def _shape(found: re.Match[str]) -> tuple[str, bool, bool]:
    return found[2], len(found[1]) == 4, len(found[4]) == 4


def read_time(text: str) -> datetime | None:
    """One time by itself. None if it is ambiguous, or is no time."""
    with suppress(UnclearTime):
        return Times(()).read(text)
    return None
