import json
import os
import signal
import threading
import time
from contextlib import closing
from functools import partial

import psutil
import pytest
import trio

from arena.lab.in_process import LoopThread
from arena.lab.play import PersonSeat
from arena.model.history import MatchFilter
from arena.model.match import PERSON
from arena.model.progress import Reporter
from arena.play.plugins import offer_rules
from arena.play.referee import play_match
from arena.play.watchdog import GameCalls
from arena.store.home import Home
from arena.tournament.audit import Audit
from tests.command import wait_until
from tests.table import block, misbehaving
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


def test_a_long_thought_costs_nobody_anything(sandbox):
    class Thinker:
        paused = None

        def choose(self, message, check):
            if self.paused is None:
                bots = psutil.Process(sandbox._spawner()._process.pid).children()
                wait_until(lambda: {bot.status() for bot in bots} == {psutil.STATUS_STOPPED})
                self.paused = len(bots)
                time.sleep(0.2)  # Longer than a bot may take for a move.
            return check(message["legal"][0])

        def finish(self, message, view):
            self.ranks = message["ranks"]

    table = block([misbehaving(), misbehaving(), PERSON], rounds=1, bank_ms=0, move_ms=150)
    offer_rules(sandbox, table.config.game_name)
    with closing(LoopThread(Reporter())) as loop:
        seat = partial(PersonSeat, person := Thinker(), loop)
        played = loop.run(
            lambda: play_match(sandbox, table.config, *table.specs, GameCalls(), seat)
        )
    assert person.paused == 2 and person.ranks == [seat.rank for seat in played.seats]
    assert not any(seat.fault for seat in played.seats) and played.seats[2].thinking_ms == 0


def test_fund_against_the_roster_through_a_lens(arena):
    flags = "--game", "fund", "--lens", "kid", "--seats", 2, "--seed", 1
    typed = "fly\n" + json.dumps({"kind": "fly"}) + "\n" + "1\n" * 200
    done = arena.run("play", *flags, "--set", "turns_per_year=1", "--set", "years=6", stdin=typed)
    record, printed = only_record(arena), done.stdout + done.stderr
    assert "none of the moves" in printed and "'fly'" in printed and "Final ranks" in printed
    assert f"arena replay {record['id']}" in printed
    assert [seat["version"] for seat in record["seats"]] == [0, 1]


def test_leaving_logs_nothing_and_says_so(arena):
    arena.write("first.py")
    words = "play", "first.py", "--seat", 2, "--seats", 3, "--rounds", 1
    assert "not logged" in arena.run(*words, stdin="1\nq\n").stderr
    env = {"ARENA_HOME": str(arena.home)}
    with Terminal(arena.command(*words), rows=40, cwd=arena.folder, env=env) as terminal:
        terminal.wait_for("Your move")
        terminal.send(CTRL_C)
        assert terminal.wait_for_exit() == 130
        assert " ".join(terminal.text.split()).endswith("so it was not logged.")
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
        with closing(LoopThread(Reporter())) as loop:
            with pytest.raises(Stop):
                loop.run(work)
            assert (unwound, signal.getsignal(signal.SIGTERM)) == ([True], stop)
            assert loop.run(partial(loop.ask_caller, threading.get_ident)) == threading.get_ident()
    finally:
        signal.signal(signal.SIGTERM, before)
        sender.join()
