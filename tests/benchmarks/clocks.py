"""Half the default allowance, with no bank at all, for 1,000 moves under each kind of pressure."""

import os
import signal
import threading
from contextlib import suppress

import psutil

from arena.runners.pool import Pool, usable_cores
from arena.runners.runner import play_all
from arena.sandbox.spec import SandboxSpec
from tests.table import block, misbehaving

HALF = misbehaving(think_ms=50)
MOVES = 1000


def measure(name, seats, workers, matches, disturb=lambda done: None):
    blocks = [block(seats, number=n, seed=str(n), rounds=1, bank_ms=0) for n in range(matches)]
    done = threading.Event()
    with Pool(SandboxSpec(), workers, None) as pool:
        pool.require_confinement()
        meddler = threading.Thread(target=disturb, args=(done,))
        meddler.start()
        try:
            records = [played.record for _, (played,) in play_all(pool, blocks)]
        finally:
            done.set()
            meddler.join()
    honest = [number for number, seat in enumerate(seats) if seat is HALF]
    faults = [record["seats"][number]["fault"] for record in records for number in honest]
    moves = [move for record in records for move in record["rounds"][0]["moves"]]
    times = [move["ms"] for move in moves if move["seat"] in honest]
    assert len(times) >= MOVES, len(times)
    print(f"{name}: {sum(map(bool, faults))} faults in {len(times):,} moves, worst {max(times)} ms")


def suspend_workers(done):
    """For a third of a second in every second."""
    workers = psutil.Process().children()
    while not done.wait(0.67):
        for number, pause in ((signal.SIGSTOP, 0.33), (signal.SIGCONT, 0)):
            for worker in workers:
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, number)
            done.wait(pause)


if __name__ == "__main__":
    cores = len(usable_cores())
    measure("Four workers a core", [HALF] * 4, 4 * cores, max(18, 4 * cores))
    measure("A spinning rival", [HALF] * 3 + [misbehaving("spin_in_threads")], cores, 24)
    measure("Suspended and resumed", [HALF] * 4, cores, 18, suspend_workers)
