"""`bots` and `retire`."""

from typing import Any

from arena.api import Arena
from arena.bots.listing import BotRow
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result
from arena.cli.screen import console, print_picture, print_table
from arena.model.params import describe_params
from arena.model.values import Rows
from arena.tournament.bot_details import BotDetails
from arena.wording import moment
from arena_leaderboard.terminal.profile import profile_view
from arena_protocol.text import plural


@command(word("names", "BOT...", "An enrolled bot."), flag("--game GAME", "From this game only."))
def retire(arena: Arena, names: list[str], **given: Any) -> None:
    for name in dict.fromkeys(row.bot for row in arena.retire(*names, **given)):
        print_out(f"Retired {name}. Its results stay; submitting it again brings it back.")


@command(
    word("name", "[NAME]", "Show this one bot in full."),
    flags.GAME,
    flags.LADDER,
    flag("--owner WHO", "Only theirs: an owner, or a person's name, id or email."),
    flag("--all", "Retired bots too."),
    flags.JSON,
)
def bots(arena: Arena, json: bool, name: str | None = None, **given: Any) -> None:
    if name is not None:
        print_result(arena.bots(name, **given), json, _print_bot)
        return
    rows = arena.bots(**given)
    print_result(rows, json, _print_bots)
    given["all"] = True
    if not json and (hidden := len(arena.bots(**given)) - len(rows)):
        print_out(f"--all also lists {plural(hidden, 'retired bot')}.")


def _print_bots(rows: Rows[BotRow]) -> None:
    def notes(row: BotRow) -> str:
        marks = [mark for mark in ("sample", "retired", "disqualified") if getattr(row, mark)]
        return ", ".join(filter(None, [*marks, describe_params(row.params), row.message]))

    print_table(
        ("bot", ">version", "game", "owner", "submitted", "notes"),
        ((r.bot, r.version, r.game, r.owner or "", moment(r.created), notes(r)) for r in rows),
    )


def _print_bot(bot: BotDetails) -> None:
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
