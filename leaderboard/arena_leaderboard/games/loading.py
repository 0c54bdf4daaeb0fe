from arena_leaderboard.games.base import load_drawing  # noqa: F401  SHIM
