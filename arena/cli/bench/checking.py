"""`arena check`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.bench.common import find_bot, say_indented
from arena.cli.matches import command_line
from arena.cli.output import console, print_json, say, say_wrapped, show_table
from arena.model.params import param_flags, split_pairs
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from collections.abc import Sequence

    from arena.cli.workspace import Workspace
    from arena.lab.rehearsal import Rehearsal, Table
    from arena.model.match import Contender, MatchConfig
    from arena.runners.runner import Runner

_SEED = "check"
_SUGGESTED_FILE = "fault.json"
_NEAR = 0.8  # Of a limit. Another deal or a slower machine may take the rest.


def check(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A path, name or name@version.")],
    game: flags.Game = None,
    seats: Annotated[
        str | None, typer.Option(metavar="N|A-B", help="Table sizes. Else all of the game's.")
    ] = None,
    rounds: flags.Rounds = None,
    seed: Annotated[
        str | None, typer.Option("--seed", metavar="SEED", help="Other deals than the usual ones.")
    ] = None,
    sets: flags.Sets = None,
    params: flags.Params = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a failing match's record here.")
    ] = None,
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Rehearse a bot under the real limits, at each table size."""
    from arena.cli.workspace import Workspace, choose_seed
    from arena.model.params import parse_params
    from arena.runners.pool import usable_cores
    from arena.settings import parse_seats
    from arena_protocol.record import seat_label

    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        sizes = rules.game.seats if seats is None else parse_seats(seats)
        for size in sizes:
            rules.game.check_players(size)
        deal, values = choose_seed(_SEED if seed is None else seed), parse_params(params or ())
        pool = space.pool(min(len(sizes), len(usable_cores())))
        has_home = space.has_home  # Looking up a name may borrow one.
        contender = find_bot(space, bot, rules, values)
        label = seat_label(contender.player)
        if not as_json:
            say_wrapped(f"Checking {label} at {rules.game.title} ({rules.describe()}).")
        rehearsal = _rehearse(space, pool, rules, contender, sizes, deal)
        failed = next(iter(rehearsal.failures), None)
        if failed and has_home:
            space.home.store.matches.store_casual(rules, deal, failed.spec, failed.played)
    commands = []
    if failed:
        if save:
            save.write_text(json.dumps(failed.record) + "\n")
        place = ["--settings", settings] * bool(settings) + ["--unsafe-no-sandbox"] * unsafe
        source = save or (failed.spec.id if has_home else _SUGGESTED_FILE)
        if not (save or has_home):
            given = [("--game", game), ("--rounds", rounds), ("--seed", seed)]
            given += [("--set", pair) for pair in sets or ()]
            same = [word for pair in given if pair[1] is not None for word in pair]
            again = bot, "--seats", failed.size, *same, *param_flags(values), *place
            commands.append(command_line(home, "check", *again, "--save", source))
        commands.append(command_line(home, "debug", source, "--seat", failed.seat, bot, *place))
    if as_json:
        logged = failed.spec.id if failed and has_home else None
        print_json(_as_json(rehearsal, label, rules) | {"match": logged, "reproduce": commands})
    else:
        _print_tables(rehearsal, rules)
        _print_verdict(rehearsal, label, rules, commands)
    if failed:
        raise typer.Exit(1)


def _rehearse(
    space: "Workspace",
    pool: "Runner",
    rules: "MatchConfig",
    bot: "Contender",
    sizes: "Sequence[int]",
    seed: str,
) -> "Rehearsal":
    from itertools import count

    from rich.live import Live

    from arena.bots.tryout import baseline
    from arena.lab.rehearsal import rehearse

    screen, played = console(stderr=True), count()
    with Live(console=screen, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def advance() -> None:
            if screen.is_terminal:
                live.update(f"Played {next(played)} of {2 * len(sizes)} matches", refresh=True)

        advance()
        return rehearse(pool, rules, bot, baseline(space.guests), sizes, seed, advance)


def _warnings(rehearsal: "Rehearsal", rules: "MatchConfig") -> list[str]:
    warnings = []
    if split := rehearsal.divergence:
        warnings.append(
            f"It does not repeat. On the same deal at {split.seats} seats, its move {split.move} "
            f"was {json.dumps(split.first)} and then {json.dumps(split.second)}. So `arena debug` "
            "may not reproduce its matches. Take chance from the match's seed, and count steps "
            "instead of time."
        )
    usages = [table.usage for table in rehearsal.tables if not table.fault]
    for name, limit, used in (
        ("bank_ms", rules.limits["bank_ms"], [usage.bank_used_ms for usage in usages]),
        ("start_ms", rules.limits["start_ms"], [usage.start_ms for usage in usages]),
        ("memory_mb", rules.limits["memory_mb"], [usage.peak_mb for usage in usages]),
    ):
        if max(used, default=0) > _NEAR * limit:
            warnings.append(f"It came near to {name}: {max(used):,.0f} of {limit:,}.")
    return warnings


def _as_json(rehearsal: "Rehearsal", label: str, rules: "MatchConfig") -> dict[str, object]:
    from arena.lab.rerun import logged_fault

    def table_json(table: "Table") -> dict[str, object]:
        fault = logged_fault(table.record, table.seat)
        place = {"seats": table.size, "seat": table.seat}
        return {**place, "fault": fault and asdict(fault), **asdict(table.usage)}

    return {
        "bot": label,
        "passed": not rehearsal.failures,
        "game": rules.game_name,
        "options": rules.options,
        "limits": rules.limits,
        "tables": [table_json(table) for table in rehearsal.tables],
        "repeats": rehearsal.repeats,
        "difference": rehearsal.divergence and asdict(rehearsal.divergence),
        "warnings": _warnings(rehearsal, rules),
    }


def _print_tables(rehearsal: "Rehearsal", rules: "MatchConfig") -> None:
    def row(table: "Table") -> tuple[object, ...]:
        usage = table.usage
        return (
            table.size,
            table.fault["kind"] if table.fault else "pass",
            usage.moves,
            *(f"{ms:,.2f} ms" if usage.moves else "-" for ms in (usage.mean_ms, usage.worst_ms)),
            f"{usage.bank_used_ms:,.0f} ms" if usage.moves else "-",
            f"{usage.start_ms:,.0f} ms" if usage.start_ms else "-",
            f"{usage.peak_mb:,.0f} MB",
        )

    limits = rules.limits
    times = (f"{ms:,} ms" for ms in (limits["move_ms"], limits["bank_ms"], limits["start_ms"]))
    say()
    show_table(
        (
            ">seats",
            "result",
            ">moves",
            ">mean move",
            ">worst move",
            ">bank used",
            ">start-up",
            ">memory",
        ),
        [*map(row, rehearsal.tables), ("", "limit", "", "", *times, f"{limits['memory_mb']:,} MB")],
    )
    say()


def _print_verdict(
    rehearsal: "Rehearsal", label: str, rules: "MatchConfig", commands: list[str]
) -> None:
    from arena.model.match import describe_fault

    if failures := rehearsal.failures:
        tables = plural(len(rehearsal.tables), "table")
        say_wrapped(f"{label} failed at {len(failures)} of {tables}.")
        first_of_kind = {table.played.seats[table.seat].fault: table for table in failures[::-1]}
        for table in sorted(first_of_kind.values(), key=lambda table: table.size):
            cause, _, details = (describe_fault(table.record, table.seat) or "").partition("\n")
            say()
            say_wrapped(f"At {table.size} seats, {cause}")
            if details:
                say_indented(details)
        say("\nTo reproduce it:", multiline=True)
        say_indented("\n".join(commands))
    else:
        exactly = ", and repeats exactly on the same deals" if rehearsal.repeats else ""
        say_wrapped(f"{label} passed{exactly}.")
    for warning in _warnings(rehearsal, rules):
        say_wrapped(f"Warning: {warning}")
