import pytest

from tests.command import FIRST_MOVE_BOT, wait_until


def test_the_verdict_follows_the_stronger_bot_and_nothing_is_rated(played):
    before = played.json("leaderboard")
    played.write("broken.py", "raise SystemExit(1)")
    words = "broken.py", "card_counter", "--rounds", 1, "--seed", 1, "--seats", 3
    result = played.json("compare", *words)
    strongest = next(f"{row['bot']}@1" for row in before if row["bot"] != "card_counter")
    assert result["verdict"] == "worse" and result["opponents"] == ["card_counter@1", strongest]
    assert result["interval"][0] < result["difference"] < result["interval"][1] < 0
    assert played.json("leaderboard") == before and played.stored_matches() == 61  # Its fault.


@pytest.mark.long
def test_a_copy_meets_exactly_the_same_luck(bare):
    bare.write("mine.py"), bare.write("copy.py", FIRST_MOVE_BOT + "    # A copy.")
    words = "compare", "mine.py", "copy.py", "--rounds", 1, "--seats", 3, "--fast"
    result = bare.json(*words, "--against", "random", "miser", "--margin", 0.6)
    assert (result["verdict"], result["difference"]) == ("same", 0)
    assert result["opponents"] == ["random@1", "miser@1"] and not bare.home.exists()


@pytest.mark.long
def test_a_spent_budget_is_undecided_and_a_fault_can_be_replayed(arena):
    arena.write("new.py", FIRST_MOVE_BOT.replace("legal[0]", "legal[99]"))
    shown = arena.run("compare", "new.py", "miser", "--rounds", 1, "--matches", 4).stdout
    assert shown.startswith("undecided") and "Faults: new 2, miser@1 0, opponents 0" in shown
    assert "Margin: 0.1" in shown and "4 of 4 matches" in shown and "Opponents: miser@1" in shown
    assert "A verdict needs about" in shown
    assert "  arena compare new.py miser --set rounds=1 --matches " in shown.splitlines()[-1]
    record = arena.json("replay", shown.partition("arena replay ")[2].split()[0])
    faults = [(seat["bot"], seat["fault"]["kind"]) for seat in record["seats"] if seat["fault"]]
    assert faults == [("new", "crash")] and arena.json("verify")["ok"]


@pytest.mark.long
def test_two_variants_of_one_file_meet(arena):
    arena.write("mine.py", FIRST_MOVE_BOT.replace("[0]", '[turn.params["at"]]'))
    words = "compare", "mine.py", "mine.py", "--rounds", 1, "--matches", 2, "--against", "miser"
    params = "--param", "at=0", "--old-param", "at=-1", "--old-param", "typo=1"
    done = arena.run(*words, *params, "--keep")
    assert "never reads --old-param typo" in done.stderr and "matches --last 2" in done.stdout
    records = [arena.json("replay", row["id"]) for row in arena.json("matches")]
    seen = [seat["params"] for each in records for seat in each["seats"] if seat["bot"] == "mine"]
    assert seen == [{"at": 0}, {"at": -1, "typo": 1}]


@pytest.mark.long
def test_a_killed_comparison_resumes(arena):
    words = "compare", "random", "collector", "--rounds", 1, "--against", "miser", "--margin", 0
    with arena.start(*words, "--workers", 1) as process:
        cache = arena.home / "cache"
        wait_until(lambda: any(p.read_text().count("\n") > 3 for p in cache.glob("compare-*")))
        process.kill()
    assert "Resuming after" in arena.run(*words, "--matches", 8).stderr
