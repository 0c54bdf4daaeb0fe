"""The commands that play the matches which marks need, to be given or to be settled."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from arena.course.marks.rule import Mark
from arena.errors import ArenaError
from arena.model.versions import Version
from arena.tournament.result_set import ResultSet
from arena.tournament.shortfall import top_up_command, tournament_command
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
        lines.append("Then write the report again.")
    return "\n".join(lines)


def _first_commands(
    space: Workspace, result_set: ResultSet, marks: Sequence[Mark]
) -> Iterator[tuple[str, str]]:
    """For those who have no mark, for want of matches."""
    has = result_set.results.played()
    usual, unmeasured = median(has.values() or [0]), []
    has_reference = result_set.reference_tournaments or space.settings.reference
    for mark in marks:
        version = mark.row.version
        if not (version and mark.awaits_play) or mark.row.retired:
            continue
        # A few rated matches may come from another latecomer's gauntlet.
        if has[version.id] < usual / 2:
            command = tournament_command(space, result_set, gauntlet=version)
            yield f"For {version.name} to catch up", command
        elif not mark.row.totals.reference.matches and has_reference:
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
    """`more` matches each, or else as many as the others had."""
    plan = (result_set.reference_tournaments or result_set.tournaments)[0].plan
    sizes, versions = plan["sizes"], sorted(versions, key=lambda each: each.name)
    usual = plan["reference_blocks"] or space.settings.reference_blocks
    blocks = math.ceil(more / sum(sizes)) * len(sizes) if more else usual
    matches = round(blocks * fmean(sizes)) * len(versions)
    return (
        f"{matches:,} reference matches, for {plural(len(versions), 'bot')}",
        tournament_command(space, result_set, versions, ["--reference-only", blocks]),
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
