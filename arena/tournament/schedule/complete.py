from arena.tournament.schedule import MATCH_BUDGET as MATCH_BUDGET  # noqa: F401  SHIM
