# ruff: noqa
# fmt: off
from arena.bots import advice, read
def remarks_on(snapshot, game, params): return advice.warnings_on(read.Entry(snapshot), params)  # SHIM
def unread_params(snapshot, params): return [each.sentence for each in advice.unread_params(snapshot, params)]  # SHIM
