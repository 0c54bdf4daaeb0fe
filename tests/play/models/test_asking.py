"""Bots that ask, through the real command."""

import json
import re
import threading
import time

import pytest

from tests.model_server import completion, failure
from tests.play.models.askers import OTHERS, SETTINGS, once

KEY = "sk-Zq7vX2mK9pW4tB8nR3yH"


def seat_of(arena, bot, *flags):
    return arena.json("match", bot, *OTHERS, *flags)["seats"][0]


def test_the_record_keeps_each_call_and_debug_and_verify_make_none(arena, server):
    server.answer = lambda request: completion(str(request.number), reasoning="because")
    server.set(input_price=1000, output_price=2000)
    arena.run("submit", "asker.py")
    record = arena.json("match", "asker", *OTHERS)
    seat = record["seats"][0]
    assert [(x["text"], x["reasoning"], x["model"]) for x in seat["calls"]] == [
        ("3", "because", "small"),
        ("4", "because", "small"),
    ]
    assert seat["calls"][0]["messages"] == [{"role": "user", "content": "Which?"}]
    assert seat["usage"] == {"calls": 2, "input_tokens": 200, "output_tokens": 20, "cost": 0.24}
    assert "calls" not in record["seats"][1]
    public = arena.json("replay", record["id"], "--public")["seats"][0]
    assert "calls" not in public and public["usage"] == seat["usage"]
    arena.write("record.json", json.dumps(record))
    assert arena.json("debug", "record.json", "--seat", 0)["verdict"] == "agrees"
    words = "debug", "record.json", "--seat", 0, "asker.py", "--pdb", "--move", 0
    assert "took every message without an exception" in arena.run(*words, stdin="c\n").stdout
    arena.run("verify")
    assert len(server.requests) == 4
    for change in ("UPDATE usage SET cost = cost / 2", "DELETE FROM usage"):
        arena.sql(change)
        done = arena.run("verify", status=1)
        assert f"Match {record['id']}: its calls to models" in done.stdout + done.stderr


def test_waiting_is_free_and_gives_no_time_to_think(arena, server):
    server.seconds = 0.5
    lines = [
        "import threading",
        "spin = lambda: [0 for _ in iter(lambda: turn.memory[0], 1) if False]",
        "threading.Thread(target=spin, daemon=True).start()",
        "before = time.process_time()",
        "turn.ask('a'), turn.ask('b')",
        "turn.memory[0] = 1",
        "print(time.process_time() - before)",
    ]
    arena.write("bot.py", once(lines))
    seat = seat_of(arena, "bot.py", "--set", "move_ms=400", "--set", "bank_ms=0")
    assert seat["fault"] is None
    assert float(seat["stderr"][0]["text"]) < 0.25


def test_asking_does_not_restart_the_clock(arena, server):
    arena.write("bot.py", once(["while True: time.sleep(0.05), tried(turn, 'a')"]))
    seat = seat_of(arena, "bot.py", "--set", "move_ms=200", "--set", "bank_ms=0")
    assert seat["fault"]["kind"] == "timeout"


def test_what_a_bot_brings_on_itself_is_an_error_that_it_can_catch(arena, server):
    server.set(seat_calls=2, request_bytes=100)
    image = [{"role": "user", "content": [{"type": "image_url"}]}]
    tool = [{"role": "user", "content": "a", "tool_calls": []}]
    asks = [[image], [tool], [[]], ["a", "big"], ["a" * 101], ["a" * 70_000], *[["a"]] * 3]
    arena.write("bot.py", once([f"print(*[tried(turn, *x) for x in {asks}])", "turn.ask('a')"]))
    seat = seat_of(arena, "bot.py")
    kinds = ["invalid"] * 4 + ["too_long"] * 2 + ["1", "2", "allowance"]
    assert seat["stderr"][0]["text"].split()[:9] == kinds
    assert (seat["fault"]["kind"], len(server.requests)) == ("crash", 2)
    assert "ModelError: allowance" in seat["fault"]["message"]


@pytest.mark.long
def test_a_seat_has_a_limit_on_tokens_and_cannot_swell_the_record(arena, server):
    server.set(seat_tokens=200)
    flood = "{tried(turn, chr(1) * 50_000) for _ in range(1100)}"
    arena.write("bot.py", once([f"print(*[tried(turn, 'a') for _ in 'abc'], *sorted({flood}))"]))
    record = arena.run("match", "bot.py", *OTHERS, "--json").stdout
    assert json.loads(record)["seats"][0]["stderr"][0]["text"] == "1 2 allowance allowance\n"
    assert len(record) < 8 << 20


def test_any_language_can_ask_on_the_wire(arena, server):
    source = """
        import os, msgpack
        send = lambda message: os.write(1, msgpack.packb(message))
        unpacker = msgpack.Unpacker()
        while data := os.read(0, 65536):
            unpacker.feed(data)
            for message in unpacker:
                if message["type"] == "start":
                    send({"type": "ready"})
                elif message["type"] == "act":
                    act = message
                    send({"type": "ask", "messages": "Which?"})
                elif message["type"] == "answer":
                    move = {"action": act["legal"][0], "note": message["text"]}
                    send({"type": "action", "id": message["id"], **move})
    """
    arena.write("raw.py", source)
    moves = arena.json("match", "raw.py", *OTHERS)["rounds"][0]["moves"]
    notes = [move["note"] for move in moves if move["seat"] == 0]
    assert notes == [str(each.number) for each in server.requests]


def test_fast_plays_a_bot_that_asks_in_its_own_process(arena, server):
    done = arena.run("match", "asker.py", *OTHERS, "--fast", "--json")
    assert "cannot join a --fast table: it asks a model" in done.stderr
    assert json.loads(done.stdout)["seats"][0]["usage"]["calls"] == len(server.requests) == 2


@pytest.mark.long
def test_the_key_and_the_address_are_nowhere(arena, server):
    arena.env["SMALL_KEY"] = KEY
    server.set(key_env="SMALL_KEY")
    look = "print(os.environ, turn.__dict__, tried(turn, 'a'), tried(turn, 'a', 'other'))"
    arena.write("nosy.py", once([look]))
    said = [arena.run("match", "nosy.py", *OTHERS, "--json")]
    server.answer = lambda _: failure(401, f"Incorrect API key provided: {KEY}")
    said.append(arena.run("submit", "nosy.py", status=1))
    assert "refused the key (401). Check SMALL_KEY" in said[1].stderr
    assert "invalid" in json.loads(said[0].stdout)["seats"][0]["stderr"][0]["text"]
    stored = b"".join(x.read_bytes() for x in arena.home.rglob("*") if x.is_file())
    everything = str(said) + stored.decode("latin-1")
    assert KEY not in everything and f":{server.server_port}" not in everything


TOURNAMENT = ("tournament", "asker", "random", "miser", "--repeats", 2, "--workers", 1)


def test_a_spent_quota_rates_nothing_and_a_resumed_run_pays_for_nothing_twice(arena, server):
    arena.run("submit", "asker.py")
    server.answer = lambda x: failure(429, code="insufficient_quota") if x.number > 5 else "1"
    said = arena.refused(*TOURNAMENT)
    assert "quota or credit is spent" in said and "--resume" in said
    assert arena.sql("SELECT count(*) FROM match")[0] == (0,)
    before, server.answer = len(server.requests), lambda _: "1"
    arena.run("tournament", "--resume")
    assert len(server.requests) - before == 6 * 2 - 3
    assert not arena.json("matches", "--faults")
    arena.run("verify")


@pytest.mark.long
def test_a_change_of_model_makes_a_version_and_a_change_of_price_does_not(arena, server):
    arena.run("submit", "asker.py")
    server.set(input_price=1, output_price=1, max_calls=99, url=server.url + "/", at_once=2)
    assert seat_of(arena, "asker")["version"] == 1
    server.set(temperature=0.5)
    assert seat_of(arena, "asker")["version"] == 2
    assert "has played with other settings" in arena.refused("match", "asker@1", *OTHERS)
    server.set(model="other")
    assert "asker@3" in arena.run("submit", "asker.py").stdout
    server.set()
    assert seat_of(arena, "asker")["version"] == 1
    assert arena.sql("SELECT count(*) FROM version WHERE number > 1") == [(2,)]
    arena.write("arena.toml", SETTINGS)
    assert "asks the model small, which the settings lack" in arena.refused(*TOURNAMENT)


@pytest.mark.long
def test_a_bot_that_first_asks_after_its_try_out_keeps_to_that_model(arena, server):
    arena.write("shy.py", once(["tried(turn, 'a')"]))
    arena.write("arena.toml", SETTINGS)
    arena.run("submit", "shy.py", "--no-check")
    assert seat_of(arena, "shy")["calls"][0]["error"] == "unavailable"
    server.set()
    assert seat_of(arena, "shy")["version"] == 2
    arena.write("arena.toml", SETTINGS + server.settings() + server.settings("big"))
    seat = seat_of(arena, "shy")
    assert (seat["version"], seat["calls"][0]["model"]) == (2, "small")


@pytest.mark.long
def test_tables_go_on_while_others_wait_and_a_long_wait_is_no_freeze(arena, server):
    arena.run("submit", "asker.py")
    crowded = threading.Event()

    def answer(request):
        if request.crowd >= 4:
            crowded.set()
        crowded.wait(100)
        time.sleep(17 * (request.number == 3))
        return "1"

    server.answer = answer
    said = arena.run(*TOURNAMENT, "--repeats", 4).stderr
    assert crowded.is_set() and "replayed" not in said
    assert re.search(r"Made 24 calls to small, of 2,640 tokens", said)
