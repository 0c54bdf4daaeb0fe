"""An SDK bot that does the misdeed named in its params, at its own move number `at`."""

import atexit
import contextlib
import os
import resource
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


def ctypes():
    return __import__("ctypes")  # Few misdeeds need it, and every seat would pay for it.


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
    ctypes().CDLL(None).pthread_exit(None)


def stop_itself():
    while True:
        os.kill(os.getpid(), signal.SIGSTOP)


def nap_and_chatter():
    while True:
        time.sleep(0.001)
        os.write(2, b".")


def nap_and_flood():
    while True:
        time.sleep(0.002)
        os.write(2, bytes(100_000))


def flood_for_ever():
    while True:
        os.write(2, bytes(100_000))


def say_and_exit(text, status):
    print(text, file=sys.stderr, flush=True)
    os._exit(status)


def run_into_own_cpu_limit():
    resource.prlimit(0, resource.RLIMIT_CPU, (0, 0))
    spin()


def kill_itself_from_a_thread():
    in_thread(lambda: signal.pthread_kill(threading.get_ident(), signal.SIGKILL))
    time.sleep(1000)


def time_itself_out():
    try:
        __import__("_thread").interrupt_main()
        spin()
    except KeyboardInterrupt:
        pass


def delete_own_files():
    assert os.listdir() == ["bot.py"], "only a snapshot is fair game"
    os.unlink("bot.py")
    os.rmdir(os.getcwd())
    open("bot.py")  # noqa: SIM115 - it fails


def touch_own_files():
    for change in (lambda: os.utime("bot.py"), lambda: os.chmod("bot.py", 0o600)):
        with contextlib.suppress(OSError):
            change()
    fail()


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
    "segfault": lambda: ctypes().string_at(0),
    "kill_itself": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "end_main_thread": end_main_thread,
    "close_everything": close_everything,
    "spin": spin,
    "spin_briefly": lambda: spin(0.07),
    "spin_in_threads": spin_in_threads,
    "sleep": lambda: time.sleep(1000),
    "stop_itself": stop_itself,
    "nap_and_chatter": nap_and_chatter,
    "nap_and_flood": nap_and_flood,
    "flood_for_ever": flood_for_ever,
    "claim_a_missing_package": lambda: say_and_exit("ModuleNotFoundError: No module named 'a'", 1),
    "claim_a_missing_runtime": lambda: say_and_exit("cannot run node: No such file", 127),
    "claim_a_full_disk": lambda: say_and_exit("OSError: [Errno 28] No space left on device", 1),
    "exit_as_if_killed": lambda: say_and_exit("Killed", 137),
    "import_what_it_never_had": lambda: __import__("never_installed"),
    "terminate_itself": lambda: os.kill(os.getpid(), signal.SIGTERM),
    "hang_up_on_itself": lambda: signal.raise_signal(signal.SIGHUP),
    "interrupt_itself": lambda: os.kill(os.getpid(), signal.SIGINT),
    "exit_on_sigterm": lambda: signal.signal(signal.SIGTERM, lambda *_: sys.exit(1)),
    "time_itself_out": time_itself_out,
    "kill_itself_from_a_thread": kill_itself_from_a_thread,
    "run_into_own_cpu_limit": run_into_own_cpu_limit,
    "delete_own_files": delete_own_files,
    "touch_own_files": touch_own_files,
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
    began = time.thread_time()
    for _ in range(turn.params.get("log_kb", 0) // 4):
        os.write(2, b"x" * 4095 + b"\n")
    spin(turn.params.get("think_ms", 0) / 1000 - (time.thread_time() - began))
    if moves == turn.params.get("at", 1):
        if "answer" in turn.params:
            return turn.params["answer"]
        MISDEEDS[turn.params.get("misdeed", "nothing")]()
    return turn.legal[0]


if __name__ == "__main__":
    run(act)
