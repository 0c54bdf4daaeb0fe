"""The process that plays: try-outs and the ladder until the deadline, and then the final.

It reads strangers' uploads, so it is apart from the server, whose pages it must not slow. All its
state is in the home, so it may be ended at any moment and started again.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from arena.bots.build import AT_ONCE
from arena.bots.tryout import baseline
from arena.errors import ArenaError, Busy, HostError, InvalidInput, ModelStopped, NotFound
from arena.live.challenges.playing import play_challenges
from arena.live.contest import Contest
from arena.live.final import open_runner, play_final, question
from arena.live.forecast import Forecast, Forecaster
from arena.live.ladder import LiveLadder
from arena.live.queue import MAX_TRIES, Tryouts
from arena.live.workers import Lane, SharedRunner
from arena.model.live import UNTRIED, WAITING
from arena.model.match import MatchConfig
from arena.model.progress import CHECKPOINT_SECONDS, Progress, Reporter
from arena.play.models.desk import Account
from arena.play.pool import usable_cores
from arena.settings import Settings
from arena.store.files import locked
from arena.store.snapshots import SnapshotStore
from arena.tournament.start import require_same_rules
from arena.workspace import Workspace

STOP_SECONDS = 15
_MOST_TRY_OUTS = 8
_RETRY_SECONDS = 120
_WATCH_SECONDS = 1
_KEEPING = threading.Lock()
_FORECAST_SECONDS, _FORECAST_REST = 5, 30
"""The least pause after a forecast, and that as a multiple of the time that it took."""


Kind = Literal["ready", "remark", "result", "state", "forecast", "question", "trouble", "failure"]


@dataclass(frozen=True)
class Orders:
    home: Path
    named_home: Path | None
    settings_path: Path | None
    settings: Settings
    config: MatchConfig
    workers: int | None
    cluster: str | None
    insecure: bool
    began: float = field(default_factory=time.time)
    """It names this run of the server, whose caps on calls outlast a playing process."""


class _Quiet(Reporter):
    """Says nothing, and stops with another."""

    def __init__(self, other: Reporter) -> None:
        super().__init__()
        self._other = other

    def checkpoint(self) -> None:
        self._other.checkpoint()


class Player:
    def __init__(self, orders: Orders, connection: Connection) -> None:
        self._orders, self._connection, self._sending = orders, connection, threading.Lock()
        self.progress, self._state = Reporter(self._forward), ""
        self._said: dict[Kind, str] = {}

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

    def _workspace(self, progress: Reporter | None = None) -> Workspace:
        orders = self._orders
        paths = orders.home, orders.named_home, orders.settings_path
        space = Workspace(*paths, progress or self.progress, unsafe=False, insecure=orders.insecure)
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
            contest = Contest.of(space, orders.config)
            space.enter_context(locked(contest.uploads))  # An earlier one may still be ending.
            has_begun = contest.final() is not None
            while True:
                stamp, has_more = contest.stamp(), _has_more_to_play(contest)
                self._say_once("question", question(contest))  # It covers whatever reopened it.
                if has_more or not has_begun:
                    self._play_until_closed(contest)
                    has_begun = True
                    continue
                self.tell("ready")
                try:
                    self._conclude(contest)
                except Busy:
                    self._set_state("The final waits, while another command plays a tournament.")
                    self._pause(5)
                    continue
                # The clock may be corrected, an extension given, a bot imported or a choice made.
                # What stood in the final's way may also be mended outside the database.
                retry_at = time.monotonic() + _RETRY_SECONDS
                while contest.stamp() == stamp and time.monotonic() < retry_at:
                    self._pause(_WATCH_SECONDS)

    def _say_once(self, kind: Kind, message: str) -> None:
        if message and message != self._said.get(kind):
            self.tell(kind, message)
        self._said[kind] = message

    def _play_until_closed(self, contest: Contest) -> None:
        with self._workspace() as space:
            space.account = Account(f"server {self._orders.began}", allowances=True)
            contest = replace(contest, purse=space.account.name)
            runner = open_runner(space, self._orders.workers, self._orders.cluster)
            require_same_rules(contest.home, contest.config)
            self.tell("ready")
            shared, tryouts = SharedRunner(runner, self.progress), Tryouts(contest)
            lane = Lane(shared, "ladder")
            ladder = LiveLadder(
                contest, lane, self._set_state, lambda text: self.tell("trouble", text)
            )
            jobs: list[Callable[[], None]] = [lambda: self._climb(ladder)]
            jobs += (partial(job, contest, shared) for job in (self._challenge, self._foresee))
            quick = min(max(2, shared.capacity), _MOST_TRY_OUTS)
            jobs += (
                partial(self._try_out, contest, tryouts, shared, builds)
                for builds in [False] * quick + [True] * AT_ONCE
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

    def _challenge(self, contest: Contest, shared: SharedRunner) -> None:
        with self._workspace() as space:
            play_challenges(space, contest, shared, lambda text: self.tell("trouble", text))

    def _foresee(self, contest: Contest, shared: SharedRunner) -> None:
        """Keeps the status page's forecast up to date, and repeats it when it has changed much."""
        if contest.deadlines().last is None:
            return
        said: Forecast | None = None
        with self._workspace(_Quiet(self.progress)) as space:
            _keep_baseline(space, contest)
            forecaster, due = Forecaster(space, contest, Lane(shared, "try-out")), 0.0
            while not contest.is_closed():
                if (began := time.monotonic()) >= due:
                    cpu = time.thread_time()
                    cores = shared.capacity if self._orders.cluster else len(usable_cores())
                    with suppress(HostError):  # The ladder meets that too, and reports it.
                        now = forecaster.forecast(min(cores, shared.capacity))
                        self.tell("forecast", now.text if now else "")
                        if now and (not said or now.differs_from(said)):
                            said = now
                            for line in now.text.splitlines():
                                self.tell("remark", line)
                    rest = _FORECAST_REST * (time.thread_time() - cpu)
                    due = began + max(_FORECAST_SECONDS, rest)
                self._pause(CHECKPOINT_SECONDS * 5)
        self.tell("forecast")

    def _try_out(
        self, contest: Contest, tryouts: Tryouts, shared: SharedRunner, builds: bool
    ) -> None:
        lane, retry_at = Lane(shared, "try-out"), time.monotonic() + _RETRY_SECONDS
        with self._workspace() as space:
            _keep_baseline(space, contest)
            while True:
                if ticket := tryouts.judge_next(space, lane, builds=builds):
                    if ticket.status == UNTRIED:
                        self.tell("trouble", f"No try-out for {ticket.owner}. {ticket.reason}")
                    continue
                if tryouts.are_done():
                    return
                if time.monotonic() > retry_at:
                    retry_at = time.monotonic() + _RETRY_SECONDS
                    contest.live.try_again(MAX_TRIES)
                self._pause(CHECKPOINT_SECONDS)

    def _conclude(self, contest: Contest) -> None:
        """Plays the final, unless it needs the organiser first."""
        final = contest.final()
        if question(contest):
            self._set_state("The final waits for the organiser's choice.")
            return
        with self._workspace() as space:
            space.account = Account(f"final {self._orders.began}", allowances=False)
            if not (final and final.finished):
                self._set_state("The final is being planned.")
                try:
                    final = play_final(space, contest, self._orders.workers, self._orders.cluster)
                except (InvalidInput, NotFound) as error:  # Starting again would not help.
                    self._set_state("There is no final yet, because it cannot be played.")
                    self._say_once("trouble", f"The final cannot be played. {error}")
                    return
                except ModelStopped as error:
                    self._set_state("The final waits for a language model.")
                    self._say_once("trouble", f"The final waits, and tries again. {error}")
                    return
            self._set_state(f"The contest is over. Its final is tournament {final.id}.")
            report = space.command("report", "report", "--tournament", final.id, with_settings=True)
        self._say_once("result", f"The final is over. This writes its results: {report}")


def _keep_baseline(space: Workspace, contest: Contest) -> None:
    """In the home, since a cleaner of the temporary folder removes what is some days old."""
    with _KEEPING:
        space.baseline = baseline(SnapshotStore(contest.folder / "guests"))


def _has_more_to_play(contest: Contest) -> bool:
    """Before the final: uploads to come or to try out, or a ladder to bring to its end."""
    is_waiting = bool(contest.live.with_status(WAITING, 1))
    return not contest.is_closed() or is_waiting or any(x.live for x in contest.tournaments())
