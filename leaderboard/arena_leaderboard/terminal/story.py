from arena_leaderboard.terminal.replay import Story  # noqa: F401  SHIM
