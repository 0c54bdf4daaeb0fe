from arena.tournament.rankings import BotDetails as BotDetails  # noqa: F401  SHIM
from arena.tournament.rankings import bot_details as bot_details  # noqa: F401  SHIM
