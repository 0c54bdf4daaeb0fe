# ruff: noqa
# fmt: off
from arena.bots.manifest import is_manifest as is_manifest  # noqa: F401  SHIM
