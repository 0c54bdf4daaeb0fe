"""The model's one definition: the trueskill package's defaults, with skills that never drift."""

import trueskill

MODEL = trueskill.TrueSkill(tau=0)

PRIOR_MU: float = MODEL.mu
PRIOR_SIGMA: float = MODEL.sigma
LUCK_VARIANCE: float = MODEL.beta**2
"""How far one performance strays from the skill behind it."""
DRAW_MARGIN: float = trueskill.calc_draw_margin(MODEL.draw_probability, 2, MODEL)

Rating = tuple[float, float]
"""Mu and sigma."""
