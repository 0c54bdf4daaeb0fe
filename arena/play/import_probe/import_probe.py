"""Runs as a bot would. It imports the module named on stdin, and reports its version."""

import json
import os
import sys
from importlib import import_module


def main() -> None:
    name, report = sys.stdin.read(), os.dup(1)
    os.dup2(2, 1)  # A package may print.
    answer: dict[str, object] = {"path": sys.path[1:]}
    try:
        import_module(name)
        version = getattr(sys.modules[name.partition(".")[0]], "__version__", "")
        if name == "sys":
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
        answer["version"] = version[:40] if isinstance(version, str) else ""
    except BaseException as error:
        answer["error"] = f"{type(error).__name__}: {' '.join(str(error).split())}"[:200]
    os.write(report, json.dumps(answer).encode())
    os._exit(0)


if __name__ == "__main__":
    main()
