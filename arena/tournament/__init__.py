"""Rated play: what to play, how long it will take, and playing it."""
