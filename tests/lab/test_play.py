import json
import os
import signal
import threading
import time
from contextlib import closing

import psutil
import pytest
import trio

from arena.lab.in_process import LoopThread
from arena.model.history import MatchFilter
from arena.model.progress import Reporter
from arena.store.home import Home
from arena.tournament.audit import Audit
from tests.command import wait_until
from tests.lab.table import flat, moves_of
from tests.terminal import CTRL_C, Terminal


def only_record(arena):
    """The home's one match, once the audit has passed it."""
    home = Home(arena.home)
    try:
        assert list(Audit(home).problems()) == []
        (summary,) = home.store.matches.summaries(MatchFilter())
        assert not summary.rated
        return home.store.matches.record(summary.serial)
    finally:
        home.close()


def at_the_table(arena, *words):
    command = arena.command("play", "--rounds", 1, "--seed", 1, *words)
    return Terminal(command, rows=40, cwd=arena.folder, env={"ARENA_HOME": str(arena.home)})


def test_a_long_thought_costs_nobody_anything(arena):
    arena.write("first.py")
    limits = "--set", "bank_ms=0", "--set", "move_ms=200"
    with at_the_table(arena, "first.py", "--seat", 2, "--seats", 3, *limits) as terminal:
        terminal.wait_for("Your move")
        terminal.send("fly\n")
        terminal.wait_for("none of the moves")
        started = psutil.Process(terminal.child.pid).children(recursive=True)
        wait_until(lambda: [each.status() for each in started].count(psutil.STATUS_STOPPED) == 2)
        time.sleep(0.5)  # Longer than a bot may take for a move.
        terminal.send("1\n" * 60)
        assert terminal.wait_for_exit() == 0
        record = only_record(arena)
        assert f"arena replay {record['id']}" in terminal.text
    assert [(seat["bot"], seat["fault"]) for seat in record["seats"]] == [
        ("first", None),
        ("first", None),
        ("human", None),
    ]
    assert {move["ms"] for move in moves_of(record, 2)} == {0}


def test_fund_against_the_roster_through_a_lens(arena):
    flags = "--game", "fund", "--lens", "kid", "--seats", 2, "--seed", 1
    typed = json.dumps({"kind": "fly"}) + "\n" + "1\n" * 200
    printed = arena.run("play", *flags, "--set", "turns_per_year=1", stdin=typed).stdout
    assert "'fly'" in printed
    assert "Final ranks" in printed
    assert [seat["version"] for seat in only_record(arena)["seats"]] == [0, 1]


def test_leaving_logs_nothing_and_says_so(arena):
    assert "not logged" in arena.run("play", stdin="1\nq\n").stderr
    with at_the_table(arena) as terminal:
        terminal.wait_for("Your move")
        terminal.send(CTRL_C)
        assert terminal.wait_for_exit() == 130
        assert flat(terminal.text).endswith("so it was not logged.")
        assert terminal.is_restored()
    assert arena.stored_matches() == 0


def test_a_signal_while_trio_waits_unwinds_the_work_first():
    class Stop(BaseException):
        pass

    def stop(*_):
        raise Stop

    unwound = []

    async def work():
        sender.start()
        try:
            await trio.sleep_forever()
        finally:
            unwound.append(True)

    sender = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM))
    before = signal.signal(signal.SIGTERM, stop)
    try:
        with pytest.raises(Stop), closing(LoopThread(Reporter())) as loop:
            loop.run(work)
        assert (unwound, signal.getsignal(signal.SIGTERM)) == ([True], stop)
    finally:
        signal.signal(signal.SIGTERM, before)
        sender.join()
