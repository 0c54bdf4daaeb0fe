"""Tries a game's parameters in a process of its own.

A name may come from a stranger's record, and on values that it does not expect the library
crashes, exits, loops for ever or takes all memory.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from random import Random
from typing import Any

import pyspiel

TRIAL_SECONDS = 20
TRIAL_MB = 2048
_PLAY_CPU_SECONDS = 0.2


def failure(spec: dict[str, Any]) -> str | None:
    """What goes wrong when the game is loaded and played at random, if anything."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", __file__, json.dumps(spec)],
            env=os.environ | {"PYTHONPATH": os.path.dirname(pyspiel.__file__)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=TRIAL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"a few moves take more than {TRIAL_SECONDS} seconds"
    except PermissionError:
        return None  # A bot may start no process, and the arena has tried the name that it sent.
    if done.returncode == 0:
        return None
    said = done.stderr.decode(errors="replace")
    if re.search("MemoryError|bad_alloc", said):
        return f"the game needs more than {TRIAL_MB} MB of memory"
    if done.returncode < 0:
        return "the library crashes"
    said = re.sub(r"/\S+:\d+", "", said.rpartition("\0")[2])  # Places in the library's source.
    return f"the library says {' '.join(said.split())[:200]!r}"


def _play(spec: dict[str, Any]) -> None:
    if "python_" in json.dumps(spec):
        import_module("open_spiel.python.games")  # It registers them.
    game = pyspiel.load_game_as_turn_based(spec.pop("name"), spec)
    state, random = game.new_initial_state(), Random(0)
    stop = time.process_time() + _PLAY_CPU_SECONDS
    while not state.is_terminal() and time.process_time() < stop:
        str(state)
        if not (legal := state.legal_actions()):
            raise ValueError("a player has no legal action")
        state.apply_action(random.choice(legal))


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # Not every system has these limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (TRIAL_MB << 20, TRIAL_MB << 20))
    try:
        _play(json.loads(sys.argv[1]))
    except MemoryError:
        raise
    except Exception as error:
        sys.exit(f"\0{error}")
