"""A bot that uses half its allowance never times out.

The small bank absorbs a hiccup of a virtual machine's host. Charging wall time would empty it
within a few dozen moves.
"""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from arena.play.block import play_block
from arena.play.pool import Pool
from arena.play.runner import play_all
from arena.play.seat import BotSeat
from arena.sandbox.spec import SandboxSpec
from arena_protocol.record import START_UP
from tests.command import wait_until
from tests.table import BAD_BOTS, block, bot, log_of, misbehaving, play

CLOCK = {"move_ms": 6, "bank_ms": 150}
HALF = misbehaving(think_ms=3)


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


def play_many(seats, workers, matches):
    with Pool(SandboxSpec(), workers, None) as pool:
        blocks = [block(seats, number=n, seed=str(n), **CLOCK) for n in range(matches)]
        return [played for _, (played,) in play_all(pool, blocks)]


@pytest.mark.long
def test_with_four_times_more_workers_than_cores(one_core):
    seats = [seat for played in play_many([HALF] * 4, 4, 5) for seat in played.seats]
    assert sum(seat.moves for seat in seats) > 1000
    assert not any(seat.fault for seat in seats)


@pytest.mark.long
def test_beside_a_rival_with_spinning_threads(one_core):
    matches = play_many([HALF, HALF, HALF, misbehaving("spin_in_threads")], 1, 6)
    seats = [seat for played in matches for seat in played.seats[:3]]
    assert sum(seat.moves for seat in seats) > 1000
    assert not any(seat.fault for seat in seats)


@pytest.mark.parametrize(
    ("before", "params"),
    [("", {"padding": "x" * 3_000_000}), ("os.write(2, bytes(3_000_000))", {})],
    ids=["a large message", "a large log"],
)
def test_waiting_for_a_slow_arena_is_free(sandbox, tmp_path, monkeypatch, before, params):
    """The arena is held up after each time that it serves a pipe, as on a loaded machine."""
    (tmp_path / "bot.py").write_text(
        f"import os, time\nfrom arena_protocol import run\n{before}\n"
        "run(lambda turn: turn.legal[0], on_start=lambda _: print('', time.process_time()))"
    )
    pump = BotSeat._pump

    def pump_and_stall(seat, wait_ms):
        pump(seat, wait_ms)
        if seat._move_index == (0, START_UP):
            time.sleep(0.004)

    monkeypatch.setattr(BotSeat, "_pump", pump_and_stall)
    seats = [bot("bot.py", folder=tmp_path, **params), misbehaving(), misbehaving()]
    (played,) = play_block(sandbox, block(seats, rounds=1))
    own_ms = 1000 * float(log_of(played.record["seats"][0]).split()[-1])
    assert played.seats[0].start_ms < own_ms + 40


def test_a_bot_is_paused_off_its_turn(sandbox, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import threading, time\nfrom arena_protocol import run\n"
        "threading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0], daemon=True).start()\n"
        "spent = []\n"
        "def act(turn):\n    spent.append(time.process_time())\n    return turn.legal[0]\n"
        "run(act, on_end=lambda _: print(spent[2] - spent[1]))"
    )
    seats = [
        bot("bot.py", folder=tmp_path),
        misbehaving("spin_briefly"),
        misbehaving("spin_briefly"),
    ]
    seconds_between_turns = float(log_of(play(sandbox, seats, rounds=1)["seats"][0]))
    assert seconds_between_turns < 0.07  # Of its own CPU time, while its rivals used 0.14.


@pytest.mark.parametrize("bots_too", [False, True])
@pytest.mark.long
def test_when_the_arena_is_suspended_and_resumed(arena, bots_too):
    copies = [arena.write(f"{name}.py", (BAD_BOTS / "misbehave.py").read_text()) for name in "abc"]
    arena.run("submit", *copies, "--param", "think_ms=3", "--no-check")
    clock = [f"--set={key}={value}" for key, value in CLOCK.items()]
    words = "tournament", *"abc", "--repeats", 5, "--rounds", 1, "--workers", 1, "--json", *clock
    with arena.start(*words) as process:
        wait_until(arena.stored_matches)
        top = psutil.Process(process.pid)
        for _ in range(3):
            family = [top, *top.children(recursive=bots_too)]
            # Bots that the arena had paused itself are not ours to wake.
            running = [member for member in family if _state(member) != "stopped"]
            _signal(running, signal.SIGSTOP)
            with suppress(psutil.TimeoutExpired):
                top.wait(0.4)
            _signal(running, signal.SIGCONT)
            with suppress(psutil.TimeoutExpired):
                top.wait(0.05)
        assert process.poll() is None, "it ended before the last suspension"
        process.communicate()
    assert [(row["matches"], row["faults"]) for row in arena.json("leaderboard")] == [(15, 0)] * 3


def _state(process):
    with suppress(psutil.NoSuchProcess):
        return process.status()


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
