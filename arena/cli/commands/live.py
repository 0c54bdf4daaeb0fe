"""`invite` and `serve`."""

from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_err, print_json, print_out
from arena.cli.progress import ProgressDisplay
from arena.model.live import DEFAULT_HOST, DEFAULT_PORT
from arena_protocol.text import plural


@command(
    word("owners", "[OWNER...]", "Any earlier link is revoked. Default: all who have none."),
    flag("--roster FILE", "Add the people and teams of this roster.", Path),
    flag("--csv FILE", "Write the links to a new file, for a mail merge.", Path),
    flag("--url URL", "Where entrants reach the server. Default: url under [serve]."),
    flag("--organiser", "Make your own link, to the status page."),
    flags.SETTINGS,
    flags.JSON,
)
def invite(arena: Arena, json: bool, owners: list[str] | None = None, **given: Any) -> None:
    with ProgressDisplay() as progress:
        invites = arena.invite(*owners or (), **given, progress=progress)
    if json:
        print_json(invites)
    elif not invites:
        print_err("Everyone has a link. To replace one, name its owner.")
    elif "csv" in given:
        print_out(f"Wrote {plural(len(invites), 'link')} to {given['csv']}. Keep it private.")
    else:
        for each in invites:
            print_out(f"{each.detail}  {each.owner or 'the organiser'}")
        print_err("A link is private, and cannot be shown again.")


@command(
    flag("--host HOST", f"The address to listen on. Default: {DEFAULT_HOST}."),
    flag("--port N", f"Default: {DEFAULT_PORT}. With 0, any free one.", int),
    flags.WORKERS,
    flag("--cluster ADDRESS", "Play on this Dask scheduler's workers."),
    flags.SETTINGS,
)
def serve(arena: Arena, **given: Any) -> None:
    with ProgressDisplay() as progress:
        arena.serve(**given, progress=progress)
