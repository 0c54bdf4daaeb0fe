"""The commands that give bots the matches that they lack, in a top-up of a result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from arena.errors import InvalidInput
from arena.model.history import LIVE, Tournament
from arena.model.names import name_key
from arena.model.versions import Version
from arena.settings import Schedule
from arena.tournament.plan import draft_plan
from arena.tournament.result_set import ResultSet
from arena.tournament.schedule import MATCH_BUDGET
from arena.workspace import Workspace
from arena_protocol.games.base import Game


def top_up_command(space: Workspace, result_set: ResultSet, lacks: Mapping[int, int]) -> str:
    """Gives each version id at least so many rated matches. Refuses if no table can be filled."""
    sizes = tuple(last_result(result_set).plan["sizes"])
    versions = [result_set.versions[id] for id in lacks]
    gauntlet = versions[0] if len(versions) == 1 else None

    def party(version: Version) -> str | int:
        return name_key(version.owner) if version.owner else version.id

    for other in result_set.field:
        parties = set(map(party, versions))
        lacks_seats = len(parties) < max(sizes) and party(other) not in parties
        if other not in versions and (gauntlet or lacks_seats):
            versions.append(other)
    versions.sort(key=lambda version: (version.name, version.number))

    length = top_up_length(result_set.ladder.config.game, versions, sizes, lacks, gauntlet)
    return tournament_command(space, result_set, versions, length, gauntlet)


def top_up_length(
    game: Game,
    versions: Sequence[Version],
    sizes: tuple[int, ...],
    lacks: Mapping[int, int],
    gauntlet: Version | None = None,
) -> tuple[str, int]:
    """A flag, and its number. No seed changes how much each bot plays."""

    def passes(budget: int | None = None) -> tuple[int, int]:
        schedule = Schedule(seats=sizes, matches=budget)
        tables = draft_plan(game, versions, schedule, "top-up", gauntlet=gauntlet).first_pass
        in_a_pass = Counter(versions[at].id for table in tables for at in table for _ in table)
        repeats = max(-(-lack // in_a_pass[id]) for id, lack in lacks.items())
        return repeats, repeats * sum(map(len, tables))

    repeats, matches = passes()
    # One pass of every possible table may be far too much. A lower budget gets shorter passes.
    if repeats == 1 and matches <= MATCH_BUDGET:
        with suppress(InvalidInput):
            if (fewer := passes(matches - 1)[1]) <= matches / 2:
                return "--matches", fewer
    return "--repeats", repeats


def tournament_command(
    space: Workspace,
    result_set: ResultSet,
    versions: Sequence[Version] = (),
    flags: Sequence[object] = (),
    gauntlet: Version | None = None,
) -> str:
    """With no versions, the whole field plays. It adds only what the result does not imply."""
    field = result_set.field if len(result_set.named) == 1 else []
    words: list[object] = ["tournament", "--top-up", last_result(result_set).id]
    if {x.id for x in versions if x != gauntlet} != {x.id for x in field if x != gauntlet}:
        alone = Counter(each.name for each in field)
        words += (x.name if x in field and alone[x.name] == 1 else x.label for x in versions)
    if gauntlet:
        words += "--gauntlet", gauntlet.label  # Its plain name would mean today's version.
    return space.command(*words, *flags, with_settings=True)


def last_result(result_set: ResultSet) -> Tournament:
    """Its first tournament."""
    for each in reversed(result_set.tournaments):
        if each.id in result_set.named and LIVE not in each.plan:
            return each
    raise InvalidInput("These matches are practice. `arena tournament` plays a result.")
