import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from arena import Arena
from arena.errors import Cancelled
from arena.live.contest import Caller, Contest
from arena.live.queue import Tryouts, Uploads
from arena.model.progress import Reporter
from arena.store.live import Live
from arena.workspace import Workspace


def workspace(home):
    return Workspace(home, home, None, Reporter(), unsafe=False)


@pytest.fixture
def contest(tmp_path):
    with Arena(tmp_path / "home") as arena:
        arena.invite("ann")
    with workspace(tmp_path / "home") as space:
        contest = Contest(space.ensure_home(), space.settings, space.config())
        contest.uploads.mkdir(parents=True)
        yield contest


def send(contest, name, content):
    uploads, ann = Uploads(contest), Caller("ann", "ann", "ann")
    with uploads.arrivals.file:
        return uploads.accept(ann, name, io.BytesIO(content), len(content), time.time())


def test_a_verdict_stands_though_another_thread_had_read_the_upload_as_waiting(
    contest, monkeypatch
):
    sent, tryouts = send(contest, "bot.zip", b"PK\3\4 broken"), Tryouts(contest)
    judging, read, judged = (threading.Event() for _ in range(3))
    with_status, update = Live.with_status, Live.update

    def update_once_it_is_read(live, ticket):
        judging.set()
        assert read.wait(30)
        update(live, ticket)

    def dawdle_after_reading(live, *arguments):
        found = with_status(live, *arguments)
        if judging.is_set():
            read.set()
            judged.wait(1)
        return found

    def judge():
        with workspace(contest.home.path) as space:
            ticket = tryouts.judge_next(space, space.pool(1))
        judged.set()
        return ticket

    monkeypatch.setattr(Live, "update", update_once_it_is_read)
    monkeypatch.setattr(Live, "with_status", dawdle_after_reading)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(judge)
        assert judging.wait(30)
        assert judge() is None
    stored = contest.live.ticket("ann", sent.id)
    assert stored == first.result() and stored.status == "refused", stored.reason


def test_an_upload_keeps_waiting_when_its_try_out_is_stopped(contest):
    sent = send(contest, "bot.py", b"import arena_protocol\n")
    with workspace(contest.home.path) as space, suppress(Cancelled):
        pool = space.pool(1)
        space.progress.cancelled = True
        Tryouts(contest).judge_next(space, pool)
    ticket = contest.live.ticket("ann", sent.id)
    assert (ticket.status, ticket.tries) == ("waiting", 1)
