"""The process that plays: try-outs and the ladder until the deadline, and then the final.

It reads strangers' uploads, so it is apart from the server, whose pages it must not slow. All its
state is in the home, so it may be ended at any moment and started again.
"""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from arena.errors import ArenaError, Busy, Cancelled, typed_errors
from arena.live.contest import Contest
from arena.live.final import open_runner, play_final
from arena.live.ladder import LiveLadder
from arena.live.sharing import Lane, SharedRunner
from arena.live.tryouts import Tryouts
from arena.live.uploads import MAX_TRIES
from arena.model.live import UNTRIED
from arena.model.match import MatchConfig
from arena.model.progress import CHECKPOINT_SECONDS, Progress, Reporter
from arena.sandbox.priority import pass_on_niceness
from arena.settings import Settings
from arena.store.files import locked
from arena.tournament.same_rules import require_same_rules
from arena.workspace import Workspace

STOP_SECONDS = 15
_MOST_TRY_OUTS = 8
_RETRY_SECONDS = 120
_NICENESS = 5
"""Pages go first. No bot is charged for waiting for a core."""

Kind = Literal["ready", "remark", "result", "state", "trouble", "failure"]


@dataclass(frozen=True)
class Orders:
    home: Path
    named_home: Path | None
    settings_path: Path | None
    settings: Settings
    config: MatchConfig
    workers: int | None
    cluster: str | None


class Player:
    def __init__(self, orders: Orders, connection: Connection) -> None:
        self._orders, self._connection, self._sending = orders, connection, threading.Lock()
        self.progress, self._state = Reporter(self._forward), ""

    def tell(self, kind: Kind, message: object = "") -> None:
        with self._sending, suppress(OSError):
            self._connection.send((kind, message))

    def _forward(self, progress: Progress) -> None:
        if progress.done is None:
            self.tell("remark", progress.message)
        elif self._state.startswith("The final"):
            self._set_state(f"The final: {progress.message}.")

    def _set_state(self, state: str) -> None:
        if state != self._state:
            self._state = state
            self.tell("state", state)

    def _workspace(self) -> Workspace:
        orders = self._orders
        paths = orders.home, orders.named_home, orders.settings_path
        space = Workspace(*paths, self.progress, unsafe=False)
        space.settings = orders.settings  # The file may have changed since the server read it.
        return space

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.progress.checkpoint()
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, CHECKPOINT_SECONDS))
            self.progress.checkpoint()

    def run(self) -> None:
        orders = self._orders
        with self._workspace() as space:
            contest = Contest(space.home, orders.settings, orders.config)
            space.enter_context(locked(contest.uploads))  # An earlier one may still be ending.
            if not (contest.is_closed() and contest.final()):
                self._play_until_closed(contest)
            self.tell("ready")
            self._play_final(contest)

    def _play_until_closed(self, contest: Contest) -> None:
        with self._workspace() as space:
            runner = open_runner(space, self._orders.workers, self._orders.cluster)
            require_same_rules(contest.home, contest.config)
            self.tell("ready")
            shared, tryouts = SharedRunner(runner, self.progress), Tryouts(contest)
            lane = Lane(shared, urgent=False)
            ladder = LiveLadder(
                contest, lane, self._set_state, lambda text: self.tell("trouble", text)
            )
            jobs: list[Callable[[], None]] = [lambda: self._climb(ladder)]
            jobs += [lambda: self._try_out(contest, tryouts, shared)] * min(
                max(2, shared.capacity), _MOST_TRY_OUTS
            )
            try:
                self._run_beside(shared, jobs)
            except BaseException:
                with suppress(ArenaError):
                    ladder.pack_up()
                raise

    def _run_beside(self, shared: SharedRunner, jobs: list[Callable[[], None]]) -> None:
        """The first failure ends them all."""
        with ThreadPoolExecutor(len(jobs)) as threads:
            running: set[Future[None]] = {threads.submit(job) for job in jobs}
            try:
                while running:
                    shared.advance()
                    for ended in [each for each in running if each.done()]:
                        running.remove(ended)
                        ended.result()
            except BaseException:
                self.progress.cancelled = True
                raise

    def _climb(self, ladder: LiveLadder) -> None:
        while (seconds := ladder.step()) is not None:
            self._pause(seconds)
        self._set_state("Uploads are closed. The last of them are being tried out.")

    def _try_out(self, contest: Contest, tryouts: Tryouts, shared: SharedRunner) -> None:
        lane, retry_at = Lane(shared, urgent=True), time.monotonic() + _RETRY_SECONDS
        with self._workspace() as space:
            while True:
                if ticket := tryouts.judge_next(space, lane):
                    if ticket.status == UNTRIED:
                        self.tell("trouble", f"No try-out for {ticket.owner}. {ticket.reason}")
                    continue
                if tryouts.are_done():
                    return
                if time.monotonic() > retry_at:
                    retry_at = time.monotonic() + _RETRY_SECONDS
                    contest.live.try_again(MAX_TRIES)
                self._pause(CHECKPOINT_SECONDS)

    def _play_final(self, contest: Contest) -> None:
        while True:
            self._set_state("The final is being planned.")
            with suppress(Busy), self._workspace() as space:
                final = play_final(space, contest, self._orders.workers, self._orders.cluster)
                break
            self._set_state("The final waits, while another command plays a tournament.")
            self._pause(5)
        self._set_state(f"The contest is over. Its final is tournament {final.id}.")
        report = space.command("report", "report", "--tournament", final.id, with_settings=True)
        self.tell("result", f"The final is over. This writes its results: {report}")


def main() -> None:
    os.nice(_NICENESS)
    pass_on_niceness(os.getpid())
    connection = Connection(int(sys.argv[1]))
    player = Player(connection.recv(), connection)

    def end_with_the_server() -> None:
        with suppress(EOFError, OSError):
            connection.recv()
        player.progress.cancelled = True
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    try:
        with typed_errors(), suppress(Cancelled):
            player.run()
    except ArenaError as error:
        player.tell("failure", str(error))
        sys.exit(1)
    except Exception:
        player.tell("failure", traceback.format_exc())
        sys.exit(1)
