"""Which bot an entrant's uploads go to, as an import decides it."""

from collections.abc import Container, Mapping

from arena.model.live import BotFacts
from arena.model.names import name_key


def is_owner(key: str, bot: BotFacts) -> bool:
    return bool(key) and name_key(bot.owner or "") == key


def bot_of(
    key: str, bots: Mapping[str, BotFacts], sources: Mapping[str, str], enrolled: Container[str]
) -> BotFacts | None:
    """None until an upload has passed its try-out."""
    own = [bot for bot in bots.values() if is_owner(key, bot)]
    if name := sources.get(f"/{key}"):
        return next((bot for bot in own if bot.name == name), None)
    own = [bot for bot in own if bot.name in enrolled]
    return own[0] if len(own) == 1 else None
