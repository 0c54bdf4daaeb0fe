# ruff: noqa
# fmt: off
from arena.model.snapshot import MANIFEST as MANIFEST  # noqa: F401  SHIM
