"""The spawner's loop. It holds no secret, runs no bot's code, and outlives none of its children."""

import faulthandler
import gc
import json
import os
import resource
import signal
import site
import socket
import struct
import sys
import sysconfig
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import msgpack

from . import libraries, stand_ins
from .attendant import Attendants
from .child import become_bot
from .linux import Jail, yield_to_host_signals
from .scratch import Scratches

REQUEST = struct.Struct("i")
"""0 asks for new children, and comes with four descriptors for each. A pid asks to end one."""
REPLY = struct.Struct("qq32s")
"""A new child's pid, 0 and scratch folder name; or a reaped one's wait status and peak KB."""
MOST_AT_ONCE = 8


def serve(config: dict[str, Any]) -> NoReturn:
    channel = socket.socket(fileno=config["channel"])
    confined = bool(config["filter"])
    scratches = Scratches(config["scratch"], try_mounts=confined and config["mounts"])
    children: dict[int, str] = {}
    try:
        readable = _readable(config)
        jail = attendants = None
        if confined:
            attendants = Attendants(config["held"])
            jail = Jail(readable, bytes.fromhex(config["filter"]), config["seccomp"])
        hello: dict[str, object] = {"readable": readable, "mounted": scratches.mounted}
        try:
            hello["added"] = _prepare(config, readable)
        except libraries.Refused as refusal:
            hello["refusal"] = str(refusal)
        channel.sendall(json.dumps(hello).encode() + b"\n")
        with suppress(ConnectionError):
            _answer(channel, scratches, children, jail, attendants)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        try:
            for pid in children:
                _kill(pid)
            for pid, scratch in children.items():
                os.waitpid(pid, 0)
                scratches.remove(scratch)
            scratches.close()
        finally:
            os._exit(0)


def _answer(
    channel: socket.socket,
    scratches: Scratches,
    children: dict[int, str],
    jail: Jail | None,
    attendants: Attendants | None,
) -> None:
    own_pid = os.getpid()
    while True:
        if attendants:
            attendants.serve_until_readable(channel.fileno(), children)
        request, descriptors, _, _ = socket.recv_fds(channel, REQUEST.size, 4 * MOST_AT_ONCE)
        if not request:
            return
        (pid,) = REQUEST.unpack(request)
        if pid:
            # Children are reaped only on request, so a pid that the arena holds is never reused.
            _kill(pid)
            _, status, usage = os.wait4(pid, 0)
            if attendants:
                attendants.dismiss(pid)
            scratches.remove(children.pop(pid))
            peak_kb = usage.ru_maxrss >> (10 if sys.platform == "darwin" else 0)
            channel.sendall(REPLY.pack(status, peak_kb, b""))
            continue
        # After a fork, each page that this process writes is copied, so little is done in between.
        folders = {start: scratches.create() for start in range(0, len(descriptors), 4)}
        for start, scratch in folders.items():
            if (pid := os.fork()) == 0:
                # At once: while a child holds another's line, the arena cannot see that one die.
                channel.close()
                for descriptor in descriptors[:start] + descriptors[start + 4 :]:
                    os.close(descriptor)
                become_bot(descriptors[start : start + 4], scratch, jail, own_pid)
            children[pid] = scratch
        for descriptor in descriptors:
            os.close(descriptor)
        new = list(children.items())[-len(folders) :]
        channel.sendall(
            b"".join(REPLY.pack(pid, 0, os.path.basename(at).encode()) for pid, at in new)
        )


def _kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    with suppress(OSError):  # Only an unconfined bot can have started others.
        os.killpg(pid, signal.SIGKILL)


def _readable(config: dict[str, Any]) -> list[str]:
    """The system's libraries, this interpreter and its packages, the SDK and what is shared."""
    paths = [
        *config["system"],
        *map(sysconfig.get_path, ("stdlib", "platstdlib")),
        *site.getsitepackages(),
        os.path.join(sys.base_prefix, "lib"),
        os.path.join(sys.prefix, "pyvenv.cfg"),
        sys.executable,
        os.path.dirname(msgpack.__file__),
        os.path.dirname(__file__),
        config["sdk"],
        *(config["shared"][1] if config["shared"] else ()),
    ]
    roots: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths if os.path.exists(path)}):
        if not _is_under(path, roots):
            roots.append(path)
    return roots


def _is_under(path: str, roots: list[str]) -> bool:
    return any(os.path.commonpath([path, root]) == root for root in roots)


def _prepare(config: dict[str, Any], readable: list[str]) -> list[str]:
    """Do once what every child would otherwise do. Returns the modules that libraries added."""
    # An editable install puts a whole checkout on the path.
    sys.path[:] = [path for path in sys.path if _is_under(os.path.realpath(path), readable)]
    if config["filter"]:
        stand_ins.install()
    for module in config["preload"]:
        import_module(module)
    plain = set(sys.modules)
    if config["numpy"]:
        with suppress(ImportError):  # The bots' environment may lack it.
            import_module("numpy.random")
    usual = set(sys.modules)
    libraries.require_installed(config["listed"])
    libraries.load(config["libraries"], config["scratch"])
    if "numpy" in sys.modules:
        import_module("numpy.random")
    added = [name for name in sys.modules.keys() - usual if "." not in name]
    if config["driver"]:
        (driver, argument), beyond = config["driver"], sys.modules.keys() - plain
        import_module(f"_{driver}").prepare(argument, beyond)
    # A limit of 0 does not stop a dump that is piped to a handler. A limit of 1 stops that too.
    core = 1 if resource.getrlimit(resource.RLIMIT_CORE)[1] else 0
    resource.setrlimit(resource.RLIMIT_CORE, (core, core))
    with suppress(OSError), open("/proc/self/coredump_filter", "w") as file:
        file.write("0")  # If a dump is made even so, it holds none of a bot's memory.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    faulthandler.enable(all_threads=False)
    if config["filter"]:
        yield_to_host_signals()
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")  # If the machine runs out of memory, bots go before the arena.
    gc.collect()
    gc.freeze()  # Collections in a child then leave the shared pages alone.
    return added
