"""Past tournaments, their ladders and their seeds."""

from dataclasses import dataclass

from arena.errors import InvalidInput, NotFound
from arena.model.history import TOPS_UP, Tournament
from arena.model.values import Detailed, Rows, Value
from arena.store.home import Home
from arena.wording import NOTHING_PLAYED
from arena_protocol.options import Limits, Options

GAME_FAILED = "the game failed: "
"""How the stored message of such an incident starts."""


@dataclass(frozen=True)
class LadderRow(Value, Detailed[str]):
    """Its detail is its options and limits, in short."""

    id: int
    game: str
    rules_version: int
    options: Options
    limits: Limits
    matches: int


@dataclass(frozen=True)
class Incident(Value):
    block: int
    message: str


@dataclass(frozen=True)
class TournamentRow(Value):
    id: int
    game: str
    ladder: int
    created: float
    bots: int
    matches: int
    scheduled: int
    finished: bool
    seed_chosen: bool
    seed_hash: str
    digest: str | None
    host_failures: list[Incident]
    game_failures: list[Incident]
    tops_up: int | None
    practice: bool


@dataclass(frozen=True)
class RevealedSeed(Value):
    tournament: int
    seed: str
    seed_hash: str


def progress_of(home: Home, tournament: Tournament) -> tuple[int, int]:
    """Matches played, and matches scheduled, with those of passes that are not stored yet."""
    played, stored = home.store.tournaments.progress(tournament.id)
    planned = None if tournament.finished else tournament.plan.get("planned_matches")
    return played, max(stored, (planned or 0) - home.store.matches.skipped(tournament.id))


def finish(home: Home, tournament: Tournament, *, abandoned: bool) -> None:
    """End it for good. An audit needs the ending, to tell unplayed blocks from dropped ones."""
    played, _ = home.store.tournaments.progress(tournament.id)
    ending = {"matches": played, "abandoned": abandoned}
    home.store.tournaments.finish(tournament.id, tournament.plan | {"ending": ending})


def list_ladders(home: Home) -> Rows[LadderRow]:
    played = {each.ladder.id: each.ladder for each in home.store.tournaments.all()}
    rows = Rows[LadderRow]()
    for id, ladder in sorted(played.items()):
        config, matches = ladder.config, home.store.matches.rated_count(id)
        facts = config.game_name, config.rules_version, config.options, config.limits
        rows.append(LadderRow(id, *facts, matches)._with(config.describe()))
    return rows


def list_tournaments(home: Home) -> Rows[TournamentRow]:
    store = home.store.tournaments

    def row(each: Tournament) -> TournamentRow:
        played, scheduled = progress_of(home, each)
        incidents = [Incident(*incident) for incident in store.incidents(each.id)]
        return TournamentRow._of(
            each,
            game=each.ladder.config.game_name,
            ladder=each.ladder.id,
            tops_up=each.plan.get(TOPS_UP),
            bots=len(each.plan["entrants"]),
            matches=played,
            scheduled=scheduled,
            host_failures=[one for one in incidents if not one.message.startswith(GAME_FAILED)],
            game_failures=[one for one in incidents if one.message.startswith(GAME_FAILED)],
        )

    return Rows(map(row, sorted(store.all(), key=lambda each: each.id)))


def reveal(home: Home, number: int | None, *, abandon: bool) -> RevealedSeed:
    store = home.store.tournaments
    if number is None and not store.all():
        raise NotFound(NOTHING_PLAYED)
    chosen = store.all()[-1] if number is None else store.get(number)
    if not chosen.finished:
        if not abandon:
            raise InvalidInput(
                f"Tournament {chosen.id} is unfinished, and its seed would give away the deals "
                "to come. Resume it, or end it with --abandon."
            )
        with home.tournament_lock():
            finish(home, chosen, abandoned=True)
    return RevealedSeed(chosen.id, chosen.seed, chosen.seed_hash)
