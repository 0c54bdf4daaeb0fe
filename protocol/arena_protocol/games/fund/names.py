"""What the spaces and startups are called. Names say nothing of what is hidden."""

from arena_protocol.games.fund.house_rules import BOARD, SHOPS, SPACES

_STEMS = ("Astro", "Byte", "Cloud", "Dino", "Echo", "Fizz", "Glow", "Hop", "Ink", "Jolt")
_ENDINGS = (
    *("Bot", "Box", "Lab", "Pay", "Kit", "Hub", "App", "Zoo", "Net", "Pal"),
    *("Jet", "Farm", "Cart", "Wave", "Mail", "Pod", "Gear", "Nest", "Map", "Fly"),
)


def startup_name(space: int, year: int) -> str:
    """The name of a startup founded there then. No two in a match are alike."""
    index = SPACES["startup"].index(space)
    return _STEMS[index] + _ENDINGS[(7 * index + year - 1) % len(_ENDINGS)]


def space_name(space: int) -> str:
    """What is printed on the board."""
    return SHOPS[space].name if space in SHOPS else BOARD[space].replace("_", " ").title()
