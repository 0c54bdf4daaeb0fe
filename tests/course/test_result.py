"""A result stays true: every place shows the same, and only a sanction or a top-up alters it."""

import random
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from arena import Arena, InvalidInput, NotFound
from arena.live.contest import Contest
from arena.live.final import begin_serving, play_final
from arena.live.views import Visibility, read_board
from arena.publish.site import site_content
from arena.tournament.result_set import published_results
from tests.course.contest import read_csv, text_under
from tests.course.course import Course, code, make_small_home, write
from tests.tournament.conftest import shared_sandbox  # noqa: F401

pytestmark = pytest.mark.usefixtures("shared_sandbox")

SETTINGS = """
samples = false
[options]
rounds = 1
[limits]
move_ms = {move_ms}
[schedule]
seats = {seats}
repeats = 1
[reference]
bots = ["miser", "{reference}"]
blocks = 1
[entries]
deadline = {deadline}
late = "{late}"
[marks]
scale = [{{ score = 0, mark = 0 }}, {{ score = 1, mark = {best} }}]
rank_bonus = [{{ top = 1, mark = 2 }}]
late_penalty = 1
missing = 0
"""
DEADLINE = datetime(2020, 10, 5, 12, tzinfo=UTC)
USUAL = {"move_ms": 900, "seats": 3, "reference": "collector", "late": "count", "best": 8}
PEOPLE = "Ann", "Ben", "Cy", "Di", "Ed", "Flo", "Gus"
TEAMS = "red", "blue", "green", "gold", "grey"


class Season(Course):
    """Red and blue are teams of two. Gold comes an hour late, and grey sends nothing at first."""

    def begin(self):
        self.given = USUAL | {"deadline": DEADLINE}
        self.teams = dict(zip(PEOPLE, ("red", "blue", *TEAMS), strict=True))
        self.aliases = {team: f"Alias {number}" for number, team in enumerate(TEAMS)}
        self.codes = {team: self.new_code(number) for number, team in enumerate(TEAMS[:4])}
        self.marks = count()
        self.configure()

    def new_code(self, number):
        return code(number, f"turn.legal[({number} + turn.random.randrange(2)) % len(turn.legal)]")

    def configure(self, **changes):
        self.given |= changes
        facts = self.given | {"deadline": self.given["deadline"].isoformat()}
        (self.folder / "arena.toml").write_text(SETTINGS.format(**facts))

    def import_week(self):
        roster = "entry,owner,alias,name,id,submitted\n" + "".join(
            f"{team},{team},{self.aliases[team]},{name},{PEOPLE.index(name) + 100},"
            f"{DEADLINE + timedelta(hours=1 if team == 'gold' else -1):%Y-%m-%dT%H:%M:%SZ}\n"
            for name, team in self.teams.items()
        )
        self.take({f"{team}.py": text for team, text in self.codes.items()}, roster)

    def swap(self, one, other):
        self.teams[one], self.teams[other] = self.teams[other], self.teams[one]
        self.import_week()

    def call(self, command, *words, **flags):
        return getattr(self.arena, command)(*words, settings=self.folder / "arena.toml", **flags)

    def follow(self, command):
        """A command as it was printed, by the API."""
        words, flags = [], {}
        printed = iter(shlex.split(command)[2:])
        for word in printed:
            if word.startswith("--"):
                value = next(printed)
                flags[word[2:].replace("-", "_")] = int(value) if value.isdigit() else value
            else:
                words.append(word)
        del flags["home"], flags["settings"]
        return self.call("tournament", *words, workers=1, **flags)

    def report(self, **flags):
        self.written = self.call("report", self.folder / "report", **flags)
        return {row["person"]: row for row in read_csv(self.folder / "report" / "people.csv")}

    def contest(self):
        with self.space() as space:
            return Contest(space.home, space.settings, space.config())

    def without_a_live_contest(self):
        """The final becomes an ordinary tournament."""
        with closing(sqlite3.connect(self.home / "arena.db")) as database, database:
            database.execute("DELETE FROM final")

    def restart(self):
        self.close()
        self._open, self.arena = None, Arena(self.home)


@pytest.fixture(scope="module")
def after_the_final(tmp_path_factory):
    """Tournament 1 is an early trial, and 2 is the final of a live contest."""
    folder = tmp_path_factory.mktemp("final")
    make_small_home(folder / ".arena")
    with closing(Season(folder)) as season:
        season.begin()
        season.import_week()
        season.call("tournament", "red", "blue", "green", no_reference=True, workers=1)
        with season.space() as space:
            assert play_final(space, season.contest(), 1, None).id == 2
    return folder / ".arena"


@pytest.fixture
def season(after_the_final, tmp_path):
    shutil.copytree(after_the_final, tmp_path / ".arena")
    with closing(Season(tmp_path)) as season:
        season.begin()
        yield season


def ranking(rows, names=None):
    return [
        (
            row.rank,
            (names or {}).get(row.bot, row.bot),
            row.version,
            round(row.score, 4),
            row.matches,
        )
        for row in rows
    ]


def shown_everywhere(season):
    """The ranking, which all places must agree on, and all that the report says of anyone."""
    season.report()
    folder = season.folder / "report"
    public = [
        (
            int(row["rank"]),
            row["bot"],
            int(row["version"]),
            float(row["score"]),
            int(row["matches"]),
        )
        for row in read_csv(folder / "public.csv")
    ]
    aliases = {row["bot"]: row["alias"] for row in read_csv(folder / "results.csv")}
    with season.space() as space:
        site = site_content(published_results(space.home), None).standings
    board = read_board(season.contest())
    assert board.is_final
    for place in (site, board.rows, season.arena.leaderboard(tournament=2)):
        assert sorted(ranking(place, aliases)) == sorted(public)
    for page in board.content.bot_pages:
        seen = Visibility(season.contest(), None, board.names)
        for match in seen.matches(board.ladder_id, f"{page.bot}@{page.version}"):
            assert page.bot in [seat.bot for seat in match.seats]
            assert {seat.bot for seat in match.seats} <= {*board.names.values()}
    tables = [(folder / name).read_text() for name in ("results.csv", "people.csv", "public.csv")]
    return sorted(public), tables, text_under(folder / "owners")


# What must not alter a result. Each takes the season, and a source of chance.


def swap_teams(season, chance):
    season.swap(*chance.sample(PEOPLE, 2))


def import_new_code(season, chance):
    number = 10 + next(season.marks)
    season.codes[chance.choice(TEAMS)] = chance.choice([season.new_code(number), f"{number} +"])
    season.import_week()


def swap_aliases(season, chance):
    one, other = chance.sample(TEAMS[:4], 2)
    season.aliases |= {one: season.aliases[other], other: season.aliases[one]}
    season.import_week()


def upload(season, chance):
    when = DEADLINE + timedelta(minutes=chance.randint(-50, 50))
    season.hand_in(chance.choice(TEAMS), season.new_code(10 + next(season.marks)), when)


def retire(season, chance):
    season.arena.retire(chance.choice([*TEAMS[:4], "collector"]))


def change_settings(season, chance):
    season.configure(
        move_ms=chance.choice([900, 800]),
        seats=chance.choice([3, 4]),
        reference=chance.choice(["collector", "random"]),
        late=chance.choice(["count", "exclude"]),
        deadline=DEADLINE + timedelta(hours=chance.randint(-2, 2)),
        best=20,
    )
    season.import_week()


def restart(season, chance):
    season.restart()
    shutil.rmtree(season.home / "cache", ignore_errors=True)


def practise(season, chance):
    season.call("tournament", "miser", "collector", "random", no_reference=True, workers=1)


HARMLESS = swap_teams, import_new_code, swap_aliases, upload, retire, change_settings, restart


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 1])
def test_every_place_shows_one_result_and_only_sanctions_and_top_ups_alter_it(season, seed):
    chance, barred = random.Random(seed), None
    shown = first = shown_everywhere(season)
    people = {name: (row["owner"], row["late"]) for name, row in season.report().items()}
    assert len(first[0]) == 4 and people["Flo"] == ("gold", "counted")
    for step in chance.sample([*HARMLESS, *HARMLESS[:4], practise, "sanction", "sanction"], 14):
        if step != "sanction":
            step(season, chance)
            assert shown_everywhere(season) == shown, step.__name__
            continue
        command, bot = ("reinstate", barred) if barred else ("disqualify", chance.choice(TEAMS[:4]))
        advice, barred = season.call(command, bot).command, None if barred else bot
        assert len(shown_everywhere(season)[0]) == 4 - bool(barred)
        if advice:
            printed = season.follow(advice)
            assert ranking(printed) == ranking(season.arena.leaderboard(tournament=2))
        shown = shown_everywhere(season)
        assert {(bot, version) for _, bot, version, *_ in shown[0]} <= {x[1:3] for x in first[0]}
        assert {name: (x["owner"], x["late"]) for name, x in season.report().items()} == people
    assert season.arena.verify().ok


def test_two_who_swap_teams_keep_their_marks_and_their_gradebook_rows(season):
    grades = write(season.folder, {"grades.csv": "Name,ID,Mark\nAnn,100,\nBen,101,\nGus,106,\n"})
    before = season.report(gradebook=grades / "grades.csv")
    book = (season.folder / "report" / "gradebook.csv").read_text()
    assert before["Ann"]["mark"] and f"Ann,100,{before['Ann']['mark']}\n" in book
    season.codes["grey"] = season.new_code(5)
    season.swap("Ann", "Ben")
    assert season.members("red") == ["Ben", "Cy"]
    assert season.report(gradebook=grades / "grades.csv") == before
    assert (season.folder / "report" / "gradebook.csv").read_text() == book
    assert (before["Ann"]["bot"], before["Gus"]["status"]) == ("red", "missing")

    # The latecomer gets in by the command that the report gives, which alters nobody else's row.
    (note,) = (each for each in season.written.warnings if "grey@1" in each)
    season.follow(re.search("`(.*)`", note)[1].replace("BOT", "grey"))
    after = season.report()
    assert (after["Gus"]["status"], after["Ann"]["bot"]) == ("played", "red")
    rows = {row["bot"]: row for row in read_csv(season.folder / "report" / "results.csv")}
    assert len(rows) == 5 and {row["reference_matches"] for row in rows.values()} == {"3"}
    assert (rows["gold"]["submitted"], rows["gold"]["deadline"]) == (
        "2020-10-05 13:00:00 UTC",
        "2020-10-05 12:00:00 UTC",
    )


def test_an_amendment_corrects_one_entrant_and_moves_no_rank(season):
    ranks, before = shown_everywhere(season)[0], season.report()
    season.configure(deadline=DEADLINE + timedelta(hours=2))
    season.swap("Ann", "Ben")
    assert season.report() == before
    (change,) = season.call("amend", "gold").changes
    assert "late no (was yes)" in change and "deadline 2020-10-05 14:00:00 UTC" in change
    assert season.call("amend", "gold").top_up is None
    after = season.report()
    assert (before.pop("Flo")["late"], after.pop("Flo")["late"]) == ("counted", "")
    assert after == before and shown_everywhere(season)[0] == ranks
    season.call("amend", "red", "blue")
    assert season.report()["Ann"]["bot"] == "blue" and season.arena.verify().ok
    with pytest.raises(NotFound, match=r"no bot or owner named 'gren'.*green"):
        season.call("amend", "gren")


def test_a_sanction_after_a_live_final_and_its_top_up_give_one_winner(season):
    def winner():
        return min(shown_everywhere(season)[0])[1]

    first, best = winner(), season.arena.leaderboard(tournament=2)[0].bot
    season.configure(move_ms=800, seats=4)
    season.follow(season.call("disqualify", best).command)
    assert winner() != first
    assert {row.matches for row in season.arena.leaderboard(tournament=2)} == {9}
    season.follow(season.call("reinstate", best).command)
    assert winner() and len(season.arena.leaderboard(tournament=2)) == 4
    assert [row.tops_up for row in season.arena.tournaments()] == [None, None, 2, 2]
    assert season.arena.leaderboard(tournament=3) == season.arena.leaderboard(tournament=2)


def test_a_bot_that_was_disqualified_at_the_draw_enters_in_the_version_that_it_had(season):
    season.without_a_live_contest()
    season.call("disqualify", "red")
    season.call("tournament", workers=1)
    season.codes["red"] = season.new_code(7)
    season.import_week()
    rows = season.follow(season.call("reinstate", "red").command)
    assert [(row.version, row.waiting) for row in rows if row.bot == "red"] == [(1, 2)]
    assert season.report()["Ann"]["mark"] and season.written.tournaments == [3, 4]


def test_with_no_flag_it_is_the_latest_finished_result_and_no_practice(season):
    season.call("tournament", "red", "blue", "gold", practice=True, no_reference=True, workers=1)
    season.report()
    for written in (season.written, season.arena.site(season.folder / "site")):
        assert written.tournaments == [2]
        assert written.description.endswith("12 rated matches. That is the latest finished result.")
    assert season.report(tournament=1)["Flo"]["status"] == "not played"
    season.report(tournament=[1, 2])
    assert "tournaments 1, 2: 15 rated matches." in season.written.description
    season.call("tournament", gauntlet="red", no_reference=True, repeats=1, workers=1)
    assert season.report() and season.written.tournaments == [2, 4]


def test_a_trial_takes_the_place_of_no_final_and_of_no_class_s_marks(season):
    book = {"gradebook": write(season.folder, {"g.csv": "Name,ID,Mark\nAnn,100,\n"}) / "g.csv"}
    shown = shown_everywhere(season)
    season.call("tournament", "red", "blue", "green", no_reference=True, workers=1)
    assert shown_everywhere(season) == shown
    season.without_a_live_contest()
    assert season.report() and season.written.tournaments == [2]
    assert season.arena.site(season.folder / "site").tournaments == [2]
    with pytest.raises(InvalidInput, match=r"3 is a trial.* --tournament 2 or --tournament 3"):
        season.report(**book)
    assert season.report(tournament=2, **book)["Ann"]["mark"]
    with closing(sqlite3.connect(season.home / "arena.db")) as database, database:
        database.execute("UPDATE tournament SET plan = json_remove(plan, '$.practice')")
    with pytest.raises(InvalidInput, match=r"leaves out gold.* --tournament 2 or --tournament 3"):
        season.report(**book)  # As the release stored it.


def stop_at_once(progress):
    if progress.done is not None:
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("words", "flags", "is_trial"),
    [
        (["red", "blue", "green"], {}, True),
        ([], {"no_reference": True}, True),
        ([], {"options": {"move_ms": 500}}, True),
        ([], {"time": "0.01s"}, True),
        ([], {"repeats": 1, "seats": 4}, True),  # 4 rated matches, against 12.
        ([], {"repeats": 2, "seats": 4}, False),
        ([], {"time": "8h"}, False),
        (TEAMS[:4], {}, False),
        ([], {}, False),
    ],
)
def test_a_tournament_is_a_trial_if_flags_give_it_less(season, words, flags, is_trial):
    season.without_a_live_contest()
    with pytest.raises(KeyboardInterrupt):
        season.call("tournament", *words, workers=1, progress=stop_at_once, **flags)
    assert season.arena.tournaments()[-1].practice == is_trial


@pytest.mark.parametrize("flags", [{"matches": 4, "until_settled": True}, {"time": "0.1s"}])
def test_the_same_command_again_is_no_trial_though_reference_tables_took_longer(season, flags):
    steps = []
    season.without_a_live_contest()
    with closing(sqlite3.connect(season.home / "arena.db")) as database, database:
        database.execute("UPDATE tournament SET plan = json_set(plan, '$.practice', 1)")
    season.configure(seats=4)
    season.call("tournament", workers=1, progress=steps.append, **flags)
    assert all(each.done <= each.total for each in steps if each.total)
    with pytest.raises(KeyboardInterrupt):
        season.call("tournament", workers=1, progress=stop_at_once, **flags)
    assert [each.practice for each in season.arena.tournaments()[2:]] == [False, False]


def test_a_final_that_is_given_up_is_the_result_nowhere(season):
    season.call("tournament", "red", "blue", "green", no_reference=True, workers=1)
    season.configure(deadline=DEADLINE + timedelta(hours=2))
    season.call("final", new=True)
    board = read_board(season.contest())
    with season.space() as space:
        found = published_results(space.home)
        assert not (board.is_final or found.named)
        assert ranking(found.standings, found.public_names) == ranking(board.rows)
    with pytest.raises(InvalidInput, match="needs a finished result"):
        season.report(gradebook="grades.csv")
    assert season.report(tournament=2) and season.written.tournaments == [2]
    season.call("tournament", "red", "blue", "gold", no_reference=True, workers=1)
    assert season.report() and season.written.tournaments == [4]


def test_another_game_does_not_take_a_final_down_unasked(season):
    settings = season.folder / "arena.toml"
    settings.write_text('game = "fund"')
    with pytest.raises(InvalidInput, match=r"is of the game startups.* --new"):
        begin_serving(season.contest())
    assert season.report() and season.written.tournaments == [2]
    assert 'game was "startups", and is now "fund".' in season.call("final", new=True).changes
    begin_serving(season.contest())
    assert not read_board(season.contest()).is_final


def test_a_version_that_came_late_is_not_said_to_wait(season):
    season.hand_in("red", season.new_code(7), DEADLINE - timedelta(minutes=1))
    season.configure(deadline=DEADLINE - timedelta(minutes=5), late="exclude")
    season.call("tournament", no_reference=True, workers=1)
    rows = season.arena.leaderboard(tournament=3)
    assert [(row.version, row.waiting) for row in rows if row.bot == "red"] == [(1, None)]


@pytest.mark.parametrize(
    "forgery",
    [
        "UPDATE participant SET late = 0",
        "UPDATE participant SET members = replace(members, 'Ann', 'Ben')",
        "DELETE FROM participant WHERE status = 'missing'",
        "UPDATE tournament SET plan = json_set(plan, '$.practice', 1)",
        "UPDATE tournament SET plan = json_remove(plan, '$.entry_seal')",
    ],
)
def test_the_audit_covers_who_entered(season, forgery):
    with closing(sqlite3.connect(season.home / "arena.db")) as database, database:
        database.execute(forgery)
    (problem,) = (each for each in season.arena.verify().problems if "Tournament 2" in each)
    assert ("digest" if "entry_seal" in forgery else "who entered") in problem


def test_an_unfinished_result_gives_no_gradebook(season):
    def stop_early(progress):
        if progress.done:
            raise KeyboardInterrupt

    season.without_a_live_contest()
    book = {"gradebook": write(season.folder, {"g.csv": "Name,ID,Mark\nAnn,100,\n"}) / "g.csv"}
    with pytest.raises(KeyboardInterrupt):
        season.call("tournament", workers=1, progress=stop_early)
    for flags in ({}, {"tournament": 3}):
        with pytest.raises(InvalidInput, match=r"3 is unfinished, at \d+ of 24 .* --resume"):
            season.report(**book, **flags)
    assert not (season.folder / "report").exists()
    season.report()
    assert season.written.tournaments == [2] and "3 is unfinished" in season.written.warnings[0]
    assert season.report(tournament=2, **book)
    season.arena.reveal(3, abandon=True)
    with pytest.raises(InvalidInput, match=r"3 was ended early.* --top-up 3"):
        season.report(tournament=3, **book)
    season.call("tournament", top_up=3, workers=1)
    assert season.report(**book) and season.written.tournaments == [3, 4]
    with pytest.raises(KeyboardInterrupt):
        season.call("tournament", top_up=3, workers=1, progress=stop_early)
    with pytest.raises(InvalidInput, match="Tournament 5 is unfinished"):
        season.report(**book)


@pytest.mark.parametrize(
    ("file", "better"),
    [
        ("Hal Po_71_assignsubmission_file/bot.py", "Identifier,Full name,Email\nParticipant 71,"),
        ("hal_po.py", "entry,owner,name,email\nhal_po.py,Hal Po (hp@x.edu),"),
    ],
    ids=["moodle", "plain"],
)
def test_a_link_that_an_import_made_by_name_fills_in_no_mark_unasked(season, file, better):
    def report(**flags):
        season.report(gradebook=grades, **flags)
        return read_csv(season.folder / "report" / "gradebook.csv")[0]["Mark"]

    grades = write(season.folder, {"g.csv": "Name,Email,Mark\nHal Po,hp@x.edu,\n"}) / "g.csv"
    season.on_time = True
    season.take({file: season.new_code(8)}, grades.read_text())
    assert "by name alone" in season.remarks
    bot = season.take({file: season.new_code(8)}, grades.read_text())["Hal Po (hp@x.edu)"].bot
    season.call("tournament", top_up=2, gauntlet=bot, workers=1)
    with pytest.raises(InvalidInput, match="--by-name"):
        report()
    mark = report(by_name=True)
    season.take({file: season.new_code(8)}, better + "Hal Po,hp@x.edu")
    season.call("amend", bot)
    assert mark and report() == mark


def test_a_result_keeps_its_marking_rule_until_it_is_amended(season):
    book = {"gradebook": write(season.folder, {"g.csv": "Name,ID,Mark\nAnn,100,\n"}) / "g.csv"}
    before = season.report(**book)
    assert season.call("amend", marks=True).top_up is None
    season.configure(best=80)
    assert season.report() == before
    assert "mark = 8 }" in (season.folder / "report" / "README.txt").read_text()
    with pytest.raises(InvalidInput, match=r"amend --marks --tournament 2(?s:.*)mark = 8 }"):
        season.report(**book)
    (change,) = season.call("amend", marks=True).changes
    after = season.report(**book)
    assert "mark = 80 }" in change and after != before
    season.configure(best=8)
    assert season.report() == after and season.arena.verify().ok


def test_a_sample_whose_name_is_taken_over_gets_no_mark_in_an_earlier_result(season):
    season.without_a_live_contest()
    season.call("tournament", "red", "blue", "random", workers=1)
    season.report()
    before = text_under(season.folder / "report" / "owners"), season.written.detail.summary
    script = write(season.folder, {"random.py": code("mine")}) / "random.py"
    season.call("submit", script, replace=True, no_check=True, owner="Hal")
    season.report()
    assert (
        text_under(season.folder / "report" / "owners"),
        season.written.detail.summary,
    ) == before


def test_an_import_advises_the_top_up_that_enters_a_latecomer(season):
    late = write(season.folder / "late", {"grey.py": season.new_code(5)})
    (command,) = season.call("import_", late, on_time=True, workers=1).detail.commands
    assert command.startswith("arena tournament --top-up 2 --gauntlet grey ")
