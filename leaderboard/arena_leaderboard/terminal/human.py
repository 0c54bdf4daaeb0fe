"""A person in a seat: shows each decision, and reads the move from stdin."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.text import Text

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.games.plain import PlainPicture
from arena_leaderboard.terminal.replay import ranks_table
from arena_leaderboard.text import Encodable, counted_lines, glossary
from arena_protocol.games.base import Data, IllegalAction, find_action
from arena_protocol.text import printable

_RECAP_LINES = 4  # Repeated by the menu when a tall table has pushed the news off the screen.
_LEAST_MENU_LINES = 3
_PIPED_LINES = 100
_HELP = (
    "Type a move's number, or enough of its words or their first letters to pick it out. "
    "Words that fit several moves list those. An action in JSON works too. "
    "? explains the table, and q leaves the match."
)


class PlayerLeft(Exception):
    """The person quit, or their input ended."""


class Menu:
    """The legal moves: shown a page at a time, and picked by number or by words."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = entries
        # Where the moves are called 1, 2 and 5, typing 5 must not mean the fifth.
        self._numeric = len(set(entries)) == len(entries) and all(map(_is_number, entries))
        self._keys = entries if self._numeric else [str(n + 1) for n in range(len(entries))]
        self._unshown: Sequence[int] = []

    @property
    def span(self) -> str:
        return "-".join(dict.fromkeys([min(self._keys, key=int), max(self._keys, key=int)]))

    @property
    def more(self) -> int:
        """The entries that the pages so far have left out."""
        return len(self._unshown)

    def first_page(self, width: int, height: int, only: Sequence[int] = ()) -> list[Text]:
        self._unshown = only or range(len(self.entries))
        return self.next_page(width, height)

    def next_page(self, width: int, height: int) -> list[Text]:
        """An entry to a line if they all fit, and otherwise several."""
        lines = [
            Text.assemble((f"{self._keys[at]:>3}", "bold cyan"), f"  {self.entries[at]}")
            for at in self._unshown[: height + 1]
        ]
        count = len(lines)
        if self._numeric or _height(lines, width) > height:
            pairs = ((self._keys[at], self._label(at)) for at in self._unshown)
            lines, count = [], 0
            for line, entries in counted_lines(pairs, width):
                if lines and _height([*lines, line], width) > height:
                    break
                lines.append(line)
                count += entries
        self._unshown = self._unshown[count:]
        return lines

    def _label(self, at: int) -> str:
        return "" if self._numeric else self.entries[at]

    def find(self, typed: str) -> list[int]:
        """The entries that fit best."""
        if _is_number(number := typed.rstrip(".")):
            return [at for at, key in enumerate(self._keys) if key == number]
        parts, menu = _words(typed), [_words(entry) for entry in self.entries]
        # Closest reading first: the very text, all of its words, some words, their beginnings.
        readings: list[Callable[[int], bool]] = [lambda at: self.entries[at] == typed]
        if parts:
            readings += [
                lambda at: menu[at] == parts,
                lambda at: set(parts) <= set(menu[at]),
                lambda at: all(any(word.startswith(part) for word in menu[at]) for part in parts),
            ]
        found = ([at for at in range(len(menu)) if fits(at)] for fits in readings)
        return next(filter(None, found), [])


class HumanSeat:
    def __init__(self, console: Console, game: str, audience: Audience) -> None:
        self._console = console
        self._drawing = load_drawing(game)
        self._audience = audience
        self._helped = False
        self._view: Data | None = None

    def choose(
        self, message: dict[str, Any], check: Callable[[object], object] | None = None
    ) -> Data:
        """Answer an `act` message.

        `check` judges an action typed as JSON, by raising IllegalAction. Without it, such an
        action must be one of the listed ones.
        """
        view, legal = message["view"], message["legal"]
        menu = Menu([self._drawing.describe(action, view, self._audience) for action in legal])
        if not self._helped:
            self._helped = True
            self._show(Text(_HELP, "dim"))
        self._show_decision(message["events"], view, menu)
        while True:
            line = self._ask(menu)
            try:
                if not line.startswith("{"):
                    if (index := self._pick(line, menu)) is None:
                        continue
                    action: Data = legal[index]
                elif check is None:
                    action = find_action(_parse(line), legal)
                else:
                    check(action := _parse(line))
            except IllegalAction as error:
                self._show(Text(printable(str(error)), "red"))
            else:
                return action

    def finish(self, message: dict[str, Any], view: Data) -> None:
        """Show an `end` message, with this seat's last view."""
        self._narrate(message["events"], view)
        report = self._drawing.report(view, self._audience)
        self._show(report, Text(), ranks_table(message["ranks"], self._audience, {}))

    @property
    def _height(self) -> int:
        """The lines above the prompt."""
        return self._console.height - 1 if self._console.is_terminal else _PIPED_LINES

    def _show_decision(self, events: Sequence[Data], view: Data, menu: Menu) -> None:
        """The last of the news, the table and the menu share one screen."""
        news, table = self._narrate(events, view), self._drawing.table(view, self._audience)
        if isinstance(table, PlainPicture):
            table = replace(table, above_a_prompt=True)
        self._show(table)
        room = self._height - len(self._console.render_lines(table))
        if room < _LEAST_MENU_LINES:
            self._show(*(Text(line, "dim") for line in news[-_RECAP_LINES:]))
        elif len(menu.entries) + len(news) < room:
            self._show(Text())
        else:
            room -= min(len(news), room // 4)
        self._show(*menu.first_page(self._console.width, max(room, _LEAST_MENU_LINES)))

    def _pick(self, line: str, menu: Menu) -> int | None:
        """The move that a line means. Otherwise it shows what may help."""
        width, height = self._console.width, max(self._height - 1, 1)
        if line.casefold() in ("?", "help") and line not in menu.entries:
            terms = self._drawing.terms(self._audience)
            self._show(*[glossary(terms)] * bool(terms), Text(_HELP, "dim"))
            room = height - len(terms) - len(_HELP) // width
            self._show(*menu.first_page(width, max(room, _LEAST_MENU_LINES)))
        elif not line:
            self._show(*(menu.next_page if menu.more else menu.first_page)(width, height))
        elif len(found := menu.find(line)) == 1:
            return found[0]
        elif found:
            self._show(Text(f"That fits {len(found):,} moves. Type a number, or more words."))
            self._show(*menu.first_page(width, height, found))
        else:
            raise IllegalAction("That is none of the moves. Type a number, or Enter to see them.")
        return None

    def _narrate(self, events: Sequence[Data], view: Data) -> list[str]:
        """Show the events, and return the sentences among them."""
        stroke = "-" if self._console.options.ascii_only else "─"
        self._show(Rule(characters=stroke, style="dim"))
        sentences = []
        events, self._view = self._drawing.retell(events, self._view, view), view
        for event in events:
            scene = self._drawing.scene(event, self._audience)
            if scene is None:
                lines = self._drawing.narrate(event, self._audience)
                self._show(*map(Text, lines))
                sentences += lines
            else:
                self._show(scene, Text())
        return sentences

    def _show(self, *pictures: RenderableType) -> None:
        for picture in pictures:
            self._console.print(Encodable(picture))

    def _ask(self, menu: Menu) -> str:
        more = f", Enter for {menu.more:,} more" * bool(menu.more)
        self._console.print(Text(f"Your move ({menu.span}{more}, ? or q): ", "bold"), end="")
        try:
            line = sys.stdin.readline() if sys.stdin else ""
        except UnicodeDecodeError:
            line = "\ufffd"
        except OSError:  # The terminal hung up.
            line = ""
        typed = line.strip()
        if not line or not sys.stdin.isatty():
            self._show(Text(printable(typed[:200])))  # No terminal has echoed it.
        if not line or (typed.casefold() in ("q", "quit") and typed not in menu.entries):
            raise PlayerLeft
        return typed


def _parse(line: str) -> Data:
    try:
        action: Data = json.loads(line)
    except RecursionError:
        raise IllegalAction("That JSON is nested too deeply.") from None
    except ValueError as error:
        raise IllegalAction(f"That is not JSON: {error}.") from None
    return action


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]{1,18}", text))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _height(lines: Sequence[Text], width: int) -> int:
    return sum(-(-line.cell_len // width) for line in lines)
