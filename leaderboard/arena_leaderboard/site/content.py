"""What a site is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_leaderboard.entrant import Entrant
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Standing
from arena_protocol.record import Record


class SiteError(Exception):
    """The site cannot be made. The message is a sentence for the user."""


@dataclass(frozen=True)
class SiteContent:
    """Every name in it is published as it is."""

    title: str
    game: str
    description: str
    """One line on the ladder: its options and limits."""
    results: Results
    entrants: Sequence[Entrant]
    standings: Sequence[Standing]
    replays: Sequence[Record]
    """At most `MAX_REPLAYS`. A seat belongs to the entrant with its name and version."""
    replay_note: str
    """How the replays were chosen."""
    facts: Sequence[tuple[str, str]]
    """Labels and values for the audit table, such as the hashes of seeds."""
