"""Starts the `arena` command by forking a process that has already imported it.

Imports take most of a short command's time. The fork is still a process of its own, with its own
arguments, environment, folder, streams and exit status, and it ends as any Python does.
"""

import atexit
import gc
import json
import locale
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

_PACKAGES = (
    *("arena.cli", "arena.lab", "arena.course", "arena.publish", "arena.tournament", "arena.store"),
    *("arena_leaderboard", "arena_protocol"),
)
# Python and the libraries may read any other variable as they load, before the fork.
_READ_LATE = ("ARENA_HOME", "PYTEST_CURRENT_TEST")


def _read_early(env):
    return {name: value for name, value in env.items() if name not in _READ_LATE}


class WarmStarter:
    """Runs one command at a time. Its process starts at the first, and ends with this one."""

    def __init__(self, env):
        self._env = _read_early(env)
        self._process = None
        self._lock = threading.Lock()
        atexit.register(self._close)

    def suits(self, env):
        return _read_early(env) == self._env

    def run(self, words, *, cwd, env, input, timeout):
        """As `subprocess.run`, with the output captured as text."""
        request = json.dumps({"words": words, "cwd": str(cwd), "env": env}) + "\n"
        with self._lock, ThreadPoolExecutor(3) as threads:
            if self._process is None:
                self._open()
            (stdin, typed), (printed, stdout), (said, stderr) = os.pipe(), os.pipe(), os.pipe()
            threads.submit(_write, typed, input)
            output = [threads.submit(_read, end) for end in (printed, said)]
            try:
                socket.send_fds(self._channel, [b"!"], [stdin, stdout, stderr])
            finally:
                for end in (stdin, stdout, stderr):
                    os.close(end)
            self._channel.settimeout(timeout)
            self._channel.sendall(request.encode())
            pid = int(self._replies.readline())
            try:
                status = int(self._replies.readline())
            except BaseException:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                self._close()
                raise
        return subprocess.CompletedProcess(words, status, *(each.result() for each in output))

    def _open(self):
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb")
        with theirs:
            # Its streams are pipes so that their Python objects suit the commands' too.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )
        if not self._replies.readline():
            raise RuntimeError(f"the command cannot be imported:\n{self._close()}")

    def _close(self):
        """Returns what the process wrote to stderr."""
        process, self._process = self._process, None
        if process is None:
            return ""
        self._replies.close()
        self._channel.close()
        return process.communicate()[1].decode(errors="replace")


def _write(descriptor, text):
    with suppress(BrokenPipeError), open(descriptor, "w", encoding=locale.getencoding()) as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor, encoding=locale.getencoding()) as pipe:
        return pipe.read()


def _import_commands():
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does, before numpy loads.
    gc.disable()
    for package in map(import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    import_module("sqlalchemy.dialects.sqlite")
    gc.freeze()  # Collections in a fork then leave the shared pages alone.
    gc.enable()
    assert threading.active_count() == 1, "a process with threads cannot be forked safely"


def _keep_to_one_core():
    """Parallel tests already fill the machine, where a pool of several workers is only waste."""
    name = os.environ.get("PYTEST_XDIST_WORKER")
    if name and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(name.removeprefix("gw")) % len(cores)]})


def _serve(channel):
    """Returns only in a fork, with its request."""
    with channel, channel.makefile("rb") as requests:
        channel.sendall(b"ready\n")
        while streams := socket.recv_fds(channel, 1, 3)[1]:
            request = json.loads(requests.readline())
            pid = os.fork()
            for number, stream in enumerate(streams):
                if not pid:
                    os.dup2(stream, number)
                os.close(stream)
            if not pid:
                return request
            channel.sendall(b"%d\n" % pid)
            channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


def _become(words, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = words
    runpy.run_module("arena", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_commands()
    _keep_to_one_core()
    _become(**_serve(socket.socket(fileno=int(sys.argv[1]))))
