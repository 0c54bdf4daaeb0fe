from arena_leaderboard.text import Encodable  # noqa: F401  SHIM
