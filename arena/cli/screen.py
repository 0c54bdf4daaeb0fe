"""What is drawn with rich: pictures, tables, and progress."""

import sys
from collections.abc import Callable, Iterable, Sequence
from time import monotonic
from typing import Any, Self

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from arena.cli.output import print_err, print_out
from arena.model.progress import Display, Progress
from arena_leaderboard.text import Encodable
from arena_protocol.text import printable

_FIRST_LINE_SECONDS, _LONGEST_SILENCE_SECONDS = 2.0, 300.0

Draw = Callable[[Progress, Any, Console], RenderableType]


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_picture(picture: RenderableType) -> None:
    console().print(Encodable(picture))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A plain table. A heading that starts with > is aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        right = heading.startswith(">")
        table.add_column(heading.lstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    print_picture(table)


def bar(progress: Progress, share: float | None, screen: Console) -> RenderableType:
    if share is None:
        share = (progress.done or 0) / (progress.total or 1)
    line = Table.grid(padding=(0, 1))
    line.add_row(
        ProgressBar(1, share, width=max(10, min(screen.width, 100) - 58)), progress.message
    )
    return line


class ProgressDisplay(Display):
    """On stderr: a line now and then in a log, or in a terminal what `draw` makes of a count."""

    def __init__(self, draw: Draw = bar, *, json: bool = False) -> None:
        """With `json`, stdout is kept free for that."""
        self._draw, self._screen, self._json = draw, console(stderr=True), json
        self._live: Live | None = None
        self._began, self._next_line = monotonic(), _FIRST_LINE_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()

    def show(self, progress: Progress, detail: Any) -> None:
        if progress.done is None:
            self._erase()
            (print_out if detail and not self._json else print_err)(progress.message)
        elif sys.stderr.isatty() and not self._screen.is_dumb_terminal:
            self._update(self._draw(progress, detail, self._screen))
        elif (elapsed := monotonic() - self._began) >= self._next_line:
            self._next_line = elapsed + min(elapsed / 2, _LONGEST_SILENCE_SECONDS)
            print_err(progress.message)

    def _update(self, picture: RenderableType) -> None:
        if self._live is None:
            self._live = Live(picture, console=self._screen, transient=True, redirect_stdout=False)
            self._live.start(refresh=True)
        self._live.update(picture)

    def _erase(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
