from arena.lab.export import format_of as format_of  # noqa: F401  SHIM
