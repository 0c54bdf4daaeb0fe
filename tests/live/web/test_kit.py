"""The starter kit, unzipped, with a Python that has msgpack and no arena."""

import ast
import io
import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import msgpack
import pytest

from arena.bots.read import read_entry, read_files
from arena.errors import BotRejected
from arena.lab.new import SUFFIXES
from arena.live.client import RemoteError, _pack
from arena.live.web.kit import prepare_briefing
from arena_protocol import play
from tests.lab.languages import need_language
from tests.leaderboard.drawn_game import RULES
from tests.live.opened import opened
from tests.live.web.serving import Server, invite, settings
from tests.marks import long
from tests.play.models.askers import once
from tests.plugged import write_plugin

REQUIRES = "numpy>=1.26", "startups-arena", "from-a-folder", "absent", "pytest; extra == 'dev'"
SETTINGS = "[options]\nrounds = 1\n[schedule]\nseats = [3, 4]\n[limits]\nstart_ms = 60000\n"


def unzip_kit(folder, text):
    (folder / "arena.toml").write_text(text)
    with opened(folder / "home", folder / "arena.toml") as contest:
        zipfile.ZipFile(io.BytesIO(prepare_briefing(contest).kit)).extractall(folder)
    return folder / "starter-kit"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("python"), symlinks=True)
    next(folder.glob("lib/*/site-packages")).joinpath("msgpack").symlink_to(msgpack.__path__[0])
    found = subprocess.run([folder / "bin/python", "-Ic", "import arena"], capture_output=True)
    assert b"No module named 'arena'" in found.stderr
    return folder / "bin/python"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return unzip_kit(tmp_path_factory.mktemp("contest"), SETTINGS)


@pytest.fixture
def kit(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "my kit é"))


@pytest.fixture
def run(python):
    def run(kit, *words, status=0, **environment):
        ours = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
        command = [python, "play.py", *map(str, words)]
        done = subprocess.run(
            command, cwd=kit, env=ours | environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def sent(path):
    archive = zipfile.ZipFile(io.BytesIO(_pack(path)[1]))
    return {x.filename: archive.read(x) for x in archive.infolist() if not x.is_dir()}


def test_it_carries_the_game_and_names_only_packages_from_an_index(arena, monkeypatch, run):
    installed = arena.folder / "installed"
    write_plugin(monkeypatch, installed, "heap", RULES % "")
    with (installed / "heap-1.0.dist-info" / "METADATA").open("a") as about:
        about.writelines(f"Requires-Dist: {each}\n" for each in REQUIRES)
    arena.write("installed/from_a_folder-1.dist-info/METADATA", "Name: from-a-folder\nVersion: 1")
    arena.write("installed/from_a_folder-1.dist-info/direct_url.json", '{"url": "file:///a"}')
    kit = unzip_kit(arena.folder, 'game = "heap"')
    assert "python -m pip install msgpack numpy\n" in (kit / "README.txt").read_text()
    assert list(sent(kit)) == ["bot.py", "bot.toml"]
    uses_rules = "from arena_protocol.games import load_game\nload_game('heap')\n"
    (kit / "bot.py").write_text(uses_rules + (kit / "bot.py").read_text())
    assert "of 2 matches" in run(kit, 2).stdout


@pytest.mark.parametrize("lang", ["js", *long(*sorted({*SUFFIXES} - {"python", "js"}))])
def test_each_language_plays_with_no_warning_and_is_sent_as_source(kit, run, lang):
    need_language(lang)
    before = sent(kit / lang)
    done = run(kit, lang, 2, "--json")
    assert (json.loads(done.stdout)["matches"], done.stderr) == (2, "")
    assert sent(kit / lang) == before and f" {lang}/" in (kit / "README.txt").read_text()
    assert read_files(before).snapshot.start.lang == ("" if lang == "js" else lang)


def test_the_whole_kit_is_refused_once_another_languages_bot_is_changed(kit, tmp_path):
    need_language("cpp")

    def zipped():
        return Path(shutil.make_archive(tmp_path / "kit", "zip", kit))

    code = (kit / "cpp/bot.cpp").read_bytes()
    (kit / "cpp/bot.cpp").write_bytes(code.replace(b"\n", b"\r\n"))
    assert list(sent(kit)) == list(read_entry(zipped()).snapshot.files) == ["bot.py", "bot.toml"]
    (kit / "cpp/bot.cpp").write_bytes(code + b"// bolder")
    for send, path in ((sent, kit), (read_entry, kit), (read_entry, zipped())):
        with pytest.raises((RemoteError, BotRejected), match=r"cpp/bot\.cpp was changed"):
            send(path)
    lines = (kit / "bot.toml").read_text().splitlines()
    (kit / "bot.toml").write_text("\n".join(x for x in lines if "cpp/bot.cpp" not in x))
    assert list(sent(kit)) == list(read_entry(kit).snapshot.files) == ["bot.py", "bot.toml"]


def test_it_offers_only_what_the_host_has(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    kit = unzip_kit(tmp_path, SETTINGS)
    assert [path.name for path in kit.iterdir() if path.is_dir()] == ["arena_protocol"]
    assert "also takes" not in (kit / "README.txt").read_text()


WITH_HOOKS = """
print("loading")
import helpers
from arena_protocol import run

def on_start(start):
    start.memory["pick"] = helpers.PICK

run(lambda turn: turn.legal[turn.memory["pick"]], on_start=on_start, on_end=lambda _: print("bye"))
"""


def test_it_plays_a_bot_as_the_contest_does(kit, run):
    (kit / "bot.py").write_text(WITH_HOOKS)
    (kit / "helpers.py").write_text("PICK = 0")
    done = run(kit, "--json", 4, "--seed", 10)
    assert done.stderr == "loading\nbye\n" * 4
    summary = json.loads(done.stdout)
    tables = [(each["seats"], each["seat"]) for each in summary["results"]]
    assert tables == [(3, 2), (4, 1), (3, 0), (4, 2)] and summary["fault"] is None
    for each in summary["results"]:
        bots = [lambda turn: turn.random.choice(turn.legal)] * each["seats"]
        bots[each["seat"]] = lambda turn: turn.legal[0]
        record = play(bots, seed=each["seed"], options={"rounds": 1})
        assert each["rank"] == record["seats"][each["seat"]]["rank"]
        assert each["score"] == record["rounds"][0]["scores"][each["seat"]]
    alone = run(kit, "bot.py", status=1).stdout
    assert "No module named 'helpers'" in alone and "name its folder" in alone
    assert 'File "bot.py", line 3' in alone and "runpy" not in alone


def test_an_ask_gets_an_error_that_the_bot_can_catch(kit, run):
    (kit / "bot.py").write_text(once(["print(tried(turn, 'a'), tried(turn, 'b'))"]))
    done = run(kit, "--json", 1)
    assert done.stderr == "unavailable unavailable\n" and json.loads(done.stdout)["fault"] is None


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("run(lambda turn: 1 / 0)", "crash", "ZeroDivisionError"),
        ("run(lambda turn: {'kind': 'fly'})", "illegal", "fly"),
        ("import time; run(lambda turn: time.sleep(600))", "timeout", "no answer to act"),
        ("run(lambda turn: turn.ask('a'))", "crash", "play.py has no model"),
        ("", "protocol", "Print to stderr"),
    ],
)
def test_a_fault_is_named_and_stops_it(kit, run, source, kind, words):
    sdk, raw = f"from arena_protocol import run\n{source}", "import msgpack\nprint('hello')"
    (kit / "bot.py").write_text(sdk if source else raw)
    if kind == "timeout":
        limits = (kit / "arena.toml").read_text()
        (kit / "arena.toml").write_text(limits.replace("bank_ms = 5000", "bank_ms = 0"))
    fault = json.loads(run(kit, "--json", status=1).stdout)["fault"]
    assert (fault["kind"], fault["seed"]) == (kind, 0) and words in fault["message"] + fault["log"]


def test_what_cannot_play_is_told_without_a_traceback(kit, run):
    need_language("c")
    assert "--json" in run(kit, "--help").stdout
    assert "no file or folder absent" in run(kit, "absent", status=2).stderr
    assert "needs gcc or clang" in run(kit, "c", status=2, PATH="").stderr
    assert "cannot be started" in run(kit, "--run", "./absent", status=2).stderr
    assert "name its folder" in run(kit, "c/bot.c", status=2).stderr
    (kit / "c" / "bot.c").write_text("int main(void) { return oops; }")
    said = run(kit, "c", status=2).stderr
    assert "bot.c:1:" in said and "does not build with gcc" in said


def test_it_plays_a_zip_and_a_program_that_is_already_built(kit, run):
    need_language("js")
    shutil.make_archive(kit / "mine", "zip", kit, "js")
    zipped, built = run(kit, "mine.zip", 1), run(kit, "--run", 'node "js/bot.js"', 1)
    assert zipped.stdout == built.stdout and "of 1 match." in built.stdout


@pytest.mark.long
def test_a_contest_takes_the_kit_itself_and_a_folder_of_source_from_it(bare, python):
    need_language("c")
    bare.write("arena.toml", settings(top="samples = false"))
    token = invite(bare, "ann")["ann"]
    with Server(bare) as server:
        download = server.caller().get("/starter-kit.zip").body
        zipfile.ZipFile(io.BytesIO(download)).extractall(bare.folder)
        for version, path in enumerate((".", "c"), 1):
            done = subprocess.run(
                [python, "submit.py", path, "--to", server.url],
                cwd=bare.folder / "starter-kit",
                env={"ARENA_TOKEN": token},
                capture_output=True,
                text=True,
            )
            assert done.stdout.startswith("Passed.") and f"@{version}." in done.stdout, done.stderr
            assert len(done.stderr.splitlines()) == 1  # That the server has it, and no warning.


@pytest.mark.parametrize("script", ["play.py", "submit.py", "challenge.py"])
def test_an_older_python_is_told_so(kit, script):
    ast.parse((kit / script).read_text(), feature_version=(3, 4))  # Or it would not get that far.
    old = f"import sys; sys.version_info = (3, 9, 6); exec(open('{script}').read())"
    done = subprocess.run([sys.executable, "-c", old], cwd=kit, capture_output=True, text=True)
    assert done.stderr.startswith("The kit needs Python 3.11 or later, and this is 3.9.")


def test_without_msgpack_it_says_how_to_get_it(kit):
    done = subprocess.run([sys.executable, "-SE", "play.py"], cwd=kit, capture_output=True)
    assert done.stderr == b"The kit needs msgpack. Run: python -m pip install msgpack\n"
