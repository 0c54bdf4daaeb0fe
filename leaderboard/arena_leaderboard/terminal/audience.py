from arena_leaderboard.watching import audience_for as audience_for  # noqa: F401  SHIM
from arena_leaderboard.watching import check_watcher as check_watcher  # noqa: F401  SHIM
