from tests.command import FIRST_MOVE_BOT


def test_the_verdict_follows_the_stronger_bot_and_nothing_is_rated(played):
    before = played.json("leaderboard")
    result = played.json("compare", "card_counter", "random", "--rounds", 1, "--seed", 1)
    strongest = [f"{row['bot']}@1" for row in before if row["bot"] != "card_counter"][:2]
    assert result["verdict"] == "better" and result["opponents"] == ["random@1", *strongest]
    assert 0 < result["interval"][0] < result["difference"] < result["interval"][1]
    assert (played.json("leaderboard"), played.stored_matches()) == (before, 60)


def test_a_copy_meets_exactly_the_same_luck(bare):
    words = "compare", "sample:random", "random", "--rounds", 1, "--seats", 3
    result = bare.json(*words, "--against", "random", "miser", "--margin", 0.6)
    assert (result["verdict"], result["difference"]) == ("same", 0)
    assert result["opponents"] == ["random@1", "miser@1"] and not bare.home.exists()


def test_a_spent_budget_is_undecided_and_a_fault_can_be_replayed(arena):
    arena.write("new.py", FIRST_MOVE_BOT.replace("legal[0]", "legal[0 if turn.seat else 99]"))
    shown = arena.run("compare", "new.py", "miser", "--rounds", 1, "--matches", 16).stdout
    assert shown.startswith("undecided") and "Faults: new 2, miser@1 0, opponents 0" in shown
    assert "Margin: 0.1" in shown and "16 of 16 matches" in shown and "Opponents: miser@1" in shown
    record = arena.json("replay", shown.split()[-1])
    assert record["seats"][0]["fault"]["kind"] == "crash" and arena.json("verify")["ok"]
