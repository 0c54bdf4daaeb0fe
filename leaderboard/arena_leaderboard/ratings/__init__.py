"""The rating model. Nothing outside this package imports trueskill."""
