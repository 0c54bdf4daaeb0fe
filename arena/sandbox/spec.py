"""Which sandbox to use, as plain data that is cheap to import."""

import sys
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["landlock", "seatbelt", "none"]

NATIVE_KIND: Kind = "seatbelt" if sys.platform == "darwin" else "landlock"

ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",  # Sets then iterate alike in every match.
    "MALLOC_ARENA_MAX": "1",
    "USER": "bot",  # The list of users is not readable.
    "JOBLIB_MULTIPROCESSING": "0",  # Else n_jobs would try to start processes.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # Else onnxruntime spins a thread for each core, which on a large machine passes the limit.
    **dict.fromkeys(("ORT_INTRA_OP_NUM_THREADS", "ORT_INTER_OP_NUM_THREADS"), "1"),
    "GOMAXPROCS": "1",  # And Go's collector.
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class SandboxSpec:
    kind: Kind = NATIVE_KIND
    python: str = sys.executable
    preload: tuple[str, ...] = ()
    """Modules that Python bots get without paying for the import."""
    mounts: bool = True
    """Whether to try for tmpfs scratch folders."""
    libraries: tuple[str, ...] = ()
    """The `preload` setting: as `preload`, but only for the bots that import them."""


class SharedPackage(NamedTuple):
    """A module or package from outside the bots' Python, which bots may read and import."""

    name: str
    paths: tuple[str, ...]
    """Its file or folders."""
    announce: tuple[str, ...]
    """A call that makes it known, before any bot runs: a module, a function and its arguments."""


class Driver(NamedTuple):
    """A module of the arena that runs several Python bots in one process.

    A fork server loads it, calls `prepare(argument, libraries)`, and has each confined child call
    `main(request, scratch)`. Of the arena it may import only its own package and the fork server's,
    by relative names.
    """

    module: str
    argument: str
