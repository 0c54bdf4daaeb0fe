"""Commands about past tournaments."""

from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import moment, print_json, say, show_table
from arena.cli.standings import NOTHING_PLAYED
from arena.errors import InvalidInput
from arena_leaderboard.text import plural


def tournaments(as_json: flags.Json = False, home: flags.Home = None) -> None:
    """List the tournaments."""
    from arena.cli.workspace import Workspace

    with Workspace(home) as space:
        store = space.home.store.tournaments
        listed = [
            (each, *store.progress(each.id), store.incidents(each.id))
            for each in sorted(store.all(), key=lambda each: each.id)
        ]
    if as_json:
        print_json(
            [
                {
                    "id": each.id,
                    "game": each.ladder.config.game_name,
                    "ladder": each.ladder.id,
                    "created": each.created,
                    "bots": len(each.plan["entrants"]),
                    "matches": played,
                    "scheduled": scheduled,
                    "finished": each.finished,
                    "seed_chosen": each.seed_chosen,
                    "seed_hash": each.seed_hash,
                    "digest": each.digest,
                    "host_failures": [{"block": at, "message": text} for at, text in incidents],
                }
                for each, played, scheduled, incidents in listed
            ]
        )
        return
    rows = []
    for each, played, scheduled, incidents in listed:
        notes = [
            *([] if each.finished else [f"unfinished ({scheduled:,} scheduled)"]),
            *(["guessable seed"] if each.seed_chosen else []),
            *([plural(len(incidents), "host failure")] if incidents else []),
        ]
        facts = each.ladder.config.game_name, each.ladder.id, len(each.plan["entrants"])
        rows.append((each.id, moment(each.created), *facts, f"{played:,}", ", ".join(notes)))
    if rows:
        show_table((">id", "started", "game", ">ladder", ">bots", ">matches", "notes"), rows)
    else:
        say(NOTHING_PLAYED)


def reveal(
    number: Annotated[int | None, typer.Argument(metavar="ID", help="Else the latest.")] = None,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="End an unfinished tournament for good first.")
    ] = False,
    as_json: flags.Json = False,
    home: flags.Home = None,
) -> None:
    """Print a finished tournament's secret seed."""
    from arena.cli.workspace import Workspace

    with Workspace(home) as space:
        store = space.home.store.tournaments
        if number is None and not store.all():
            raise InvalidInput(NOTHING_PLAYED)
        chosen = store.all()[-1] if number is None else store.get(number)
        if not chosen.finished:
            if not abandon:
                raise InvalidInput(
                    f"Tournament {chosen.id} is unfinished, and its seed would give away the deals "
                    "to come. Resume it, or end it with --abandon."
                )
            with space.home.tournament_lock():
                store.finish(chosen.id)
    if as_json:
        print_json({"tournament": chosen.id, "seed": chosen.seed, "seed_hash": chosen.seed_hash})
    else:
        say(f"Seed of tournament {chosen.id}: {chosen.seed}")
        say(f"Its SHA-256: {chosen.seed_hash}")
