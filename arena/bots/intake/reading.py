from arena.bots.read import read_entry as read_entry  # noqa: F401  SHIM
from arena.bots.tree import unreadable as unreadable  # noqa: F401  SHIM
