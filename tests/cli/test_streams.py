"""The command in odd surroundings: readers that leave, closed streams, and other systems."""

import fcntl
import json
import os
import shlex
import subprocess
import sys

import pytest

from tests import needs
from tests.command import REPOSITORY

SHORT = "tournament miser random collector --rounds 1 --repeats 1 --workers 1"


def shell(arena, line, **env):
    """`line` has {} for the command."""
    script = line.replace("{}", shlex.join(arena.command()))
    how = {"cwd": arena.folder, "env": arena.env | env, "timeout": 600}
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, **how)


def with_no_reader(arena, command, **how):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as gone:
        streams = {"stdout": gone, "stderr": gone} | how
        return subprocess.run(command, cwd=arena.folder, env=arena.env, timeout=600, **streams)


def is_finished(arena):
    return arena.sql("SELECT digest IS NOT NULL FROM tournament") == [(1,)]


def test_a_tournament_goes_on_when_the_reader_of_both_streams_has_left(arena):
    assert with_no_reader(arena, arena.command(*SHORT.split())).returncode == 0
    assert is_finished(arena) and arena.stored_matches() == 3


def test_a_failure_keeps_its_status_with_nobody_reading(bare):
    assert with_no_reader(bare, bare.command("tournamnet")).returncode == 2


@pytest.mark.long
def test_make_has_no_error_to_report_when_the_reader_leaves(played):
    make = [needs.program("make"), "-C", REPOSITORY, "--no-print-directory", "-o", "install"]
    done = with_no_reader(played, [*make, "replay", "ARGS="], stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.long
def test_a_match_with_a_person_ends_when_nobody_sees_it(arena):
    assert "left unfinished" in shell(arena, "yes nonsense | {} play | head -1").stderr


def test_closed_streams_stop_nothing(arena):
    assert shell(arena, f"{{}} {SHORT} <&- >&- 2>&-").returncode == 0
    assert is_finished(arena) and (arena.home / "tournament.lock").read_text() == ""


@pytest.mark.long
def test_no_file_or_pipe_of_the_api_takes_a_standard_descriptor(arena):
    script = """
        import json, os
        from arena import Arena

        def look(_):
            seen.update(os.path.samestat(os.fstat(n), os.stat(os.devnull)) for n in range(3))

        seen = set()
        Arena().tournament("miser", "random", "collector", rounds=1, repeats=1, progress=look)
        with open("seen.json", "w") as file:
            json.dump(list(seen), file)
    """
    command = shlex.join([sys.executable, str(arena.write("program.py", script))])
    assert shell(arena, f"{command} <&- >&- 2>&-").returncode == 0
    assert json.loads((arena.folder / "seen.json").read_text()) == [True]


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
def test_output_that_is_lost_to_a_full_disk_is_an_error_after_the_work(arena):
    done = shell(arena, f"{{}} {SHORT} >/dev/full")
    assert done.returncode == 1 and is_finished(arena)
    assert done.stderr.splitlines()[-1].startswith("Error: The output could not be written: No sp")


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can shrink a pipe")
def test_a_non_blocking_pipe_loses_nothing(played):
    reading, writing = os.pipe2(os.O_NONBLOCK)
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(reading, True)
    command = played.command("matches", "--json")
    with subprocess.Popen(command, env=played.env, stdout=writing), open(reading, "rb", 0) as pipe:
        os.close(writing)
        assert len(json.loads(b"".join(iter(lambda: pipe.read(1), b"")))) == 60


def test_a_deleted_working_folder_is_named(bare):
    done = shell(bare, "mkdir gone; cd gone; rmdir ../gone; {} new bot.py")
    assert done.stderr == "Error: The working folder has been deleted. Change to one that exists.\n"


@pytest.mark.long
def test_a_locale_that_cannot_spell_an_owners_name_is_named(arena):
    arena.run("submit", arena.write("mine.py"), "--owner", "Zoë", "--no-check")
    arena.run(*SHORT.replace("miser", "mine").split())
    done = shell(arena, "{} report out", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert done.returncode == 1 and done.stderr.endswith("or set PYTHONUTF8=1.\n")


def test_a_home_of_an_unknown_user_is_refused(bare):
    assert "~nosuchuser" in bare.refused("tournament", "--home", "~nosuchuser/x")
    assert not list(bare.folder.iterdir())


@pytest.mark.parametrize(
    ("use", "prefix"),
    [("from arena.cli import main; main()", "Error"), ("from arena import Arena", "ImportError")],
)
def test_windows_gets_a_plain_sentence(use, prefix):
    windows = (
        "import shutil, signal, sys; del signal.SIGHUP; sys.platform = 'win32'; "
        "sys.modules.update(fcntl=None, termios=None, resource=None, pwd=None); import arena; "
    )
    command = [sys.executable, "-c", windows + use, "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"{prefix}: The arena does not run on Windows")
