from arena.sandbox.machine import check_python  # noqa: F401  SHIM
