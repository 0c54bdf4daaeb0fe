"""Plays matches: seats, the referee and blocks. No database and no printing."""
