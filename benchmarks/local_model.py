"""A real language model among the samples, through llama.cpp's server on this machine.

    python -m benchmarks.local_model LLAMA_SERVER MODEL.gguf [REPEATS]

The stock player asks it in two ways: `free`, and `formed`, where the server's grammar allows only
MOVE and a digit. `wordy` sends more than the model can read.
"""

import os
import resource
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from tests.command import Command, wait_until

SAMPLES = ("random", "collector", "card_counter")
SETTINGS = """
[options]
rounds = 1
[models.free]
url = "{url}"
model = "local"
at_once = 1
max_tokens = 30
temperature = 0
[models.formed]
url = "{url}"
model = "local"
at_once = 1
max_tokens = 30
temperature = 0
extra = {{ grammar = 'root ::= "MOVE " [1-9]' }}
"""
WORDY = """
from arena_protocol import run

run(lambda turn: turn.ask("hippo " * 4000, "free"))
"""


@contextmanager
def serving(program, weights):
    """The address of a server with one thread."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_ready():
        assert server.poll() is None, "The server did not start."
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    flags = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 2048"
    command = [program, "--model", weights, *flags.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=one_thread, **quiet) as server:
        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def describe(name, records):
    seats = [seat for record in records for seat in record["seats"] if seat["bot"] == name]
    calls = [call for seat in seats for call in seat.get("calls", ())]
    totals = {key: sum(x[key] for x in calls) for key in ("input_tokens", "output_tokens", "ms")}
    print(f"{name}: {len(calls)} calls, {totals}")
    print("  places:", [(seat["rank"], seat["fault"] and seat["fault"]["kind"]) for seat in seats])
    print("  errors:", Counter(call["error"] for call in calls))
    print("  answers:", Counter(call["text"] for call in calls).most_common(5), flush=True)


def main(program, weights, repeats="1"):
    with serving(program, weights) as url, tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.write("arena.toml", SETTINGS.format(url=url))
        arena.run("submit", "model:free", "--no-check")
        how = "--repeats", repeats, "--seed", "local", "--workers", 1
        print(arena.run("tournament", "free", *SAMPLES, *how).stdout)
        describe("free", [arena.json("replay", each["id"]) for each in arena.json("matches")])
        arena.write("wordy.py", WORDY)
        describe("wordy", [arena.json("match", "wordy.py", *SAMPLES)])
        # At seven seats a bot has the fewest moves.
        for seed in range(int(repeats)):
            record = arena.json("match", "model:formed", *SAMPLES * 2, "--seed", seed)
            describe("formed", [record])
    print(f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.0f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
