"""Single key presses from stdin, with the terminal put back as it was afterwards.

The terminal libraries do not fit: blessed and readchar read no keys from a pipe, and prompt_toolkit
splits an escape sequence that it does not know into characters, which the stepper would obey.
"""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

END_OF_INPUT = "end of input"

_KEY = re.compile(rb"\x1b[\[O][0-9;]*[@-~]|.", re.DOTALL)
_UNFINISHED = re.compile(rb"\x1b([\[O][0-9;]{0,16})?")
_SEQUENCE_WAIT_S = 0.05  # A slow link can deliver an arrow key's bytes apart.
_NAMES = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_NAMES |= {"1~": "home", "7~": "home", "4~": "end", "8~": "end", "5~": "page up", "6~": "page down"}


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pending = b""

    def has_more(self) -> bool:
        return bool(self._pending)

    def read(self, timeout: float) -> str | None:
        """A character, a name such as "left", END_OF_INPUT, or None if no key came in time."""
        if not self._pending:
            data = self._receive(timeout)
            if not data:
                return None if data is None else END_OF_INPUT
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
def keyboard() -> Iterator[Keyboard]:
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
