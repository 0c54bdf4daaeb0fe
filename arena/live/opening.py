"""Opens a home for a live contest, and starts what plays in it."""

import fcntl
import os

from arena.errors import Busy
from arena.live.contest import Contest
from arena.live.player import Orders
from arena.live.supervisor import Supervisor
from arena.live.uploads import Uploads
from arena.store.files import sync
from arena.workspace import Workspace


def open_contest(
    space: Workspace, workers: int | None, cluster: str | None
) -> tuple[Contest, Uploads, Supervisor]:
    """All of it ends with the workspace."""
    settings, config = space.settings, space.config()
    contest = Contest(space.ensure_home(), settings, config)
    contest.uploads.mkdir(parents=True, exist_ok=True)
    sync(contest.folder, contest.home.path)
    descriptor = os.open(contest.folder, os.O_RDONLY)
    space.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Busy(f"Another `arena serve` is running in {contest.home.path}.") from None
    uploads = Uploads(contest)
    space.enter_context(uploads.arrivals.file)
    uploads.recover()
    paths = space.home_path, space.named_home, space.settings_path
    orders = Orders(*paths, settings, config, workers, cluster)
    supervisor = space.enter_context(Supervisor(orders, space.progress))
    supervisor.wait_until_ready()
    return contest, uploads, supervisor
