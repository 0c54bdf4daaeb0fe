"""Nothing that is frozen holds a run up for ever, and nothing that is slow is taken for frozen."""

import time
from contextlib import suppress

import psutil
import pytest

from arena.play import pool as pool_module
from arena.play import watchdog
from arena.play.pool import Pool
from arena.play.runner import play_blocks
from arena.sandbox.spec import SandboxSpec
from tests.command import wait_until
from tests.play.dask_cluster import alive
from tests.table import block, misbehaving

QUICK = block([misbehaving()] * 3, rounds=1)
pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def pool():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watchdog, "FROZEN_SECONDS", 1)
        patch.setattr(watchdog, "_LOOK_SECONDS", 0.1)
        patch.setattr(watchdog, "_TIDY_SECONDS", 0.2)
        patch.setattr(pool_module, "_EXIT_SECONDS", 0.2)
        with Pool(SandboxSpec(), 1, None) as pool:
            yield pool


def worker_of(pool):
    return psutil.Process(pool._workers[0].process.pid)


def outcome_of(pool):
    while not (outcomes := pool.collect()):
        pass
    return outcomes[0][1]


def retries_of(pool, block):
    retries = []
    ((_, (played,)),) = play_blocks(pool, [block], lambda _, error: retries.append(str(error)))
    assert not any(seat.fault for seat in played.seats)
    return retries


@pytest.mark.parametrize(("victim", "padding"), [("spawner", 0), ("worker", 5_000_000)])
def test_a_frozen_worker_or_spawner_is_replaced(pool, victim, padding):
    pool.require_confinement()
    worker = worker_of(pool)
    (spawner,) = worker.children()
    (worker if victim == "worker" else spawner).suspend()
    seats = [misbehaving(padding="x" * padding), misbehaving(), misbehaving()]
    pool.submit(block(seats, rounds=1))
    assert str(outcome_of(pool)) == "a worker or its fork server froze for 1 s"
    wait_until(lambda: not alive(worker) and not alive(spawner), 30)


def test_a_worker_that_freezes_while_its_bot_spins_takes_the_bot_with_it(pool):
    def spins(process):
        with suppress(psutil.NoSuchProcess):  # The compiler comes and goes.
            return process.cpu_times().user > 0.1

    pool.require_confinement()
    worker = worker_of(pool)
    pool.submit(block([misbehaving("spin")] * 3, move_ms=600_000))
    wait_until(lambda: any(map(spins, worker.children(True)[1:])))
    family = worker.children(recursive=True)
    worker.suspend()
    assert "froze" in str(outcome_of(pool))
    wait_until(lambda: not any(map(alive, family)), 30)


def test_a_worker_that_freezes_before_its_self_test_is_replaced(pool):
    with Pool(SandboxSpec(), 1, None) as new:
        worker_of(new).suspend()
        new.require_confinement()
        assert len(retries_of(new, QUICK)) == 1


def test_closing_a_pool_ends_frozen_processes(monkeypatch):
    monkeypatch.setattr(watchdog, "_TIDY_SECONDS", 0.2)
    monkeypatch.setattr(pool_module, "_EXIT_SECONDS", 0.2)
    with Pool(SandboxSpec(), 1, None) as pool:
        pool.require_confinement()
        family = [worker_of(pool), *worker_of(pool).children()]
        for member in family:
            member.suspend()
    wait_until(lambda: not any(map(alive, family)), 30)


def test_a_long_silent_move_is_not_a_freeze(pool):
    seats = [misbehaving("sleep"), misbehaving(), misbehaving()]
    retries = []
    slow = block(seats, rounds=1, move_ms=1400, bank_ms=0)
    ((_, (played,)),) = play_blocks(pool, [slow], lambda *failure: retries.append(failure))
    assert (retries, played.seats[0].fault) == ([], "timeout")


def test_time_for_which_the_pool_was_suspended_too_does_not_count(pool):
    pool.require_confinement()
    worker = worker_of(pool)
    worker.suspend()
    pool.submit(QUICK)
    assert pool.collect() == pool.collect() == []
    time.sleep(1.1)
    assert pool.collect() == []
    worker.resume()
    assert isinstance(outcome_of(pool), list)
