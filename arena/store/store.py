from arena.store.home import Store as Store  # noqa: F401  SHIM
