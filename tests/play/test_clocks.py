"""A bot that uses half its allowance never times out.

The small bank absorbs a hiccup of a virtual machine's host. Charging wall time would empty it
within a few dozen moves.
"""

import os
import signal
import time
from contextlib import suppress
from itertools import count, takewhile

import psutil
import pytest

from arena.play.block import play_block
from arena.play.pool import Pool
from arena.play.runner import play_all
from arena.play.seat import BotSeat
from arena.sandbox.spec import SandboxSpec
from arena_protocol.record import START_UP
from tests.command import wait_until
from tests.store.children import Child
from tests.table import block, bot, log_of, misbehaving, play

CLOCK = {"move_ms": 4, "bank_ms": 150}
HALF = misbehaving(think_ms=2)


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


def play_many(seats, workers):
    with Pool(SandboxSpec(), workers, None) as pool:
        pool.require_confinement()  # So that all play at once.
        blocks = [block(seats, number=n, seed=str(n), **CLOCK) for n in range(workers)]
        return [played for _, (played,) in play_all(pool, blocks)]


@pytest.mark.long
def test_with_four_times_more_workers_than_cores(one_core):
    seats = [seat for played in play_many([HALF] * 3, 4) for seat in played.seats]
    assert all(seat.moves > 50 and not seat.fault for seat in seats)


@pytest.mark.long
def test_beside_a_rival_with_spinning_threads(one_core):
    (played,) = play_many([HALF, HALF, misbehaving("spin_in_threads")], 1)
    assert all(seat.moves > 50 and not seat.fault for seat in played.seats[:2])


@pytest.mark.parametrize(
    ("before", "params"),
    [("", {"padding": "x" * 1_500_000}), ("os.write(2, bytes(1_500_000))", {})],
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
    assert played.seats[0].start_ms < own_ms + 30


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


def play_until(begun, stop):
    """The faults of each match."""
    blocks = (block([HALF] * 3, number=n, rounds=1, **CLOCK) for n in count())
    faults = []
    with Pool(SandboxSpec(), 1, None) as pool:
        for _, (played,) in play_all(pool, takewhile(lambda _: not stop.exists(), blocks)):
            faults.append([seat.fault for seat in played.seats])
            begun.touch()
    return faults


@pytest.mark.long
def test_when_the_arena_is_suspended_and_resumed(tmp_path):
    begun, stop = tmp_path / "begun", tmp_path / "stop"
    arena = Child(play_until, begun, stop)
    try:
        wait_until(begun.exists)
        top = psutil.Process(arena.pid)
        for bots_too in (False, True) * 2:
            family = [top, *top.children(recursive=bots_too)]
            # Bots that the arena had paused itself are not ours to wake.
            running = [member for member in family if _state(member) != "stopped"]
            _signal(running, signal.SIGSTOP)
            time.sleep(0.25)  # Longer than the bank.
            _signal(running, signal.SIGCONT)
            time.sleep(0.05)
    finally:
        stop.touch()
    faults = arena.result()
    assert len(faults) > 1 and faults == [[None] * 3] * len(faults)


def _state(process):
    with suppress(psutil.NoSuchProcess):
        return process.status()


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@pytest.mark.parametrize(
    "call",
    ["run(lambda turn: time.sleep(60))", "run(first, on_end=lambda _: time.sleep(60))"],
    ids=["a move that is never made", "its end"],
)
def test_a_seat_is_known_to_have_used_time_that_no_move_shows(sandbox, tmp_path, call):
    (tmp_path / "bot.py").write_text(
        f"import time\nfrom arena_protocol import run\nfirst = lambda turn: turn.legal[0]\n{call}"
    )
    seats = [bot("bot.py", folder=tmp_path), misbehaving(), misbehaving()]
    (played,) = play_block(sandbox, block(seats, rounds=1, bank_ms=400))
    own = played.seats[0]
    assert own.used_ms - own.thinking_ms - own.start_ms > 400


@pytest.mark.parametrize(
    ("work", "limits", "kind"),
    [
        (
            "while turn.view['round'] and time.process_time() < began + 0.0011: pass",
            {"move_ms": 1, "bank_ms": 0},
            "timeout",
        ),
        ("kept.append(b'x' * 400_000)", {"memory_mb": 32}, "memory"),
    ],
)
def test_answers_too_quick_to_be_sampled_are_held_to_the_limits(
    sandbox, tmp_path, work, limits, kind
):
    (tmp_path / "bot.py").write_text(
        "import time\nfrom arena_protocol import run\nkept = []\n"
        f"def act(turn):\n    began = time.process_time()\n    {work}\n    return turn.legal[0]\n"
        "run(act)"
    )
    seats = [bot("bot.py", folder=tmp_path), misbehaving(), misbehaving()]
    (played,) = play_block(sandbox, block(seats, **limits))
    assert played.seats[0].fault == kind
