"""Confinement on macOS through sandbox-exec. It is used only if it passes the self-test."""

import json

SANDBOX_EXEC = "/usr/bin/sandbox-exec"
SYSTEM = ("/usr/lib", "/usr/share", "/System/Library", "/opt/homebrew/Cellar", "/dev/urandom")


def wrap(argv: list[str], readable: list[str]) -> list[str]:
    """The child fills in `{scratch}`."""
    paths = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in readable)
    profile = (
        "(version 1) (deny default) (allow sysctl-read file-read-metadata) "
        '(allow signal (target self)) (allow file-read-data (literal "/")) '
        f"(allow file-read* file-map-executable process-exec {paths}) "
        '(allow file-read* file-write* (subpath "{scratch}") (literal "/dev/null"))'
    )
    return [SANDBOX_EXEC, "-p", profile, *argv]
