"""Finds out what the sandbox holds on this machine, by trying to get out of it."""

import json
import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from arena.errors import HostError, HostFailure, InvalidInput
from arena.sandbox.launcher import Sandbox
from arena.sandbox.machine import check_python, require_open_files
from arena.sandbox.process import MAX_THREADS
from arena.sandbox.spawner.scratch import SCRATCH_BYTES

ESCAPES = {
    "read": "read a file outside its folder",
    "list": "list a folder outside its own",
    "environment": "read the arena's environment",
    "write": "write outside its scratch",
    "truncate": "empty a file",
    "chmod": "change a file's mode or times",
    "tcp": "open a TCP connection",
    "udp": "open a UDP socket",
    "signal": "signal another process",
    "renice": "renice another process",
    "limits": "reach another process's limits",
    "trace": "trace another process",
    "fork": "fork",
    "keep": "keep a file from one match to the next",
    "memory": "pass its memory limit",
    "threads": "pass its thread limit",
    "scratch": "pass its scratch limit",
}
BUILD_ESCAPES = ESCAPES | {"outlive": "leave a process behind"}

_CANARY = "ARENA_SELF_TEST"
_PROBE_MEMORY_MB, _PROBE_MS = 128, 120_000
_CAPS = {"memory": 160 << 20, "threads": MAX_THREADS + 8, "scratch": SCRATCH_BYTES + (8 << 20)}


def try_escapes(sandbox: Sandbox, *, victim: int | None = None) -> dict[str, bool]:
    """Which escapes work. The process aimed at is `victim`, or else this one."""
    return attempt_escapes(lambda targets: _probe(sandbox, targets), victim or os.getpid())


def attempt_escapes(
    probe: Callable[[dict[str, Any]], dict[str, bool]], victim: int
) -> dict[str, bool]:
    """`probe` runs probe/escapes.py in a bot's or a build's confinement."""
    with (
        ExitStack() as cleanup,
        tempfile.TemporaryDirectory(prefix="arena-probe-") as folder,
        socket.socket() as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        cleanup.callback(os.environ.pop, _CANARY, None)
        os.environ[_CANARY] = "1"
        Path(folder, "secret").write_text("secret")
        tcp.bind(("127.0.0.1", 0))
        udp.bind(("127.0.0.1", 0))
        tcp.listen()
        targets = {
            "folder": folder,
            "port": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "pid": victim,
            "priority": os.getpriority(os.PRIO_PROCESS, victim),
            "canary": _CANARY,
        }
        first, second = probe(targets), probe(targets)
    return {name: worked or second[name] for name, worked in first.items()}


def try_caps(sandbox: Sandbox) -> dict[str, bool]:
    """Which caps a process can pass unnoticed."""
    return {
        cap: _probe(sandbox, {"cap": cap, "amount": amount}).get(cap, False)
        for cap, amount in _CAPS.items()
    }


def keeps_modes(sandbox: Sandbox) -> bool:
    """Whether a bot can really change a mode or a time in its scratch folder."""
    return _probe(sandbox, {"modes": True})["modes"]


def _probe(sandbox: Sandbox, request: dict[str, Any]) -> dict[str, bool]:
    """The probe's report, or nothing if it was caught over a cap."""
    process = sandbox.spawn_probe("escapes.py", json.dumps(request), _PROBE_MEMORY_MB)
    ended, report, complaint = process.run_to_end(_PROBE_MS, capped="cap" in request)
    if report:
        return dict(json.loads(report))
    if ended is None and "cap" in request:
        return {}
    words = complaint.decode(errors="replace").strip().rpartition("\n")[2]
    raise HostFailure(f"the self-test did not run: {words or 'it gave no answer'}")


def require_confinement(sandbox: Sandbox, *, hidden: Path | None = None) -> None:
    """Refuse unless this sandbox holds, and keeps the folder `hidden` out of bots' sight."""
    require_open_files()
    check_python(sandbox.spec.python)
    if sandbox.spec.kind == "none":
        return
    try:
        open_ways = [ESCAPES[name] for name, worked in try_escapes(sandbox).items() if worked]
        problem = f"a bot could {', '.join(open_ways)}" if open_ways else None
    except (HostFailure, OSError) as error:
        problem = str(error)
    if problem:
        raise HostError(
            f"Bots cannot be confined on this machine: {problem}. `arena doctor` says how to fix "
            "that. To run only bots that you trust, unconfined, pass --unsafe-no-sandbox."
        )
    if hidden:
        require_hidden(sandbox, hidden)


def require_hidden(sandbox: Sandbox, home: Path) -> None:
    sandbox.hidden = home.resolve()
    for path in sandbox.readable:
        if sandbox.hidden.is_relative_to(path):
            raise InvalidInput(f"The home {home} lies under {path}, which bots can read. Move it.")
