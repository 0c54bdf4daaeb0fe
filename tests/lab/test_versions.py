import shlex

import pytest

from arena import Arena
from arena.bots.read import read_entry
from arena.errors import InvalidInput
from arena.lab.versions import MAX_DIFFED_BYTES, changes
from arena.model.params import param_flags, parse_params
from arena.model.snapshot import Snapshot
from arena.model.versions import Submission
from arena.store.home import Home
from tests.command import FIRST_MOVE_BOT
from tests.terminal import Terminal


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (b"a\n", b"a\n", []),
        (None, b"a\n", ["--- /dev/null", "+++ new/f", "@@ -0,0 +1 @@", "+a"]),
        (b"-- a\n", None, ["--- old/f", "+++ /dev/null", "@@ -1 +0,0 @@", "--- a"]),
        (b"a\n", b"a", ["-a", "+a", "\\ No newline at end of file"]),
        (b"a\r\n", b"b\r\n", ["-a", "+b"]),
        (b"a\n", b"a\r\n", ["-a", "+a\r"]),
        (b"\0", b"\0\0", ["Binary file f changed (1 -> 2 bytes)"]),
        (b"\xff", None, ["Binary file f removed (1 bytes)"]),
        (None, b"", ["Empty file f added (0 bytes)"]),
        pytest.param(
            None, b"a" * (MAX_DIFFED_BYTES + 1), ["Large file f added (1,000,001 bytes)"], id="big"
        ),
    ],
)
def test_changes(before, after, lines):
    old, new = (Snapshot({} if side is None else {"f": side}) for side in (before, after))
    assert [text for _, text in changes(old, new, ("old", "new"))][-len(lines) :] == lines


def test_printed_params_read_back_the_same():
    params = {"a": 0.7, "b": "1", "c": "two words", "d": None, "e": "true", "f": "[1]", "g": ""}
    assert repr(parse_params(param_flags(params)[1::2])) == repr(params)


@pytest.fixture
def versions(arena):
    """Two versions of a Fund bot, `a`, the second of which is still in the folder `a`."""
    home = Home(arena.home)

    def enrol(message, **params):
        snapshot = read_entry(arena.folder / "a").snapshot
        home.snapshots.keep(snapshot)
        home.store.bots.enrol(Submission("a", "fund", snapshot.hash, params, message, "Ann"))

    arena.write("a/main.py", FIRST_MOVE_BOT)
    arena.write("a/lib/tuning.py", "import main\nK = 1\n")
    enrol("first", k="7")
    arena.write("a/lib/tuning.py", "import main\nK = 2  # \x1b]0;title\x07\n")
    (arena.folder / "a/weights").write_bytes(b"\0\1")
    enrol("second \x1b[2J", k=0.7)
    home.close()
    return arena


def test_diff_is_plain_in_a_pipe_and_coloured_in_a_terminal(versions):
    printed = versions.run("diff", "a@1", "a@2").stdout
    assert "\x1b" not in printed
    for words in (
        "first\n",
        "second \\x1b[2J\n",
        'Params: k="7" -> k=0.7\n',
        "+++ a@2/lib/tuning.py\n",
        "-K = 1\n+K = 2  # \\x1b]0;title\\x07\n",
        "Binary file weights added",
    ):
        assert words in printed
    environment = {"ARENA_HOME": str(versions.home)}
    with Terminal(versions.command("diff", "a"), env=environment) as terminal:
        assert terminal.wait_for_exit() == 0
        assert terminal.text.strip() == printed.strip()
        assert terminal.screen.buffer[terminal.lines.index("-K = 1")][0].fg == "red"
        assert terminal.screen.title == ""


def test_checkout_gives_the_same_version_back(versions):
    versions.write("a/other.py", FIRST_MOVE_BOT)
    with Arena(versions.home) as arena:
        for entry in ("main.py", "other.py"):
            arena.submit(
                versions.folder / "a", game="fund", owner="Ann", entry=entry, no_check=True
            )
        assert arena.diff("a").text == "It starts with: python main.py -> python other.py\n"
        assert "--entry other.py" in arena.checkout("a@4", versions.folder / "chosen").command
        with pytest.raises(InvalidInput, match="not an empty folder"):
            arena.checkout("a@2", versions.folder / "chosen")
    command = shlex.split(versions.run("checkout", "a@1", "old").stdout.splitlines()[-1])
    assert "a@1 is current again" in versions.run(*command[1:], "--no-check").stdout
    assert not (versions.folder / "old/weights").exists()
