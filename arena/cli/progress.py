"""A running tournament on stderr: live in a terminal, and a line now and then in a log."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from arena.cli.output import console, duration, tell
from arena.model.match import Block, MatchResult
from arena.tournament.run import Run
from arena_protocol.record import seat_label

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_FIRST_LINE_SECONDS, _LONGEST_SILENCE_SECONDS = 2.0, 300.0


class LoggedProgress:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._began, self._matches_before = monotonic(), run.matches_played
        self._next_line = _FIRST_LINE_SECONDS
        self.faults = Counter[int | None]()

    def played(self, block: Block, results: Sequence[MatchResult], *, rated: bool) -> None:
        for spec, played in zip(block.specs, results, strict=True):
            seats = zip(spec.seats, played.seats, strict=True)
            self.faults.update(who.version_id for who, seat in seats if seat.fault)
        self._advance(block, results, rated=rated)

    def _advance(self, block: Block, results: Sequence[MatchResult], *, rated: bool) -> None:
        elapsed = monotonic() - self._began
        if elapsed >= self._next_line:
            self._next_line = elapsed + min(elapsed / 2, _LONGEST_SILENCE_SECONDS)
            tell(self._status()[1])

    def warn(self, text: str) -> None:
        tell(text)

    def _status(self) -> tuple[float, str]:
        """The share that is done, and the same in words."""
        run, plan = self._run, self._run.plan
        rate = (run.matches_played - self._matches_before) / (monotonic() - self._began)
        open_ended = plan.until_settled or plan.passes is None
        total = plan.matches if open_ended else run.matches_scheduled
        shares, lefts = [0.0], []
        if total:
            shares.append(run.matches_played / total)
            lefts += [(total - run.matches_played) / rate] if rate else []
        if plan.seconds:
            shares.append(run.seconds / plan.seconds)
            lefts.append(plan.seconds - run.seconds)
        words = f"{run.matches_played:,}" + (f" of {total:,} matches" if total else " matches")
        if rate:
            words += f", {rate:,.0f} a second" if rate >= 10 else f", {rate * 60:,.0f} a minute"
        if lefts:
            words += f", {'at most ' * plan.until_settled}{duration(max(0, min(lefts)))} left"
        return min(1.0, max(shares)), words


class LiveProgress(LoggedProgress):
    """The table holds this run's matches, rated one by one as they arrive."""

    def __init__(self, run: Run, screen: "Console") -> None:
        from arena_leaderboard.ratings import RunningRatings

        super().__init__(run)
        self._screen = screen
        self._ratings = RunningRatings()
        self._matches, self._wins = Counter[int](), Counter[int]()

    def _advance(self, block: Block, results: Sequence[MatchResult], *, rated: bool) -> None:
        for spec, played in zip(block.specs, results, strict=True):
            if rated and not played.all_faulted:
                ids = [who.version_id or 0 for who in spec.seats]
                ranks = [seat.rank for seat in played.seats]
                self._ratings.update(ids, ranks)
                self._matches.update(ids)
                self._wins.update(id for id, rank in zip(ids, ranks, strict=True) if rank == 1)

    def picture(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        from arena_leaderboard.terminal.leaderboard import RunningRow, running_table

        share, words = self._status()
        width, height = self._screen.size
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(1, share, width=max(10, min(width, 100) - 58)), words)
        rows = [
            RunningRow(
                seat_label(self._run.contenders[id].player),
                *self._ratings.rating(id),
                *(self._matches[id], self._wins[id], self.faults[id]),
            )
            for id in self._run.plan.entrants
        ]
        return Group("", running_table(rows, width=width, height=min(24, height - 4)), "", line)


@contextmanager
def watching(run: Run) -> Iterator[LoggedProgress]:
    screen = console(stderr=True) if sys.stderr.isatty() else None
    if screen is None or screen.is_dumb_terminal:
        yield LoggedProgress(run)
        return
    from rich.live import Live

    progress = LiveProgress(run, screen)
    with Live(
        console=screen,
        get_renderable=progress.picture,
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
    ):
        yield progress
