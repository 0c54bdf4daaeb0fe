"""Keeps the playing process running, and remembers what the organiser should hear."""

import os
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self

from arena.errors import ArenaError, Cancelled, HostError, typed_errors
from arena.live import player
from arena.live.memory import kept_small
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.play.child import start_child
from arena.sandbox.machine import pass_on_niceness
from arena.store.live import Live
from arena.wording import storable

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 300.0
TROUBLES_KEPT = 1000
_NO_WAY_ROUND = "\n`serve` has no such flag: it runs uploads only in the sandbox."
_NICENESS = 5
"""Pages go first. No bot is charged for waiting for a core."""


class Supervisor:
    def __init__(self, orders: player.Orders, progress: Reporter) -> None:
        self._orders, self._progress = orders, progress
        self.state, self.forecast = "Starting.", ""
        self.troubles = deque[tuple[float, str]](maxlen=TROUBLES_KEPT)
        """Those that are not stored yet: a full disk may be what they are about."""
        self._is_ready, self._failure = False, ""
        self._pause = _FIRST_PAUSE_SECONDS
        self._restart_at: float | None = None
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        try:
            self._process.wait(player.STOP_SECONDS + 1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        # A session of its own, so that its niceness counts against the server.
        self._process, self._connection = start_child(__name__, own_session=True)
        self._started = time.monotonic()
        self._failure, self._restart_at = "", None
        with suppress(OSError):  # `listen` reports the loss.
            self._connection.send(self._orders)

    def wait_until_ready(self) -> None:
        """Refuses if the first start fails, as it does where the sandbox does not hold."""
        while not self._is_ready:
            self.listen()

    def note(self, trouble: str) -> None:
        """From any thread."""
        self.troubles.append((time.time(), storable(trouble)))

    def store_troubles(self, live: Live) -> None:
        if noted := self.troubles.copy():
            with suppress(ArenaError, OSError):  # They wait for the next try.
                live.add_troubles(noted, TROUBLES_KEPT)
                for _ in noted:
                    self.troubles.popleft()

    def listen(self) -> None:
        """Waits a moment for news, and acts on it."""
        self._progress.checkpoint()
        if self._connection.closed:
            time.sleep(CHECKPOINT_SECONDS)
            if self._restart_at and time.monotonic() >= self._restart_at:
                self._start()
        elif self._connection.poll(CHECKPOINT_SECONDS):
            try:
                kind, message = self._connection.recv()
            except (EOFError, OSError):
                self._ended()
            else:
                self._hear(kind, message)

    def _hear(self, kind: player.Kind, message: str) -> None:
        match kind:
            case "ready":
                self._is_ready = True
            case "state":
                self.state = message
            case "forecast":
                self.forecast = message
            case "failure":
                self._failure = message
            case "trouble":
                self.note(message)
                self._progress.remark(f"Warning: {message}")
            case "question":  # The status page shows it for as long as it is open.
                for line in f"Warning: {message}".splitlines():
                    self._progress.remark(line)
            case "remark" | "result":
                self._progress.remark(message, is_result=kind == "result")

    def _ended(self) -> None:
        self._connection.close()
        if not (status := self._process.wait()):
            return
        cause = self._failure or f"The playing process ended with status {status}."
        if not self._is_ready:
            raise HostError(cause + _NO_WAY_ROUND * ("--unsafe-no-sandbox" in cause))
        if time.monotonic() - self._started > _LONGEST_PAUSE_SECONDS:
            self._pause = _FIRST_PAUSE_SECONDS
        self.state = "Stopped by a failure, and about to start again."
        self._hear("trouble", f"{cause} Play starts again in {self._pause:.0f} s.")
        self._restart_at = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)


def main(connection: Connection) -> None:
    """The playing process."""
    os.nice(_NICENESS)
    pass_on_niceness(os.getpid())
    playing = player.Player(connection.recv(), connection)

    def end_with_the_server() -> None:
        with suppress(EOFError, OSError):
            connection.recv()
        playing.progress.cancelled = True
        time.sleep(player.STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    try:
        with typed_errors(), suppress(Cancelled), kept_small():
            playing.run()
    except Exception as error:
        is_ours = isinstance(error, ArenaError)
        playing.tell("failure", str(error) if is_ours else traceback.format_exc())
        sys.exit(1)
