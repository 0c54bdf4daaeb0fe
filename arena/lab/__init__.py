"""A bot author's jobs: start, check, compare, debug and replay."""
