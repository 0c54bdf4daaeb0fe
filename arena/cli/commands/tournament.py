"""`tournament`."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Console, Group, RenderableType

from arena.api import Arena
from arena.cli import flags
from arena.cli.commands.leaderboard import print_leaderboard
from arena.cli.flags import command, flag, word
from arena.cli.output import print_err, print_out, print_result
from arena.cli.progress import ProgressDisplay, bar
from arena.cli.screen import print_table
from arena.model.progress import Progress
from arena.tournament.run import Step
from arena.tournament.start import Unfinished
from arena.wording import duration
from arena_leaderboard.ratings.running import RunningRatings
from arena_leaderboard.terminal.leaderboard import RunningRow, running_table
from arena_protocol.text import plural

if TYPE_CHECKING:
    from arena.tournament.estimate import Estimate


@command(
    word("bots", "[BOT...]", "Default: every enrolled bot."),
    flag("--seats N", "Table size, or a range such as 3-7. Default: nearest to 4."),
    flag("--repeats N", "Play each table N times in every rotation of its seats.", int),
    flag("--time 8h", "Stop at a balanced point after this long."),
    flag("--matches N", "Play at most this many.", int),
    flag("--until-settled", "Keep playing where ranks are in doubt."),
    flag("--gauntlet BOT", "Only tables with this bot. By default, until it has caught up."),
    flag("--no-reference", "Skip the settings' reference tables."),
    flag("--reference-only BLOCKS", "Play only so many reference tables for each bot.", int),
    flag("--cluster ADDRESS", "Play on this Dask scheduler's workers."),
    flag("--dry-run", "Say what would be played, and for how long."),
    flag("--resume", "Continue an unfinished one."),
    *flags.CONFIG,
    flags.SEED,
    flags.WORKERS,
    flags.JSON,
    *flags.SANDBOX,
)
def tournament(arena: Arena, json: bool, bots: Sequence[str] = (), **given: Any) -> None:
    if "cluster" in given:
        warnings.simplefilter("ignore")  # Dask's. The arena says the same in its own words.
    try:
        with ProgressDisplay(_LiveTable().draw) as progress:
            result = arena.tournament(*bots, **given, progress=progress)
    except Unfinished as error:
        print_result(error._leaderboard, json, print_leaderboard)
        raise
    if given["dry_run"]:
        print_result(result, json, _print_estimate)
    else:
        print_err()
        print_result(result, json, print_leaderboard)


class _LiveTable:
    """This run's matches, rated one by one as they arrive."""

    def __init__(self) -> None:
        self._ratings = RunningRatings()
        self._matches, self._wins, self._draws = Counter[int](), Counter[int](), Counter[int]()

    def draw(self, progress: Progress, step: Step, screen: Console) -> RenderableType:
        for spec, result in step.rated:
            ids = [who.version_id or 0 for who in spec.seats]
            ranks = [seat.rank for seat in result.seats]
            self._ratings.update(ids, ranks)
            self._matches.update(ids)
            self._wins.update(id for id, rank in zip(ids, ranks, strict=True) if rank == 1)
            self._draws.update(ids if ranks == [1, 1] else ())
        rows = [
            RunningRow(
                step.run.contenders[id].label,
                *self._ratings.rating(id),
                *(self._matches[id], self._wins[id], step.run.faults[id]),
                draws=self._draws[id] if step.run.plan.sizes == (2,) else None,
            )
            for id in step.run.plan.entrants
        ]
        table = running_table(rows, width=screen.width, height=min(24, screen.height - 4))
        return Group("", table, "", bar(progress, step.share, screen))


def _print_estimate(found: "Estimate") -> None:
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
    print_err("This was a dry run: nothing was stored.")
