import subprocess
import sys
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from arena.course.times import Times, UnclearTime, read_time

BERLIN, NEAR = ZoneInfo("Europe/Berlin"), date(2026, 10, 5)


def read(text, *others):
    return Times([text, *others], BERLIN, NEAR).read(text)


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-06 20:30",
        "2026-10-06T20:30:00",
        "2026-10-06-20-30-00",
        "2026/10/6 8:30 PM",
        "06.10.2026 20:30",
        "6. 10. 2026 20:30",
        "06.10.26 20:30 Uhr",
        "6.10.2026 klo 20.30",
        "6.10.2026 20.30",
        "20:30 06.10.2026",
        "2026. 10. 6. 오후 8:30",
        "6-Oct-26 8:30 p. m.",
        "Oct 6, 2026 830 PM",
        "October 6, 2026 at 8:30\u202fPM",
        "Tuesday, 6 October 2026, 8:30 PM",
        "Dienstag, 6. Oktober 2026, 20:30",
        "mardi 6 octobre 2026, 20:30",
        "martes, 6 de octubre de 2026, 20:30",
        "wtorek, 6 października 2026, 20:30",
        "utorak, 6. listopada 2026, 20:30",
        "6 de out de 2026 20:30",
        "2026年 10月 6日(火曜日) 20:30",
    ],
)
def test_a_time_as_it_is_saved_anywhere(text):
    assert read(text) == datetime(2026, 10, 6, 20, 30)


@pytest.mark.parametrize(
    ("month", "either"),
    [
        ("listopad", "October 2026 or 6 November"),
        ("Listopada", "October 2026 or 6 November"),
        ("lis", "October 2026 or 6 November"),
        ("lip", "June 2026 or 6 July"),
        ("srp", "July 2026 or 6 August"),
    ],
)
def test_a_name_of_two_months_is_not_guessed(month, either):
    with pytest.raises(UnclearTime, match=f"ambiguous: it may be 6 {either} 2026"):
        read(f"6. {month} 2026, 20:30")


def test_a_weekday_says_which_language_a_month_is_in():
    assert read("piątek, 6 listopada 2026, 20:30") == datetime(2026, 11, 6, 20, 30)


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-06T12:00:00Z",
        "2026-10-06 12:00:00.000 UTC",
        "2026-10-06 05:00:00 -0700",
        "2026-10-06T14:00+02:00",
        "2026-10-06 17:30 UTC+5:30",
        "6 Oct 2026 2:00 PM GMT+2",
        "2026-10-06 00:00 AoE",
        "2026-10-06 14:00 CEST",
        "06.10.2026 21:00 (Asia/Tokyo)",
    ],
)
def test_a_time_may_name_its_zone(text):
    assert read(text) == datetime(2026, 10, 6, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "others", "day"),
    [
        ("10/6/2026 8:30", ["10/13/2026 8:30"], date(2026, 10, 6)),
        ("10/6/2026 8:30", ["13/6/2026 8:30", "soon"], date(2026, 6, 10)),
        ("10/10/2026 8:30", [], date(2026, 10, 10)),
        ("10/13/26 8:30", [], date(2026, 10, 13)),
        ("26/10/06 8:30", [], date(2026, 10, 6)),
    ],
)
def test_the_column_settles_the_order_of_day_and_month(text, others, day):
    assert read(text, *others).date() == day


@pytest.mark.parametrize(
    "others", [[], ["13.10.2026 8:30"], ["2026/10/13 8:30"], ["13/10/2026 8:30", "10/13/2026 8:30"]]
)
def test_times_of_another_form_settle_nothing(others):
    with pytest.raises(UnclearTime, match="10 June 2026 or 6 October 2026"):
        read("10/6/2026 8:30", *others)


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "########", "46301.35", "8:30", "10/6 8:30", "2026-10-06", "6 October 2026"),
        *("2026-13-06 08:30", "31/02/2026 8:30", "2026-10-06 8:30 CST"),
        *("10 6 2026 8:30 Uhr", "6/10-2026 kl. 8.30 CET", "Tue 10 6 2026 8:30", "10/6/26 8:30"),
        *("Monday 8:30", "yesterday 23:59", "Oct 6 8:30", "2026-10-06 8:30 IST"),
        "2026-10-06 8:30" + " " * 200,
    ],
)
def test_nothing_is_guessed(text):
    assert read_time(text) is None


def test_an_abbreviation_says_which_of_a_repeated_hour_it_is():
    times = [read(f"2026-10-25 02:30 {name}").astimezone(UTC).hour for name in ("CEST", "CET")]
    assert times == [0, 1]


def test_plain_times_and_the_main_job_load_no_library_for_dates():
    script = (
        "import sys, arena.tournament.start, arena.bots.enrol, arena.course.times as times\n"
        "assert times.read_time('2026-10-06 20:30') and 'dateparser' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
