"""One small contest through the real commands, and what its report and site hold."""

import shlex
import shutil
import statistics
from collections import Counter
from contextlib import closing
from dataclasses import asdict

import pytest

from arena import Arena
from arena.bots.read import read_entry
from arena.course.marks.results import result_rows
from arena.errors import ArenaError
from arena.model.versions import Submission
from arena.publish.site import site_content
from arena.settings import EntryRules
from arena.store.home import Home
from arena.tournament.result_set import choose_results, published_results
from arena_protocol.record import parse_record
from arena_protocol.replay import frames
from tests.command import Command
from tests.course.contest import BROKEN, LAST, bot, read_csv, text_under

SETTINGS = """
    samples = false
    [options]
    rounds = 1
    [schedule]
    seats = 3
    repeats = 1
    [reference]
    bots = ["miser", "collector"]
    blocks = 1
"""
ROSTER = """Spring contest;;

Entry;OWNER;Alias
annabel;Ann Åberg;Kite
annexe;ann åberg;Heron
benedict;=SUM(A1)/../x;@Owl
cyprian;Cy;Wren
flaky;Flo;Tern
wreck;Rex;Crow
absent;Abe;Dove
;Noel;
"""
PLAYERS = {
    "annabel": "turn.legal[0]",
    "annexe": LAST,
    "benedict": "turn.legal[len(turn.legal) // 2]",
    "cyprian": "turn.legal[len(turn.legal) // 3]",
    "flaky": "{0: turn.legal[0], 1: turn.legal[-1]}[turn.view['seat']]",
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small_home):
    """Tournament 1 is practice. Then `annabel` gets a new version, the next upload of
    `benedict` is refused, and 2 is the final."""
    arena = Command(tmp_path_factory.mktemp("contest"))
    shutil.copytree(small_home, arena.home)
    arena.write("arena.toml", SETTINGS)
    for name, choice in (PLAYERS | {"wreck": BROKEN}).items():
        arena.write(f"uploads/{name}.py", bot(choice, secret=name))
    (arena.folder / "uploads" / "roster.csv").write_text(ROSTER, "utf-16")
    importing = "import", "uploads", "--roster", "uploads/roster.csv", "--workers", 1
    arena.first_import = arena.run(*importing).stdout
    arena.run("tournament", "annabel", "benedict", "cyprian", "--no-reference", "--workers", 1)
    arena.write("uploads/annabel.py", bot("turn.legal[1 % len(turn.legal)]", secret="annabel"))
    arena.write("uploads/benedict.py", bot(BROKEN, secret="benedict"))
    arena.second_import = arena.json(*importing)
    arena.run("tournament", "--seed", "final", "--workers", 1)
    arena.reported = arena.run("report", "report", "--tournament", 2)
    return arena


@pytest.fixture
def contest(finished, bare):
    shutil.copytree(finished.home, bare.home)
    shutil.copy(finished.folder / "arena.toml", bare.folder)
    return bare


@pytest.fixture
def home(contest):
    with closing(Home(contest.home)) as home:
        yield home


@pytest.fixture(scope="module")
def rows(finished):
    return {row["bot"]: row for row in read_csv(finished.folder / "report" / "results.csv")}


def rows_of(home, tournament):
    return result_rows(published_results(home, [tournament]), EntryRules())


def test_import_says_who_got_in_and_why_not(finished):
    said = " ".join(finished.first_import.split())
    assert "annabel.py annabel@1 Ann Åberg Kite" in said
    assert "wreck.py (Rex): Its try-out failed: crash" in said
    assert "with no upload: absent (Abe) Noel" in said
    assert "8 entries for Startups: 5 new, 1 refused, 2 missing." in said
    assert max(map(len, finished.first_import.splitlines())) <= 80
    entries = {entry["bot"]: entry for entry in finished.second_import["entries"]}
    assert (entries["annabel"]["status"], entries["annabel"]["version"]) == ("updated", 2)
    assert (entries["benedict"]["status"], entries["benedict"]["version"]) == ("refused", 1)


def test_one_owners_bots_never_meet(home):
    tables = [
        {seat.bot for seat in match.seats} for match in published_results(home, [2]).matches()
    ]
    assert all(any(name in table for table in tables) for name in ("annabel", "annexe"))
    assert not any({"annabel", "annexe"} <= table for table in tables)


def test_everyone_has_a_row(finished, rows, home):
    assert {name: row["status"] for name, row in rows.items()} == {
        **dict.fromkeys(PLAYERS, "played"),
        "benedict": "older version used",
        "wreck": "refused",
        "absent": "missing",
        "": "missing",
    }
    assert "ZeroDivisionError" in rows["benedict"]["detail"]
    assert rows["annabel"]["hash"] == home.store.bots.resolve("annabel@2").hash
    assert (rows["benedict"]["owner"], rows["benedict"]["alias"]) == ("'=SUM(A1)/../x", "'@Owl")
    for expected in map(asdict, choose_results(home, [2]).standings):
        for column in ("rank", "rank_low", "rank_high", "score", "matches", "faults"):
            assert float(rows[expected["bot"]][column]) == pytest.approx(expected[column], abs=1e-4)
    assert "seed of tournament 2 was chosen" in finished.reported.stderr


def test_reference_scores_follow_from_the_records(rows, home):
    result_set = published_results(home, [2])
    shares = {name: [] for name in PLAYERS}
    for match in result_set.matches():
        seats = result_set.record(match.serial)["seats"]
        entrants = [seat for seat in seats if seat["bot"] in PLAYERS]
        if len(entrants) == 1:
            (own,) = entrants
            shares[own["bot"]].append(0 if own["fault"] else (3 - own["rank"]) / 2)
    for name, own in shares.items():
        row = rows[name]
        assert int(row["reference_matches"]) == len(own) == 3
        assert float(row["reference_score"]) == pytest.approx(statistics.mean(own), abs=1e-4)
        error = statistics.stdev(own) / 3**0.5
        assert float(row["reference_error"]) == pytest.approx(error, abs=1e-4)
    assert rows["flaky"]["reference_faults"] == "1"


@pytest.mark.long
def test_no_rival_moves_a_reference_score(contest, home):
    """The same seed on another ladder, where one rival's code is another."""
    snapshot = read_entry(contest.write("flaky.py", bot(LAST))).snapshot
    home.snapshots.keep(snapshot)
    home.store.bots.enrol(Submission("flaky", "startups", snapshot.hash, {}, owner="Flo"))
    contest.run("tournament", "--seed", "final", "--set", "bank_ms=4999", "--workers", 1)
    before, after = (
        {row.name: row for row in rows_of(home, number) if row.standing} for number in (2, 3)
    )
    for name in PLAYERS.keys() - {"flaky"}:
        assert before[name].totals.reference == after[name].totals.reference
    assert before["cyprian"].standing.mu != after["cyprian"].standing.mu
    assert (before["flaky"].status, after["flaky"].status) == ("played", "played")
    with pytest.raises(ArenaError, match="Tournament 3 is on ladder 2"):
        published_results(home, [2, 3])


def test_an_owners_folder_has_all_that_is_theirs_and_nothing_of_a_rivals(finished, rows):
    report = finished.folder / "report"
    assert rows["annabel"]["folder"] == rows["annexe"]["folder"] == "owners/Ann Åberg"
    assert len(list((report / "owners").iterdir())) == 7
    for name, row in rows.items():
        text = text_under(report / row["folder"])
        for other in rows.values():
            if other["folder"] != row["folder"] and other["bot"]:
                assert other["bot"] not in text
        assert ("KeyError" in text) == (name == "flaky")
        assert ("ZeroDivisionError" in text) == (name in ("wreck", "benedict"))
        if name in PLAYERS:
            assert f"log of {name}" in text
            assert f"note of {name}" in text
    for path in report.rglob("*.json"):
        assert frames(parse_record(path.read_bytes()))
    faults = read_csv(report / "owners" / "Flo" / "flaky@1" / "faults.csv")
    assert Counter(fault["table"] for fault in faults) == {
        "rated": int(rows["flaky"]["faults"]),
        "reference": 1,
    }
    public = read_csv(report / "public.csv")
    assert {row["bot"] for row in public} == {"Kite", "Heron", "'@Owl", "Wren", "Tern"}
    assert not any(name in (report / "README.txt").read_text() for name in PLAYERS)


def test_the_commands_in_a_summary_work_without_the_organisers_home(finished, bare):
    shutil.copytree(finished.folder / "report" / "owners" / "Flo", bare.folder, dirs_exist_ok=True)
    shutil.copy(finished.folder / "uploads" / "flaky.py", bare.folder / "YOUR_BOT.py")
    lines = (bare.folder / "summary.txt").read_text().splitlines()
    replay, debug = (shlex.split(line)[1:] for line in lines if line.startswith("    arena "))
    assert "KeyError" in bare.run(*replay).stdout
    assert "KeyError" in bare.run(*debug).stdout


def test_a_second_report_leaves_nothing_stale(finished, contest, home, tmp_path):
    report = shutil.copytree(finished.folder / "report", tmp_path / "report")
    (report / "owners" / "Cy" / "feedback.txt").write_text("Well done.")
    home.store.bots.relabel({"cyprian": ("Cyd", None), "flaky": ("Flora", None)})
    with Arena(contest.home) as arena:
        arena.amend("cyprian", "flaky", tournament=1)
        for folder in (report, tmp_path / "fresh"):
            arena.report(folder, tournament=1)
    assert [path.name for path in (report / "owners" / "Cy").iterdir()] == ["feedback.txt"]
    assert not (report / "owners" / "Flo").exists()
    (report / "owners" / "Cy" / "feedback.txt").unlink()
    assert text_under(report) == text_under(tmp_path / "fresh")


@pytest.mark.long
def test_the_site_has_aliases_and_only_what_counts(contest, home):
    home.store.bots.set_disqualified("flaky", "A secret reason.")
    contest.run("site", "site", "--title", "Spring <b>cup")
    text = text_under(contest.folder / "site")
    assert all(word in text for word in ("Spring &lt;b&gt;cup", "Kite@2", "Heron", "@Owl"))
    for word in (*PLAYERS, "Åberg", "Tern", "secret reason", "log of", "note of"):
        assert word not in text
    practice, counted = home.store.tournaments.all()
    assert counted.seed_hash in text and counted.digest in text
    assert practice.seed_hash not in text and practice.seed not in text
    final = published_results(home, [2])
    counting = {
        match.id
        for match in final.matches()
        if match.rated and "flaky" not in [seat.bot for seat in match.seats]
    }
    assert {record["id"] for record in site_content(final, None).replays} == counting
    assert "not an arena site" in contest.refused("site", ".")


@pytest.mark.long
def test_disqualifying_is_reversible_and_its_advice_makes_up_the_loss(contest, home):
    def standings(*tournaments):
        return {row.bot: row for row in published_results(home, tournaments).standings}

    before = standings(2)
    (contest.folder / "arena.toml").unlink()
    said = contest.run("disqualify", "CYPRIAN", "--reason", "A copy.", "--tournament", 2).stdout
    assert "That drops 15 matches of tournament 2" in said
    assert "4 bots need more matches" in said
    assert "arena tournament --top-up 2 " in said
    (row,) = (row for row in rows_of(home, 2) if row.name == "cyprian")
    assert (row.status, row.detail, row.standing) == ("disqualified", "A copy.", None)

    follow(contest, said)
    mended = standings(2)
    assert mended.keys() == before.keys() - {"cyprian"}
    assert all(row.matches >= before[name].matches for name, row in mended.items())

    follow(contest, said)  # Now the others have played more than it.
    said = contest.run("reinstate", "cyprian", *(f"--tournament={n}" for n in (2, 3, 4))).stdout
    assert standings(2)["cyprian"].matches == before["cyprian"].matches
    assert "--gauntlet cyprian" in said
    assert "15 of " in said


def follow(arena, advice):
    for line in advice.splitlines():
        if line.startswith("  arena tournament"):
            arena.run(*shlex.split(line)[1:], "--workers", 1)


@pytest.mark.long
def test_the_advice_gives_a_mark_to_a_bot_without_one_and_settles_it(contest):
    def report(*tournaments):
        flags = [word for number in tournaments for word in ("--tournament", number)]
        said = contest.run(
            "report", "report", *flags, "--gradebook", "grades.csv", "--by-name"
        ).stdout
        return said, {row["bot"]: row for row in read_csv(contest.folder / "report/results.csv")}

    scale = "[marks]\nscale = [{ score = 0, mark = 0 }, { score = 1, mark = 10 }]"
    contest.write("grades.csv", "Name,Mark\nCy,\n")
    assert "needs a marking rule" in contest.refused("report", "r", "--gradebook", "grades.csv")
    contest.write("arena.toml", (contest.folder / "arena.toml").read_text() + scale)
    for name in ("annabel", "annexe", "benedict", "flaky"):
        contest.run("retire", name)
    contest.run("tournament", "cyprian", "random", "miser", "--no-reference", "--workers", 1)
    said, unmarked = report(3)
    assert unmarked["cyprian"]["mark_sum"] == "no reference matches"
    follow(contest, said)
    said, doubtful = report(3)
    assert doubtful["cyprian"]["doubt"].startswith("It has only 3 reference matches.")
    assert "arena tournament --top-up 3 cyprian --reference-only " in said
    follow(contest, said)
    said, settled = report(3)
    assert "1 mark from play, and none is in doubt." in said
    row = settled["cyprian"]
    assert int(row["reference_matches"]) == 3 + int(doubtful["cyprian"]["matches_to_settle"])
    assert row["mu"] == unmarked["cyprian"]["mu"]
    assert float(row["mark"]) == pytest.approx(10 * float(row["reference_score"]), abs=0.0051)
    assert (contest.folder / "report/gradebook.csv").read_text() == f"Name,Mark\nCy,{row['mark']}\n"


def test_the_desk_before_any_tournament(arena):
    assert "Disqualified miser" in arena.run("disqualify", "MISER").stdout
    with (
        closing(Home(arena.home)) as home,
        pytest.raises(ArenaError, match="No tournament has been"),
    ):
        published_results(home)
