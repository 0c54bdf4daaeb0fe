"""Who may spend which calls to a model, and a final that has none."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena.live.calls import PaidBy, is_half_spent
from arena.live.forecast import Forecaster
from arena.live.player import Orders, Player
from arena.play.models.desk import Account
from arena.play.runner import play_all
from tests.live.opened import opened, workspace
from tests.live.virtual import OwnLane
from tests.live.web.serving import settings
from tests.live.web.test_models import asking
from tests.model_server import ModelServer, failure


@pytest.mark.long
def test_a_final_waits_for_a_cap_that_fits_and_for_the_provider(bare):
    place, deadline = (bare.home, bare.folder / "arena.toml"), time.time() + 3600

    def configure(cap):
        more = provider.settings(max_calls=cap)
        bare.write("arena.toml", settings(deadline=deadline, top="samples = false", more=more))

    def conclude():
        said = []
        with opened(*place) as contest:
            terms = contest.settings, contest.config, 1, None, False
            orders = Orders(bare.home, *place, *terms, began=0)
            Player(orders, SimpleNamespace(send=said.append))._conclude(contest)
        return dict(said)

    with ModelServer() as provider:
        configure(2)
        bare.run("submit", bare.write("asker.py", asking("a")), *map(bare.write, ("b.py", "c.py")))
        provider.requests.clear()
        with opened(*place) as contest, workspace(*place) as space:
            warning = Forecaster(space, contest, OwnLane(space.pool(1))).forecast(1).text
        assert "the final could not be played" in warning and "over the cap" in warning
        deadline = time.time()
        configure(2)
        assert "over the cap, so no call was made" in conclude()["trouble"]
        assert not provider.requests

        configure(100)
        provider.answer = lambda request: failure(402) if request.number == 2 else "OK"
        assert "The final waits, and tries again" in conclude()["trouble"]
        assert bare.stored_matches() == 0
        assert "The final is over" in conclude()["result"]
        assert (bare.stored_matches(), len(provider.requests)) == (3, 4)


def test_the_ladder_leaves_half_of_the_servers_caps_for_try_outs(bare):
    prices = {"input_price": 1, "output_price": 1}
    with ModelServer() as provider:
        bare.write("arena.toml", provider.settings(max_calls=4, entrant_calls=4, **prices))
    with opened(bare.home, bare.folder / "arena.toml") as contest:
        for purse, costs in (("by calls", [0, 0]), ("by cost", [5])):
            serving = replace(contest, purse=purse)
            for cost in costs:
                assert not is_half_spent(serving, "entrant ann", ["small"])
                contest.home.store.answers.charge([purse], "small", cost)
            assert is_half_spent(serving, "entrant ann", ["small"])


@pytest.mark.long
def test_a_rival_leaves_a_challenger_some_calls_and_no_answer_is_shared(bare):
    with ModelServer(lambda request: str(request.number)) as provider:
        bare.write("arena.toml", settings(more=provider.settings(entrant_calls=8)))
        bare.run("submit", bare.write("asker.py", asking("a", 20)), "--owner", "bob")
        with workspace(bare.home, bare.folder / "arena.toml") as space:
            space.account = Account("server", allowances=True)
            bot, config = space.contender("asker", "startups"), space.config()
            runner, answers = space.pool(1), {}
            for payer in ("ann", "bob"):
                block = space.tryout_table(config).block(0, bot)
                ((_, (played,)),) = play_all(PaidBy(runner, payer), [block])
                answers[payer] = {call["text"] for call in played.record["seats"][0]["calls"]} - {
                    ""
                }
    assert (len(answers["ann"]), len(answers["bob"])) == (6, 8)
    assert not answers["ann"] & answers["bob"]
