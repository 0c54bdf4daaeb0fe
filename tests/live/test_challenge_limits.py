"""What a challenge costs, and how much of it is kept."""

import io
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from arena.live.challenges.allowance import cost
from arena.live.challenges.desk import KEPT, Desk, Draft, folder_of
from arena.live.contest import NotAllowed, TooMany, Unknown
from arena.live.queue import Uploads
from tests.live.opened import ANN, opened
from tests.live.web.serving import settings


def match(**milliseconds):
    spec = SimpleNamespace(seats=[SimpleNamespace(label=name) for name in milliseconds])
    return spec, SimpleNamespace(seats=[SimpleNamespace(used_ms=x) for x in milliseconds.values()])


def test_a_slow_rival_costs_no_more_than_the_entrants_own_bots():
    deal = zip(
        match(new=300, slow=9000, quick=10), match(old=100, slow=9000, quick=10), strict=True
    )
    assert cost(*deal, {"new", "old"}) == pytest.approx((18.42, 0.4 + 2 * 0.2 + 0.02))


@pytest.fixture
def desk_with(arena):
    def desk_with(**serve):
        path = arena.write("arena.toml", settings(**serve))
        contest = stack.enter_context(opened(arena.home, path))
        uploads = Uploads(contest)
        stack.enter_context(uploads.arrivals.file)
        return Desk(contest, uploads), contest

    with ExitStack() as stack:
        yield desk_with


def finished(desk, size=10, ranking=()):
    challenge = desk.accept(ANN, Draft("bot.py", io.BytesIO(b"#" * size), size), [], ranking)
    desk.stop(ANN, challenge.id)
    return challenge


@pytest.mark.parametrize("size, kept", [(10, KEPT), (400_000, 2)])
def test_only_the_last_drafts_are_kept_and_all_count_for_the_hour(desk_with, size, kept):
    desk, contest = desk_with(storage_mb=1, uploads_per_hour=KEPT + 2)
    ids = [finished(desk, size).id for _ in range(KEPT + 2)]
    assert {each.name for each in folder_of(contest).iterdir()} == set(ids[-kept:])
    assert [each.id for each in desk.latest(ANN, {})] == ids[: -KEPT - 1 : -1]
    with pytest.raises(Unknown, match="no longer kept"):
        desk.with_draft(ANN, ids[0])
    with pytest.raises(TooMany, match="12 challenges an hour"):
        finished(desk)
    assert desk.submit(ANN, desk.with_draft(ANN, ids[-1])).size == size


def test_making_a_draft_live_is_no_way_round_the_upload_limit_or_a_sanction(desk_with, arena):
    desk, _ = desk_with(uploads_per_hour=1)
    challenge = finished(desk)
    desk.submit(ANN, challenge)
    with pytest.raises(TooMany, match="1 upload an hour"):
        desk.submit(ANN, challenge)
    arena.sql("UPDATE bot SET owner = 'ann', disqualified = 'Copied.' WHERE name = 'miser'")
    with pytest.raises(NotAllowed, match="disqualified"):
        desk.submit(ANN, challenge)


def test_old_rows_go_after_their_day(desk_with, arena):
    desk, _ = desk_with()
    for _ in range(KEPT + 3):
        finished(desk)
    arena.sql("UPDATE challenge SET received = received - 86401")
    finished(desk)
    assert arena.sql("SELECT count(*) FROM challenge") == [(KEPT,)]


def test_the_default_rivals_are_the_best_that_are_not_slow(desk_with, arena):
    desk, contest = desk_with()
    ranking = [each.id for each in contest.field()][::-1]
    assert finished(desk, ranking=ranking).opponents == ranking[:2]
    arena.sql("UPDATE enrolment SET move_ms = 90, start_ms = 1 WHERE version_id = ?", ranking[0])
    assert finished(desk, ranking=ranking).opponents == ranking[1:3]


def test_an_organiser_can_turn_them_off(desk_with):
    with pytest.raises(NotAllowed, match="no challenges"):
        finished(desk_with(challenge_minutes=0)[0])
