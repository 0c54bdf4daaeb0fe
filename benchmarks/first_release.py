"""The first release, for benchmarks that measure against it within one run."""

import compileall
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.command import REPOSITORY

COMMIT = "2fa56f85a6de238d4f97419c0e090fd2759c7c69"


@contextmanager
def source():
    """A folder with its files, from this repository's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", COMMIT])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


@contextmanager
def command():
    """The words that start it. FIRST_RELEASE may name the `arena` of an installed one."""
    if installed := os.environ.get("FIRST_RELEASE"):
        yield [installed]
        return
    with source() as folder:
        compileall.compile_dir(folder, quiet=2)
        path = os.pathsep.join(str(folder / part) for part in ("", "protocol", "leaderboard"))
        yield ["env", f"PYTHONPATH={path}", sys.executable, "-P", "-m", "arena"]
