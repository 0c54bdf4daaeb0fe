# ruff: noqa
# fmt: off
from arena.bots.tree import Node as Node  # noqa: F401  SHIM
from arena.bots.tree import is_environment as is_environment  # noqa: F401  SHIM
from arena.bots.tree import is_litter as is_litter  # noqa: F401  SHIM
from arena.bots.tree import Listing as list_tree  # noqa: F401  SHIM
