import copy
import gc
import json
import pickle
import re
import subprocess
import sys
from hashlib import sha256
from importlib.util import find_spec
from random import Random

import cloudpickle
import numpy as np
import psutil
import pytest

from arena import Arena, BotRejected, HostError, InvalidInput, NotFound
from arena.bots.samples import quick_samples
from arena.env import env
from arena_protocol import IllegalAction, play
from tests import needs
from tests.command import REPOSITORY
from tests.lab.learning import FAILS_LATER, SPY, moves_of, spied
from tests.plugged import plug_in
from tests.table import without_workers

SHORT = {"startups": {"rounds": 1}, "fund": {"years": 6, "preset": "pro"}}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    if not find_spec("pettingzoo"):
        needs.missing("pettingzoo is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ARENA_HOME", raising=False)


def children():
    return set(psutil.Process().children(recursive=True))


def finish(table, choose=min):
    """Each agent's last reward and info."""
    endings = {}
    for agent in table.agent_iter():
        observation, reward, over, _, info = table.last()
        endings[agent] = reward, info
        table.step(None if over else choose(np.flatnonzero(observation["action_mask"])))
    return endings


def actions(record):
    return [(move["seat"], move["action"]) for move in moves_of(record)]


def first_legal(turn):
    return turn.legal[0]


# Its advice is to use arrays, but it allows the dict of a mask only in games that it lists by name.
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")
@pytest.mark.parametrize(
    "given",
    [
        {"game": "startups", "seats": 4},
        {"game": "fund", "seats": 4},
        {"game": "fund", "seats": 2, "options": SHORT["fund"], "render_mode": "ansi"},
        {"bots": [None, "card_counter", None], "shuffle": True, "rounds": 1},
    ],
    ids=str,
)
def test_pettingzoos_own_tests_pass(given):
    from pettingzoo.test import api_test, seed_test

    api_test(env(**given))
    seed_test(lambda: env(**given), num_cycles=30)


@pytest.mark.parametrize("game", ["startups", pytest.param("fund", marks=pytest.mark.long)])
def test_a_sandboxed_bot_computes_the_features_that_an_agent_gets(bare, game):
    spy = bare.write("spy.py", SPY)
    with without_workers():
        record = Arena().match(spy, spy, spy, game=game, options=SHORT[game], seed="same")
    table = env(game, 3, options=SHORT[game])
    table.reset(seed="same")
    for note, move in zip(spied(record), moves_of(record), strict=True):
        seen = table.last()[0]
        numbers = seen["observation"].tobytes() + seen["action_mask"].tobytes()
        assert sha256(numbers).hexdigest()[:12] == note["numbers"]
        assert table.choices()[note["action"]] == move["action"]
        table.step(note["action"])
    ranks = [info["rank"] for _, info in finish(table).values()]
    assert ranks == [seat["rank"] for seat in record["seats"]]


@pytest.mark.parametrize("game", SHORT)
@pytest.mark.long
def test_the_samples_play_in_process_as_in_the_sandbox_match_after_match(bare, game):
    names = [f"sample:{name}" for name in quick_samples(game)][:6]
    mine = bare.write("mine.py")
    with without_workers():
        sandboxed = Arena().match(mine, *names, game=game, options=SHORT[game], seed="demo/1")
    before = children()
    table = env(game, bots=[None, *names], options=SHORT[game])
    for seed in ("demo", None):
        table.reset(seed)
        endings = finish(table, lambda _: next(iter(table.choices())))
    assert actions(table.record()) == actions(sandboxed)
    assert endings["player_0"][1]["seed"] == "demo/1"
    assert children() == before


def test_any_other_bot_is_confined_even_under_a_samples_name(bare):
    nosy = """
        from arena_protocol import run

        def act(turn):
            try:
                open(%r, "w").close()
            except OSError:
                turn.note(f"refused {turn.params}")
            return turn.legal[0]

        run(act)
    """
    script = bare.write("nosy.py", nosy % str(bare.folder / "proof"))
    Arena().submit(script, name="miser", replace=True, no_check=True, params={"a": 1})
    before = children()
    table = env(bots=[None, "miser", ("./nosy.py", {"b": 2})], rounds=1)
    table.reset()
    table.reset(seed=1)
    finish(table)
    notes = {(move["seat"], move.get("note")) for move in moves_of(table.record())}
    assert notes == {(0, None), (1, "refused {'a': 1}"), (2, "refused {'b': 2}")}
    assert not (bare.folder / "proof").exists()
    table.reset()
    assert children() > before
    del table
    gc.collect()
    assert children() == before


@pytest.mark.long
def test_a_confined_bots_fault_is_a_warning_and_last_place(bare):
    table = env(bots=[bare.write("weak.py", FAILS_LATER), None, None], rounds=1)
    table.reset(seed=0)
    with pytest.warns(UserWarning, match=r"weak had a fault \(crash\)"):
        endings = finish(table)
    assert sorted(reward for reward, _ in endings.values()) == [0, 1]
    assert "no more ideas" in table.record()["seats"][0]["fault"]["message"]
    table.close()
    broken = env(bots=[None, None, bare.write("broken.py", "import no_such_package")])
    with pytest.raises(BotRejected, match=r"(?s)broken does not start.*no_such_package"):
        broken.reset()
    broken.close()


def test_a_function_gets_the_turns_that_play_gives_it():
    def watcher(log):
        def act(turn):
            log.append(copy.deepcopy((turn.view, turn.history, turn.params, turn.seed)))
            return turn.random.choice(turn.legal)

        return act

    expected, seen, params = [], [], [{}, {"k": 2}, {}]
    play([first_legal, watcher(expected), first_legal], seed=5, params=params)
    table = env(bots=[first_legal, (watcher(seen), {"k": 2}), None])
    table.reset(seed=np.int64(5))
    finish(table, lambda _: next(iter(table.choices())))
    assert seen == expected


def test_a_functions_mistake_names_it_and_stops_the_match():
    table = env(bots=[lambda turn: "pass", None, None])
    with pytest.raises(IllegalAction, match="<lambda>, in seat 0: 'pass' is not legal"):
        table.reset()
    with pytest.raises(InvalidInput, match="Call reset"):
        table.step(0)
    with pytest.raises(KeyError, match="The bot venture, in seat 0 of a Startups match"):
        env(bots=["sample:venture", None, None]).reset()


def test_rewards_are_by_place_and_ties_share_them():
    table = env(seats=5, rounds=1)
    table.reset(seed=3)
    endings = finish(table)
    by_place = {info["rank"]: reward for reward, info in endings.values()}
    assert by_place == {1: 1, 2: 0.5, 3: 0, 4: -0.5, 5: -1}
    assert endings["player_0"][1]["scores"] == [table.record()["rounds"][0]["scores"]]

    table = env("fund", 3, rewards=np.array([10, 4, 0]), options={"years": 6, "turns_per_year": 1})
    for seed in range(100):
        table.reset(seed)
        endings = sorted((info["rank"], reward) for reward, info in finish(table).values())
        if [rank for rank, _ in endings] == [1, 1, 3]:
            break
    assert endings == [(1, 7), (1, 7), (3, 0)]


def test_shuffled_seats_follow_from_the_seed():
    def seats():
        table = env(bots=[None, "miser", "random"], shuffle=True)
        for seed in (7, *[None] * 19):
            table.reset(seed)
            assert table.view("player_0")["seat"] == table.infos["player_0"]["seat"]
            yield table.infos["player_0"]["seat"]

    assert list(seats()) == list(seats()) and set(seats()) == {0, 1, 2}


@pytest.mark.parametrize("action", [1, -1, 999, 0.0, "0", None, [0], np.array([0, 0])])
def test_a_masked_action_is_refused_and_changes_nothing(action):
    table = env()
    table.reset(seed=0)
    with pytest.raises(IllegalAction, match=r"player_0 cannot play .* allows \[0\]"):
        table.step(action)
    assert not table.observe("player_1")["action_mask"].any()
    table.step(np.int64(0))
    assert len(table.view("player_0")["hand"]) == 4


def test_calls_out_of_order_say_what_comes_first():
    table = env(rounds=1)
    for call in (table.last, table.record, lambda: table.step(0)):
        with pytest.raises(InvalidInput, match=r"Call reset\(\) first"):
            call()
    table.reset()
    with pytest.raises(InvalidInput, match="once it is over"):
        table.record()
    finish(table)
    with pytest.raises(InvalidInput, match="The match is over"):
        table.step(None)
    table.close()
    with pytest.raises(InvalidInput, match="closed"):
        table.reset()


COPIERS = {
    "deepcopy": copy.deepcopy,
    "pickle": lambda table: pickle.loads(pickle.dumps(table)),
    "cloudpickle": lambda table: pickle.loads(cloudpickle.dumps(table)),
}


@pytest.mark.parametrize("how", COPIERS)
@pytest.mark.parametrize("game", [*SHORT, "openspiel:tic_tac_toe"])
def test_a_copy_plays_on_alone(game, how):
    if game not in SHORT and not find_spec("pyspiel"):
        needs.missing("open_spiel is not installed")
    names = [f"sample:{name}" for name, path in quick_samples(game).items() if path.is_file()]
    table = COPIERS[how](env(game, bots=[None, *names[:5]], options=SHORT.get(game)))
    table.reset(seed=1)
    for _ in range(2):
        table.step(min(table.choices()))
    twin = COPIERS[how](table)
    assert finish(twin, Random(0).choice) == finish(table, Random(0).choice)
    assert twin.record() == table.record() == COPIERS[how](table).record()


def test_copies_share_their_deals_only_if_a_seed_was_given():
    def next_deals(table):
        twins = [table, *(copier(table) for copier in COPIERS.values())]
        return {each.reset() or each.infos["player_0"]["seed"] for each in twins}

    table = env()
    assert len(next_deals(table)) == 4
    table.reset(seed=7)
    assert next_deals(table) == {"7/1"}


def test_cloudpickle_carries_a_lambda_and_its_memory():
    def counts(turn):
        turn.memory["moves"] = turn.memory.get("moves", 0) + 1
        turn.note(str(turn.memory["moves"]))
        return turn.random.choice(turn.legal)

    table = env(bots=[counts, lambda turn: turn.legal[-1], None], rounds=1)
    table.reset(seed=1)
    twin = COPIERS["cloudpickle"](table)
    assert finish(twin) == finish(table) and twin.record() == table.record()


LEARNER = """
    import multiprocessing, os, pickle, sys
    import psutil
    from arena import InvalidInput
    from arena.env import env

    def last_legal(turn):
        return turn.legal[-1]

    def play_out(table):
        for _ in table.agent_iter():
            table.step(min(table.choices(), default=None))
        return table.record()["seats"], [
            move["action"] for move in table.record()["rounds"][0]["moves"]
        ]

    def work(plain, confined, pipe):
        try:
            play_out(confined)
        except InvalidInput as error:
            refusal = str(error)
        confined.reset(seed=1)
        records = play_out(plain), play_out(confined)
        confined.close()
        pipe.send((refusal, records))

    if __name__ == "__main__":
        plain = env(bots=[None, "miser", last_legal], rounds=1)
        confined = env(bots=[None, "./mine.py", last_legal], rounds=1)
        os.remove("mine.py")
        unused = pickle.dumps(confined)
        plain.reset(seed=1)
        confined.reset(seed=1)
        answers = []
        for method in ("fork", "spawn"):
            context = multiprocessing.get_context(method)
            ours, theirs = context.Pipe()
            worker = context.Process(target=work, args=(plain, confined, theirs), daemon=True)
            worker.start()
            theirs.close()
            answers.append(ours.recv())
            worker.join()
        expected = play_out(plain), play_out(confined)
        for refusal, records in answers:
            assert "Call reset()" in refusal and records == expected, refusal
        assert not expected[1][0][1]["fault"]
        confined.reset()  # The workers have left its files alone.
        confined.close()
        late = pickle.loads(unused)
        late.reset(seed=1)
        assert play_out(late) == expected[1] and late.record()["sandbox"] != "none"
        late.close()
        left = [each.cmdline() for each in psutil.Process().children(recursive=True)]
        assert all("resource_tracker" in str(each) for each in left), left
"""


@pytest.mark.long
def test_forked_and_spawned_workers_play_the_same_match_with_sandboxes_of_their_own(bare):
    bare.write("mine.py")
    script = bare.write("learner.py", LEARNER)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr


@pytest.mark.long
def test_it_renders_and_its_record_replays(bare, capsys):
    table = env("fund", bots=[None, "venture"], options={"years": 6}, render_mode="ansi")
    table.reset(seed=0)
    assert "venture" in table.render() and "\x1b" not in table.render()
    finish(table)
    file = bare.write("match.json", json.dumps(table.record()))
    assert "player_0" in bare.run("replay", file).stdout
    assert capsys.readouterr() == ("", "") and not bare.home.exists()
    env(render_mode="human").reset()
    assert "player_3" in capsys.readouterr().out


def test_the_settings_choose_the_game_as_for_a_match(bare):
    bare.write("arena.toml", 'game = "fund"\n[options]\nyears = 6')
    table = env()
    table.reset()
    assert table.view("player_0")["years"] == 6


@pytest.mark.parametrize(
    ("given", "kind", "words"),
    [
        ({"game": "startup"}, InvalidInput, "Did you mean startups"),
        ({"game": "tictactoe"}, InvalidInput, "no encoding.*Game.encoding"),
        ({"seats": 2}, InvalidInput, "3 to 7 seats"),
        ({"seats": "4"}, InvalidInput, "seats cannot be '4'"),
        ({"options": {"round": 1}}, InvalidInput, "Did you mean rounds"),
        ({"bots": "miser"}, InvalidInput, "should be a list"),
        ({"bots": ["miser"] * 3}, InvalidInput, "None for each agent"),
        ({"seats": 4, "bots": [None, "miser"]}, InvalidInput, "each of the 4 seats"),
        ({"bots": [None, None, 5]}, InvalidInput, "An entry of bots cannot be 5"),
        ({"bots": [None, None, "venture"]}, NotFound, "venture"),
        ({"bots": [None, None, "gone.py"]}, NotFound, "gone.py"),
        ({"rewards": [1, 0]}, InvalidInput, "a list of 4 numbers"),
        ({"render_mode": "rgb_array"}, InvalidInput, "ansi"),
    ],
)
def test_a_wrong_argument_is_named(monkeypatch, given, kind, words):
    plug_in(monkeypatch)
    with pytest.raises(kind, match=words):
        env(**given)


def test_without_the_extra_it_gives_the_line_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(HostError, match=r"the rl extra.* pip install .*'pettingzoo>="):
        env()


@pytest.mark.long
def test_the_examples_of_the_manual_run(played):
    page = (REPOSITORY / "docs/learning.md").read_text()
    for line in re.findall(r"(?m)^arena (export .*)", page):
        played.run(*re.sub(r"--matches \d+", "--matches 4", line).split(), "--workers", 1)
    examples = re.findall(r"(?s)```python\n(.*?)```", page)
    (bot,) = (code for code in examples if "__main__" in code)
    script = played.write("examples.py", "\n".join(code for code in examples if code != bot))
    done = subprocess.run([sys.executable, "-W", "error", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    promised = re.findall(r"print\(.*\)  # (.*)", page)
    assert promised and set(promised) <= set(done.stdout.splitlines())
    played.write("learner/bot.py", bot)
    assert "passed" in played.run("check", "learner", "--seats", 4, "--rounds", 1).stdout
