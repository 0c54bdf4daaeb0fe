"""The commands that play the matches which marks need, to be given or to be settled."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from arena.course.marks.results import reference_tournaments
from arena.course.marks.rule import Mark
from arena.errors import ArenaError, InvalidInput
from arena.model.versions import Version
from arena.tournament.result_set import ResultSet
from arena.tournament.shortfall import (
    catch_up_command,
    match_counts,
    to_count,
    top_up_command,
    tournament_command,
)
from arena.workspace import Workspace
from arena_protocol.text import plural, printable, wrap

_GROUPS = (200, 1000, 2000)
"""Bots that need about as many matches share a command."""


def advice(space: Workspace, result_set: ResultSet, marks: Sequence[Mark]) -> str:
    """Empty if there is none. A command is never wrapped, so that it can be copied."""
    lines, commands = [], 0
    for kind in (_first_commands, _reference_commands, _rated_commands):
        try:
            for what, command in kind(space, result_set, marks):
                lines += [f"{what}:", f"  {printable(command)}"]
                commands += 1
        except ArenaError as error:
            lines.append(wrap(str(error)))
    if commands:
        counted = " ".join(f"--tournament {id}" for id in to_count(space, result_set, commands))
        lines.append("Then write the report again" + (f", with:\n  {counted}" if counted else "."))
    return "\n".join(lines)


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
        yield _reference_command(space, result_set, unmeasured)


def _reference_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    needs: dict[int, list[tuple[Version, int]]] = defaultdict(list)
    for mark in marks:
        for doubt in mark.doubts:
            if doubt.tables == "reference" and doubt.more and mark.row.version:
                needs[bisect_left(_GROUPS, doubt.more)].append((mark.row.version, doubt.more))
    for _, group in sorted(needs.items()):
        versions, more = zip(*group, strict=True)
        yield _reference_command(space, result_set, versions, max(more))


def _reference_command(
    space: Workspace, result_set: ResultSet, versions: Sequence[Version], more: int | None = None
) -> tuple[str, str]:
    """`more` matches each, or else as many as the settings give."""
    plan = (reference_tournaments(result_set) or result_set.tournaments)[-1].plan
    game, settings, ids = result_set.ladder.config.game_name, space.settings, plan["reference"]
    # Matches against other bots would replace the scores, and not add to them.
    now = (space.home.store.bots.resolve(name, game).id for name in settings.reference)
    if ids and sorted(now) != sorted(ids):
        labels = ", ".join(f'"{result_set.versions[id].label}"' for id in ids)
        raise InvalidInput(
            "The reference bots have changed since these matches. To play more, set "
            f"bots = [{labels}] under [reference], and write the report again."
        )
    sizes, versions = tuple(plan["sizes"]), sorted(versions, key=lambda each: each.name)
    blocks = math.ceil(more / sum(sizes)) * len(sizes) if more else settings.reference_blocks
    matches = round(blocks * fmean(sizes)) * len(versions)
    return (
        f"{matches:,} reference matches, for {plural(len(versions), 'bot')}",
        tournament_command(space, result_set, versions, sizes, ["--reference-only", blocks]),
    )


def _rated_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    if doubts := [each for mark in marks for each in mark.doubts if each.players and each.more]:
        more = max(each.more or 0 for each in doubts)
        ids = sorted({id for each in doubts for id in each.players})
        yield (
            f"At least {more:,} rated matches each, for {plural(len(ids), 'bot')}",
            top_up_command(space, result_set, dict.fromkeys(ids, more)),
        )
