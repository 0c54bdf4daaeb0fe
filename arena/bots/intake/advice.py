# ruff: noqa
# fmt: off
from arena.bots.tree import is_document as is_document  # noqa: F401  SHIM
