"""Where a stepped replay stands, and what each key does to it. No I/O."""

import re
from bisect import bisect_left, bisect_right

from arena_leaderboard.terminal.replay import Step, Story
from arena_leaderboard.watching import audience_for
from arena_protocol.games.base import OBSERVER
from arena_protocol.record import Record

_PAUSES_S = (2.0, 1.0, 0.5, 0.25, 0.1)
_SCENE_PAUSES = 4  # A settlement takes longer to read than a move.
_MAX_TYPED = 16


class Playhead:
    def __init__(self, record: Record, seat: int, lens: str | None) -> None:
        self.story = Story(record, seat, audience_for(record, lens))
        self.index = 0
        self.scroll = 0
        self.playing = False
        self.typed: str | None = None  # Where to go, while the person is typing it.
        self.problem = ""  # Why the last jump went nowhere.
        self.helping = False
        self._speed = 2
        self._table_scroll = 0

    @property
    def step(self) -> Step:
        return self.story.steps[self.index]

    @property
    def pause_s(self) -> float:
        """How long autoplay stays on this step."""
        return _PAUSES_S[self._speed] * (1 if self.step.scene is None else _SCENE_PAUSES)

    def advance(self) -> None:
        """One step of autoplay, which stops at a fault and at the end."""
        self._go(self.index + 1)
        self.playing = self.index < len(self.story.steps) - 1 and not self.step.has_fault

    def press(self, key: str) -> None:
        self.problem = ""
        if self.typed is not None:
            self._type(self.typed, key)
        elif self.helping and key not in ("down", "j", "up", "k"):
            self.helping, self.scroll = False, 0
        elif key == "?":
            self.helping, self.scroll, self.playing = True, 0, False
        elif (target := self._target(key)) is not None:
            self._go(target)
            self.playing = False
        elif key == ":":
            self.typed, self.playing = "", False
        elif key in ("down", "j"):
            self.scroll += 1
        elif key in ("up", "k"):
            self.scroll = max(0, self.scroll - 1)
        elif key == " ":
            self.playing = not self.playing
        elif key in ("+", "="):
            self._speed = min(self._speed + 1, len(_PAUSES_S) - 1)
        elif key == "-":
            self._speed = max(self._speed - 1, 0)
        else:
            self._switch(key)

    def _target(self, key: str) -> int | None:
        steps, here = self.story.steps, self.index
        if key in ("right", "n", "\n"):
            return here + 1
        if key in ("left", "b"):
            return here - 1
        if key in ("home", "g"):
            return 0
        if key in ("end", "G"):
            return len(steps) - 1
        if key in ("]", "page down"):
            return next((start for start in self.chapter_starts() if start > here), here)
        if key in ("[", "page up"):
            return max((start for start in self.chapter_starts() if start < here), default=0)
        if key == "f" and (faults := self.faults()):
            return next((index for index in faults if index > here), faults[0])
        return None

    def _type(self, typed: str, key: str) -> None:
        if key in ("\n", "\r", "\x1b"):
            self.typed = None
            if key != "\x1b" and typed.strip():
                self._jump(typed.strip().casefold())
        elif key in ("\x7f", "\b"):
            self.typed = typed[:-1]
        elif re.fullmatch("[ -~]", key):
            self.typed = (typed + key)[:_MAX_TYPED]

    def _jump(self, typed: str) -> None:
        """To "120", "round 2" or "fault". A word may be cut short, as in "r2"."""
        steps, moves = self.story.steps, self.story.moves
        word, digits = re.sub(r"[\d\s]+$", "", typed), "".join(re.findall(r"\d+$", typed))
        if digits and "move".startswith(word):
            if int(digits) <= moves:
                self._go(self._index_of(int(digits)))
            else:
                self.problem = f"This match has moves 0 to {moves}, not {digits}."
            return
        for start in self.chapter_starts():
            name, _, number = steps[start].chapter.casefold().partition(" ")
            if name.startswith(word) and number == digits:
                self._go(start)
                return
        if "fault".startswith(typed):
            self.press("f")
            self.problem = "" if self.faults() else "This match has no fault."
        else:
            self.problem = f"This match has no {typed!r}. Try {self.destinations()}."

    def destinations(self) -> str:
        chapters = [self.story.steps[start].chapter.lower() for start in self.chapter_starts()]
        places = [f"0 to {self.story.moves}", *chapters[-2:], *["fault"] * bool(self.faults())]
        return ", ".join(places)

    def _index_of(self, number: int, part: int = 0) -> int:
        """Seats see different steps, so this may be the last step before that move."""
        numbers = [step.number for step in self.story.steps]
        return min(bisect_left(numbers, number) + part, bisect_right(numbers, number) - 1)

    def chapter_starts(self) -> list[int]:
        chapters = [step.chapter for step in self.story.steps]
        return [i for i, chapter in enumerate(chapters) if i == 0 or chapter != chapters[i - 1]]

    def faults(self) -> list[int]:
        return [index for index, step in enumerate(self.story.steps) if step.has_fault]

    def _go(self, index: int) -> None:
        # A tall table keeps its place from move to move, so that one can watch its lower half.
        if self.step.scene is None:
            self._table_scroll = self.scroll
        self.index = max(0, min(index, len(self.story.steps) - 1))
        self.scroll = self._table_scroll if self.step.scene is None else 0

    def _switch(self, key: str) -> None:
        story = self.story
        seat, lens, players = story.seat, story.audience.lens, len(story.audience.names)
        if key == "s":
            seat = seat + 1 if seat + 1 < players else OBSERVER
        elif key in map(str, range(players)):
            seat = int(key)
        elif key == "l":
            lenses = story.drawing.lenses
            lens = lenses[(lenses.index(lens) + 1) % len(lenses)]
        else:
            return
        number = self.step.number
        part = sum(step.number == number for step in story.steps[: self.index])
        self.story = Story(story.record, seat, audience_for(story.record, lens))
        self.index = self._index_of(number, part)
