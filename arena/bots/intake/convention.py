# ruff: noqa
# fmt: off
from arena.bots.tree import is_script as is_script  # noqa: F401  SHIM
