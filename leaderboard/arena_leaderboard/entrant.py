"""Who is being ranked. It loads no numpy, so a cached leaderboard shows quickly."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entrant:
    """One version of a bot."""

    id: int
    name: str
    version: int
    current: bool = True
    """False for a replaced version, and for every version of a retired bot."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"
