from arena.lab.debug.rerun import Choice as Choice  # noqa: F401  SHIM
from arena.lab.debug.rerun import Findings as Findings  # noqa: F401  SHIM
