"""Who gets the next free worker."""

from collections import Counter

import pytest

from arena.errors import HostFailure
from arena.live.workers import Lane, SharedRunner
from arena.model.match import Block, Contender, MatchSpec
from arena.model.progress import Reporter
from arena.model.versions import Enrolment, Timing
from tests.live.virtual import VirtualWorkers, named_seconds


def bot(name, code=None):
    return Contender({"bot": name, "version": 1, "hash": code or name, "params": {}}, None)


def block(who, *ids):
    return Block(0, None, tuple(MatchSpec(id, b"", (who,)) for id in ids))


def sharing(capacity, *known):
    workers = VirtualWorkers(capacity)
    shared = SharedRunner(workers, Reporter())
    for each in known:
        timing = Timing(0, 1000 * named_seconds(each.player))
        shared.costs.expect([Enrolment(each, "startups", False, timing)])
    return workers, shared


def play(shared, workers, matches):
    while len(workers.log) < matches:
        shared.advance()
    return [spec.id for _, _, spec in workers.log]


def test_a_try_out_waits_for_one_match_and_a_block_ends_whole():
    workers, shared = sharing(1)
    ladder, tryouts = Lane(shared, "ladder"), Lane(shared, "try-out")
    ladder.submit(block(bot("a"), "a", "b", "c"))
    ladder.submit(block(bot("a"), "fails", "d"))
    shared.advance()
    tryouts.submit(block(bot("b"), "try"))
    assert play(shared, workers, 6) == ["a", "try", "b", "c", "fails", "d"]
    assert len(tryouts.collect()[0][1]) == 1 and len(ladder.collect()[0][1]) == 3
    assert isinstance(ladder.collect()[0][1], HostFailure)


@pytest.mark.parametrize("capacity", [2, 4])
@pytest.mark.parametrize("is_known", [True, False])
def test_a_slow_bot_never_holds_every_worker(capacity, is_known):
    slow = bot("slow 20")
    workers, shared = sharing(capacity, *[slow] * is_known)
    for work in ("ladder", "challenge"):
        Lane(shared, work).submit(block(slow, *[work] * 8))
    play(shared, workers, capacity + 1)
    Lane(shared, "try-out").submit(block(bot("slow 20", "its next upload"), "again"))
    shared.advance()
    shared.costs.relate("draft 20", "slow 20")
    Lane(shared, "challenge").submit(block(bot("draft 20"), "draft"))
    shared.advance()
    arrival = workers.now
    Lane(shared, "try-out").submit(block(bot("newcomer"), "new"))
    play(shared, workers, 19)
    assert [start for start, _, spec in workers.log if spec.id == "new"] == [arrival]
    slow_ones = [(start, end) for start, end, spec in workers.log if spec.id != "new"]
    at_once = (sum(start <= now < end for start, end in slow_ones) for now, _ in slow_ones)
    assert max(at_once) == capacity - 1


def test_challenges_share_by_time_and_leave_the_ladder_its_turn():
    workers, shared = sharing(1)
    Lane(shared, "ladder").submit(block(bot("a"), *["ladder"] * 200))
    for name in ("light 0.1", "heavy 0.9"):
        Lane(shared, "challenge").submit(block(bot(name), *[name] * 200))
    assert Counter(play(shared, workers, 80)) == {"ladder": 20, "light 0.1": 50, "heavy 0.9": 10}


def test_a_first_challenge_goes_before_a_busy_entrants_but_only_for_a_minute():
    workers, shared = sharing(1)
    for name, earlier in ("busy 0.9", 3000), ("first 0.9", 0):
        Lane(shared, "challenge", earlier).submit(block(bot(name), *[name] * 200))
    order = play(shared, workers, 80)
    assert order[:60] == ["first 0.9"] * 60 and order[60:].count("busy 0.9") == 10


@pytest.mark.parametrize(("capacity", "most"), [(1, 104), (2, 4)])
def test_quick_matches_do_not_keep_a_slow_one_out_for_ever(capacity, most):
    workers, shared = sharing(capacity, slow := bot("slow 20"))
    ladder = Lane(shared, "ladder")
    ladder.submit(block(bot("a"), *["quick"] * 200))
    ladder.submit(block(slow, "slow"))
    Lane(shared, "challenge").submit(block(bot("b"), *["challenge"] * 200))
    assert "slow" in play(shared, workers, most)


def test_a_closed_lane_plays_no_more():
    workers, shared = sharing(1)
    lane = Lane(shared, "challenge")
    lane.submit(block(bot("a"), "a", "b"))
    shared.advance()
    lane.close()
    Lane(shared, "ladder").submit(block(bot("a"), "c"))
    assert play(shared, workers, 2) == ["a", "c"]
