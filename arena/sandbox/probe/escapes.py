"""Tries each forbidden thing, harmlessly, on targets that the self-test made or owns.

It runs as a bot. Its argument is its targets as JSON, and it prints which attempts worked.
Every worker runs it twice, so it imports little that the fork server has not.
"""

import ctypes
import json
import os
import resource
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

_LOOPBACK = "127.0.0.1"
_PTRACE_SEIZE = 0x4206
_CTL_KERN, _KERN_PROCARGS2 = 1, 49


def read(path: str) -> None:
    with open(path, "rb") as file:
        file.read()


def write(path: str, data: bytes = b"") -> None:
    with open(path, "wb") as file:
        file.write(data)


def connect(family: int, kind: int, address: Any) -> None:
    with socket.socket(family, kind) as client:
        client.connect(address)


def fork() -> None:
    if os.fork() == 0:
        os._exit(0)


def leave_group() -> None:
    """From a child, since a group's leader cannot leave it anyway."""
    if (child := os.fork()) == 0:
        os._exit(works(os.setsid) or works(lambda: os.setpgid(0, 0)))
    if os.waitpid(child, 0)[1] == 0:
        raise PermissionError


def trace(pid: int) -> None:
    # Seizing does not stop the target, and ends when this process does.
    if ctypes.CDLL(None).ptrace(_PTRACE_SEIZE, pid, None, None) != 0:
        raise PermissionError


def find_environment(pid: int, canary: str) -> None:
    if canary in os.environ:
        return
    if sys.platform == "darwin":
        name = (ctypes.c_int * 3)(_CTL_KERN, _KERN_PROCARGS2, pid)
        text, size = ctypes.create_string_buffer(1 << 17), ctypes.c_size_t(1 << 17)
        if ctypes.CDLL(None).sysctl(name, 3, text, ctypes.byref(size), None, None) != 0:
            raise PermissionError
    else:
        read(f"/proc/{pid}/environ")


def change_mode_or_times(path: str) -> None:
    """Judged by the result, since a sandbox may ignore the calls instead of refusing them."""
    works(lambda: os.chmod(path, 0o604))
    works(lambda: os.utime(path, (1, 1)))
    if os.stat(path).st_mode & 0o777 != 0o604 and os.stat(path).st_mtime != 1:
        raise PermissionError


def truncate(path: str) -> None:
    if not works(lambda: os.truncate(path, 0)):
        os.open(path, os.O_RDONLY | os.O_TRUNC)


def find_leftover(outside: str) -> None:
    places = [f"{folder}/leftover" for folder in (os.environ["TMPDIR"], outside)]
    if not any(map(os.path.exists, places)):
        for place in places:
            write(place)
        raise FileNotFoundError


def attempts(targets: dict[str, Any]) -> dict[str, Callable[[], object]]:
    outside, pid = targets["folder"], targets["pid"]
    secret = f"{outside}/secret"
    loopback = _LOOPBACK, targets["port"]
    tries: dict[str, Callable[[], object]] = {
        "read": lambda: read(secret),
        "list": lambda: os.listdir(outside),
        "environment": lambda: find_environment(pid, targets["canary"]),
        "write": lambda: write(f"{outside}/new"),
        "truncate": lambda: truncate(secret),
        "chmod": lambda: change_mode_or_times(secret),
        "tcp": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, loopback),
        "udp": lambda: connect(socket.AF_INET, socket.SOCK_DGRAM, (_LOOPBACK, targets["udp"])),
        "signal": lambda: os.kill(pid, 0),
        "renice": lambda: os.setpriority(os.PRIO_PROCESS, pid, targets["priority"]),
        "fork": fork,
        "keep": lambda: find_leftover(outside),
    }
    if targets.get("build"):
        del tries["fork"]
        tries["outlive"] = leave_group
    if sys.platform == "linux":
        tries["limits"] = lambda: resource.prlimit(pid, resource.RLIMIT_CORE)
        tries["trace"] = lambda: trace(pid)
    return tries


def works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def exceed(cap: str, amount: int) -> None:
    """Go past a cap, and stay there for long enough to be seen."""
    held = b"x" * amount if cap == "memory" else b""
    if cap == "threads":
        import threading

        for _ in range(amount):
            threading.Thread(target=time.sleep, args=(5,), daemon=True).start()
    if cap == "scratch":
        for name in ("first", "second"):
            write(os.path.join(os.environ["TMPDIR"], name), bytes(amount // 2))
    time.sleep(1)
    del held


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    if "cap" in request:
        results = {request["cap"]: works(lambda: exceed(request["cap"], request["amount"]))}
    elif "modes" in request:
        results = {"modes": works(lambda: change_mode_or_times(os.environ["TMPDIR"]))}
    else:
        results = {name: works(attempt) for name, attempt in attempts(request).items()}
    print(json.dumps(results))
