import io
import threading
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from arena.errors import Cancelled
from arena.live.queue import Tryouts
from arena.store.live import Live
from tests.live.opened import opened, send, workspace
from tests.live.web.serving import invite


@pytest.fixture
def contest(arena):
    invite(arena, "ann")
    with opened(arena.home) as contest:
        yield contest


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
            judged.wait(0.3)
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


def test_a_small_bot_toml_that_would_cost_much_is_stored_unread_and_then_refused(contest):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bot.py", "")
        archive.writestr("bot.toml", "a." * 12_000 + "a = 1")
    tracemalloc.start()
    try:
        assert send(contest, "bot.zip", packed.getvalue()).status == "waiting"
        with workspace(contest.home.path) as space:
            ticket = Tryouts(contest).judge_next(space, space.pool(1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ticket.status == "refused" and "bot.toml" in ticket.reason
    assert peak < 30 * 2**20
