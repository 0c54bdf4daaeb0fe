# ruff: noqa
# fmt: off
from arena.bots.advice import explain as explain  # noqa: F401  SHIM
