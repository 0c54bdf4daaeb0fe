"""`disqualify` and `reinstate`."""

from itertools import groupby
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.tournament.sanctions import Sanction
from arena.tournament.shortfall import TOLERATED_LOSS
from arena_protocol.text import plural

_BOT = word("bot", "BOT", "Its name, for all of its versions.")


@command(
    _BOT,
    flag("--reason TEXT", "For the report. Its owner will read it."),
    flags.TOURNAMENTS,
    flags.SETTINGS,
)
def disqualify(arena: Arena, bot: str, **given: Any) -> None:
    with ProgressDisplay() as progress:
        done = arena.disqualify(bot, **given, progress=progress)
    if done.changed:
        print_out(f"Disqualified {done.bot}. To undo it: {arena._command('reinstate', done.bot)}")
        _print_effect(done, "drops")
    else:
        new_reason = " The reason is new." * bool(given.get("reason", "").strip())
        print_out(f"{done.bot} was already disqualified.{new_reason}")


@command(_BOT, flags.TOURNAMENTS, flags.SETTINGS)
def reinstate(arena: Arena, bot: str, **given: Any) -> None:
    done = arena.reinstate(bot, **given)
    print_out(f"Reinstated {done.bot}." if done.changed else f"{done.bot} is not disqualified.")
    _print_effect(done, "restores")


def _print_effect(done: Sanction, verb: str) -> None:
    detail = done.detail
    if detail.counted is None:
        return
    print_out(f"That {verb} {plural(done.matches, 'match', 'matches')} of {detail.counted}.")
    if detail.live:
        print_out("The live ladder plays more matches where they are needed, under `arena serve`.")
        return
    if not done.short:
        aside = f": none is over {TOLERATED_LOSS:.0%} short" * detail.some_lost
        print_out(f"No bot needs more matches{aside}.")
        return
    print_out(
        f"\n{plural(len(done.short), 'bot needs', 'bots need')} more matches:", multiline=True
    )
    ordered = sorted(done.short, key=lambda each: (each.has, each.due))
    for (has, due), alike in groupby(ordered, lambda each: (each.has, each.due)):
        print_wrapped(f"{has:,} of {due:,}: {', '.join(each.bot for each in alike)}", as_item=True)
    if done.command is None:
        print_wrapped(f"They cannot play yet. {detail.obstacle}")
        return
    print_out("\nThis makes up the difference:", multiline=True)
    print_out(f"  {done.command}")
    if detail.to_count:
        named = " ".join(f"--tournament {number}" for number in detail.to_count)
        print_wrapped(f"Then give `report` and `site` {named}.")
