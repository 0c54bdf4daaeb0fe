"""`serve`. The caller's thread watches the playing process, and others answer requests."""

import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from ipaddress import ip_address
from time import monotonic
from typing import TYPE_CHECKING, NoReturn

import trio

from arena.errors import ArenaError, Busy, missing_extra
from arena.live.contest import Contest
from arena.live.final import begin_serving
from arena.live.invites import local_address, note_address
from arena.live.memory import kept_small
from arena.live.player import Orders
from arena.live.queue import Uploads
from arena.live.supervisor import Supervisor
from arena.model.progress import CHECKPOINT_SECONDS
from arena.sandbox.machine import require_open_files
from arena.store.files import require_writable, sync
from arena.workspace import Workspace

if TYPE_CHECKING:
    from arena.live.web.app import Served

_LOOK_SECONDS, _REFRESH_SECONDS = 0.1, 1.0
_REFRESH_REST = 4
"""The pause after a new ranking, as a multiple of the time that it took."""
_SWITCH_SECONDS = 0.001


def serve(
    space: Workspace, host: str, port: int, workers: int | None, cluster: str | None
) -> NoReturn:
    if not all(map(find_spec, ("starlette", "hypercorn", "python_multipart"))):
        raise missing_extra("`arena serve`", "server")
    from arena.live.web.app import Served
    from arena.live.web.connections import MAX_CONNECTIONS, listen

    space.config()  # Bad settings are refused before a port is taken.
    require_open_files(2 * MAX_CONNECTIONS + 200)  # A large upload is spooled to a file.
    listener = space.enter_context(listen(host, port))
    space.enter_context(kept_small())
    served = Served(*_open(space, workers, cluster))
    _announce(space, served, listener)
    # A thread that draws would otherwise hold up the event loop for 5 ms at each of its steps.
    space.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(_SWITCH_SECONDS)
    stop = threading.Event()
    with ThreadPoolExecutor(3) as threads:
        try:
            jobs = [
                threads.submit(trio.run, _answer_requests, served, listener, stop),
                threads.submit(_keep_fresh, served, stop),
                threads.submit(_keep_troubles, served, stop),
            ]
            while True:
                served.supervisor.listen()
                for job in filter(lambda each: each.done(), jobs):
                    job.result()
        finally:
            stop.set()


def _announce(space: Workspace, served: "Served", listener: socket.socket) -> None:
    contest, remark = served.contest, space.progress.remark
    host, port = listener.getsockname()[:2]
    if contest.settings.path:
        remark(f"Settings are from {contest.settings.path}.")
    if not ip_address(host).is_loopback:
        remark("Warning: this address has no TLS, so others on the network can read the tokens.")
    if last := contest.deadlines().last:
        when = contest.settings.entries.describe(last)
        after = "it" if when == contest.deadline() else f"the last extension, at {when}"
        remark(f"The deadline is {contest.deadline()}. The final follows {after}.")
    else:
        remark("There is no deadline, and so no final. Set one under [entries].")
    if not contest.live.invited():
        remark(f"Nobody is invited yet: {space.command('invite', 'NAME...')}")
    remark(f"For a link to the status page: {space.command('invite', '--organiser')}")
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    was = note_address(contest.home, address)
    if was and contest.live.invited() and not contest.settings.serve.url:
        remark(f"Links that begin with {was} must now begin with {local_address(contest.home)}.")
    remark(f"Serving {contest.title} at {address}", is_result=True)


async def _answer_requests(
    served: "Served", listener: socket.socket, stop: threading.Event
) -> None:
    from arena.live.web.app import build_app
    from arena.live.web.challenge_routes import CHALLENGE_ROUTES
    from arena.live.web.connections import accept
    from arena.live.web.routes import ROUTES

    async with trio.open_nursery() as nursery:
        nursery.start_soon(accept, listener, build_app(served, ROUTES | CHALLENGE_ROUTES))
        while not stop.is_set():
            await trio.sleep(CHECKPOINT_SECONDS)
        nursery.cancel_scope.cancel()


def _keep_fresh(served: "Served", stop: threading.Event) -> None:
    """A first rating cuts a pause short. In a rush of them, fits still take only half the time."""
    pages, seconds, ended, was_early = served.pages, 0.0, monotonic(), False
    while not stop.wait(_LOOK_SECONDS):
        began = monotonic()
        is_early = began < ended + max(_REFRESH_SECONDS, _REFRESH_REST * seconds)
        try:
            if is_early and (began < ended + seconds * was_early or not pages.lacks_a_rating()):
                continue
            pages.refresh()
        except Exception as error:  # The last ranking stays up.
            cause = str(error) if isinstance(error, ArenaError) else traceback.format_exc()
            served.supervisor.note(f"The leaderboard is out of date. {cause}")
            stop.wait(_REFRESH_SECONDS)
        seconds, ended, was_early = monotonic() - began, monotonic(), is_early


def _keep_troubles(served: "Served", stop: threading.Event) -> None:
    """On a thread of its own, since those who note a failure must not wait for the database."""
    is_over = False
    while not is_over:
        is_over = stop.wait(CHECKPOINT_SECONDS)
        served.supervisor.store_troubles(served.contest.live)


def _open(
    space: Workspace, workers: int | None, cluster: str | None
) -> tuple[Contest, Uploads, Supervisor]:
    """All of it ends with the workspace."""
    settings, config = space.settings, space.config()
    space.ensure_home()
    contest = Contest.of(space, config)
    require_writable(contest.home.path / "arena.db")  # Or it would serve a copy that goes stale.
    contest.uploads.mkdir(parents=True, exist_ok=True)
    sync(contest.folder, contest.home.path)
    if not space.enter_context(contest.alone()):
        raise Busy(f"Another `arena serve` is running in {contest.home.path}.")
    begin_serving(contest)
    uploads = Uploads(contest)
    space.enter_context(uploads.arrivals.file)
    uploads.recover()
    paths = space.home_path, space.named_home, space.settings_path
    orders = Orders(*paths, settings, config, workers, cluster, space.insecure)
    supervisor = space.enter_context(Supervisor(orders, space.progress))
    supervisor.wait_until_ready()
    return contest, uploads, supervisor
