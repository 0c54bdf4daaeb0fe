from arena_leaderboard.standings import leaderboard_csv  # noqa: F401  SHIM
