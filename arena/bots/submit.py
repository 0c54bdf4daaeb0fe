# ruff: noqa
# fmt: off
from arena.bots.enrol import Accepted as Accepted  # noqa: F401  SHIM
from arena.bots.enrol import FailedTryout as FailedTryout  # noqa: F401  SHIM
from arena.bots.enrol import Submitter as Submitter  # noqa: F401  SHIM
