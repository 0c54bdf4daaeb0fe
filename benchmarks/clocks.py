"""Bots use half their allowance, logging included, under three kinds of pressure."""

import argparse
import os
import signal
import sys
import threading
from contextlib import suppress
from itertools import count, takewhile

import psutil

from arena.play.pool import Pool, usable_cores
from arena.play.runner import play_all
from arena.sandbox.spec import SandboxSpec
from tests.table import block, misbehaving

LOG_KB = 128  # For each move: twice what a pipe holds.


def measure(name, moves, move_ms, workers, rivals=(), disturb=lambda done: None):
    """Returns the number of faults."""
    # A virtual machine's CPU clock can jump by some milliseconds, whatever the allowance. So a
    # short one gets, once for the whole match, the margin that the default has at every move.
    bank_ms = max(0, 100 - move_ms) // 2
    honest = 4 - len(rivals)
    seats = [*[misbehaving(think_ms=move_ms / 2, log_kb=LOG_KB)] * honest, *rivals]
    times, faults, done = [], [], threading.Event()
    blocks = (
        block(seats, number=number, seed=str(number), rounds=1, move_ms=move_ms, bank_ms=bank_ms)
        for number in takewhile(lambda _: len(times) < moves, count())
    )
    with Pool(SandboxSpec(), workers, None) as pool:
        pool.require_confinement()
        meddler = threading.Thread(target=disturb, args=(done,))
        meddler.start()
        try:
            for _, (played,) in play_all(pool, blocks):
                record = played.record
                faults += filter(None, (seat["fault"] for seat in record["seats"][:honest]))
                times += (
                    move["ms"]
                    for move in record["rounds"][0]["moves"]
                    if move["seat"] < honest and not move.get("stand_in")
                )
        finally:
            done.set()
            meddler.join()
    print(
        f"{name}: {len(faults)} faults in {len(times):,} moves of {move_ms / 2:g} ms in {move_ms}, "
        f"with a bank of {bank_ms}; {sum(ms > move_ms for ms in times)} moves drew on it; "
        f"charged {sum(times) / len(times):.2f} ms on average, and at most {max(times)}"
    )
    for fault in faults[:10]:
        print(f"    {fault['kind']}: {fault['message'][:200]}")
    return len(faults)


def suspend_workers(done):
    """For a third of a second in every second."""
    workers = psutil.Process().children()
    while not done.wait(0.67):
        for number, pause in ((signal.SIGSTOP, 0.33), (signal.SIGCONT, 0)):
            for worker in workers:
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, number)
            done.wait(pause)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=100_000, help="with four workers a core")
    parser.add_argument("--move-ms", type=int, default=10, help="the allowance for those moves")
    given, cores = parser.parse_args(), len(usable_cores())
    few = given.moves // 100
    faults = measure("Four workers a core", given.moves, given.move_ms, 4 * cores)
    faults += measure("A spinning rival", few, 100, cores, [misbehaving("spin_in_threads")])
    faults += measure("Suspended and resumed", few, 100, cores, disturb=suspend_workers)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
