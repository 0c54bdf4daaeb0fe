"""Tournaments against a model that takes a second: tables at once, memory, and the clocks."""

import threading
import time
from contextlib import suppress
from statistics import median

import psutil

from arena import Arena
from benchmarks.harness import arena_with, run_parts
from tests.model_server import ModelServer, failure

BOT = """
    import time
    from arena_protocol import run

    def act(turn):
        turn.ask("The rules and the position. " * 100)
        end = time.process_time() + 0.005
        while time.process_time() < end:
            pass
        return turn.random.choice(turn.legal)

    run(act)
"""


def _memory_mb(process):
    """Of all its processes, with each shared page counted once."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total >> 20


def _play(server, repeats):
    with server, arena_with("abc") as arena:
        arena.write("arena.toml", "[options]\nrounds = 1\n" + server.settings(max_calls=10**6))
        arena.run("submit", arena.write("asker.py", BOT), "--no-check")
        most = 0
        run = arena.start("tournament", "asker", *"abc", "--repeats", repeats, "--workers", 2)
        reader = threading.Thread(target=run.communicate)
        reader.start()
        while reader.is_alive():
            with suppress(psutil.Error):
                most = max(most, _memory_mb(psutil.Process(run.pid)))
            reader.join(10)
        assert run.returncode == 0
        with Arena(arena.home) as api:
            records = [api.replay(each.id) for each in api.matches(last=10**6)]
    charged = [
        move["ms"]
        for record in records
        for move in record["rounds"][0]["moves"]
        if record["seats"][move["seat"]]["bot"] == "asker"
    ]
    faults = sum(bool(seat["fault"]) for record in records for seat in record["seats"])
    requests = server.requests
    middle = requests[len(requests) // 3 : 2 * len(requests) // 3]
    print(
        f"{len(records)} matches and {len(charged):,} calls, in {len(requests):,} requests. In the "
        f"middle third, {len(middle) / (middle[-1].time - middle[0].time):.1f} a second, and a "
        f"median of {median(each.crowd for each in middle):g} at once, at most "
        f"{max(each.crowd for each in requests)}. Memory {most:,} MB. For 5 ms of work, a median "
        f"charge of {median(charged):.1f} ms, at most {max(charged):.1f}. {faults} faults."
    )


def unlimited():
    _play(ModelServer(seconds=1), 34)


def limited():
    """The provider takes 8 calls at once, and turns the rest away."""
    slots = threading.Semaphore(8)

    def answer(request):
        if not slots.acquire(blocking=False):
            return failure(429, headers={"retry-after-ms": "200"})
        time.sleep(1)
        slots.release()
        return "OK"

    _play(ModelServer(answer), 12)


if __name__ == "__main__":
    run_parts(unlimited, limited)
