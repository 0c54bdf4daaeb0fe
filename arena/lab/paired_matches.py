from arena.lab.compare.paired import Evidence as Evidence  # noqa: F401  SHIM
from arena.lab.compare.paired import Lineup as Lineup  # noqa: F401  SHIM
from arena.lab.compare.paired import PairedMatches as PairedMatches  # noqa: F401  SHIM
