"""Real processes that start at once, as forks, and the mounts and permissions that they can have.

SQLite's connections must not cross a fork, so start a child before opening the same home.
"""

import ctypes
import os
import pickle
import signal
import subprocess
import traceback
import warnings
from pathlib import Path

from tests import needs

_NEW_USERS, _NEW_MOUNTS = 0x10000000, 0x20000


class Child:
    def __init__(self, work, *arguments):
        self._answer, sender = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # pytest-xdist runs a thread.
            self.pid = os.fork()
        if self.pid:
            os.close(sender)
            return
        try:
            signal.alarm(300)
            try:
                outcome = work(*arguments), None
            except BaseException:
                outcome = None, traceback.format_exc()
            with open(sender, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)

    def result(self):
        """What its work returned, or the signal that killed it."""
        with open(self._answer, "rb") as pipe:
            answer = pipe.read()
        status = os.waitpid(self.pid, 0)[1]
        if os.WIFSIGNALED(status):
            return signal.Signals(os.WTERMSIG(status))
        value, error = pickle.loads(answer)
        assert error is None, error
        return value


def in_child(work, *arguments):
    return Child(work, *arguments).result()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class Signal:
    """Lets one process wait for another."""

    def __init__(self):
        self._receiver, self._sender = os.pipe()

    def send(self, count=1):
        os.write(self._sender, bytes(count))

    def wait(self):
        os.read(self._receiver, 1)

    def close(self):
        os.close(self._receiver)
        os.close(self._sender)


def need_namespaces():
    command = [needs.program("unshare"), "--map-root-user", "--mount", "true"]
    if subprocess.run(command, check=False).returncode:
        needs.missing("this machine allows no user namespaces, and so no mounts")


def drop_privileges():
    """For a child. Permissions then bind even root."""
    assert ctypes.CDLL(None).unshare(_NEW_USERS) == 0


def own_mounts():
    """For a child: what `unshare --map-root-user --mount` does, without starting Python anew."""
    user, group = os.getuid(), os.getgid()
    assert ctypes.CDLL(None).unshare(_NEW_USERS | _NEW_MOUNTS) == 0
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def mount(*words):
    subprocess.run(["mount", *map(str, words)], check=True)
