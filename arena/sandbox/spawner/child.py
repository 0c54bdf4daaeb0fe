"""What a forked child does to become a confined bot."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

import msgpack

from .bytecode import compile_folder
from .linux import HANDOVER, OPEN_FILES, Jail, close_all_but
from .lookups import watching
from .scratch import SCRATCH_BYTES
from .script import run_script
from .startup import Startup

CONFINED = b"\0"


def become_bot(descriptors: list[int], scratch: str, jail: Jail | None, parent: int) -> NoReturn:
    """`descriptors` is stdin, stdout, stderr and the control socket.

    The child learns which bot it is only now, from the control socket, so that the spawner's
    memory, which every later bot inherits, holds nothing about any bot.
    """
    *streams, control = descriptors
    try:
        for target, descriptor in enumerate(streams):
            os.dup2(descriptor, target)
        request = b""
        while chunk := os.read(control, 65_536):
            request += chunk
        spec = msgpack.unpackb(request, unicode_errors="surrogateescape")
        _confine(spec, scratch, jail, parent, control)
        os.write(control, CONFINED)
        os.close(control)
    except BaseException as error:
        with suppress(OSError):
            os.write(control, str(error).encode(errors="replace"))
        os._exit(1)
    if "driver" in spec:
        sys.modules[f"_{spec['driver']}"].main(spec["request"], scratch)
    argv = spec["argv"]
    if spec["only_compile"]:
        compile_folder()
    if spec["forked"]:
        run_script(argv, spec["uses_sdk"], spec["bytecode"], spec["startup"], spec["watched"])
    try:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        argv = [word.replace("{scratch}", scratch) for word in argv]
        if jail:
            jail.execute(argv, spec["execve"])
        os.execv(argv[0], argv)
    except OSError as error:
        print(f"cannot run {argv[0]}: {os.strerror(error.errno or 0)}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _confine(
    spec: dict[str, Any], scratch: str, jail: Jail | None, parent: int, control: int
) -> None:
    # The spawner's session has no terminal. A session for each bot would also get, from the
    # scheduler, as large a share of the machine as the whole arena.
    os.setpgid(0, 0)
    os.chdir(spec["folder"])
    if not spec["forked"]:
        os.chdir(Startup(*spec["startup"]).cwd or ".")
    os.environ["TMPDIR"] = os.environ["HOME"] = scratch
    if jail:
        jail.restrict_files([spec["folder"], *spec["readable"]], scratch)
    close_all_but(control, HANDOVER)
    _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
    _limit(resource.RLIMIT_FSIZE, SCRATCH_BYTES)
    if jail:
        # The arena polls resident memory. This stops a bot between polls; Node and the JVM
        # reserve far more address space than they use, so theirs is on data.
        _limit(resource.RLIMIT_AS if spec["forked"] else resource.RLIMIT_DATA, spec["backstop"])
        # Python is watched from within. No call may be held from here to the exec, or the
        # attendant would go on reading the memory of this process.
        change = watching if not spec["forked"] and spec["watched"] else bytes
        jail.restrict_calls(parent, will_exec=not spec["forked"], attended=change)
    # Root, without its powers, may not reach it, and Landlock fails on some file systems.
    os.close(os.open(spec["folder"], os.O_RDONLY, dir_fd=control))  # With that, it is not held.


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))
