"""Every command that plays keeps to the caps, and says so before its first call."""

import json
import re

import pytest

from arena import Arena, HostError, InvalidInput
from arena.env import env
from arena.settings import read_settings
from tests.model_server import failure
from tests.play.dask_cluster import DaskCluster
from tests.play.models.askers import OTHERS, SETTINGS, once

FIELD = ("asker", "random", "miser")


@pytest.fixture
def api(arena, server, monkeypatch):
    monkeypatch.chdir(arena.folder)
    monkeypatch.setenv("ARENA_HOME", str(arena.home))
    with Arena() as api:
        yield api


def test_a_tournament_over_the_cap_names_a_size_that_fits(api, server):
    server.set(max_calls=30, input_price=1000, output_price=2000)
    api.submit("asker.py")
    server.requests.clear()
    plan = api.tournament(*FIELD, dry_run=True, workers=1)
    (bill,) = plan.models
    # It asks twice a match. The estimate goes by moves, and its matches are shorter than most.
    assert 2 * plan.matches <= bill.calls < 4 * plan.matches
    assert (bill.input_tokens, bill.cost) == pytest.approx(
        (100 * bill.calls, 0.12 * bill.calls), 0.01
    )
    with pytest.raises(InvalidInput, match="over the cap, so no call was made") as refusal:
        api.tournament(*FIELD, workers=1)
    assert not (server.requests or api.tournaments())
    size = int(re.search(r"--matches (\d+) .*would fit", str(refusal.value))[1])
    api.tournament(*FIELD, matches=size, workers=1)
    assert 12 <= len(server.requests) <= 30
    assert len(server.requests) == 2 * len(api.matches())  # No match has another's answer.


@pytest.mark.long
def test_a_bot_that_was_never_tried_out_is_estimated_without_a_call(api, server):
    api.submit("asker.py", no_check=True)
    server.set(max_calls=100)
    assert api.tournament(*FIELD, dry_run=True, workers=1).models[0].calls > 2000
    for flag, command in (
        ("--matches", lambda: api.compare("asker.py", "miser", against=["random"], workers=1)),
        (
            "--confirm",
            lambda: api.tune("asker.py", range=["asks=1:3"], against=["random"], workers=1),
        ),
        ("--matches", lambda: api.export("a.jsonl", play=["asker.py", *OTHERS], workers=1)),
    ):
        server.set(max_calls=100 if flag == "--matches" else 5000)
        with pytest.raises(InvalidInput, match=rf"no call was made.*{flag} \d+ would fit"):
            command()
    assert not server.requests


def test_a_run_that_asks_more_than_it_seemed_to_stops_at_the_cap_and_resumes(api, arena, server):
    arena.write("asker.py", once(["[turn.ask('a') for _ in range(1 + 3 * bool(turn.seat))]"]))
    api.submit("asker.py")
    server.requests.clear()
    server.set(max_calls=11)
    with pytest.raises(HostError, match=r"cap of 11 calls \(max_calls\)"):
        api.tournament(*FIELD, repeats=2, workers=1)
    assert len(server.requests) == 11
    server.set(max_calls=1)
    said = []
    with pytest.raises(HostError, match="cap of 1 call"):
        api.tournament(resume=True, workers=1, progress=lambda step: said.append(step.message))
    assert re.search(r"rest may take .*calls.*over the cap.* of the [36] matches", str(said))
    server.set(max_calls=11)
    api.tournament(resume=True, workers=1)
    assert (len(server.requests), len(api.matches()), api.matches(faults=True)) == (18, 6, [])


GAMBLER = """
    import json, secrets
    from arena_protocol import run

    def act(turn):
        made = turn.memory.setdefault("made", [])
        if len(made) == 8:
            turn.ask(json.dumps(made), "big"), turn.ask("And?", "big")
        made.append(secrets.choice(turn.legal))
        return made[-1]

    run(act)
"""


@pytest.mark.long
@pytest.mark.parametrize("cause", ["cap", "quota"])
def test_a_bot_that_stops_its_match_keeps_the_moves_that_it_made(api, arena, server, cause):
    def configure(**more):
        settings = SETTINGS.replace("rounds = 1", "rounds = 4") + server.settings()
        arena.write("arena.toml", settings + server.settings("big", **more))

    def stop_at_once(step):
        if step.done is not None:
            raise KeyboardInterrupt

    configure()
    api.submit(arena.write("asker.py", GAMBLER))
    with pytest.raises(KeyboardInterrupt):
        api.tournament(*FIELD, repeats=1, workers=1, progress=stop_at_once)
    server.requests.clear()
    if cause == "cap":
        configure(max_calls=1)
    else:
        server.answer = lambda _: failure(402)
    for _ in range(2):
        with pytest.raises(HostError, match=cause):
            api.tournament(resume=True, workers=1)
    configure()
    server.answer = lambda _: "1"
    api.tournament(resume=True, workers=1)
    ((first,),) = arena.sql("SELECT id FROM match ORDER BY position LIMIT 1")
    record = arena.json("replay", first)
    seat = [each["bot"] for each in record["seats"]].index("asker")
    moves = [x["action"] for each in record["rounds"] for x in each["moves"] if x["seat"] == seat]
    assert moves[:8] == json.loads(server.requests[0].prompt)
    assert api.verify().ok and not api.matches(faults=True)
    assert not arena.sql("SELECT * FROM opening")


@pytest.mark.long
def test_a_dry_run_of_compare_or_tune_makes_no_call(api, arena, server):
    api.submit("asker.py")
    server.requests.clear()
    server.set(max_calls=50)
    terms = {"against": ["random"], "matches": 200, "workers": 1, "dry_run": True}
    found = api.compare("asker", "miser", **terms)
    assert (found.matches, found.matches_per_bot["asker@1"]) == (200, 100)
    assert 200 <= found.models[0].calls < 400  # It asks twice a match.
    assert 0 < found.likely_seconds < found.worst_seconds
    flags = "--range", "asks=1:3", "--against", "random", "--matches", 200
    said = arena.run("tune", "asker", *flags, "--dry-run")
    assert "These 400 matches" in said.stdout and "over the cap" in said.stdout
    assert not server.requests and not api.matches()


@pytest.mark.long
def test_an_import_says_first_that_the_cap_may_not_do_and_goes_on_later(arena, server):
    for name in ("ann", "bob"):
        arena.write(f"class/{name}.py", once([f"turn.ask({name!r})"]))
    server.set(max_calls=1)
    for number, statuses in enumerate((["new", "untried"], ["new", "unchanged"]), 1):
        steps = []
        with Arena(arena.home) as api:
            terms = {"settings": arena.folder / "arena.toml", "workers": 1}
            found = api.import_(arena.folder / "class", **terms, progress=steps.append)
        assert any("Warning: if each entry asks small" in each.message for each in steps)
        assert sorted(each.status for each in found.entries) == statuses
        assert len(server.requests) == number


def test_check_plays_a_bot_that_asks_once_and_an_environment_refuses_it(api, server):
    found = api.check("asker.py", seats=3)
    assert (found.passed, found.repeats, found.warnings, len(server.requests)) == (
        True,
        None,
        [],
        2,
    )
    table = env(bots=["asker.py", None, "random"])
    with pytest.raises(InvalidInput, match="an environment makes no such call"):
        for seed in range(20):
            table.reset(seed=seed)
    table.close()
    assert len(server.requests) == 2


@pytest.mark.long
def test_a_person_can_play_against_a_bot_that_asks(arena, server):
    arena.run("play", "asker.py", "random", stdin="1\n" * 200)
    assert len(server.requests) == 2


@pytest.mark.long
def test_each_worker_of_a_cluster_has_its_key_and_the_cap_is_for_all(api, arena, server, tmp_path):
    server.set(key_env="SMALL_KEY", max_calls=11)
    arena.write("asker.py", once(["[tried(turn, 'a') for _ in range(1 + 3 * bool(turn.seat))]"]))
    arena.env["SMALL_KEY"] = "of-the-try-out"
    arena.run("submit", "asker.py")
    del arena.env["SMALL_KEY"]
    server.requests.clear()
    (tmp_path / "dask").mkdir()
    with DaskCluster(tmp_path / "dask", arena.env) as cluster:
        cluster.add_workers(ann={"SMALL_KEY": "of-ann"}, bob={"SMALL_KEY": "of-bob"})
        with pytest.raises(HostError, match="cap of 11 calls"):
            api.tournament(*FIELD, repeats=2, cluster=cluster.address)
        assert len(server.requests) == 11
        api.tournament(resume=True, cluster=cluster.address)
    assert (len(server.requests), len(api.matches())) == (18, 6)
    keys = {each.headers["authorization"] for each in server.requests}
    assert keys == {"Bearer of-ann", "Bearer of-bob"}


@pytest.fixture(autouse=True)
def _await_every_worker(monkeypatch):
    monkeypatch.setattr("arena.play.cluster.runner.OPENING_SECONDS", 120)


MODEL = '[models.a]\nmodel = "m"\n'
LOCAL = MODEL + 'url = "http://127.0.0.1:1/v1"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MODEL, "url is missing"),
        ('[models]\nurl = "x"', "such as [models.small]"),
        (MODEL + 'url = "https://me:sk-secret@a.example/v1"', "with no password"),
        (MODEL + 'url = "http://a.example/v1"\nkey_env = "K"', "has no TLS"),
        (LOCAL + 'key_env = "sk-secret"', "Keep the key itself out"),
        (LOCAL + 'api_key = "sk-secret"', "name that in key_env"),
        (LOCAL + "max_calls = 0", "max_calls cannot be 0"),
        (LOCAL + "max_cost = 5", "give input_price and output_price"),
        (LOCAL + "input_price = nan\noutput_price = 1", "input_price cannot be nan"),
        (LOCAL + "extra = { tools = [] }", "extra cannot hold tools"),
        (LOCAL.replace("models.a", 'models."a b"'), "cannot be named 'a b'"),
    ],
)
def test_bad_settings_are_refused_without_quoting_a_secret(tmp_path, text, words):
    (tmp_path / "arena.toml").write_text(text)
    with pytest.raises(InvalidInput) as refusal:
        read_settings(tmp_path / "arena.toml")
    assert words in str(refusal.value) and "sk-secret" not in str(refusal.value)
