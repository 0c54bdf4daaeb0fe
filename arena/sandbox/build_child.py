"""Confines itself, and becomes a compiler. Its orders come on stdin, as JSON."""

import json
import os
import resource
import signal
import sys

from arena.sandbox.spawner.linux import Confinement

STARTED = b"\0"
"""The last that it writes to stderr, unless it fails."""


def main() -> None:
    orders, report = json.load(sys.stdin), os.dup(2)
    try:
        os.chdir(orders["folder"])
        messages = os.open(orders["messages"], os.O_WRONLY | os.O_APPEND)
        for target, source in enumerate((os.open(os.devnull, os.O_RDONLY), messages, messages)):
            os.dup2(source, target)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if orders["filter"]:
            with open("/proc/self/oom_score_adj", "w") as file:
                file.write("1000")
            jail = Confinement([], bytes.fromhex(orders["filter"]), orders["seccomp"])
            jail.restrict_files(orders["readable"], orders["scratch"])
        for kind, value in orders["limits"]:
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (value if hard < 0 else min(value, hard),) * 2)
        if orders["filter"]:
            jail.restrict_build()
        os.write(report, STARTED)
        os.execve(orders["argv"][0], orders["argv"], orders["environment"])
    except OSError as error:
        os.write(report, f"\n{error}".encode(errors="replace"))


if __name__ == "__main__":
    main()
