from arena.live.serve import serve  # noqa: F401  SHIM
