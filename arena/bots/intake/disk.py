# ruff: noqa
# fmt: off
from arena.bots.tree import DiskNode as DiskNode  # noqa: F401  SHIM
from arena.bots.tree import readable as readable  # noqa: F401  SHIM
from arena.bots.tree import real_path as real_path  # noqa: F401  SHIM
