"""What the sandbox needs of this machine: a fit Python, open files, and its share of cores."""

import os
import resource
import shlex
import subprocess
import sys
import time
from contextlib import suppress

import msgpack

from arena.errors import HostError
from arena.sandbox.spec import ENVIRONMENT

_OLDEST = (3, 11)
# Any Python, however old, gets as far as its version. Like the spawner, it prefers its own msgpack.
_DESCRIBE = f"""
import sys
print("%d.%d" % sys.version_info[:2])
if sys.version_info >= {_OLDEST}:
    sys.path.append(sys.argv[1])
    import msgpack
    print(msgpack.Packer.__module__)
"""
_CHOOSE = "Set `python` in arena.toml to a Python {}.{} or later.".format(*_OLDEST)
# A bot's own allowance, or the pipes of a full table beside all that the arena has open.
_LEAST_OPEN_FILES = 192
_NICE_TRIES, _NICE_PAUSE_SECONDS = 20, 0.1


def check_python(python: str) -> list[str]:
    """Warnings about it. Raises HostError if it cannot run bots at all."""
    if python == sys.executable:
        version, packer = "{}.{}".format(*sys.version_info), msgpack.Packer.__module__
    else:
        version, packer = _describe(python)
    if packer != "msgpack.fallback":
        return []
    return [
        f"Warning: the bots' Python ({version}) has no compiled msgpack, so bots spend several "
        "times longer on each message, and are charged for it. To fix that, run: "
        f"{shlex.quote(python)} -s -m pip install --force-reinstall --only-binary :all: msgpack"
    ]


def _describe(python: str) -> tuple[str, str]:
    ours = os.path.dirname(os.path.dirname(msgpack.__file__))
    try:
        with subprocess.Popen(
            [python, "-s", "-B", "-c", _DESCRIBE, ours],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            env=ENVIRONMENT,
            cwd="/",
        ) as process:
            try:
                printed, said = process.communicate(timeout=60)
            finally:  # After Ctrl-C, `subprocess.run` would not wait for its end.
                process.kill()
                process.wait()
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "it gave no answer"
        raise HostError(f"The bots' Python, {python}, does not run: {reason}. {_CHOOSE}") from None
    match process.returncode, printed.split():
        case 0, [*_, version, packer] if packer.startswith("msgpack"):
            return version, packer
        case 0, [*_, version] if version.replace(".", "").isdigit():
            raise HostError(f"The bots' Python, {python}, is {version}: too old. {_CHOOSE}")
    reason = said.strip().rpartition("\n")[2].rstrip(".") or "it does not answer as Python"
    raise HostError(f"The bots' Python, {python}, does not run: {reason}. {_CHOOSE}")


def require_open_files(count: int = 0) -> None:
    """Raise the soft limit if it is under `count`. Processes started later inherit it."""
    count = max(count, _LEAST_OPEN_FILES)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < count:
        raise HostError(
            f"The limit on open files (ulimit -n) is {hard}, and the arena needs {count}. Start it "
            "from a shell or service with a higher limit, such as 1024."
        )
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))


def pass_on_niceness(pid: int) -> None:
    """Linux may share the cores among sessions first, and a new session starts at 0: sched(7)."""
    if (niceness := os.nice(0)) <= 0:
        return
    with suppress(OSError), open(f"/proc/{pid}/autogroup", "wb", buffering=0) as group:
        for _ in range(_NICE_TRIES):
            with suppress(BlockingIOError):  # The whole machine may make ten such changes a second.
                os.write(group.fileno(), b"%d" % niceness)
                return
            time.sleep(_NICE_PAUSE_SECONDS)
