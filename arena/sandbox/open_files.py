from arena.sandbox.machine import require_open_files  # noqa: F401  SHIM
