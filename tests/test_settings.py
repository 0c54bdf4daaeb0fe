import codecs
import subprocess
import sys
import textwrap
from dataclasses import replace
from decimal import Decimal

import pytest

from arena import Arena
from arena.errors import ArenaError
from arena.model.marking import MarkingRule, Point
from arena.settings import Schedule, find_settings, read_settings
from arena.tournament.proposal import merge_schedules
from tests.command import FIRST_MOVE_BOT

WHOLE = """\
game = "startups"
samples = false

[options]
rounds = 1

[limits]
move_ms = 50

[schedule]
seats = "3-4"
time = "1h30m"

[reference]
bots = ["miser"]
blocks = 3

[entries]
deadline = 2026-10-05 23:59:59
timezone = "america/new york"
late = "Exclude"

[[marks.bands]]
score = 0.3
mark = 5.5

[serve]
title = " Zoë's Cup"
url = "https://arena.example.org/"
"""
BANDS = "bands = [{ score = 0.6, mark = 8 }, { score = 0.3, mark = 5 }]\n"


def read(folder, content):
    path = folder / "arena.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(path)


def test_every_section_is_read_however_the_file_was_saved(tmp_path):
    plain = read(tmp_path, WHOLE)
    assert (plain.samples, plain.reference, plain.reference_blocks) == (False, ("miser",), 3)
    assert plain.schedule == Schedule(seats=(3, 4), time=5400)
    assert (plain.config().options["rounds"], plain.config().limits["move_ms"]) == (1, 50)
    assert (plain.entries.late, plain.entries.closes) == ("exclude", 1_791_259_199)
    assert plain.marks == MarkingRule(bands=(Point(Decimal("0.3"), Decimal("5.5")),))
    assert (plain.serve.title, plain.serve.url) == ("Zoë's Cup", "https://arena.example.org")
    windows = WHOLE.replace("\n", "\r\n")
    for saved in (windows, codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")):
        assert read(tmp_path, saved) == plain


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('gmae = "fund"', ["'gmae'", "Did you mean game?"]),
        ('game = "startup"', ["'startup'", "Did you mean startups?"]),
        ("[limit]", ["'limit'", "Did you mean limits?"]),
        ("[limits]\nmove_sm = 5", ["[limits] Unknown key 'move_sm'", "Did you mean move_ms?"]),
        ("memory = 64", ["'memory'", "Did you mean memory_mb?"]),
        ("move_ms = 5", ["move_ms belongs under [limits]"]),
        ("[limits]\nsamples = false", ["samples belongs above every section"]),
        ('[options]\npayment = "chip"', ["payment cannot be 'chip'", "Did you mean chips?"]),
        ("[options]\nrounds = 2", ["rounds cannot be 2", "1, 4"]),
        ("[limits]\nmove_ms = 0.5", ["move_ms cannot be 0.5", "whole number"]),
        ('samples = "no"', ["samples cannot be 'no'", "true or false"]),
        ("[schedule]\nseats = 9", ["3 to 7 seats, not 9"]),
        ("[schedule]\ntime = 8", ["time cannot be 8", "8h"]),
        ('[reference]\nbots = "miser"', ["bots cannot be 'miser'"]),
        ("[reference]\nblocks = 5", ["names no bots"]),
        ("game = \u201cfund\u201d", ["line 1", "curly quotes"]),
        ("game =\u00a01", ["no-break space"]),
        ('path = "x"', ["Unknown key 'path'"]),
        ("rounds = 1", ["rounds belongs under [options]"]),
        ('game = "fund"\n[options]\nrounds = 1', ["Unknown key 'rounds'. Allowed: years"]),
        ("schedule = 3", ["schedule cannot be 3", "[section]"]),
        ("[schedule]\nrepeats = true", ["[schedule] repeats cannot be True"]),
        ('[schedule]\nseats = "5-3"', ["seats cannot be '5-3'"]),
        ('preload = ["scikit-learn"]', ["preload cannot hold 'scikit-learn'"]),
        ("[entries]\ndeadline = 2026-10-05", ["deadline cannot be '2026-10-05'", "and a time"]),
        ('[entries]\ndeadline = "at 9:00"', ["deadline cannot be 'at 9:00'"]),
        ("[entries]\ndeadline = 2026-10-05 09:00:00", ["does not say its time zone"]),
        ('[entries]\ntimezone = "Europe/Berln"', ["Did you mean Europe/Berlin?"]),
        ('[entries]\nlate = "no"', ["late cannot be 'no'", "'count' or 'exclude'"]),
        ("[entries]\npattern = '('", ["pattern is not a regular expression"]),
        ("[entries]\npattern = '.+'", ["pattern needs a group named id"]),
        ("[entries]\npattern = '(?P<id>.+)'\nlayout = 'plain'", ["a layout and a pattern"]),
        ('[serve]\ntitle = " "', ["[serve] title cannot be ' '"]),
        ('[serve]\nurl = "example.edu"', ["url cannot be 'example.edu'"]),
        ("[serve]\npending = 0", ["pending cannot be 0", "1 to 100"]),
        (f"[marks]\n{BANDS}", ["Add [reference]"]),
        pytest.param("#" * 70_000, ["limit of 64 KB"], id="large"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(ArenaError) as refusal:
        read(tmp_path, text)
    assert all(word in str(refusal.value) for word in ["arena.toml", *words]), refusal.value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "gives no marks"),
        ("band = []", "Did you mean bands"),
        ("bands = []", r"bands cannot be \[\]"),
        ("bands = [[0.3, 5]]", r"bands cannot hold \[0.3, 5\]"),
        ("bands = { 0.3 = 5 }", "It should be a list"),
        ("bands = [{ score = 0.3 }]", "bands: mark is missing"),
        (
            "bands = [{ score = 30, mark = 5 }]",
            "has the score 30, but Startups is played for places",
        ),
        ('bands = [{ score = 0.3, mark = "B" }]', "mark cannot be 'B'. It should be a number"),
        ("bands = [{ score = 0.3, mark = nan }]", "cannot be nan"),
        ("bands = [{ score = 0.3, mark = 1 }, { score = 0.30, mark = 2 }]", "0.3 twice"),
        ("bands = [{ score = 0.3, mark = 5 }, { score = 0.5, mark = 2 }]", "gives less"),
        ("scale = [{ score = 0.3, mark = 5 }]", "two points"),
        ("rank_bonus = [{ top = 0.1, mark = 5 }]", 'top cannot be 0.1.*"10%"'),
        ("rank_bonus = [{ top = 1, mark = 5 }, { top = 1, mark = 2 }]", "the top 1 twice"),
        (BANDS + 'late_penalty = "120%"', "late_penalty cannot be"),
        (BANDS + "late_penalty = -2", "late_penalty cannot be -2"),
        (BANDS + "round_to = 0", "round_to cannot be 0"),
        (BANDS + "max = true", "max cannot be True"),
        (BANDS + "max = 10\nrefused = 11", "refused is over max"),
    ],
)
def test_a_wrong_marking_rule_is_named(tmp_path, text, message):
    with pytest.raises(ArenaError, match=rf"arena\.toml: \[marks\] .*{message}"):
        read(tmp_path, f'[reference]\nbots = ["miser"]\n[marks]\n{text}')


def test_workers_do_not_load_pydantic():
    check = "import sys, arena.play.worker; assert 'pydantic' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_flags_override_the_file(tmp_path):
    settings = read(tmp_path, WHOLE)
    config = settings.config(rounds=4, options={"move_ms": 7})
    assert (config.options["rounds"], config.limits["move_ms"]) == (4, 7)
    fund = settings.config("fund")
    assert ("rounds" in fund.options, fund.limits["move_ms"]) == (False, 50)
    assert merge_schedules(settings.schedule, Schedule(repeats=2)) == Schedule((3, 4), repeats=2)
    seated = merge_schedules(settings.schedule, Schedule(seats=(5,)))
    assert seated == replace(settings.schedule, seats=(5,))


def test_the_nearest_file_is_found(tmp_path, monkeypatch):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    expected = read(tmp_path, WHOLE)
    assert find_settings(None, tmp_path / "elsewhere" / ".arena") == expected


@pytest.mark.parametrize("python", ["env", "~nobody-at-all/env", "python3"])
def test_a_folder_with_no_python_is_never_replaced_by_another(tmp_path, python):
    (tmp_path / "python3").mkdir()
    with pytest.raises(ArenaError, match="is no Python or environment"):
        read(tmp_path, f'python = "{python}"').interpreter()


@pytest.mark.long
def test_the_bots_environment_decides_their_packages(arena):
    environment = arena.folder / "bots-env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/python*/site-packages")) / "granted.py").write_text("")
    source = textwrap.dedent(FIRST_MOVE_BOT)
    bots = [
        arena.write(f"uses_{name}.py", f"import {name}{source}") for name in ("granted", "rich")
    ]

    def faults(settings):
        file = arena.write("arena.toml", settings)
        record = Arena(arena.home).match(*bots, "random", rounds=1, settings=file)
        return [bool(seat["fault"]) for seat in record["seats"]]

    assert faults('python = "bots-env"') == [False, True, False]
    assert faults("") == [True, False, False]


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("UTC-12", -12), ("AoE", -12), ("utc+5:30", 5.5), ("GMT+2", 2), ("UTC \u2212 03:00", -3)],
)
def test_an_offset_means_what_people_mean(tmp_path, zone, hours):
    path = tmp_path / "arena.toml"
    for keys in (f'"1970-01-02 00:00"\ntimezone = "{zone}"', f'"1970-01-02 00:00 {zone}"'):
        path.write_text(f"[entries]\ndeadline = {keys}")
        assert read_settings(path).entries.closes == (24 - hours) * 3600
