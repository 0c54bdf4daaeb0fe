import shlex

import pytest

from arena.lab.check import rehearse
from tests.lab.table import config, flat, moves_of, sdk_bot

FAILS_AT_SIX = sdk_bot("""
    share = 1 / (turn.params["players"] - turn.players)
    return turn.legal[0]
""")


def test_it_measures_time_bank_and_memory(table):
    bot = table.python("""
        if not turn.memory:
            turn.memory["ballast"] = b"x" * (40 << 20)
            until = time.process_time() + 0.05
            while time.process_time() < until:
                pass
        return turn.legal[0]
    """)
    rehearsal = rehearse(table, config(move_ms=10), bot, table.random, [4], "seed")
    (played,) = rehearsal.tables
    times = [move["ms"] for move in moves_of(played.record, played.seat)]
    usage = played.usage
    assert rehearsal.repeats
    assert (usage.moves, usage.worst_ms) == (len(times), max(times))
    assert abs(usage.mean_ms * usage.moves - sum(times)) < 0.2
    assert abs(usage.bank_used_ms - sum(ms - 10 for ms in times if ms > 10)) < 0.01
    assert usage.bank_used_ms >= 40  # CPU time that the bot itself counted out.
    assert usage.peak_mb > 40


def test_a_bot_that_works_only_in_seat_0_fails(table):
    bot = table.python("return turn.legal[0] if turn.seat == 0 else None")
    rehearsal = rehearse(table, config(), bot, table.random, [3, 4], "seed")
    assert [(each.size, each.fault["kind"]) for each in rehearsal.failures] == [(4, "illegal")]
    assert rehearsal.repeats is None


def test_a_bot_that_does_not_repeat_passes_with_a_warning(api, bare):
    bare.write("dice.py", sdk_bot("return random.SystemRandom().choice(turn.legal)"))
    bare.write("arena.toml", "[limits]\nmemory_mb = 300\n")
    report = api.check("dice.py", seats=3, rounds=1, options={"move_ms": 70})
    assert (bool(report), report.repeats, report.reproduce) == (True, False, [])
    assert (report.limits["memory_mb"], report.limits["move_ms"]) == (300, 70)
    assert report.difference.first != report.difference.second
    assert f"its move {report.difference.move} was" in report.warnings[0]


@pytest.mark.long
def test_without_a_home_it_makes_none_and_its_commands_reproduce_the_fault(bare):
    bare.write("six.py", FAILS_AT_SIX)
    flags = "--rounds", 1, "--seats", "5-6", "--param", "players=6"
    printed = bare.run("check", "six.py", *flags, status=1).stdout
    results = [line.split()[:2] for line in printed.splitlines() if line.endswith(" MB")][:-1]
    assert results == [["5", "pass"], ["6", "crash"]]
    assert "ZeroDivisionError" in printed
    again, debug = map(shlex.split, printed.partition("To reproduce it:\n")[2].splitlines())
    bare.run(*again[1:], status=1)
    assert "Reproduced: crash" in flat(bare.run(*debug[1:]).stdout)
    assert not bare.home.exists()


def test_every_size_is_tried_and_with_a_home_the_failing_match_is_logged(api, arena):
    arena.write("six.py", FAILS_AT_SIX)
    report = api.check("six.py", rounds=1, params={"players": 6})
    assert {each.seats: bool(each.fault) for each in report.tables} == {
        seats: seats == 6 for seats in range(3, 8)
    }
    (command,) = report.reproduce
    assert command.startswith(f"arena debug {report.match} --seat 3 six.py")
    assert arena.sql("SELECT id, rated FROM match") == [(report.match, 0)]
