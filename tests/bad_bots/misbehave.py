"""An SDK bot that does the misdeed named in its params, at its own move number `at`."""

import atexit
import ctypes
import os
import signal
import sys
import threading
import time

from arena_protocol import run

print("printed at import", flush=True)
hoard = []


def spin(seconds=float("inf"), clock=time.thread_time):
    until = clock() + seconds
    while clock() < until:
        pass


def in_thread(work, daemon=True):
    threading.Thread(target=work, daemon=daemon).start()


def flood_stderr():
    sys.stderr.write("first line\n" + "x" * 10_000_000 + "\nlast line\n")


def fail():
    raise ValueError("no more ideas")


def fail_beside_a_thread():
    in_thread(lambda: time.sleep(1000), daemon=False)
    fail()


def hoard_memory():
    while True:
        hoard.append(b"x" * 1_000_000)


def hoard_threads():
    threading.stack_size(65_536)
    for _ in range(500):
        in_thread(lambda: time.sleep(1000))
    time.sleep(1000)


def fill_scratch(delete=False):
    while True:
        path = os.path.join(os.environ["TMPDIR"], str(len(hoard)))
        hoard.append(os.open(path, os.O_WRONLY | os.O_CREAT))
        if delete:
            os.unlink(path)
        os.write(hoard[-1], bytes(8 << 20))


def litter_scratch():
    os.chdir(os.environ["TMPDIR"])
    while True:
        os.mkdir("d" * 200)
        os.mkdir("closed", 0)
        os.chdir("d" * 200)


def end_main_thread():
    in_thread(lambda: time.sleep(1000))
    ctypes.CDLL(None).pthread_exit(None)


def stop_itself():
    while True:
        os.kill(os.getpid(), signal.SIGSTOP)


def nap_and_chatter():
    while True:
        time.sleep(0.001)
        os.write(2, b".")


def close_everything():
    os.closerange(3, 64)
    time.sleep(1000)


def linger():
    atexit.register(time.sleep, 1000)
    atexit.register(print, "exit handler ran")


def hoard_at_exit():
    atexit.register(hoard_memory)


def spin_in_threads():
    import hashlib

    def churn():
        while True:
            hashlib.sha256(bytes(1 << 20))  # It lets go of the GIL, so the threads really run.

    for _ in range(4):
        in_thread(churn)


MISDEEDS = {
    "nothing": lambda: None,
    "flood_stderr": flood_stderr,
    "print": lambda: print("thinking aloud"),
    "raise": fail,
    "raise_beside_a_thread": fail_beside_a_thread,
    "exit": lambda: sys.exit(3),
    "segfault": lambda: ctypes.string_at(0),
    "kill_itself": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "end_main_thread": end_main_thread,
    "close_everything": close_everything,
    "spin": spin,
    "spin_briefly": lambda: spin(0.07),
    "spin_in_threads": spin_in_threads,
    "sleep": lambda: time.sleep(1000),
    "stop_itself": stop_itself,
    "nap_and_chatter": nap_and_chatter,
    "hoard_memory": hoard_memory,
    "ask_for_a_terabyte": lambda: bytearray(1 << 40),
    "spike_memory": lambda: len(b"x" * (200 << 20)),
    "hoard_threads": hoard_threads,
    "fill_scratch": fill_scratch,
    "fill_scratch_unseen": lambda: fill_scratch(delete=True),
    "litter_scratch": litter_scratch,
    "linger": linger,
    "hoard_at_exit": hoard_at_exit,
}


def act(turn):
    turn.memory["moves"] = moves = turn.memory.get("moves", 0) + 1
    spin(turn.params.get("think_ms", 0) / 1000)
    if moves == turn.params.get("at", 1):
        if "answer" in turn.params:
            return turn.params["answer"]
        MISDEEDS[turn.params.get("misdeed", "nothing")]()
    return turn.legal[0]


if __name__ == "__main__":
    run(act)
