"""What is kept of uploads that were not taken and of failures, going back, and aliases."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from starlette.requests import Request

from arena import Arena
from arena.live import queue
from arena.live.contest import Caller, Refusal, TooMany
from arena.live.queue import QUICK_RETURNS, RETURN_SECONDS, Uploads
from arena.live.views import Accounts
from arena.live.web import routes
from tests.live.opened import ANN, opened, send
from tests.live.web.serving import invite

BOB = Caller("bob", "bob", "bob")


@pytest.fixture
def contest(bare):
    invite(bare, "ann", "bob")
    with opened(bare.home, bare.write("arena.toml", "[serve]\nuploads_per_hour = 2")) as contest:
        yield contest


@pytest.fixture
def uploads(contest):
    uploads = Uploads(contest)
    with uploads.arrivals.file:
        yield uploads


def test_a_flood_of_refusals_is_bounded_and_costs_nobody_a_line_or_an_upload(
    contest, uploads, monkeypatch
):
    monkeypatch.setattr(queue, "NOT_TAKEN_KEPT", 3)
    send(contest, "first.py", b"#")
    uploads.remember(BOB, "big.zip", uploads.too_large())
    for number in range(5):
        uploads.remember(ANN, f"../{number}.py", Refusal("Too late."))
    uploads.remember(ANN, "5.py", OSError("/private/path"))
    send(contest, "second.py", b"#")
    own = Accounts(contest).uploads(ANN, "", 20)
    assert [each.file for each in own] == ["second.py", "5.py", "4.py", "3.py", "first.py"]
    assert "private" not in own[1].reason and own[2].reason == "Too late."
    with Arena(contest.home.path) as api:
        rows = [(x.owner, x.entry, x.status, x.reason) for x in api.uploads() if x.entry]
        assert len(api.uploads(owner="bob")) == 2  # Bob also has no bot.
    assert rows == [
        ("bob", "big.zip", "turned away", str(uploads.too_large())),
        ("ann", "3.py", "turned away", "Too late."),
        ("ann", "4.py", "turned away", "Too late."),
        ("ann", "5.py", "failed", "/private/path"),
    ]


def test_failures_are_bounded_counted_and_paged(contest):
    contest.live.add_troubles([(n, f"cause {n}") for n in range(9)] + [(20, "cause 8")] * 30, 7)
    query, seen = "?", []
    while query:
        request = Request({"type": "http", "query_string": query[1:].encode()})
        page = routes._paged(request, "failures", 3, contest.live.failures)
        assert bool(page.newer) == bool(seen)
        query, seen = page.older, [*seen, *page.rows]
    assert seen == [(20, "cause 8", 31), *((n, f"cause {n}", 1) for n in range(7, 1, -1))]


def test_going_back_is_never_locked_out_and_cannot_flood(bare, contest, uploads, monkeypatch):
    def judged(ticket):
        contest.live.update(replace(ticket, status="restored"))

    with Arena(bare.home) as api:
        api.submit(bare.write("bot.py"), name="ann", owner="ann", no_check=True)
    clock = SimpleNamespace(time=lambda: now)
    now = time.time() + 1
    monkeypatch.setattr(queue, "time", clock)
    waiting = [send(contest, "bot.py", b"#") for _ in range(2)]  # Both limits are reached.
    returns = [uploads.go_back(ANN, "1") for _ in range(2)]
    with pytest.raises(TooMany, match="2 earlier versions waiting"):
        uploads.go_back(ANN, "1")
    for ticket in waiting + returns:
        judged(ticket)
    with pytest.raises(TooMany, match="2 uploads an hour"):
        uploads.expect(ANN)
    now += RETURN_SECONDS
    for _ in range(QUICK_RETURNS - 2):
        judged(uploads.go_back(ANN, "1"))
    for _ in range(2):
        with pytest.raises(TooMany, match="gone back") as refusal:
            uploads.go_back(ANN, "1")
        now += refusal.value.seconds
        assert refusal.value.seconds <= RETURN_SECONDS
        judged(uploads.go_back(ANN, "1"))
    # Any upload can be undone at once.
    contest.live.add(replace(waiting[0], id="one more", received=now + 1, status="updated"))
    now += 2
    assert uploads.go_back(ANN, "1").back_to == 1


def test_an_alias_is_no_spelling_of_a_rival_and_the_refusal_is_always_the_same(bare):
    roster = "name,id,email,alias\nZoë O'Neil,s4711,zon@example.edu,Comet\nAnn Lee,s1,,\n"
    with Arena(bare.home) as api:
        owners = [each.owner for each in api.invite(roster=bare.write("roster.csv", roster))]
    (owner,) = (each for each in owners if "Zo" not in each and "4711" not in each)
    ann, said = Caller(owner.casefold(), owner), set()
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "ZoeONeil")
    with opened(bare.home) as contest:
        for wish in ("ZOË ONEIL", "zoe\u0308_oneil", "ONeil Zoe", wide, "S4711", "zon", "comet"):
            with pytest.raises(Refusal) as refusal:
                Accounts(contest).choose_alias(ann, wish)
            said.add(str(refusal.value))
        assert said == {"That alias is not available. Choose another."}
        for wish in ("Ann Lee", "Zoe fan club"):
            Accounts(contest).choose_alias(ann, wish)
            assert contest.live.wished_aliases()[ann.key] == wish
