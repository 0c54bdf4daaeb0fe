"""TrueSkill, and the expected score. Nothing outside this package imports trueskill."""
