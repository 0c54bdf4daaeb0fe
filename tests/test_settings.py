import codecs
import subprocess
import sys
from dataclasses import replace

import pytest

from arena.errors import ArenaError
from arena.settings import Schedule, find_settings, read_settings
from arena.tournament.proposal import merge_schedules
from tests.course.contest import bot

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
"""


def read(folder, content):
    path = folder / "arena.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(path)


def test_every_section_is_read_however_the_file_was_saved(tmp_path):
    plain = read(tmp_path, WHOLE)
    assert (plain.samples, plain.reference, plain.reference_blocks) == (False, ("miser",), 3)
    assert plain.schedule == Schedule(seats=(3, 4), time=5400)
    assert (plain.config().options["rounds"], plain.config().limits["move_ms"]) == (1, 50)
    windows = WHOLE.replace("\n", "\r\n")
    for saved in (windows, codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")):
        assert read(tmp_path, saved) == plain


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('gmae = "fund"', ["'gmae'", "Did you mean game?"]),
        ('game = "startup"', ["'startup'", "Did you mean startups?"]),
        ("[limit]", ["'limit'", "Did you mean limits?"]),
        ("[limits]\nmove_sm = 5", ["'move_sm' in [limits]", "Did you mean move_ms?"]),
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
        pytest.param("#" * 70_000, ["limit of 64 KB"], id="large"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(ArenaError) as refusal:
        read(tmp_path, text)
    assert all(word in str(refusal.value) for word in ["arena.toml", *words]), refusal.value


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
    for package in ("granted", "rich"):
        arena.write(f"uploads/uses_{package}.py", f"import {package}\n{bot()}")

    def reasons():
        found = arena.json("import", "uploads", "--rounds", 1, "--workers", 1)
        return {entry["bot"]: entry["reason"] for entry in found["entries"]}

    arena.write("arena.toml", 'python = "bots-env"')
    chosen = reasons()
    assert chosen["uses_granted"] is None
    assert "No module named 'rich'" in chosen["uses_rich"]
    arena.write("arena.toml", "")
    assert reasons()["uses_rich"] is None
