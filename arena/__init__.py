"""Runs things: sandboxes, referees, tournaments, the store and the command line."""
