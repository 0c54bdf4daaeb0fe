# ruff: noqa
# fmt: off
from arena.bots.read import read_handed_in as read_handed_in  # noqa: F401  SHIM
def holds_only_zips(listing): return False  # SHIM
def peek(name, node):  # SHIM
    try:
        file = node.follow(name)
        return file.read().decode("utf-8-sig", "replace").replace("\r\n", "\n") if file and file.children() is None and file.size() <= 1 << 20 else ""
    except Exception:
        return ""
