# ruff: noqa
# fmt: off
from arena.bots.zips import zip_of_entries as zip_of_entries  # noqa: F401  SHIM
from arena.bots.zips import damage_refused as damage_refused  # noqa: F401  SHIM
