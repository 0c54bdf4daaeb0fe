"""A ladder's standings, fitted when its results have changed and cached in between."""

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from arena import __version__
from arena.errors import InvalidInput
from arena.home import Home
from arena.model.history import Ladder, Tournament
from arena_leaderboard.entrant import Entrant
from arena_leaderboard.standings import Standing, dump_standings, load_standings
from arena_protocol.games import load_game

if TYPE_CHECKING:
    from arena_leaderboard.results import Results


@dataclass(frozen=True)
class Scope:
    """Whose results count: a whole ladder's, or one tournament's."""

    ladder: Ladder
    tournament: Tournament | None = None

    @property
    def tournament_id(self) -> int | None:
        return self.tournament.id if self.tournament else None

    @property
    def title(self) -> str:
        part = f"tournament {self.tournament.id}" if self.tournament else f"ladder {self.ladder.id}"
        return f"{self.ladder.config.game.title}, {part}"


def choose_scope(
    home: Home,
    *,
    game: str | None = None,
    ladder_id: int | None = None,
    tournament_id: int | None = None,
) -> Scope | None:
    """The one asked for, else the ladder last played. None if nothing has been played."""
    if game is not None:
        load_game(game)
    if tournament_id is not None:
        tournament = home.store.tournaments.get(tournament_id)
        ladder = tournament.ladder
        if game not in (None, ladder.config.game_name) or ladder_id not in (None, ladder.id):
            raise InvalidInput(
                f"Tournament {tournament_id} is on ladder {ladder.id}, not that one."
            )
        return Scope(ladder, tournament)
    for tournament in reversed(home.store.tournaments.all()):
        ladder = tournament.ladder
        if game in (None, ladder.config.game_name) and ladder_id in (None, ladder.id):
            return Scope(ladder)
    if ladder_id is not None:
        raise InvalidInput(f"There is no {game or 'such'} ladder {ladder_id}. See `arena ladders`.")
    return None


def entrants(home: Home, scope: Scope, *, featured: Collection[int] = ()) -> list[Entrant]:
    """Every version that is not disqualified.

    The current ones are a tournament's own; or for a ladder the roster's, except that `featured`
    versions stand in for their bots.
    """
    versions = [version for version in home.store.bots.versions() if not version.disqualified]
    if scope.tournament:
        current = set(scope.tournament.plan["entrants"])
    else:
        replaced = {version.name for version in versions if version.id in featured}
        current = set(featured) | {
            entry.version.id
            for entry in home.store.bots.enrolments(scope.ladder.config.game_name)
            if entry.active and entry.version.name not in replaced
        }
    return [Entrant(v.id, v.name, v.number, v.id in current) for v in versions]


def results(home: Home, scope: Scope) -> "Results":
    return home.store.matches.results(scope.ladder.id, scope.tournament_id)


class Ranking:
    def __init__(
        self,
        home: Home,
        scope: Scope,
        *,
        all_versions: bool = False,
        featured: Collection[int] = (),
    ) -> None:
        self._home, self._scope, self._all_versions = home, scope, all_versions
        self.entrants = entrants(home, scope, featured=featured)
        # Counted before the results are read, so a block stored in between only outdates the key.
        count = home.store.matches.rated_count(scope.ladder.id, scope.tournament_id)
        # A database restored from a backup can reach the same count with other matches.
        played = [
            (each.seed_hash, each.created, each.seconds)
            for each in home.store.tournaments.all()
            if each.ladder.id == scope.ladder.id and scope.tournament_id in (None, each.id)
        ]
        facts = __version__, count, played, [astuple(entrant) for entrant in self.entrants]
        self._key = sha256(repr(facts).encode()).hexdigest()
        name = f"standings-{scope.ladder.id}-{scope.tournament_id or 0}-{int(all_versions)}"
        self.cache_file = home.cache / name

    def standings(self) -> list[Standing]:
        standings = self.cached()
        if standings is None:
            standings = self.fitted()
            # A full disk or a home that cannot be written must not hide the table.
            with suppress(OSError):
                self._home.cache.mkdir(exist_ok=True)
                with tempfile.TemporaryDirectory(dir=self._home.cache) as staging:
                    fresh = Path(staging, "standings")
                    fresh.write_text(f"{self._key}\n{dump_standings(standings)}")
                    os.replace(fresh, self.cache_file)
        return standings

    def cached(self) -> list[Standing] | None:
        with suppress(OSError, ValueError):
            key, _, dumped = self.cache_file.read_text().partition("\n")
            if key == self._key:
                return load_standings(dumped)
        return None

    def fitted(self) -> list[Standing]:
        from arena_leaderboard.ranking import standings

        found = results(self._home, self._scope)
        return standings(found, self.entrants, all_versions=self._all_versions)
