from arena_leaderboard.site.rendering import file_stem  # noqa: F401  SHIM
