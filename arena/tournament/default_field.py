from arena.tournament.proposal import default_field as default_field  # noqa: F401  SHIM
