# ruff: noqa
# fmt: off
from arena.bots.tryout import keep_refusal as keep_refusal  # noqa: F401  SHIM
