from arena_leaderboard.standings import Entrant  # noqa: F401  SHIM
