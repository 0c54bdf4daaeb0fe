"""What the organiser alone may see."""

from dataclasses import dataclass

from arena.live.contest import Contest
from arena.live.supervisor import Supervisor
from arena.live.tokens import ORGANISER
from arena.model.live import UNTRIED, WAITING, BotFacts, Ticket
from arena.model.names import name_key

_SHOWN = 50


@dataclass(frozen=True)
class Status:
    state: str
    invited: int
    bots: list[BotFacts]
    """Those that have an owner, by public name."""
    free_bytes: int
    waiting: list[Ticket]
    untried: list[Ticket]
    refused: list[Ticket]
    """The latest, newest first, as `failures` are."""
    failures: list[tuple[float, str]]


def read_status(contest: Contest, supervisor: Supervisor) -> Status:
    live = contest.live
    failures = sorted([*live.incidents(_SHOWN), *supervisor.troubles.copy()], reverse=True)
    owned = (bot for bot in live.bots().values() if bot.owner)
    return Status(
        state=supervisor.state,
        invited=len(live.invited() - {ORGANISER}),
        bots=sorted(owned, key=lambda bot: name_key(bot.public_name)),
        free_bytes=contest.free_bytes(),
        waiting=live.with_status(WAITING),
        untried=live.with_status(UNTRIED),
        refused=live.with_status("refused", _SHOWN)[::-1],
        failures=failures[:_SHOWN],
    )
