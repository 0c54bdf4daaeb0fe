"""Runs things: sandboxes, referees, tournaments, the store and the command line."""

__version__ = "1.0.0"
