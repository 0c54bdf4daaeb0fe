"""What the commands of the main job print."""

import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing
from time import monotonic, thread_time
from typing import TYPE_CHECKING, Annotated

from rich.console import Console, Group, RenderableType

from arena.api import TerminalArena
from arena.arguments import Count, Help
from arena.cli.call import Call, Json
from arena.cli.output import (
    print_err,
    print_json,
    print_json_list,
    print_out,
    print_wrapped,
)
from arena.cli.screen import bar, console, print_picture, print_table
from arena.cli.streams import only_for_a_reader
from arena.errors import HostError, NotInstalled, UsageError
from arena.model.match import describe_fault
from arena.model.params import describe_params
from arena.model.progress import Progress
from arena.model.values import Rows
from arena.wording import NOTHING_PLAYED, duration, moment
from arena_protocol.games.base import OBSERVER
from arena_protocol.text import error_line, plural

if TYPE_CHECKING:
    from arena import results
    from arena_leaderboard.standings import Standing

_LISTED_MATCHES = 30
_RANKING_SHARE = 0.02
"""About how much of a tournament's time goes on its running table."""


def submit(call: Call, json: Json = False) -> None:
    if "to" in call.flags:
        from arena.live.client import find_token  # Few need it, and urllib is slow to load.

        os.environ["ARENA_TOKEN"] = find_token()
    call.prints_json = json
    result = call.run()
    if json:
        print_json(result)


def tournament(call: Call, json: Json = False) -> None:
    if "cluster" in call.flags:
        warnings.simplefilter("ignore")  # Dask's. The arena says the same in its own words.
    show = print_json if json else _print_leaderboard
    try:
        result = call.run(_LiveTable().draw)
    except HostError as error:
        if (rest := getattr(error, "leaderboard", None)) is not None:
            show(rest)
        raise
    if "dry_run" in call.flags:
        (print_json if json else print_estimate)(result)
    else:
        print_err()
        show(result)


class _LiveTable:
    """This tournament's leaderboard so far."""

    def __init__(self) -> None:
        self._rows: Sequence[Standing] = ()
        self._due, self._ranked = 0.0, 0

    def draw(self, progress: Progress, step: "results.Step", screen: Console) -> RenderableType:
        from arena_leaderboard.terminal.leaderboard import running_table

        # Early on it changes fast, so it is also made anew whenever the matches have doubled.
        if monotonic() >= self._due or step.run.matches_played >= 2 * self._ranked:
            began = thread_time()
            self._rows, self._ranked = step.run.standings(), step.run.matches_played
            self._due = monotonic() + (thread_time() - began) / _RANKING_SHARE
        table = running_table(self._rows, width=screen.width, height=min(24, screen.height - 4))
        return Group("", table, "", bar(progress, step.share, screen))


def print_estimate(found: "results.Estimate", more: Sequence[str] = ()) -> None:
    detail = found.detail
    for line in (*detail.plan, ""):
        print_out(line)
    print_table(
        ("bot", ">matches", ">ms a move"),
        (
            (bot, f"{found.matches_per_bot[bot]:,}", f"{ms:.2f}")
            for bot, ms in detail.move_ms.items()
        ),
    )
    print_out()
    print_out(
        f"{'The first' if detail.open_ended else 'These'} {found.matches:,} matches will likely "
        f"take {duration(found.likely_seconds)} on {plural(found.cores, 'core')}; at worst, if "
        f"every bot uses all of its time, {duration(found.worst_seconds)}."
    )
    for line in more:
        print_out(line)
    for bill in found.models:
        print_out(f"They may take {bill}.")
    if detail.refusal:
        print_out(detail.refusal)
    print_err("This was a dry run: nothing was stored.")


def leaderboard(
    call: Call, json: Json = False, csv: Annotated[bool, Help("Print CSV.")] = False
) -> None:
    from arena_leaderboard.standings import leaderboard_csv

    if json and csv:
        raise UsageError("Choose one of --json and --csv.")
    rows: results.Leaderboard = call.run()
    if json:
        print_json(rows)
    elif csv:
        sys.stdout.buffer.write(leaderboard_csv(rows.detail.standings).encode())
    else:
        _print_leaderboard(rows)
        for note in rows.detail.notes:
            print_wrapped(note)


def _print_leaderboard(rows: "results.Leaderboard") -> None:
    from arena_leaderboard.terminal.leaderboard import leaderboard_table

    detail = rows.detail
    if detail.title is None:
        print_out(NOTHING_PLAYED)
        return
    print_picture(leaderboard_table(detail.standings, title=detail.title, width=console().width))
    if detail.unrated:
        print_wrapped(f"Not rated here yet: {', '.join(detail.unrated)}.")


def replay(
    call: Call,
    step: Annotated[bool, Help("Step through it with the keys.")] = False,
    move: Annotated[Count | None, Help("Only this move. With --step, start there.", "K")] = None,
    json: Annotated[bool, Help("Print the record.")] = False,
) -> None:
    from arena_leaderboard.terminal.replay import print_replay
    from arena_leaderboard.terminal.stepper import step_through

    if "seat" in call.flags and json:
        raise UsageError("A record holds every seat's cards, so --json takes no --seat.")
    if move and (json or "html" in call.flags):
        raise UsageError("--html and --json give the whole match, so they take no --move.")
    if "html" in call.flags:
        if json or step:
            raise UsageError(f"Choose one of --html and {'--json' if json else '--step'}.")
        _write_page(call)
        return
    seat, lens = call.flags.pop("seat", OBSERVER), call.flags.pop("lens", None)
    if json:
        print_json(call.run())
    else:
        show = step_through if step else print_replay
        show(console(), call.run(), seat=seat, lens=lens, move=move)


def _write_page(call: Call) -> None:
    file, seat = call.flags["html"], call.flags.get("seat")
    verb = "Replaced" if os.path.isfile(file) else "Wrote"
    print_out(f"{verb} {file}: match {call.run()['id']}.")
    shown = "what every seat knew" if seat is None else f"only what seat {seat} knew"
    if "public" in call.flags:
        print_wrapped(f"It holds {shown}, under any aliases, and no notes or logs.")
    else:
        whose = "the bots'" if seat is None else "its"
        print_wrapped(
            f"It holds {shown}, with real names and {whose} notes and logs. "
            "--public leaves those out."
        )


def bots(call: Call, json: Json = False) -> None:
    result = call.run()
    if json:
        print_json(result)
    elif call.words:
        _print_bot(result)
    else:
        _print_bots(result)
        call.flags["all"] = True
        if hidden := len(call.run()) - len(result):
            print_out(f"--all also lists {plural(hidden, 'retired bot')}.")


def _print_bots(rows: "Rows[results.BotRow]") -> None:
    def notes(row: "results.BotRow") -> str:
        marks = [mark for mark in ("sample", "retired", "disqualified") if getattr(row, mark)]
        return ", ".join(filter(None, [*marks, describe_params(row.params), row.message]))

    print_table(
        ("bot", ">version", "game", "owner", "submitted", "notes"),
        ((r.bot, r.version, r.game, r.owner or "", moment(r.created), notes(r)) for r in rows),
    )


def _print_bot(bot: "results.BotDetails") -> None:
    from arena_leaderboard.terminal.profile import profile_view

    print_table(
        ("version", "submitted", "hash", "params", "message"),
        (
            (
                f"{v.bot}@{v.version}",
                moment(v.created),
                v.hash[:10],
                describe_params(v.params),
                v.message,
            )
            for v in bot.versions
        ),
    )
    print_out()
    if bot.profile:
        title, version = bot.detail
        print_out(title)
        print_picture(profile_view(bot.profile, width=console().width, version=version))
    else:
        print_out(f"Disqualified: {bot.disqualified}" if bot.disqualified else "Not rated yet.")


def matches(call: Call, json: Json = False) -> None:
    if json:
        with only_for_a_reader(), closing(call.arena.stream_matches(**call.flags)) as stream:
            print_json_list(stream)
        return
    call.flags.setdefault("last", _LISTED_MATCHES)
    rows: results.MatchRows = call.run()
    total, only_faults = rows.detail, "faults" in call.flags
    for row in rows:
        print_out(_summary_line(row))
        if only_faults:
            _print_faults(call.arena, row)
    if not rows:
        print_out("No matches with a fault." if only_faults else "No matches.")
    elif total > len(rows):
        print_err(f"These are the last {len(rows):,} of {total:,}; --last N shows more.")
    else:
        print_err(f"{plural(total, 'match', 'matches')}, each with its bots in finishing order.")


def _summary_line(row: "results.MatchRow") -> str:
    places = [
        f"{seat.rank}. {seat.bot}"
        + (f"@{seat.version}" if seat.version > 1 else "")
        + (f" ({seat.fault})" if seat.fault else "")
        for seat in sorted(row.seats, key=lambda seat: seat.rank)
    ]
    return "  ".join([row.id, *places, *([] if row.rated else ["(unrated)"])])


def _print_faults(arena: TerminalArena, row: "results.MatchRow") -> None:
    try:
        record = arena.replay(row.id)
    except NotInstalled as error:
        print_out(f"    {error}")
        return
    for number in row.detail:
        if fault := describe_fault(record, number):
            seat = row.seats[number]
            print_out(f"    {seat.bot}: {fault.splitlines()[0]}")
            if cause := error_line(fault):
                print_out(f"    {cause}")
            needs_code = [] if seat.version else ["PATH_TO_THE_BOT"]
            print_out("    " + arena.command_line("debug", row.id, "--seat", number, *needs_code))
