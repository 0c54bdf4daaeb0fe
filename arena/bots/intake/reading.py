# ruff: noqa
# fmt: off
from arena.bots.read import Entry as Entry  # noqa: F401  SHIM
from arena.bots.tree import unreadable as unreadable  # noqa: F401  SHIM
from arena.bots import read, tree
def list_entries(folder): return sorted((p for p in folder.iterdir() if not tree.is_litter(p.name) and p.name != "arena.toml" and not (p.is_dir() and tree.is_environment([c.name for c in p.iterdir()]))), key=lambda p: p.name.casefold())  # SHIM
def assemble(files, skipped, name, entry): return read.read_files(files, entry)  # SHIM
def read_entry(path, *, entry=None, skip=(), within=None):  # SHIM
    if within is None: return read.read_entry(path, entry=entry, skip=skip)
    node = tree.DiskNode(tree.real_path(within) / path.name, tree.real_path(within), frozenset(skip)).follow(path.name).alone()
    return read.read_handed_in(node.children(), path.name) if path.is_dir() else read.read_handed_in({path.name: node})
