"""The starter kit of a game that is a plug-in."""

import io
import os
import subprocess
import sys
import zipfile

import msgpack

from arena.live.client import _pack
from arena.live.web.kit import prepare_briefing
from tests.leaderboard.drawn_game import RULES
from tests.live.opened import opened
from tests.plugged import write_plugin

REQUIRES = "numpy>=1.26", "startups-arena", "from-a-folder", "absent", "pytest; extra == 'dev'"


def test_it_carries_the_game_and_names_only_packages_from_an_index(arena, monkeypatch):
    installed = arena.folder / "installed"
    write_plugin(monkeypatch, installed, "heap", RULES % "")
    with (installed / "heap-1.0.dist-info" / "METADATA").open("a") as about:
        about.writelines(f"Requires-Dist: {each}\n" for each in REQUIRES)
    arena.write("installed/from_a_folder-1.dist-info/METADATA", "Name: from-a-folder\nVersion: 1")
    arena.write("installed/from_a_folder-1.dist-info/direct_url.json", '{"url": "file:///a"}')
    with opened(arena.home, arena.write("arena.toml", 'game = "heap"')) as contest:
        zipfile.ZipFile(io.BytesIO(prepare_briefing(contest).kit)).extractall(arena.folder)
    kit = arena.folder / "starter-kit"
    assert "python -m pip install msgpack numpy\n" in (kit / "README.txt").read_text()
    sent = zipfile.ZipFile(io.BytesIO(_pack(kit)[1])).infolist()
    assert [each.filename for each in sent if not each.is_dir()] == ["bot.py", "bot.toml"]
    (kit / "msgpack").symlink_to(os.path.dirname(msgpack.__file__))
    command = [sys.executable, "-S", "play.py", "2"]
    assert "of 2 matches" in subprocess.check_output(command, cwd=kit, env={}, text=True)
