"""The commands that give bots the matches that they lack, on the ladder of some results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from arena.errors import InvalidInput
from arena.model.match import usual_seats
from arena.model.names import name_key
from arena.model.versions import Version
from arena.settings import Schedule
from arena.tournament.plan import draft_plan
from arena.tournament.proposal import default_field
from arena.tournament.result_set import ResultSet
from arena.tournament.schedule import MATCH_BUDGET
from arena.workspace import Workspace
from arena_protocol.games.base import Game


def match_counts(result_set: ResultSet) -> Counter[int]:
    ids, counts = np.unique(result_set.results.players, return_counts=True)
    return Counter(dict(zip(ids.tolist(), counts.tolist(), strict=True)))


def field_of(result_set: ResultSet) -> list[Version]:
    """The bots that were entered, and can still play."""
    return [
        result_set.versions[id]
        for name, ids in sorted(result_set.entered.items())
        for id in ids
        if name in result_set.enrolments and result_set.enrolments[name].active
    ]


def to_count(space: Workspace, result_set: ResultSet, commands: int) -> list[int]:
    """If tournaments were named: those, and the ones that so many commands will make."""
    first = max(each.id for each in space.home.store.tournaments.all()) + 1
    return [*result_set.named, *range(first, first + commands)] if result_set.named else []


def top_up_command(space: Workspace, result_set: ResultSet, lacks: Mapping[int, int]) -> str:
    """Gives each version id at least so many rated matches. Refuses if no table can be filled."""
    sizes = tuple(result_set.tournaments[-1].plan["sizes"])
    versions = [result_set.versions[id] for id in lacks]
    gauntlet = versions[0] if len(versions) == 1 else None

    def party(version: Version) -> str | int:
        return name_key(version.owner) if version.owner else version.id

    for other in field_of(result_set):
        parties = set(map(party, versions))
        lacks_seats = len(parties) < max(sizes) and party(other) not in parties
        if other not in versions and (gauntlet or lacks_seats):
            versions.append(other)
    versions.sort(key=lambda version: (version.name, version.number))

    flags: list[object] = ["--gauntlet", _word(result_set, gauntlet)] if gauntlet else []
    if space.settings.reference:
        flags.append("--no-reference")  # More of those would move scores that no rival may move.
    flags += top_up_length(result_set.ladder.config.game, versions, sizes, lacks, gauntlet)
    return tournament_command(space, result_set, versions, sizes, flags)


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


def catch_up_command(space: Workspace, result_set: ResultSet, version: Version) -> str:
    everyone = default_field(space.home, result_set.ladder.config, samples=space.settings.samples)
    sizes = tuple(result_set.tournaments[-1].plan["sizes"])
    flags = "--gauntlet", _word(result_set, version)
    return tournament_command(space, result_set, everyone, sizes, flags)


def tournament_command(
    space: Workspace,
    result_set: ResultSet,
    versions: Sequence[Version],
    sizes: tuple[int, ...],
    flags: Sequence[object],
) -> str:
    """On the same ladder. It adds only the words that the settings do not already imply."""
    settings, config = space.settings, result_set.ladder.config
    everyone = default_field(space.home, config, samples=settings.samples)
    words: list[object] = ["tournament"]
    if {version.id for version in versions} != {version.id for version in everyone}:
        words += (_word(result_set, version) for version in versions)
    if sizes != (settings.schedule.seats or (usual_seats(config.game),)):
        words += "--seats", ",".join(map(str, sizes))
    words += space.settings_flags(config)
    return space.command(*words, *flags, with_settings=True)


def _word(result_set: ResultSet, version: Version) -> str:
    enrolment = result_set.enrolments.get(version.name)
    is_current = enrolment and enrolment.active and enrolment.version == version
    return version.name if is_current else version.label
