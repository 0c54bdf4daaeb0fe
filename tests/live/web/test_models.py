"""A live contest of bots that ask a model."""

import io
import json
import textwrap
import time
import zipfile
from types import SimpleNamespace

import pytest

from arena.live.ladder import LiveLadder
from tests.command import wait_until
from tests.live.opened import opened, workspace
from tests.live.virtual import OwnLane
from tests.live.web.serving import GOOD, MULTIPART, Server, invite, multipart, settings
from tests.model_server import ModelServer, failure
from tests.play.models.askers import once

pytestmark = pytest.mark.long

KEY = "sk-Zq7vX2mK9pW4tB8nR3yH"
PRICES = {"input_price": 2, "output_price": 10}
QUESTION = "Which card is best for Ann"
ALIAS = "SELECT alias FROM bot WHERE owner = ?"


def asking(words, times=1):
    return textwrap.dedent(once([f"print(*[tried(turn, {words!r}) for _ in range({times})])"]))


def test_each_entrant_has_an_allowance_and_the_final_does_not_need_it(bare):
    arena, arena.env["SMALL_KEY"] = bare, KEY
    with ModelServer() as provider:

        def asked(words):
            return sum(each.prompt == words for each in provider.requests)

        model = provider.settings(key_env="SMALL_KEY", entrant_calls=12, seat_calls=77, **PRICES)
        terms = {"top": "samples = false", "more": model, "matches_per_version": 1000}
        arena.write("arena.toml", settings(**terms))
        tokens = invite(arena, "ann", "bob", "cy", "dee")
        with Server(arena) as server:
            ann, bob, cy = (server.caller(tokens[name]) for name in ("ann", "bob", "cy"))
            for caller, source in ((ann, asking(QUESTION)), (bob, asking("bob"))):
                caller.upload(source)
            cy.upload()
            spent = "SELECT calls FROM spending WHERE purse LIKE 'entrant %' ORDER BY purse"
            wait_until(lambda: arena.stored_matches() == 6)
            assert arena.sql(spent) == [(7,), (7,)]  # A try-out, and two blocks pass the half.

            ann.wait_for_text("/me", "Its use of language models")
            assert "a match: 1 call, 100 tokens in and 10 out, cost 0.00030" in ann.get("/me").text
            ((match,),) = arena.sql("SELECT id FROM match WHERE rated LIMIT 1")
            for path in (f"/replays/{match}/seats.json", f"/api/matches/{match}"):
                answers = [each.get(path) for each in (ann, bob, server.caller())]
                assert [each.status for each in answers] == [200] * 3
                assert [QUESTION in each.text for each in answers] == [True, False, False]
            for each in (bob, server.caller()):
                page = each.get(f"/replays/{match}.html")
                assert page.status == 200 and QUESTION not in page.text

            def challenge(caller, draft, **fields):
                sent = caller.ask("POST", "/api/challenges", multipart(draft, **fields), MULTIPART)
                address = f"/api/challenges/{sent.json['id']}"
                wait_until(
                    lambda: caller.get(address, wait=5).json["status"] in ("done", "refused")
                )
                return caller.get(address).text

            assert "Half of your calls" in challenge(cy, asking("cy", 30))
            assert asked("cy") == 12
            assert arena.sql(spent) == [(7,), (7,), (12,)]
            assert "You have 5 of 12 calls left" in ann.get("/me").text

            # The challenger pays for a rival's calls too, and reads none of them.
            dee, ((rival,),) = server.caller(tokens["dee"]), arena.sql(ALIAS, "bob")
            found = json.loads(challenge(dee, GOOD, against=rival))
            *others, (paid,) = arena.sql(spent)
            assert others == [(7,), (7,), (12,)] and 6 <= paid <= 12
            assert "Half of your calls" in found["reason"] and found["replays"]
            for each in found["replays"]:
                record = dee.get(f"/api/matches/{each['match']}").text
                assert rival in record and "bob" not in record.replace(rival, "")
            assert arena.stored_matches() == 6
            with zipfile.ZipFile(io.BytesIO(ann.get("/starter-kit.zip").body)) as kit:
                shown = str([kit.read(name) for name in kit.namelist()])
                told = [kit.read(f"starter-kit/{x}").decode() for x in ("AGENTS.md", "README.txt")]
            for text in (*told, server.caller().get("/contest.html").text):
                facts = "small", "turn.ask(", "77 calls", "12 calls until", "ModelError"
                assert not [fact for fact in facts if fact not in text]
            shown += "".join(ann.get(x).text for x in ("/", "/me", "/status", "/contest.html"))
            assert "SMALL_KEY" not in shown
            assert KEY not in shown + server.log and f":{provider.server_port}" not in shown

            arena.env["ARENA_TOKEN"] = tokens["bob"]
            refusal = arena.refused("submit", "model:smal", "--to", server.url)
            assert "There is no model 'smal'. The models are small." in refusal
            assert arena.json("submit", "model:small", "--to", server.url)["status"] == "updated"
            assert "Your moves:" in provider.requests[-1].messages[1]["content"]
            arena.env["ARENA_TOKEN"] = tokens["ann"]  # It is sent, though she cannot pay for it.
            assert "Half of your" in arena.refused("compare", "model:small", "--to", server.url)

        arena.write("arena.toml", settings(deadline=time.time(), **terms).replace("= 12", "= 1"))
        before = asked(QUESTION)
        with Server(arena) as server:
            server.wait_for("The final is over")
        assert asked(QUESTION) == before + 3


def test_no_bot_stalls_the_final_by_a_cap_or_a_model_that_is_down(bare):
    shy = "[tried(turn, 'shy', 'big') for _ in range(turn.seat)]"
    greedy = "[tried(turn, 'greedy', 'small') for _ in range(1 + 400 * turn.seat)]"
    sources = {"shy": shy, "greedy": greedy, "fair": "turn.ask('fair', 'small')"}
    with ModelServer() as small, ModelServer(lambda _: failure(402)) as big:
        models = small.settings(max_calls=30, **PRICES) + big.settings("big")
        bare.write("arena.toml", settings(top="samples = false", more=models, deadline=time.time()))
        bare.run("submit", *(bare.write(f"{x}.py", once([line])) for x, line in sources.items()))
        small.requests.clear()
        with Server(bare) as server:
            server.wait_for("The final is over")
    prompts = [each.prompt for each in small.requests]
    assert prompts.count("fair") == bare.stored_matches() == 3 and not big.requests
    assert 5 < prompts.count("greedy") <= 15
    assert not bare.json("matches", "--faults")
    bare.run("verify")


def test_a_block_that_an_outage_stopped_is_played_before_any_other(bare):
    with ModelServer() as provider:
        bare.write("arena.toml", settings(top="samples = false", more=provider.settings()))
        bare.run("submit", bare.write("asker.py", asking("a")), *map(bare.write, ("b.py", "c.py")))
        provider.answer, troubles = lambda _: failure(402), []

        def step(ladder):
            with workspace(bare.home, bare.folder / "arena.toml") as space:
                lane.shared._runner = space.pool(1)
                ladder.step()

        with opened(bare.home, bare.folder / "arena.toml") as contest:
            lane = OwnLane(SimpleNamespace(capacity=1))
            ladder = LiveLadder(contest, lane, lambda _: None, troubles.append)
            step(ladder)
            assert "quota or credit" in troubles[0] and bare.stored_matches() == 0
            provider.answer = lambda _: "OK"
            ladder._benched.clear()
            step(ladder)
            assert bare.stored_matches() == 3
            assert not ladder._unplayed(ladder._current())
