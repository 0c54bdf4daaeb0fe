"""The `arena` command. It parses, calls the API and prints, and holds no policy."""

from arena.cli.process import main

__all__ = ["main"]
