"""A program in a real pseudo-terminal, with the screen that a person would see.

with Terminal([sys.executable, "-m", "arena", "replay", "--step"]) as terminal:
    terminal.wait_for("move 0 of")
    terminal.send(RIGHT)
    terminal.wait_for("move 1 of")
"""

import os
import re
import termios
import time

import pexpect
import pyte

UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
HOME, END, CTRL_C, CTRL_D = "\x1b[H", "\x1b[F", "\x03", "\x04"

_PATIENCE_S = 60
_QUIET_S = 0.03
_OVERRIDES = ("COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE")


class Terminal:
    def __init__(self, command, *, columns=80, rows=24, env=None, cwd=None):
        self.screen = pyte.Screen(columns, rows)
        self.output = b""
        """Every byte so far, escape sequences included."""
        self._stream = pyte.ByteStream(self.screen)
        inherited = {key: value for key, value in os.environ.items() if key not in _OVERRIDES}
        settings = {"TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"}
        self.child = pexpect.spawn(
            str(command[0]),
            [str(word) for word in command[1:]],
            dimensions=(rows, columns),
            env=inherited | settings | (env or {}),
            cwd=cwd,
        )
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.close(force=True)

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines)

    def send(self, keys):
        self.child.send(keys)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def wait_for(self, wanted):
        """Read until the screen holds a text or compiled pattern, or passes a test. Return it."""
        if isinstance(wanted, str):
            wanted = re.compile(re.escape(wanted))
        shows = wanted if callable(wanted) else wanted.search
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            alive = self._read()
            if shows(text := self.text):
                return text
            assert alive, f"the program ended without showing {wanted}:\n{text}"
            assert time.monotonic() < deadline, f"the screen never showed {wanted}:\n{text}"

    def wait_for_exit(self):
        """Read to the end of the output. Return the exit status, or minus the fatal signal."""
        deadline = time.monotonic() + _PATIENCE_S
        while self._read():
            assert time.monotonic() < deadline, f"the program did not end:\n{self.text}"
        self.child.wait()
        return -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus

    def is_restored(self):
        """Whether typing echoes, lines are edited, the cursor shows and the main screen is back."""
        wanted = termios.ECHO | termios.ICANON | termios.ISIG
        return (
            termios.tcgetattr(self.child.child_fd)[3] & wanted == wanted
            and not self.screen.cursor.hidden
            and self.output.count(b"\x1b[?1049h") == self.output.count(b"\x1b[?1049l")
        )

    def _read(self):
        """Take in output until it pauses. False once there can be no more."""
        try:
            while True:
                data = self.child.read_nonblocking(65_536, _QUIET_S)
                self.output += data
                self._stream.feed(data)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
