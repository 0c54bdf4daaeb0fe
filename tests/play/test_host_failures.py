"""A failure of the host is never a bot's fault, and no bot can pass its own fault off as one."""

import os
import resource
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from arena.errors import HostFailure, Unfit
from arena.play import host_checks
from arena.play.block import play_block
from arena.play.host_checks import HostChecks, shortage
from arena.play.seat import BotSeat
from arena.sandbox.launcher import Sandbox
from arena.sandbox.spec import SandboxSpec
from tests import needs
from tests.store.children import Child
from tests.table import BAD_BOTS, block, bots_python, judge, misbehaving, play, stored

FIRST_MOVE = "from arena_protocol import run\nrun(lambda turn: turn.legal[0])\n"
SURVIVOR = {
    "bot.py": f"import os\nos.path.exists('data/book') and open('data/book')\n{FIRST_MOVE}",
    "data/book": "openings",
    "data/more": "endings",
}
LATE_IMPORT = """
from arena_protocol import run
def act(turn):
    import wisdom.deep
    return turn.legal[0]
run(act)
"""


def table(suspect, **settings):
    return block([misbehaving(), suspect, misbehaving()], rounds=1, **settings)


def at_first_move(monkeypatch, mishap):
    """Let something happen to the host once, while a match is being played."""
    ask, pending = BotSeat.ask, [mishap]

    async def disturbed(seat, *arguments):
        while pending:
            pending.pop()(seat._process)
        return await ask(seat, *arguments)

    monkeypatch.setattr(BotSeat, "ask", disturbed)


DAMAGE = {
    "script deleted": lambda folder: (folder / "bot.py").unlink(),
    "data deleted": lambda folder: (folder / "data/book").unlink(),
    "data altered": lambda folder: (folder / "data/book").write_text("OPENINGS"),
    "data unreadable": lambda folder: (folder / "data/book").chmod(0),
    "file added": lambda folder: (folder / "data/new").touch(),
    "all deleted": shutil.rmtree,
}


def test_a_snapshot_damaged_in_play_voids_the_block_though_nobody_faults(
    sandbox, tmp_path, monkeypatch
):
    """Each kind of damage has a seat of its own, and is then found before play too."""
    bots, checks = [stored(tmp_path / damage, SURVIVOR) for damage in DAMAGE], HostChecks(sandbox)

    def damage_all(_):
        for bot, damage in zip(bots, DAMAGE.values(), strict=True):
            damage(Path(bot.program.folder))

    at_first_move(monkeypatch, damage_all)
    with pytest.raises(Unfit, match="the snapshot of stored"):
        play_block(sandbox, block(bots, rounds=1), checks)
    for bot in bots:
        with pytest.raises(Unfit, match="the snapshot of stored"):
            play_block(sandbox, table(bot), checks)


def test_a_snapshot_that_is_altered_and_put_back_is_played_again(sandbox, tmp_path, monkeypatch):
    bot, checks = stored(tmp_path, SURVIVOR), HostChecks(sandbox)
    book = Path(bot.program.folder, "data/book")

    def alter_and_put_back(_):
        before = book.stat()
        book.write_text("nonsense")
        book.write_text("openings")
        os.utime(book, ns=(before.st_atime_ns, before.st_mtime_ns))

    at_first_move(monkeypatch, alter_and_put_back)
    with pytest.raises(HostFailure, match="was touched during play") as failure:
        play_block(sandbox, table(bot), checks)
    assert not isinstance(failure.value, Unfit)
    assert not play_block(sandbox, table(bot), checks)[0].seats[1].fault


@pytest.fixture
def wise(tmp_path):
    """A sandbox whose Python has a package, a bot that was tried out with it, and its folder."""
    python, site = bots_python(tmp_path / "env", wisdom="__version__ = '1.0'")
    (site / "wisdom/deep.py").touch()
    bot = replace(stored(tmp_path, {"bot.py": LATE_IMPORT}), software={"wisdom.deep": "1.0"})
    with Sandbox(SandboxSpec(python=python)) as sandbox:
        yield sandbox, bot, site / "wisdom"


def test_a_package_that_is_lost_in_mid_run_is_named(wise):
    sandbox, bot, package = wise
    deep, checks = package / "deep.py", HostChecks(sandbox)
    for lose, cause in (
        (deep.unlink, "No module named 'wisdom.deep'"),
        (lambda: deep.write_text("import ctypes; ctypes.string_at(0)"), "Segmentation fault"),
        (lambda: shutil.rmtree(package), "No module named 'wisdom'"),
    ):
        deep.write_text("")
        checks.installed.forget(bot.packages)
        assert not play_block(sandbox, table(bot), checks)[0].seats[1].fault
        lose()
        with pytest.raises(Unfit, match=rf"stored had wisdom\.deep at .*{cause}.*`python` setting"):
            play_block(sandbox, table(bot), checks)


def test_a_package_whose_import_never_ends_is_named(wise, monkeypatch):
    sandbox, bot, package = wise
    monkeypatch.setattr(host_checks, "_IMPORT_SECONDS", 0.1)
    (package / "deep.py").write_text("import time\nwhile True: print(time.sleep(0.001))")
    with pytest.raises(Unfit, match=r"importing it takes over 0\.1 s"):
        play_block(sandbox, table(bot))


def test_a_package_that_is_reinstalled_during_a_match_voids_it(wise, monkeypatch):
    sandbox, bot, package = wise
    at_first_move(monkeypatch, lambda _: package.rename(f"{package}~").rename(package))
    with pytest.raises(HostFailure, match="changed during play"):
        play_block(sandbox, table(bot))


def test_another_version_is_a_warning_unless_the_bot_no_longer_starts(wise, tmp_path):
    sandbox, bot, package = wise
    (package / "__init__.py").write_text("__version__ = '2.0'")
    (played,) = play_block(sandbox, table(bot))
    assert played.warnings == (
        "Warning: stored was tried out with wisdom 1.0, and plays with wisdom 2.0.",
    )
    loser = replace(misbehaving("raise"), software=bot.software)
    assert play_block(sandbox, table(loser))[0].seats[1].fault == "crash"
    old = stored(tmp_path, {"bot.py": f"from wisdom import gone\n{FIRST_MOVE}"})
    with pytest.raises(Unfit, match=r"plays with wisdom 2\.0, where it does not start"):
        play_block(sandbox, table(replace(old, software=bot.software)))
    same = replace(old, software={"wisdom": "2.0"})
    assert play_block(sandbox, table(same))[0].seats[1].fault == "crash"


def test_syntax_that_the_try_outs_python_had_is_no_fault(sandbox, tmp_path):
    bot = replace(stored(tmp_path, {"bot.py": "new syntax"}), software={"Python": "3.99"})
    with pytest.raises(Unfit, match=r"tried out with Python 3\.99, and plays with Python 3\.1"):
        play_block(sandbox, table(bot))


def test_a_runtime_that_does_not_start_is_named_before_play(tmp_path, monkeypatch):
    shim = tmp_path / "bin" / "perl"
    shim.parent.mkdir()
    shim.write_text("#!/bin/sh\necho 'no version is set' >&2; exit 126")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(shim.parent))
    bot = stored(tmp_path, {"bot.toml": 'run = ["perl", "bot.pl"]', "bot.pl": ""})
    with Sandbox(SandboxSpec()) as sandbox, pytest.raises(Unfit, match="no version is set"):
        play_block(sandbox, replace(table(bot), dry=True))


def signal_at_move(monkeypatch, move, number):
    ask = BotSeat.ask

    async def signalled(seat, message, *arguments):
        if message["id"] == move:
            os.kill(seat._process.pid, number)
        return await ask(seat, message, *arguments)

    monkeypatch.setattr(BotSeat, "ask", signalled)


@pytest.mark.parametrize(
    ("misdeed", "name"),
    [
        *(("nothing", name) for name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT")),
        ("spin_in_threads", "SIGKILL"),
        ("exit_on_sigterm", "SIGTERM"),
    ],
)
def test_a_bot_that_is_killed_from_outside_is_not_at_fault(sandbox, monkeypatch, misdeed, name):
    signal_at_move(monkeypatch, 2, signal.Signals[name])
    with pytest.raises(HostFailure, match=f"killed from outside, by {name}"):
        play(sandbox, [misbehaving(misdeed)] * 3, rounds=1)


def test_nor_is_one_whose_runtime_has_handlers_of_its_own(sandbox, tmp_path, monkeypatch):
    needs.program("node")
    script = """
        process.on("SIGTERM", () => process.exit(1));
        process.stdout.write(Buffer.from("82a474797065a57265616479a870726f746f636f6c01", "hex"));
        process.stdin.resume();
    """
    bot = stored(tmp_path, {"bot.toml": 'run = ["node", "bot.js"]', "bot.js": script})
    signal_at_move(monkeypatch, 1, signal.SIGTERM)
    with pytest.raises(HostFailure, match="killed from outside, by SIGTERM"):
        play(sandbox, [bot] * 3, rounds=1)


def test_a_bot_can_still_interrupt_its_own_search(sandbox):
    record = play(sandbox, [misbehaving("time_itself_out")] * 3, rounds=1)
    assert [seat["fault"] for seat in record["seats"]] == [None] * 3


IMITATIONS = [
    "claim_a_missing_package",
    "claim_a_missing_runtime",
    "claim_a_full_disk",
    "exit_as_if_killed",
    "import_what_it_never_had",
    "kill_itself_from_a_thread",
    "terminate_itself",
    "hang_up_on_itself",
    "interrupt_itself",
    "run_into_own_cpu_limit",
    "delete_own_files",
    "touch_own_files",
]


@pytest.mark.parametrize("where", ["sandbox", pytest.param("unconfined", marks=pytest.mark.long)])
def test_a_bot_that_imitates_the_host_still_loses(request, tmp_path, where):
    source = (BAD_BOTS / "misbehave.py").read_text()
    bots = [stored(tmp_path, {"bot.py": source}, misdeed=misdeed, at=2) for misdeed in IMITATIONS]
    seats = judge(request.getfixturevalue(where), bots)
    assert [seat["fault"]["kind"] for seat in seats] == ["crash"] * len(IMITATIONS)
    assert Path(bots[0].program.folder, "bot.py").read_text() == source


def shortage_under(limit, value):
    if os.geteuid() == 0:  # Root is let off its limit on processes.
        os.setuid(65_534)
    resource.setrlimit(limit, (value, value))
    return shortage(4096, scratch_on_disk=False)


@pytest.mark.parametrize(
    ("limit", "value", "advice"),
    [
        (resource.RLIMIT_NPROC, 10, "ulimit -u"),
        (resource.RLIMIT_AS, 1 << 30, "ulimit -v"),
        (resource.RLIMIT_FSIZE, 1 << 20, "ulimit -f"),
    ],
)
def test_the_hosts_own_limits_are_named(limit, value, advice):
    assert advice in Child(shortage_under, limit, value).result()


def test_a_healthy_host_lacks_nothing():
    assert shortage(512, scratch_on_disk=True) is None
