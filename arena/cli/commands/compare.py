"""`compare`."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console, RenderableType

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import console, print_picture
from arena.errors import UsageError
from arena.lab.compare import Comparison
from arena.model.params import parse_params, split_pairs
from arena.model.progress import Progress
from arena.model.repeats import repeats_warning
from arena_leaderboard.sequential import SequentialTest
from arena_leaderboard.terminal.comparison import comparison_view
from arena_protocol.text import plural


@command(
    word(
        "bots",
        "NEW OLD",
        "Names, name@version or paths. Any bot takes params, as in BOT:k=0.9,depth=2.",
        list[str],
    ),
    flag("--against BOT...", "Opponents. Default: OLD and the strongest enrolled.", list[str]),
    flag("--seats N", "Table size. Default: nearest to 4.", int),
    flag("--margin PLACES", "Closer than this is the same. Default: 0.1, at 3 to 7 seats.", float),
    flag(
        "--matches N",
        "The budget, which counts matches: each deal takes two. Default: 3,000 for each seat.",
        int,
    ),
    flag("--param KEY=VALUE", "For NEW alone. May be repeated.", list[str], "params"),
    flag("--old-param KEY=VALUE", "The same for OLD.", list[str], "old_params"),
    flag("--keep", "Log every match, unrated, for `arena replay`."),
    flags.FAST,
    *flags.CONFIG,
    flags.SEED,
    flags.WORKERS,
    flag("--cluster ADDRESS", "Play on a Dask cluster."),
    flags.JSON,
    *flags.SANDBOX,
)
def compare(
    arena: Arena, bots: list[str], json: bool, against: Sequence[str] = (), **given: Any
) -> None:
    # A flag takes one word, so the rest of `--against A B C` arrives with the other words.
    if len(bots) < 2 or (len(bots) > 2 and not against):
        raise UsageError("compare takes two bots, NEW and OLD.")
    if "old_params" in given:
        split_pairs(given["old_params"], "--old-param")  # So that a refusal names this flag.
        given["old_params"] = parse_params(given["old_params"])
    with ProgressDisplay(draw_test) as progress:
        result = arena.compare(*bots[:2], against=[*against, *bots[2:]], **given, progress=progress)
    print_result(result, json, print_comparison)
    if given["keep"] and not json:
        listing = arena._command("matches", "--last", result.matches)
        print_out(f"Its matches are logged, two for each deal: {listing}")
    if not json:
        print_first_faults(arena, result)


def print_first_faults(arena: Arena, result: Comparison) -> None:
    for side, match in result.first_faults.items():
        print_out(f"First fault of {getattr(result, side)}: {arena._command('replay', match)}")


def draw_test(
    _: Progress, detail: tuple[SequentialTest, str, str], screen: Console
) -> RenderableType:
    test, new, old = detail
    return comparison_view(test, new=new, old=old, width=screen.width)


def print_comparison(result: Comparison) -> None:
    new, old, places, faults = result.new, result.old, result.mean_place, result.faults
    print_picture(comparison_view(result.detail, new=new, old=old, width=console().width))
    print_out(f"Mean place: {new} {places['new']:.2f}, {old} {places['old']:.2f}")
    print_out(f"Opponents: {', '.join(result.opponents)}, at {result.seats} seats")
    print_out(
        f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}, "
        f"opponents {faults['opponents']:,}"
    )
    print_out(
        f"Margin: {result.margin:g} places. Budget: {result.matches:,} of "
        f"{plural(result.budget, 'match', 'matches')} used. Nothing was rated."
    )
    if result.repeated:
        doubt = "the verdict may hold only for these few lines of play"
        print_wrapped(f"Warning: {repeats_warning(result.repeated, result.matches, doubt)}")
