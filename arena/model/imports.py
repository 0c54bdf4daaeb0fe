# ruff: noqa
# fmt: off
def outside_imports(snapshot, command): return snapshot.start.imports  # SHIM
