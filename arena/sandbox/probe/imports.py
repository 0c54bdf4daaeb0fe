"""Runs as a bot would, and imports the module that its argument names.

It prints JSON: the import path, and the module's version or the error. After an error it ends with
status 1.
"""

import json
import os
import sys
from importlib import import_module


def main() -> None:
    name, report, complaints = sys.argv[1], os.dup(1), os.dup(2)
    for stream in (1, 2):  # A package may print.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    del sys.path[0]  # This folder's scripts are no packages.
    answer: dict[str, object] = {"path": sys.path[:]}
    try:
        import_module(name)
        version = getattr(sys.modules[name.partition(".")[0]], "__version__", "")
        if name == "sys":
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
        answer["version"] = version[:40] if isinstance(version, str) else ""
    except BaseException as error:
        why = answer["error"] = f"{type(error).__name__}: {' '.join(str(error).split())}"[:200]
        os.write(complaints, why.encode(errors="replace"))
    os.write(report, json.dumps(answer).encode())
    os._exit("error" in answer)


if __name__ == "__main__":
    main()
