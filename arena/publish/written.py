from arena.publish.folder import Written as Written
from arena.publish.folder import written as written  # noqa: F401  SHIM
