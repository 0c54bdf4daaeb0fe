"""A replay on the full screen, one move at a time."""

import os
import re
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.control import Control
from rich.rule import Rule
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from arena_leaderboard.terminal.playhead import Playhead
from arena_leaderboard.terminal.replay import print_replay
from arena_leaderboard.text import Encodable, flowed, glossary
from arena_leaderboard.watching import ONLY_CHAPTER
from arena_protocol.games.base import OBSERVER
from arena_protocol.record import Record

_END_OF_INPUT = "end of input"

_KEY = re.compile(rb"\x1b[\[O][0-9;]*[@-~]|.", re.DOTALL)
_UNFINISHED = re.compile(rb"\x1b([\[O][0-9;]{0,16})?")
_SEQUENCE_WAIT_S = 0.05  # A slow link can deliver an arrow key's bytes apart.
_NAMES = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_NAMES |= {"1~": "home", "7~": "home", "4~": "end", "8~": "end", "5~": "page up", "6~": "page down"}
Line = list[Segment]

_INTERRUPTS = ("\x03", "\x04", _END_OF_INPUT)
_POLL_S = 0.1  # How soon a resize shows, and the grain of autoplay.
_MAX_WIDTH = 100
_KEYS = [
    ("b n [ ]", "Back and on by a move, as the arrows do, or by a chapter."),
    (": g G f", "Go to a move or a chapter, the start, the end, the next fault."),
    ("space + -", "Play or pause, faster, slower."),
    ("s 0 1 l", "See as the next seat, or as that seat. The next lens, if any."),
]


class Keyboard:
    """Single key presses from stdin.

    The terminal libraries do not fit: blessed and readchar read no keys from a pipe, and
    prompt_toolkit splits an unknown escape sequence into characters, which the stepper would obey.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pending = b""

    def has_more(self) -> bool:
        return bool(self._pending)

    def read(self, timeout: float) -> str | None:
        """A character, a name such as "left", _END_OF_INPUT, or None if no key came in time."""
        if not self._pending:
            data = self._receive(timeout)
            if not data:
                return None if data is None else _END_OF_INPUT
            self._pending = data
        while _UNFINISHED.fullmatch(self._pending) and (data := self._receive(_SEQUENCE_WAIT_S)):
            self._pending += data
        key = next(_KEY.finditer(self._pending))[0].decode("latin-1")
        self._pending = self._pending[len(key) :]
        return _NAMES.get(key[2:], key)

    def _receive(self, timeout: float) -> bytes | None:
        try:
            ready, _, _ = select.select([self._descriptor], [], [], timeout)
            return os.read(self._descriptor, 1024) if ready else None
        except OSError:  # The terminal hung up.
            return b""


@contextmanager
def _keyboard() -> Iterator[Keyboard]:
    """The terminal is put back as it was afterwards."""
    descriptor = sys.stdin.fileno()
    if not os.isatty(descriptor):
        yield Keyboard(descriptor)
        return
    saved, changed = termios.tcgetattr(descriptor), termios.tcgetattr(descriptor)
    # Without ISIG, Ctrl-C arrives as a key, and Ctrl-Z cannot strand the shell in our screen.
    changed[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.ISIG)
    changed[tty.CC][termios.VMIN], changed[tty.CC][termios.VTIME] = 1, 0
    try:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, changed)
        yield Keyboard(descriptor)
    finally:
        with suppress(termios.error):  # A terminal that hung up needs no restoring.
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, saved)


def step_through(
    console: Console,
    record: Record,
    *,
    seat: int = OBSERVER,
    lens: str | None = None,
    move: int | None = None,
) -> None:
    """Show the match until the person quits. With no screen to draw on, print it whole."""
    if not console.is_terminal or console.is_dumb_terminal:
        print_replay(console, record, seat=seat, lens=lens, move=move)
        return
    playhead = Playhead(record, seat, lens)
    if move is not None:
        playhead.index = playhead.story.before(move)
    with _keyboard() as keys, console.screen() as screen, _resizes() as resizes:
        stale = True
        moved_at = time.monotonic()
        while True:
            if (stale or resizes) and not keys.has_more():
                stale = False
                resizes.clear()
                with console:  # One write, over the last page: `update` alone would scroll.
                    console.control(Control.home())
                    screen.update(Page(playhead))
            key = keys.read(_POLL_S)
            if key in _INTERRUPTS or (key in ("q", "Q") and playhead.typed is None):
                return
            if key is not None:
                playhead.press(key)
            elif playhead.playing and time.monotonic() - moved_at >= playhead.pause_s:
                playhead.advance()
            else:
                continue
            stale, moved_at = True, time.monotonic()


@contextmanager
def _resizes() -> Iterator[list[int]]:
    """Gains an entry at each resize. Comparing sizes would miss a quick one there and back."""
    seen: list[int] = []
    previous = signal.signal(signal.SIGWINCH, lambda number, _: seen.append(number))
    try:
        yield seen
    finally:
        signal.signal(signal.SIGWINCH, previous)


class Page:
    """One screen: a title, a timeline, the table, the latest moves and the keys."""

    def __init__(self, playhead: Playhead) -> None:
        self._playhead = playhead

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        playhead, ascii_only = self._playhead, options.ascii_only
        width, height = min(options.max_width, _MAX_WIDTH), options.height or console.height
        inner = options.update(width=width, height=None)

        def lines(*pictures: RenderableType) -> list[Line]:
            return [
                line
                for picture in pictures
                for line in console.render_lines(Encodable(picture), inner, pad=False)
            ]

        top = lines(self._title(width), self._timeline(width, ascii_only))
        legend = lines(*self._legend(width, ascii_only))
        room = max(height - len(top) - len(legend) - 1, 1)
        picture = lines(self._help() if playhead.helping else playhead.story.picture(playhead.step))
        caption = lines(*playhead.step.caption(width))

        # The move always shows. Scrolling uncovers the rest of the table, then of the move.
        caption_room = max(room - len(picture), min(len(caption), max(room // 3, 1)))
        hidden = max(len(picture) + len(caption) - room, 0)
        scroll = playhead.scroll = min(playhead.scroll, hidden)
        upper = picture[scroll : scroll + room - caption_room]
        lower = caption[max(scroll - len(picture), 0) :][: room - len(upper)]
        earlier = lines(*self._earlier(room - len(upper) - len(lower), width))
        body = [
            *upper,
            *lines(_divider(scroll, hidden - scroll, ascii_only)),
            *(list(Segment.apply_style(line, post_style=Style(dim=True))) for line in earlier),
            *lower,
        ]
        for line in [*top, *body, *[[]] * (room + 1 - len(body)), *legend]:
            yield from line
            yield Segment.line()

    def _help(self) -> RenderableType:
        story = self._playhead.story
        terms = story.drawing.terms(story.audience)
        return Group(glossary(terms), Text(), glossary(_KEYS)) if terms else glossary(_KEYS)

    def _title(self, width: int) -> Text:
        story, step = self._playhead.story, self._playhead.step
        parts = [step.chapter] * (step.chapter != ONLY_CHAPTER)
        parts.append(f"move {min(step.number, story.moves)} of {story.moves}")
        if self._playhead.playing:
            parts.append("playing (+/- speed)")
        if len(story.drawing.lenses) > 1:
            parts.append(f"{story.audience.lens} lens")
        if story.seat == OBSERVER:
            parts.append("seeing all")
        else:
            parts.append(f"as seat {story.seat}, {story.audience.names[story.seat]}")
        title = Text(" " + " | ".join(parts), "bold reverse", no_wrap=True, overflow="crop")
        spare = width - title.cell_len
        title.append(f"{story.title} ".rjust(spare) if spare > len(story.title) + 2 else "")
        title.truncate(width, overflow="crop", pad=True)
        return title

    def _timeline(self, width: int, ascii_only: bool) -> Text:
        playhead = self._playhead
        past, future, chapter, here = "=-|O" if ascii_only else "━─┼●"

        def column(index: int) -> int:
            return index * (width - 1) // (len(playhead.story.steps) - 1)

        now = column(playhead.index)
        cells = [(past, "cyan")] * now + [(future, "dim")] * (width - now)
        for start in playhead.chapter_starts():
            cells[column(start)] = (chapter, cells[column(start)][1])
        for fault in playhead.faults():
            cells[column(fault)] = ("!", "bold red")
        cells[now] = (here, "bold cyan")
        return Text.assemble(*cells)

    def _earlier(self, room: int, width: int) -> list[Text]:
        """As many whole moves before this one as there is room for."""
        lines: list[Text] = []
        for step in reversed(self._playhead.story.steps[: self._playhead.index]):
            caption = step.caption(width)
            if len(lines) + len(caption) > room:
                break
            lines[:0] = caption
        return lines

    def _legend(self, width: int, ascii_only: bool) -> list[Text]:
        playhead = self._playhead
        if playhead.typed is not None:
            prompt = f"Go to ({playhead.destinations()}): "
            return [Text.assemble((prompt, "bold cyan"), playhead.typed, (" ", "reverse"))]
        if playhead.problem:
            return [Text(playhead.problem, "bold red")]
        if playhead.helping:
            return [Text("Any other key goes back. j and k scroll.", "bold cyan")]
        chapter = playhead.story.steps[0].chapter
        keys = {
            "b/n" if ascii_only else "←→": "move",
            "[]": chapter.partition(" ")[0].lower() if chapter != ONLY_CHAPTER else "",
            ":": "go to",
            "space": "pause" if playhead.playing else "play",
            "s": "seat",
            "l": "lens" if len(playhead.story.drawing.lenses) > 1 else "",
            "f": "fault" if playhead.faults() else "",
            "?": "help",
            "q": "quit",
        }
        return flowed(((key, meaning) for key, meaning in keys.items() if meaning), width)


def _divider(above: int, below: int, ascii_only: bool) -> Rule:
    up, down = ("k", "j") if ascii_only else ("↑", "↓")
    hints = [f"{up} {above} more"] * bool(above) + [f"{down} {below} more"] * bool(below)
    title = Text("  ".join(hints), "not dim bold cyan")
    return Rule(title, characters="-" if ascii_only else "─", align="right", style="dim")
