from arena.lab.debug import become_debugger as become_debugger  # noqa: F401  SHIM
from arena.lab.debug import first_surprise as first_surprise  # noqa: F401  SHIM
from arena.lab.debug import raised_exception as raised_exception  # noqa: F401  SHIM
