from arena.tournament.plan import schedule_key as schedule_key  # noqa: F401  SHIM
from arena.tournament.plan import seed_hash as seed_hash  # noqa: F401  SHIM
