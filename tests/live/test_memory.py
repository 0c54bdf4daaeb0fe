"""What a server that runs for weeks keeps."""

import gc
import json
import platform
import secrets
import subprocess
import sys
import weakref

import pytest

from arena.live.web import pages as module
from arena.live.web.pages import Cache, Pages
from arena.model.match import Block, MatchResult, MatchSpec, SeatResult
from arena.model.versions import Submission
from arena.tournament.plan import Plan
from arena_leaderboard.ratings import converged
from tests.live.opened import opened

LITTER = """
import gc, threading, time, weakref
import psutil
from arena.live import memory

class Knot:
    pass

def megabytes():
    return psutil.Process().memory_info().rss >> 20

def work():
    pieces = [bytes(range(256)) * 40 for _ in range(3000)]
    kept.append(pieces[-1])  # It pins the top of the heap.
    together.wait()

memory.TIDY_SECONDS, kept, together = 0.01, [], threading.Barrier(4)
gc.disable()
with memory.kept_small():
    before, knot = megabytes(), Knot()
    knot.self, seen = knot, weakref.ref(knot)
    del knot
    threads = [threading.Thread(target=work) for _ in range(4)]
    [each.start() for each in threads], [each.join() for each in threads]
    while seen() or megabytes() > before + 10:
        time.sleep(0.01)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps so much")
def test_cycles_and_the_freed_memory_of_threads_are_given_back():
    subprocess.run([sys.executable, "-c", LITTER], check=True, timeout=60)


def test_a_cache_drops_what_was_used_least_lately(monkeypatch):
    monkeypatch.setattr(module, "_CACHE_BYTES", 30)
    cache = Cache()
    for key in [1, 2, 3, 1, 4, 5]:
        cache.fill(key, lambda: bytes(10))
    assert [key for key in range(6) if cache.get(key)] == [1, 4, 5]


def play(contest, *names):
    """Stores one made-up match, in which they finish in this order."""
    store, seed = contest.home.store, secrets.token_hex(6)
    plan = Plan((), (), (3,), None).dump()
    tournament = store.tournaments.create(
        contest.config, seed, seed_chosen=False, seed_hash="", plan=plan, slots=()
    )
    spec = MatchSpec(seed, b"", tuple(contest.home.contender(store.bots.resolve(x)) for x in names))
    result = MatchResult(b"", b"", tuple(SeatResult(n, None, 0, 0, 0, 0) for n in (1, 2, 3)), 0)
    block = Block(0, contest.config, (spec,))
    store.matches.store_block(tournament, block, [result], rated=True, seconds=0)


def test_a_first_rating_is_noticed_and_the_edition_before_is_freed_at_once(arena):
    with opened(arena.home) as contest:
        play(contest, "random", "miser", "collector")
        pages = Pages(contest)
        pages.top(pages.edition, "head-to-head.html")
        strengths = pages.edition.content.strengths
        before = [weakref.ref(x) for x in (pages.edition, strengths, strengths.ratings)]
        del strengths
        play(contest, "miser", "random", "collector")
        assert not pages.lacks_a_rating()
        play(contest, "random", "miser", "card_counter")
        assert pages.lacks_a_rating()
        gc.collect()  # Jinja's contexts are cycles.
        gc.disable()
        try:
            pages.refresh()
            assert [each() for each in before] == [None] * 3
        finally:
            gc.enable()
        assert len(pages.edition.rows) == 4 and not pages.lacks_a_rating()


def test_a_long_ladder_is_shown_roughly_at_once_and_exactly_when_it_rests(arena, monkeypatch):
    monkeypatch.setattr(converged, "MANY_MATCHES", 1)
    with opened(arena.home) as contest:
        play(contest, "random", "miser", "collector")
        pages = Pages(contest)
        play(contest, "miser", "random", "card_counter")
        exact = arena.json("leaderboard")
        pages.refresh()
        rough = json.loads(pages.edition.json)
        assert rough != exact
        assert [x["mu"] for x in rough] == pytest.approx([x["mu"] for x in exact], abs=0.005)
        pages.refresh()
        edition = pages.edition
        assert json.loads(edition.json) == exact
        pages.refresh()
        assert pages.edition is edition


def test_an_upload_that_has_not_played_costs_no_fit_but_a_retirement_shows(arena):
    with opened(arena.home) as contest:
        play(contest, "random", "miser", "collector")
        pages, bots = Pages(contest), contest.home.store.bots
        before = pages.edition.content.strengths
        bots.enrol(Submission("new", "startups", bots.resolve("random").hash, {}, owner="new"))
        pages.refresh()
        assert pages.edition.content.unrated == ["new@1"]
        assert pages.edition.content.strengths is before
        arena.run("retire", "miser")
        pages.refresh()
        assert len(pages.edition.rows) == 2 and pages.edition.content.strengths is not before
