"""`new`, `diff` and `checkout`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.style import Style

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_indented, print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import console
from arena.errors import UsageError
from arena.lab.new import SUFFIXES
from arena.model.params import describe_params
from arena.wording import moment
from arena_protocol.games import load_game
from arena_protocol.text import plural, printable

_STYLES = {"file": "bold", "hunk": "cyan", "added": "green", "removed": "red", "context": ""}


@command(
    word("path", "PATH", "A .py file, or a folder.", Path),
    flags.GAME,
    flag("--lang python|js|c", "Default: by PATH's ending, or python."),
    flags.SETTINGS,
)
def new(arena: Arena, path: Path, **given: Any) -> None:
    bot = arena.new(path, **given)
    title = load_game(bot.game).title
    if len(bot.files) == 1:
        print_wrapped(f"Wrote {bot.files[0]}, a {title} bot that works as it is.")
    else:
        own = bot.path / f"bot{SUFFIXES[bot.lang]}"
        print_wrapped(f"Wrote a {title} bot in {bot.path}/. The file to edit is {own}.")
    print_out("\nNext:", multiline=True)
    width = max(map(len, bot.detail))
    for step, purpose in bot.detail.items():
        print_indented(f"{step:{width}}  # {purpose}" if width <= 40 else step)


@command(
    word(
        "bots",
        "[OLD] NEW",
        "Names, name@version or paths. Default OLD: the version before.",
        list[str],
    )
)
def diff(arena: Arena, bots: Sequence[str] = ()) -> None:
    if len(bots) not in (1, 2):
        raise UsageError("diff takes one bot or two.")
    with ProgressDisplay() as progress:
        old, new, lines = arena.diff(*bots, progress=progress).detail
    width = max(len(old.label), len(new.label))
    for side in (old, new):
        version = side.version
        facts = f"{moment(version.created)}  {version.message}" if version else "not submitted"
        print_out(f"{side.label:{width}}  {facts}".rstrip())
    if old.version and new.version:
        before, after = (describe_params(each.params) for each in (old.version, new.version))
        if before != after:
            print_out(f"Params: {before or 'none'} -> {after or 'none'}")
    print_out()
    if old.snapshot.hash == new.snapshot.hash:
        print_out("The files are the same.")
    screen = console()
    coloured = screen.color_system is not None and not screen.no_color
    for role, line in lines:
        text = "\t".join(map(printable, line.split("\t")))
        print(Style.parse(_STYLES[role]).render(text) if coloured else text)


@command(
    word("bot", "BOT", "A name or name@version."),
    word("folder", "DIR", "A new or empty folder.", Path),
)
def checkout(arena: Arena, bot: str, folder: Path) -> None:
    copy = arena.checkout(bot, folder)
    print_wrapped(
        f"Wrote {copy.bot}@{copy.version} to {folder} ({plural(len(copy.files), 'file')})."
    )
    print_out("To enrol it as your own:" if copy.detail else "To make it current again:")
    print_out(f"  {copy.command}")
