"""Rated play: schedules, running them, rankings and the audit."""
