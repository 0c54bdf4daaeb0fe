from arena.tournament.start import require_same_rules as require_same_rules  # noqa: F401  SHIM
