import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from arena.errors import ArenaError
from arena.lab.debug import first_surprise, open_case, prepare_pdb, raised_exception
from arena.lab.debug.rerun import exchanges_for, rerun
from arena.model.progress import Reporter
from arena.workspace import Workspace
from tests.lab.table import flat, moves_of, sdk_bot
from tests.plugged import TOY_GAMES, plug_in
from tests.protocol.matches import random_match
from tests.terminal import Terminal

STEADY = "return turn.legal[0]"
# The order of a set of strings depends on Python's hash seed.
CHANCY = """
    luck = f"{random.random():.6f} {''.join({'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'})}"
    turn.note(luck)
    return turn.legal[0]
"""


def fourth_move(what):
    return f"""
    turn.memory["calls"] = calls = turn.memory.get("calls", 0) + 1
    if calls == 4:
        {what}
    return turn.legal[0]
    """


def findings_of(table, record, bot):
    return rerun(table.sandbox, bot.program, record, 0, exchanges_for(record, 0, {}))


@pytest.mark.parametrize("game", ["startups", "fund"])
def test_the_same_code_agrees(table, game):
    bot = table.python("return random.choice(turn.legal)")
    record = table.play(bot, game)
    findings = findings_of(table, record, bot)
    assert (findings.verdict, findings.compared) == ("agrees", len(moves_of(record)))
    assert first_surprise(findings) is None


@pytest.mark.parametrize(
    ("what", "kind", "exception"),
    [
        ("1 / 0", "crash", True),
        ("os._exit(3)", "crash", False),
        ("return {'kind': 'fly'}", "illegal", False),
        ("time.sleep(60)", "timeout", False),
        ("bytes(1 << 40)", "memory", False),
    ],
)
def test_a_fault_is_reproduced_or_fixed_or_new(table, what, kind, exception):
    faulty, steady = table.python(fourth_move(what)), table.python(STEADY)
    record = table.play(faulty, bank_ms=0)
    again = findings_of(table, record, faulty)
    assert (again.verdict, again.fault.kind, again.fault.move) == ("reproduced", kind, 8)
    assert raised_exception(again) == exception
    fixed = findings_of(table, record, steady)
    assert (fixed.verdict, fixed.compared, first_surprise(fixed)) == ("fixed", 3, 8)
    if exception:
        assert findings_of(table, table.play(steady), faulty).verdict == "faulted"


def test_a_slower_bot_spends_its_own_bank(table):
    record = table.play(table.python(STEADY), move_ms=10, bank_ms=60)
    slow = table.python("time.sleep(0.04)\nreturn turn.legal[0]")
    assert findings_of(table, record, slow).fault.kind == "timeout"


def test_a_fault_at_start_up(table, tmp_path):
    (tmp_path / "broken.py").write_text("import arena_protocol\nimport no_such_module\n")
    broken = table.bot(tmp_path / "broken.py")
    record = table.play(broken)
    again = findings_of(table, record, broken)
    assert (again.verdict, again.fault.move) == ("reproduced", 0)
    assert findings_of(table, record, table.python(STEADY)).verdict == "fixed"


def test_an_extra_key_in_an_action_is_no_difference(table, record):
    wordy = table.python("return turn.legal[0] | {'why': 'because'}")
    assert findings_of(table, record, wordy).verdict == "agrees"


def pdb_for(seat, bot, move=None):
    with Workspace(Path(".arena").absolute(), None, None, Reporter(), unsafe=False) as space:
        return prepare_pdb(space, open_case(space, "match.json", seat, bot, {}), move)


@pytest.fixture(scope="module")
def record(table):
    return table.play(table.python(CHANCY))


@pytest.fixture
def logged(table, record, bare, monkeypatch):
    """A record file, whose seat 0 `same.py` played, and from which `new.py` departs at move 8."""
    monkeypatch.setattr("arena.lab.debug.open_sandbox", lambda space: table.sandbox)
    bare.write("match.json", json.dumps(record))
    bare.write("same.py", sdk_bot(CHANCY))
    departure = r"print('\x1b[2Jwhy'); turn.note('last'); return turn.legal[-1]"
    bare.write("new.py", sdk_bot(fourth_move(departure)))
    return record


def test_a_difference_has_both_moves_and_is_where_pdb_stops(api, logged):
    report = api.debug("match.json", "new.py", seat=0)
    assert (report.verdict, report.differing) == ("differs", [8])
    assert report.difference.logged.action == moves_of(logged)[3]["action"]
    session = pdb_for(0, "new.py")
    assert (session.stops, session.move, session.findings.verdict) == (True, 8, "differs")


def test_pdb_stops_at_an_exception_or_else_nowhere(api, bare, logged):
    bare.write("raises.py", sdk_bot(fourth_move("1 / 0")))
    raises, same = pdb_for(0, "raises.py"), pdb_for(0, "same.py")
    assert (raises.stops, raises.move, raises.findings) == (True, None, None)
    assert (same.stops, same.findings.verdict) == (False, "agrees")


def test_the_first_difference_is_shown(bare, logged):
    printed = bare.run("debug", "match.json", "--seat", 0, "new.py").stdout
    was = moves_of(logged)[3]
    assert "to place a card" in printed
    assert "Move 8 is the first that differs" in printed
    assert f"note: {was['note']} Now: Discard" in flat(printed)
    assert r"note: last stderr: \x1b[2Jwhy" in flat(printed)
    assert max(map(len, printed.splitlines())) <= 80
    assert not bare.home.exists()


def in_pdb(bare, *words):
    command = bare.command("debug", "match.json", "--seat", 0, *words)
    return Terminal(
        command, columns=200, rows=50, cwd=bare.folder, env={"ARENA_HOME": str(bare.home)}
    )


def test_move_stops_in_a_terminal_with_the_chance_of_the_match(bare, logged):
    with in_pdb(bare, "same.py", "--move", 7) as terminal:
        screen = terminal.wait_for("(Pdb)")
        assert "outside the sandbox" in screen
        assert "same.py(5)act()" in screen
        terminal.send("n\np luck\n")
        terminal.wait_for(moves_of(logged)[2]["note"])
        terminal.send("c\n")
        terminal.wait_for("Move 7: the bot answered {'kind': 'draw'}")
        assert terminal.wait_for_exit() == 0
        assert terminal.is_restored()
    assert not (bare.folder / "__pycache__").exists()


@pytest.mark.long
def test_pdb_starts_a_project_as_a_match_does_and_stops_at_its_exception(bare, monkeypatch):
    plug_in(monkeypatch)
    bare.env["PYTHONPATH"] = str(TOY_GAMES)
    bare.write("match.json", json.dumps(random_match("highcard", 2).record))
    bare.write("mine/src/sums.py", "def share(parts):\n    return 1 / parts\n")
    script = bare.write("mine/src/player.py", "import sums\n" + sdk_bot("sums.share(0)"))
    script.write_text(script.read_text(), "utf-16")
    words = "debug", "match.json", "--seat", 0, "mine", "--pdb"
    shown = bare.run(*words, stdin="p parts - 42\nq\n").stdout
    assert "ZeroDivisionError" in shown and "-42" in shown
    assert f"> {bare.folder}/mine/src/sums.py(2)share()" in shown


@pytest.mark.parametrize(
    ("seat", "bot", "move", "cause"),
    [
        (1, None, None, "arena checkout random@1 DIR"),
        (0, "miser", 1, "arena checkout miser@1 DIR"),
        (0, "same.py", 3, "nearest moves are 1, 2, 7, 8"),
        (0, "raw.py", 1, "no function to stop in"),
        (0, "bot.zip", 1, "Unpack it"),
        (3, None, None, "seats 0 to 2, not 3"),
    ],
)
def test_what_pdb_refuses(api, arena, logged, seat, bot, move, cause):
    arena.write("raw.py", "import msgpack\n")
    with ZipFile("bot.zip", "w") as archive:
        archive.write("same.py")
    with pytest.raises(ArenaError, match=cause):
        pdb_for(seat, bot, move)
