"""`tune`."""

import os
from collections.abc import Sequence
from typing import Any

from rich.console import Console, RenderableType

from arena.api import Arena
from arena.cli import flags
from arena.cli.commands.compare import draw_test, print_comparison, print_first_faults
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay, bar
from arena.cli.screen import print_table
from arena.errors import UsageError
from arena.lab.tune import Tuning
from arena.lab.tune.ranges import value_text
from arena.model.progress import Progress
from arena_protocol.text import plural

_ADVICE = {
    "better": "The gain is confirmed on fresh deals. To enrol the tuned bot:",
    "same": "No gain: on fresh deals the tuned params are as good as the starting ones, within "
    "the margin. To enrol them all the same:",
    "undecided": "No gain is confirmed: the fresh deals could not tell the tuned params from the "
    "starting ones. More --matches or --confirm may. To enrol them all the same:",
    "worse": "No gain: on fresh deals the tuned params are worse. Keep the starting ones.",
}


@command(
    word("bots", "[BOT]", "A name, name@version or path. --resume needs none.", list[str]),
    flag(
        "--range KEY=LO:HI...",
        "A param to tune: k=0.0:1.0 for reals, depth=1:6 for whole numbers, rate=0.001:10:log for "
        "a log scale, style=bold,safe for choices. May be repeated.",
        list[str],
    ),
    flag("--param KEY=VALUE", "A starting value, or a param to hold fixed.", list[str], "params"),
    flag("--matches N", "The budget of the search. Default: 2,000 for each range.", int),
    flag("--against BOT...", "Opponents. Default: its start and the strongest.", list[str]),
    flag("--seats N", "Table size. Default: nearest to 4.", int),
    flag("--confirm N", "The most matches of the confirmation. Default: as --matches.", int),
    flag("--margin PLACES", "For the confirmation, as in compare.", float),
    flag("--resume", "Go on with the last tuning that was interrupted in this folder."),
    flags.FAST,
    *flags.CONFIG,
    flags.SEED,
    flags.WORKERS,
    flag("--cluster ADDRESS", "Play on a Dask cluster."),
    flags.JSON,
    *flags.SANDBOX,
)
def tune(
    arena: Arena,
    json: bool,
    bots: Sequence[str] = (),
    range: Sequence[str] = (),
    against: Sequence[str] = (),
    **given: Any,
) -> None:
    # A flag takes one word, so the rest of `--range A B` and `--against A B` arrive with the bot.
    more = [each for each in bots if range and _is_range(each)]
    names = [each for each in bots if each not in more]
    if len(names) > 1 and not against:
        raise UsageError(
            f"tune takes one bot, not also {names[1]}. Ranges follow --range, and opponents "
            "--against."
        )
    with ProgressDisplay(_draw) as progress:
        result = arena.tune(
            *names[:1],
            range=[*range, *more],
            against=[*against, *names[1:]],
            **given,
            progress=progress,
        )
    print_result(result, json, _print_tuning)
    if not json:
        print_first_faults(arena, result.confirmation)
        print_out()
        print_wrapped(_ADVICE[result.confirmation.verdict])
        if result.confirmation.verdict != "worse":
            print_out(f"  {result.command}")


def _is_range(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return bool(equals) and not {":", "/"} & set(key) and not os.path.lexists(word)


def _draw(progress: Progress, detail: Any, screen: Console) -> RenderableType:
    return (draw_test if detail else bar)(progress, detail, screen)


def _print_tuning(result: Tuning) -> None:
    print_table(
        ("param", ">start", ">tuned", ">effect", "matters"),
        (
            (
                each.param,
                "default" if each.start is None else value_text(each.start),
                value_text(each.tuned),
                f"{each.places:.2f} +/- {each.error:.2f}",
                "yes" if each.matters else "not clearly",
            )
            for each in result.effects
        ),
    )
    faults = f", with {plural(result.faults, 'fault')}" * bool(result.faults)
    print_wrapped(
        "The effect is the places between a param's best and worst values, as the "
        f"{result.matches:,} matches of the search suggest{faults}."
    )
    print_out()
    print_comparison(result.confirmation)
