"""Plays matches, on this machine's workers or on a cluster. No database and no printing."""
