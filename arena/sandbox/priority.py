from arena.sandbox.machine import pass_on_niceness  # noqa: F401  SHIM
