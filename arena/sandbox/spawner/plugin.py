from arena.sandbox.spawner.sharing import offer  # noqa: F401  SHIM
