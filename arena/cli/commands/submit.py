"""`submit`."""

import os
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.progress import ProgressDisplay


@command(
    word("paths", "PATH...", "A script, folder, zip or sample:NAME."),
    flag("--name NAME", "Default: the file's or folder's name."),
    flag("--entry PATH", "The script to start, in a folder or zip."),
    flag("--owner OWNER", "One owner's bots never meet."),
    flag("-m --message TEXT", "What changed."),
    flags.PARAMS,
    flag("--no-check", "Skip the try-out."),
    flag("--replace", "Take over a sample's or another owner's name."),
    flag("--to URL", "Send it to a live contest instead, with the token in ARENA_TOKEN."),
    *flags.CONFIG,
    *flags.SANDBOX,
)
def submit(arena: Arena, paths: list[str], **given: Any) -> None:
    if "to" in given:
        from arena.live.client import find_token  # Few need it, and urllib is slow to load.

        os.environ["ARENA_TOKEN"] = find_token()
    with ProgressDisplay() as progress:
        arena.submit(*paths, **given, progress=progress)
