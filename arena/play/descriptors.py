from arena.play.child import fill_standard_descriptors  # noqa: F401  SHIM
