"""The command line: the only place where the parts are wired together.

Each command imports what it needs when it runs, so that `arena --help` and the other commands do
not wait for sqlmodel, numpy or trio.
"""

from arena.cli.app import main

__all__ = ["main"]
