"""The commands that play the matches which marks need, to be given or to be settled."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any

from arena.course.marks.rule import Mark
from arena.course.marks.totals import reference_tournaments
from arena.errors import ArenaError, InvalidInput
from arena.model.versions import Version
from arena.tournament.result_set import ResultSet
from arena.tournament.shortfall import (
    Shortfall,
    catch_up_command,
    match_counts,
    top_up,
    top_up_command,
    tournament_command,
)
from arena.workspace import Workspace
from arena_protocol.text import plural

_GROUPS = (200, 1000, 2000)
"""Bots that need about as many matches share a command."""


@dataclass
class Advice:
    commands: list[tuple[str, str]] = field(default_factory=list)
    """What each plays, and its words."""
    obstacles: list[str] = field(default_factory=list)
    to_count: list[int] = field(default_factory=list)
    """The tournaments that were named, and those that the commands will make."""


def advise(space: Workspace, result_set: ResultSet, marks: Sequence[Mark]) -> Advice:
    advice = Advice()
    for commands in (_first_commands, _reference_commands, _rated_commands):
        try:
            advice.commands += commands(space, result_set, marks)
        except ArenaError as error:
            advice.obstacles.append(str(error))
    if result_set.named and advice.commands:
        first = max(each.id for each in space.home.store.tournaments.all()) + 1
        advice.to_count = [*result_set.named, *range(first, first + len(advice.commands))]
    return advice


def _first_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    """For those who have no mark, for want of matches."""
    has = match_counts(result_set)
    usual, unmeasured = median(has.values() or [0]), []
    for mark in marks:
        version = mark.row.version
        if not (version and mark.awaits_play) or mark.row.retired:
            continue
        # A few rated matches may come from another latecomer's gauntlet.
        if has[version.id] < usual / 2:
            yield f"For {version.name} to catch up", catch_up_command(space, result_set, version)
        elif not mark.row.totals.reference.matches and space.settings.reference:
            unmeasured.append(version)
    if unmeasured:
        yield _reference_command(space, result_set, unmeasured, space.settings.reference_blocks)


def _reference_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    needs: dict[int, list[tuple[Version, int]]] = defaultdict(list)
    for mark in marks:
        for doubt in mark.doubts:
            if doubt.tables == "reference" and doubt.more and mark.row.version:
                needs[bisect_left(_GROUPS, doubt.more)].append((mark.row.version, doubt.more))
    sizes = _yardstick(result_set)["sizes"]
    for _, group in sorted(needs.items()):
        blocks = math.ceil(max(more for _, more in group) / sum(sizes)) * len(sizes)
        yield _reference_command(space, result_set, [version for version, _ in group], blocks)


def _yardstick(result_set: ResultSet) -> Mapping[str, Any]:
    """The plan whose reference bots and table sizes new matches must have."""
    return (reference_tournaments(result_set) or result_set.tournaments)[-1].plan


def _reference_command(
    space: Workspace, result_set: ResultSet, versions: Sequence[Version], blocks: int
) -> tuple[str, str]:
    plan = _yardstick(result_set)
    if plan["reference"]:
        _require_same_reference(space, result_set, plan["reference"])
    sizes, versions = tuple(plan["sizes"]), sorted(versions, key=lambda each: each.name)
    matches = round(blocks * fmean(sizes)) * len(versions)
    return (
        f"{matches:,} reference matches, for {plural(len(versions), 'bot')}",
        tournament_command(space, result_set, versions, sizes, ["--reference-only", blocks]),
    )


def _require_same_reference(space: Workspace, result_set: ResultSet, ids: Sequence[int]) -> None:
    """Matches against other bots would replace the scores, and not add to them."""
    game, bots = result_set.ladder.config.game_name, space.home.store.bots
    if sorted(bots.resolve(name, game).id for name in space.settings.reference) != sorted(ids):
        labels = ", ".join(f'"{result_set.versions[id].label}"' for id in ids)
        raise InvalidInput(
            "The reference bots have changed since these matches. To play more, set "
            f"bots = [{labels}] under [reference], and write the report again."
        )


def _rated_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    doubts = [each for mark in marks for each in mark.doubts if each.players and each.more]
    if not doubts:
        return
    more, has = max(each.more or 0 for each in doubts), match_counts(result_set)
    ids = sorted({id for each in doubts for id in each.players})
    short = [Shortfall(result_set.versions[id], has[id], has[id] + more) for id in ids]
    yield (
        f"At least {more:,} rated matches each, for {plural(len(ids), 'bot')}",
        top_up_command(space, result_set, top_up(result_set, short)),
    )
