import json

import pytest

from arena.bots.intake.reading import read_entry
from arena.errors import ArenaError
from arena.lab.debug import first_surprise, own_script, raised_exception
from arena.lab.rerun import exchanges_for, rerun
from tests.lab.table import flat, moves_of, sdk_bot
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
    assert findings_of(table, table.play(steady, bank_ms=0), faulty).verdict == "faulted"


def test_a_slower_bot_spends_its_own_bank(table):
    record = table.play(table.python(STEADY), move_ms=10, bank_ms=150)
    slow = table.python("time.sleep(0.07)\nreturn turn.legal[0]")
    assert findings_of(table, record, slow).fault.kind == "timeout"


def test_a_fault_at_start_up(table, tmp_path):
    (tmp_path / "broken.py").write_text("import arena_protocol\nimport no_such_module\n")
    broken = table.bot(tmp_path / "broken.py")
    record = table.play(broken)
    again = findings_of(table, record, broken)
    assert (again.verdict, again.fault.move) == ("reproduced", 0)
    assert findings_of(table, record, table.python(STEADY)).verdict == "fixed"


def test_an_extra_key_in_an_action_is_no_difference(table):
    record = table.play(table.python(STEADY))
    wordy = table.python("return turn.legal[0] | {'why': 'because'}")
    assert findings_of(table, record, wordy).verdict == "agrees"


def test_pdb_needs_python_that_uses_the_sdk(table, tmp_path):
    path = tmp_path / "raw.py"
    path.write_text("import msgpack\n")
    with pytest.raises(ArenaError, match="no function to stop in"):
        own_script(path, read_entry(path), table.bot(path).program)


@pytest.fixture
def logged(table, bare):
    """A record file, whose seat 0 `same.py` played, and from which `new.py` departs at move 8."""
    record = table.play(table.python(CHANCY))
    bare.write("match.json", json.dumps(record))
    bare.write("same.py", sdk_bot(CHANCY))
    departure = r"print('\x1b[2Jwhy'); turn.note('last'); return turn.legal[-1]"
    bare.write("new.py", sdk_bot(fourth_move(departure)))
    return record


def test_the_first_difference_is_shown(bare, logged):
    printed = bare.run("debug", "match.json", "--seat", 0, "new.py").stdout
    was = moves_of(logged)[3]
    assert "to place a card" in printed
    assert "Move 8 is the first that differs" in printed
    assert f"note: {was['note']} Now: Discard" in flat(printed)
    assert r"note: last stderr: \x1b[2Jwhy" in flat(printed)
    assert max(map(len, printed.splitlines())) <= 80
    report = bare.json("debug", "match.json", "--seat", 0, "new.py")
    assert (report["verdict"], report["differing"]) == ("differs", [8])
    assert report["difference"]["logged"]["action"] == was["action"]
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


def test_pdb_stops_at_the_first_difference(bare, logged):
    with in_pdb(bare, "new.py", "--pdb") as terminal:
        terminal.wait_for("(Pdb)")
        terminal.send("p turn.memory\n")
        terminal.wait_for("{'calls': 3}")
        terminal.send("q\n")
        assert terminal.wait_for_exit() == 0
        assert "Traceback" not in terminal.text


@pytest.mark.long
def test_refusals(arena, logged):
    def refused(*words, **options):
        return arena.refused("debug", "match.json", "--seat", *words, **options)

    assert "arena checkout random@1 DIR" in refused(1, "--pdb")
    assert "arena checkout miser@1 DIR" in refused(0, "miser", "--move", 1)
    assert "nearest moves are 1, 2, 7, 8" in refused(0, "same.py", "--move", 3)
    assert "seats 0 to 2, not 3" in refused(3, status=2)
