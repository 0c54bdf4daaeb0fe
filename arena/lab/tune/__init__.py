"""`tune`: which params make a bot strongest?"""

from arena.lab.tune.ranges import range_words
from arena.lab.tune.request import TuneRequest
from arena.lab.tune.tuner import Tuning, tune

__all__ = ["TuneRequest", "Tuning", "range_words", "tune"]
