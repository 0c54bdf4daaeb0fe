from arena.play.plugins import rules_package as plugin_of  # noqa: F401  SHIM
