from arena.tournament.rankings import site_notes as site_notes  # noqa: F401  SHIM
