"""Whole runs, in the sandbox, on a game of one move whose best play is known."""

import dataclasses
import json
import os
import shlex
import shutil
import sys
from collections import Counter

import pytest

from arena import BotRejected, HostError, InvalidInput, NotFound
from arena.lab.compare import forecast, paired
from arena.lab.seating import play_in_order
from arena.lab.tune.search import Search
from arena.workspace import Workspace
from tests.command import FIRST_MOVE_BOT, wait_until
from tests.lab.table import NOTES_AT
from tests.play.dask_cluster import DaskCluster
from tests.plugged import write_plugin

DARTS = """
from arena_protocol.games import Chance, Game, State

class Darts(State):
    def __init__(self, players, options, key):
        chance = Chance(key)
        self.wind = [chance.gauss(0, 2) for _ in range(players)]
        self.misses, self.to_act = [], 0

    def legal(self):
        return [{"kind": "aim", "at": at} for at in range(21)]

    def apply(self, action):
        self.misses.append(abs(action["at"] + self.wind[self.to_act] - 15))
        self.to_act = len(self.misses) if len(self.misses) < len(self.wind) else None

    def view(self, seat):
        return {}

    def scores(self):
        return [-miss for miss in self.misses] + [0] * (len(self.wind) - len(self.misses))

GAME = Game(name="darts", title="Darts", seats=range(2, 5), deal=Darts)
"""
AIMS = """
    from arena_protocol import run

    def act(turn):
        at, _ = turn.params.get("at", 9), turn.params.get("idle")
        assert at != turn.params.get("crash"), "not there"
        return turn.legal[at]

    run(act)
"""
WORKERS = Workspace.pool
QUICK = {"game": "darts", "seats": 2, "fast": True, "workers": 1, "seed": 1}
TINY = {**QUICK, "range": "at=0:20", "matches": 16, "confirm": 4}


class Interrupted(Exception):
    pass


@pytest.fixture(scope="module", autouse=True)
def _darts(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        write_plugin(patch, tmp_path_factory.mktemp("site"), "darts", DARTS)
        yield


@pytest.fixture
def api(api, arena):
    arena.write("aims.py", AIMS)
    return api


def heard(api, *bot, **keywords):
    said = []
    result = api.tune(*bot, **keywords, progress=said.append)
    return result, "\n".join(each.message for each in said if each.done is None)


def unbroken(result):
    """Without what says how it was played."""
    confirmation = dataclasses.replace(result.confirmation, resumed=0, next_command=None)
    return dataclasses.replace(result, resumed=0, confirmation=confirmation)


def interrupt(api, words, **keywords):
    def watch(progress):
        if words in progress.message:
            raise Interrupted

    with pytest.raises(Interrupted):
        api.tune("aims.py", **keywords, progress=watch)


@pytest.mark.long
def test_a_gain_is_found_confirmed_and_explained(api):
    ranges = {"at": (0, 20), "idle": ["it's", "$x y"]}
    result = api.tune("aims.py", range=ranges, params={"crash": -1}, matches=200, **QUICK)
    assert abs(result.params["at"] - 15) <= 1 and result.confirmation.verdict == "better"
    effects = [(each.param, each.start, each.matters) for each in result.effects]
    assert effects == [("at", 9, True), ("idle", None, False)]
    words = shlex.split(result.command)
    assert words[:5] == ["arena", "submit", "aims.py", "--game", "darts"]
    assert {f"{key}={value}" for key, value in result.params.items()} <= set(words)
    assert result.params["crash"] == -1 and not api.matches()
    assert json.loads(json.dumps(result, default=dataclasses.asdict))["effects"][0]["matters"]


def test_a_start_that_is_the_best_is_not_beaten(api):
    result = api.tune("aims.py:at=15", **TINY | {"range": "at=10:20", "confirm": 20})
    assert result.confirmation.verdict != "better" and result.confirmation.matches


def test_a_start_that_is_found_again_needs_no_confirmation(api):
    result = api.tune("aims.py:at=15", **TINY | {"range": "at=0,15"})
    assert result.params == {"at": 15}
    assert (result.confirmation.verdict, result.confirmation.matches) == ("same", 0)


def test_candidates_share_deals_and_the_confirmation_has_fresh_ones(api, monkeypatch):
    def play(runner, blocks):
        for block, results in play_in_order(runner, blocks):
            deals.update(spec.key for spec in block.specs)
            yield block, results

    deals = Counter()
    monkeypatch.setattr(paired, "play_in_order", play)
    api.tune("aims.py", **TINY, against="aims.py:at=3")
    assert list(deals.values()) == [8, 8, 2, 2]


@pytest.mark.parametrize(
    ("file", "flags"), [("miser.py", ["--name", "miser_tuned"]), ("anns.py", ["--owner", "ann"])]
)
@pytest.mark.long
def test_the_printed_line_claims_a_name_that_is_taken(api, arena, file, flags):
    arena.write(file, FIRST_MOVE_BOT.replace("[0]", '[turn.params.get("at", 0)]'))
    if file == "anns.py":
        api.submit(file, owner="ann", game="darts", no_check=True)
    result = api.tune(file, **TINY | {"range": "at=0,-1", "confirm": 2})
    param = f"at={result.params['at']}"
    words = shlex.split(result.command)
    assert words[words.index(file) + 1 :][:6] == [*flags, "--game", "darts", "--param", param]


@pytest.mark.long
def test_workers_and_interruptions_change_no_result(api, arena, monkeypatch):
    given = TINY | {"matches": 24}
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "pool", WORKERS)
        whole = api.tune("aims.py", **given | {"workers": 2})
    shutil.rmtree(arena.home / "cache")
    interrupt(api, "Searching: 16 of", **given)
    with pytest.raises(NotFound, match="had another --seats"):
        api.tune("aims.py", resume=True, seats=3)
    (journal,) = arena.home.glob("cache/tune-*")
    journal.write_bytes(journal.read_bytes()[:-9])
    interrupt(api, "2 matches: ", **given)
    arena.write("aims.py", AIMS + "    # Edited.\n")
    with pytest.raises(InvalidInput, match="cannot resume: its files"):
        api.tune(resume=True)
    arena.write("aims.py", AIMS)
    resumed, said = heard(api, resume=True)
    assert unbroken(resumed) == unbroken(whole)
    assert "Resuming after 24" in said and "Resuming after 2 " in said
    with pytest.raises(NotFound, match="No interrupted tuning"):
        api.tune(resume=True)


@pytest.mark.long
def test_a_larger_budget_goes_on_and_ends_as_an_unbroken_run(api, monkeypatch):
    def play(runner, blocks):
        for block, results in play_in_order(runner, blocks):
            played.extend(block.specs)
            yield block, results

    played, given = [], TINY | {"params": {"crash": 7}, "matches": 48}
    whole = api.tune("aims.py", **given)
    assert api.tune("aims.py", **given | {"matches": 21}).resumed == 0 and whole.faults
    longer = api.tune("aims.py", **given)
    assert longer.resumed == 16 and unbroken(longer) == unbroken(whole)
    words = shlex.split(longer.confirmation.next_command)
    assert words[:7] == ["arena", "tune", "aims.py", "--range", "at=0:20", "--param", "crash=7"]
    assert f"--matches 48 --confirm {longer.confirmation.next_budget}" in " ".join(words)
    monkeypatch.setattr(paired, "play_in_order", play)
    surer = api.tune("aims.py", **given | {"confirm": 6})
    assert (surer.params, surer.resumed, surer.confirmation.resumed) == (whole.params, 48, 4)
    assert len(played) == 8 + 2  # After a fault, the best params are tried on eight deals.
    assert api.tune("aims.py", **given | {"matches": 56, "range": "at=1:20"}).resumed == 0


def test_a_run_that_went_on_resumes_with_its_new_budget(api, monkeypatch):
    monkeypatch.setattr(forecast, "_TRIAL_SECONDS", 0.1)
    api.tune("aims.py", **TINY)
    with pytest.raises(NotFound, match="No interrupted tuning"):
        api.tune(resume=True)
    found = api.tune("aims.py", **TINY | {"matches": 32}, dry_run=True)
    assert (found.matches, found.resumed) == (16 + 4, 16) and found.likely_seconds > 0
    interrupt(api, "Searching: 24 of", **TINY | {"matches": 32})
    result = api.tune(resume=True)
    assert (result.matches, result.resumed) == (32, 24)


def test_a_dry_run_of_resume_finds_and_refuses_what_resume_would(api, arena, monkeypatch):
    monkeypatch.setattr(forecast, "_TRIAL_SECONDS", 0.1)
    needy = AIMS.replace(
        'turn.params.get("at", 9)', 'turn.params["at"]'
    )  # It starts in the middle.
    arena.write("aims.py", needy)
    interrupt(api, "Searching: 8 of", **TINY)
    assert api.tune(resume=True, dry_run=True).resumed == 8
    arena.write("aims.py", needy + "# changed")
    with pytest.raises(InvalidInput, match="cannot resume: its files"):
        api.tune(resume=True, dry_run=True)


def test_the_command_does_not_wait_for_scipy(arena):
    arena.cold, arena.env["PYTHONPROFILEIMPORTTIME"] = True, "1"
    said = arena.refused("tune", "--resume")
    assert "cmaes" in said and "scipy.stats." not in said


def test_a_value_that_crashes_is_shown_and_never_chosen(api, monkeypatch):
    # The surface often smooths over one value that crashes. Here it always does.
    monkeypatch.setattr(Search, "best", lambda search: [search.ranges[0].position(15)])
    result, said = heard(
        api, "aims.py:at=14,crash=15", **TINY | {"matches": 32, "range": "at=12:18"}
    )
    assert result.faults and result.params["at"] != 15
    assert "faults with at=15 crash=15" in said and "not there" in said
    assert not result.confirmation.faults["new"] and len(api.matches(faults=True)) == 1


def test_a_start_that_crashes_is_never_the_one_to_beat(api, arena):
    with pytest.raises(BotRejected, match=r"faults with its starting params.*not there"):
        api.tune("aims.py:crash=9", **TINY)
    arena.write("needs.py", FIRST_MOVE_BOT.replace("[0]", '[turn.params["at"]]'))
    result, said = heard(api, "needs.py", **TINY | {"matches": 16})
    assert "starts from at=10" in said and not result.confirmation.faults["old"]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"range": "ta=0:20"}, "never reads --range ta. It reads at, crash, idle"),
        ({"params": {"at": 21}}, "at starts at 21, outside its range"),
        ({"matches": 15}, "at least 16"),
        ({"confirm": 1}, "--confirm must be at least 2"),
        ({"margin": 5}, "The margin must be"),
        ({"seats": 9}, "9"),
    ],
)
def test_a_bad_request_is_refused_before_any_match(api, keywords, cause):
    with pytest.raises(InvalidInput, match=cause):
        api.tune("aims.py", **TINY | keywords)


def test_a_start_that_is_given_twice_is_refused(api):
    with pytest.raises(InvalidInput, match="has at already"):
        api.tune("aims.py:at=1", params={"at": 2}, **TINY)


def test_without_the_extra_it_says_what_to_install(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "cmaes", None)
    with pytest.raises(HostError, match=r"the tune extra.* pip install .*'cmaes>="):
        api.tune("aims.py", **TINY)


@pytest.mark.long
def test_a_killed_command_resumes_and_its_last_line_enrols_the_result(api, arena):
    arena.write("mine.py", NOTES_AT)
    api.submit("mine.py", params={"note": "it's $1"}, owner="ann", no_check=True)
    words = "tune", "mine", "--range", "at=0,-1", "--matches", 24, "--confirm", 2, "--seed", 1
    words += "--rounds", 1, "--seats", 3, "--against", "random", "--fast"
    with arena.start(*words, "--workers", 1) as process:
        cache = arena.home / "cache"
        wait_until(lambda: any(p.read_text().count("\n") > 1 for p in cache.glob("tune-*")))
        process.kill()
    resumed = arena.run("tune", "--resume")
    assert "Resuming after" in resumed.stderr and "No gain is confirmed" in resumed.stdout
    checkout, submit = map(shlex.split, resumed.stdout.splitlines()[-1].split(" && "))
    arena.run(*checkout[1:])
    arena.run(*submit[1:], "--no-check")
    (row,) = [row for row in api.bots() if row.bot == "mine"]
    assert (row.version, row.owner, row.params["note"]) == (2, "ann", "it's $1")
    assert row.params["at"] in (0, -1)


@pytest.mark.long
def test_a_cluster_gives_the_result_of_this_machine(api, tmp_path):
    with DaskCluster(tmp_path, dict(os.environ)) as cluster:
        cluster.add_workers(ann={})
        result, said = heard(api, "aims.py", **TINY | {"workers": None}, cluster=cluster.address)
    assert "is ready for 1 table" in said
    assert unbroken(result) == unbroken(api.tune("aims.py", **TINY))
