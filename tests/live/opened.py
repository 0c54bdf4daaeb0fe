"""A contest in this process, with no server."""

import io
import time
from contextlib import contextmanager

from arena.live.contest import Caller, Contest
from arena.live.queue import Uploads
from arena.model.progress import Reporter
from arena.workspace import Workspace

ANN = Caller("ann", "ann", "ann")


def workspace(home, settings=None):
    return Workspace(home, home, settings, Reporter(), unsafe=False)


@contextmanager
def opened(home, settings=None):
    with workspace(home, settings) as space:
        contest = Contest(space.ensure_home(), space.settings, space.config())
        contest.uploads.mkdir(parents=True, exist_ok=True)
        yield contest


def send(contest, name, content):
    uploads = Uploads(contest)
    with uploads.arrivals.file:
        return uploads.accept(ANN, name, io.BytesIO(content), len(content), time.time())
