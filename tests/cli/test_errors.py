import pytest

MISTAKES = [
    ("submit nowhere.py", 1, "nowhere.py"),
    ("submit mine.py --name ==cmd", 1, "name"),
    ("submit mine.py --param k", 2, "KEY=VALUE"),
    ("tournament --set paymnt=points", 2, "Did you mean payment?"),
    ("tournament --game fund --set years=7", 2, "Allowed: 6, 8, 10, 12, 20"),
    ("tournament --game chess", 2, "Allowed: startups, fund"),
    ("tournament --game fund --rounds 4", 2, "A Fund match has one round"),
    ("tournament --seats 8", 2, "3 to 7 seats"),
    ("tournament --time soon", 2, "90s, 45m or 8h"),
    ("tournament --workers 0", 2, "--workers"),
    ("tournament --resume --seed 1", 2, "--resume"),
    ("tournament --matches 10", 1, "over the budget of 10"),
    ("tournament miser random", 1, "at least 3 seats, and there are 2 bots"),
    ("tournament miser miser random", 1, "named twice"),
    ("tournament misr random collector", 1, "Did you mean miser?"),
    ("match miser@4 random random", 1, "its latest is 1"),
    ("match venture random random", 1, "venture plays fund"),
    ("replay 000000000000", 1, "There is no match"),
    ("replay mine.py", 1, "not a match record"),
    ("replay --seat 9", 2, "seat"),
    ("replay --lens kid", 2, "Allowed: standard"),
    ("leaderboard --ladder 9", 1, "arena ladders"),
    ("leaderboard --home nowhere", 1, "There is no arena home"),
    ("compare miser", 2, "takes NEW OLD, and was given miser"),
    ("ladders 1", 2, "takes only flags"),
    ("debug 1234", 2, "needs --seat N"),
    ("compare a b --old-param k", 2, "--old-param takes KEY=VALUE"),
    ("leaderboard --json --csv", 2, "Choose one"),
    ("tournamnet", 2, "tournamnet"),
]


@pytest.mark.parametrize(("words", "status", "cause"), MISTAKES, ids=[row[0] for row in MISTAKES])
@pytest.mark.long
def test_a_mistake_gets_one_clear_line(played, words, status, cause):
    played.write("mine.py")
    words += " --workers 1" * (words.startswith("tournament ") and "--workers" not in words)
    done = played.run(*words.split(), status=status)
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: ") and cause in line and not done.stdout
    assert played.stored_matches() == 60


def test_every_refused_path_gets_its_own_error(arena):
    said = arena.refused("submit", "gone.py", arena.write("mine.py"), "lost.py", "--no-check")
    assert said == "Error: gone.py does not exist.\nError: lost.py does not exist.\n"
    assert arena.sql("SELECT count(*) FROM bot WHERE name = 'mine'") == [(1,)]
