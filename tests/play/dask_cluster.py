"""A real `dask scheduler` and `dask worker`s, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.command import wait_until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class DaskCluster:
    def __init__(self, folder, env, *scheduler_flags):
        self.folder, self.env = folder, env
        self.processes = {}
        found = folder / "scheduler.json"
        flags = "--port", "0", "--scheduler-file", found, *scheduler_flags
        self._start("scheduler", ["scheduler", *flags], without_arena(folder))
        self._await_log("scheduler", "Scheduler at:")
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def _start(self, name, words, env):
        (self.folder / name).mkdir(exist_ok=True)
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "dask", *words, *LOOPBACK],
                cwd=self.folder / name,
                env={**self.env, "TMPDIR": str(self.folder / name), **env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _await_log(self, name, text):
        def logged():
            log = (self.folder / f"{name}.log").read_text()
            assert self.processes[name].poll() is None, log
            return text in log

        wait_until(logged)

    def add_workers(self, *flags, threads=1, **environments):
        """Each keyword is a worker's name, with what its environment has of its own."""
        for name, env in environments.items():
            words = ["worker", self.address, "--name", name, "--nthreads", str(threads), *flags]
            self._start(name, [*words, "--no-nanny"], env)
        for name in environments:
            self._await_log(name, "Registered to:")

    def kill(self, name):
        process = self.processes.pop(name)
        process.send_signal(signal.SIGKILL)
        process.wait()

    def helpers(self, name):
        """The processes that a worker has started, down to the bots."""
        return psutil.Process(self.processes[name].pid).children(recursive=True)

    def snapshots(self, name):
        return [
            os.path.join(parent, digest)
            for parent, folders, _ in os.walk(self.folder / name)
            for digest in folders
            if parent.endswith("snapshots") and not digest.startswith(".")
        ]

    def await_tidy(self, *names):
        for name in names:
            wait_until(lambda name=name: not self.helpers(name) and not self.snapshots(name), 30)


def without_arena(folder):
    """An environment in which `import arena` fails."""
    blocker = folder / "no-arena"
    blocker.mkdir(exist_ok=True)
    (blocker / "arena.py").write_text("raise ModuleNotFoundError(\"No module named 'arena'\")\n")
    return {"PYTHONPATH": str(blocker)}


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def working_folder(process):
    with suppress(psutil.Error):
        return process.cwd()
    return ""
