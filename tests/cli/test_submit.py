import json

import pytest

from tests.command import FIRST_MOVE_BOT

SHORT = "--rounds", 1


def roster(arena):
    return {row["bot"]: row["version"] for row in arena.json("bots", "--game", "startups")}


def test_versions_follow_the_code_and_the_params(arena):
    def submit(*words, comment=""):
        arena.write("mine.py", FIRST_MOVE_BOT + comment)
        return arena.run("submit", "mine.py", "--no-check", *words).stdout

    assert "Enrolled mine@1" in submit("-m", "first try")
    assert "mine@1 is unchanged" in submit()
    assert "Enrolled mine@2" in submit("--name", "MINE", comment="# changed")
    assert "Enrolled mine@3" in submit("--param", "k=0.7", "--param", "style=bold")
    seat = arena.json("match", "mine", "mine@1", "random", *SHORT)["seats"][0]
    assert (seat["version"], seat["params"]) == (3, {"k": 0.7, "style": "bold"})
    assert "mine@1 is current again" in submit()
    versions = arena.json("bots", "mine")["versions"]
    assert [(v["version"], v["message"]) for v in versions] == [(1, "first try"), (2, ""), (3, "")]


@pytest.mark.long
def test_a_failed_try_out_shows_the_traceback_and_keeps_the_previous_version(arena):
    assert "passed its try-out" in arena.run("submit", arena.write("mine.py"), *SHORT).stdout
    arena.write("mine.py", FIRST_MOVE_BOT.replace("legal[0]", "legal[99]"))
    said = arena.refused("submit", "mine.py", arena.write("other.py"), *SHORT)
    assert "so mine@1 stays" in said and "IndexError" in said and "turn.legal[99]" in said
    assert roster(arena).items() >= {"mine": 1, "other": 1}.items()


def test_a_folder_brings_its_modules_and_data_and_nothing_else(bare):
    bare.write("protocol.py", "CHOICE = int(open('data/choice.txt').read())")
    bare.write("data/choice.txt", "-1")
    bare.write(".git/config", "secret")
    bare.write("__pycache__/old.pyc", "stale")
    bare.write(
        "bot.py",
        "import arena_protocol, protocol\n"
        "arena_protocol.run(lambda turn: turn.legal[protocol.CHOICE])",
    )
    said = bare.run("submit", ".", "--name", "folder", *SHORT).stdout
    assert "Took 3 files" in said and "data/choice.txt" in said and ".git" in said
    assert "is unchanged" in bare.run("submit", ".", "--name", "folder", "--no-check").stdout


@pytest.mark.long
def test_a_home_may_be_the_bots_own_folder_or_be_named_by_its_parent(bare):
    bare.write("bot.py")
    words = "submit", ".", "--name", "mine", "--no-check", "--home", "."
    bare.run(*words)
    assert "is unchanged" in bare.run(*words).stdout
    assert "/arena.db*" in (bare.folder / ".gitignore").read_text()
    bare.run("submit", "bot.py", "--name", "other", "--no-check", "--home", "project/.arena")
    assert "other" in bare.run("bots", "--home", "project").stdout


def test_a_first_bots_usual_mistakes_get_advice(arena):
    arena.write("helper.py", "")
    saves = arena.write("saves.py", "import arena_protocol\nopen('q', 'w')")
    scripts = arena.write("imports.py", "import helper"), saves
    said = arena.refused("submit", *scripts, arena.write("typo.py", "def act(turn)"), *SHORT)
    assert "import helper, which was not taken, since imports.py" in said and "in TMPDIR" in said
    assert "SyntaxError" in said and "spawner" not in said


@pytest.mark.long
def test_a_refused_try_out_can_be_replayed_and_debugged(arena):
    arena.write("mine/a/first.py")
    arena.write("mine/b/second.py", FIRST_MOVE_BOT.replace("legal[0]", "legal[99]"))
    assert "--entry" in arena.refused("submit", "mine")
    done = arena.run("submit", "mine", "--entry", "b/second.py", "--param", "k=1", *SHORT, status=1)
    assert "It starts at b/second.py" in done.stdout and "never reads --param k" in done.stderr
    replay, debug = (line.split()[1:] for line in done.stderr.splitlines()[-2:])
    assert "IndexError" in arena.run(*replay).stdout
    assert arena.json(*debug)["verdict"] == "reproduced"
    assert "mine" not in roster(arena) and arena.json("verify")["ok"]


@pytest.mark.long
def test_names_of_samples_and_of_other_owners_need_replace(arena):
    quick = arena.write("miser.py"), "--no-check"
    assert "--replace" in arena.refused("submit", *quick)
    arena.run("submit", *quick, "--replace", "--owner", "Ana")
    assert "belongs to Ana" in arena.refused("submit", *quick, "--owner", "Bo")
    assert "unchanged" in arena.run("submit", *quick, "--owner", "ana").stdout


@pytest.mark.long
def test_retiring_keeps_the_history(played):
    played.run("retire", "MISER")
    assert "miser" not in roster(played)
    assert "miser" not in {row["bot"] for row in played.json("leaderboard")}
    assert "miser" in {row["bot"] for row in played.json("leaderboard", "--all")}
    assert "current again" in played.run("submit", "sample:miser", "--no-check").stdout
    assert {row["bot"]: row["matches"] for row in played.json("leaderboard")}["miser"] == 40


@pytest.mark.long
def test_what_a_bot_writes_stays_text(arena):
    hostile = "[bold red]x[/] \x1b[2J\x1b]0;title\x07"
    arena.write(
        "loud.py",
        f"""
        from arena_protocol import run
        def act(turn):
            print({hostile!r})
            turn.note({hostile!r})
            if len(turn.history) > 20:
                raise ValueError({hostile!r})
            return turn.legal[0]
        run(act)
        """,
    )
    shown = arena.refused("submit", "loud.py", *SHORT)
    arena.run("submit", "loud.py", "--no-check", "-m", hostile, "--owner", hostile)
    for words in (
        ["match", "loud", "miser", "random", *SHORT],
        ["replay"],
        ["matches", "--faults"],
        ["bots"],
    ):
        shown += arena.run(*words).stdout
    assert "\x1b" not in shown and "\x07" not in shown and shown.count("[bold red]x[/]") > 4
    assert "bold" not in json.dumps(arena.json("replay", "--public"))
