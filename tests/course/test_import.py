"""A plain folder, imported again and again."""

import os

import pytest

from arena.course.importing import copies
from arena.course.importing.entries import import_entries
from arena.errors import ArenaError, HostFailure
from arena_protocol.chance import bot_seed, seed_key
from tests.course.contest import BROKEN, FIRST, LAST, bot
from tests.course.course import write


class CountingRunner:
    def __init__(self, pool):
        self._pool, self.tried = pool, []

    def __getattr__(self, name):
        return getattr(self._pool, name)

    def submit(self, block):
        self.tried.append(block.specs[0].seats[0].player["bot"])
        self._pool.submit(block)


class Contest:
    def __init__(self, course, home):
        self.course, self.uploads = course, course.folder / "uploads"
        self.home, self.bots = home, home.store.bots

    def send(self, name, choice=FIRST):
        write(self.uploads, {name: bot(choice)})

    def take(self, *rows, reference=()):
        """The rows of the import, by entry."""
        self.course.set(f"[reference]\nbots = {list(reference)}" if reference else "")
        roster = "\n".join(map(",".join, [("entry", "owner", "alias"), *rows])) if rows else None
        return {row.entry or row.owner: row for row in self.course.rows_of(self.uploads, roster)}

    def fates(self, *rows, **options):
        return {entry: row.status for entry, row in self.take(*rows, **options).items()}

    def labels(self):
        return {v.name: (v.owner, v.alias) for v in self.bots.versions() if not v.sample}

    def remembered(self):
        return sorted((u.name, u.owner, u.status) for u in self.bots.uploads("startups"))


@pytest.fixture
def contest(course):
    with course.space() as space:
        yield Contest(course, space.home)


@pytest.fixture
def runner(course, pool):
    course.runner = CountingRunner(pool)
    return course.runner


def submit(contest, name, owner=None):
    folder = write(contest.course.folder, {"by_hand.py": bot(LAST, secret="the organiser")})
    contest.course.arena.submit(folder / "by_hand.py", name=name, owner=owner, no_check=True)


def test_bad_entries_stop_nothing_and_a_second_run_changes_nothing(contest, runner):
    contest.send("bot.py")
    contest.send("crash.py", BROKEN)
    contest.send("zoe/bot.py", LAST)
    (contest.uploads / "zoe.pdf").write_text("A covering letter.")
    (contest.uploads / "half.zip").write_bytes(b"PK\x03\x04")
    (contest.uploads / "loop.py").symlink_to("loop.py")
    (contest.uploads / "outside").symlink_to(contest.home.path)
    os.mkfifo(contest.uploads / "pipe.py")
    (contest.uploads / "shell").mkdir()
    (contest.uploads / "shell" / "bot.toml").write_text('run = "cobol bot.cbl"')
    outcomes = contest.take()
    assert {name: each.detail.label for name, each in outcomes.items() if each.version} == {
        "bot.py": "bot@1",
        "zoe": "zoe@1",
    }
    causes = {"crash.py": "ZeroDivisionError", "half.zip": "zip", "loop.py": "leads nowhere"}
    causes |= {"outside": "leads outside", "pipe.py": "pipe", "shell": "cobol"}
    assert outcomes.keys() == {"bot.py", "zoe", *causes}
    for name, cause in causes.items():
        assert outcomes[name].status == "refused"
        assert cause in outcomes[name].reason
    kept = {path.name for path in (contest.home.path / "snapshots").iterdir()}
    replayable = outcomes["crash.py"].hash
    assert kept == {replayable, *(version.hash for version in contest.bots.versions())}

    def state():
        return contest.bots.versions(), contest.bots.enrolments(), contest.bots.uploads("startups")

    before = state()
    runner.tried.clear()
    assert contest.fates() == dict.fromkeys(causes, "refused") | dict.fromkeys(
        ("bot.py", "zoe"), "unchanged"
    )
    assert state() == before
    assert runner.tried == ["crash"]


def test_a_failing_machine_is_not_blamed_on_the_entry_and_stops_nobody_else(contest, runner):
    class FailsForAnn:
        capacity, submit = 1, runner.submit

        def collect(self):
            failure = HostFailure("no more processes")
            return [
                (block, failure if runner.tried[-1] == "ann" else result)
                for block, result in runner.collect()
            ]

    contest.send("ann.py")
    contest.send("ben.py")
    contest.course.runner = FailsForAnn()
    outcomes = contest.take()
    contest.course.runner = None
    assert "not the entry's fault" in outcomes["ann.py"].reason
    assert outcomes["ben.py"].status == "new"
    assert contest.fates() == {"ann.py": "new", "ben.py": "unchanged"}


def test_new_uploads_of_one_bot(contest):
    def step(choice):
        contest.send("ann.py", choice)
        return contest.fates()["ann.py"], contest.bots.resolve("ann").number

    assert step(FIRST) == ("new", 1)
    (contest.uploads / "ann.py").write_text("")
    assert (contest.fates()["ann.py"], contest.bots.resolve("ann").number) == ("refused", 1)
    assert step(LAST) == ("updated", 2)
    assert step(FIRST) == ("kept", 2)
    contest.course.restore = ["ann"]
    assert step(FIRST) == ("restored", 1)
    contest.course.restore = []
    submit(contest, "ann")
    assert step(FIRST) == ("unchanged", 3)
    contest.bots.retire("ann")
    assert step(FIRST) == step(LAST) == ("retired", 3)
    assert [each.retired for each in contest.bots.enrolments() if not each.version.sample] == [True]


def test_two_entries_with_one_name_are_both_refused(contest):
    contest.send("ann.py")
    contest.take(("ann", "Ann"))
    contest.send("ANN/bot.py", LAST)
    outcomes = contest.take(("ann", "Ann"))
    for each in outcomes.values():
        assert (each.status, each.detail.label) == ("refused", "ann@1")
        assert "2 entries have the same name: ANN, ann.py" in each.reason
    assert contest.remembered() == [("ann", "Ann", "refused")]


def test_two_names_that_are_tidied_to_one_stay_two_bots(contest):
    contest.send("a b.py")
    contest.send("a+b.py")
    contest.take(("a b.py", "Ann"), ("a+b.py", "Ben"))
    assert contest.remembered() == [("a b", "Ann", "enrolled"), ("a b-2", "Ben", "enrolled")]


def test_no_entry_replaces_a_sample_a_reference_bot_or_a_strangers_bot(contest):
    submit(contest, "house")
    submit(contest, "ben", owner="Ben")
    before = contest.bots.versions()
    for name in ("Miser.py", "house.py", "ben.py"):
        contest.send(name)
    for _ in range(2):
        outcomes = contest.take(("ben.py", "Mallory"), reference=["house"])
        assert contest.bots.versions()[: len(before)] == before
        added = sorted(version.label for version in contest.bots.versions()[len(before) :])
        assert added == ["Miser-entry@1", "house-entry@1"]
        assert "another owner" in outcomes["ben.py"].reason
        assert "is a sample bot" in " ".join(outcomes["Miser.py"].notes)


def test_an_entry_that_became_a_reference_bot_changes_only_once_it_is_pinned(contest):
    contest.send("ann.py")
    contest.take()
    contest.send("ann.py", LAST)
    assert '"ann@1"' in contest.take(reference=["ann"])["ann.py"].reason
    assert contest.fates(reference=["ann@1"]) == {"ann.py": "updated"}


def test_the_roster_is_applied_and_its_gaps_are_reported(contest):
    for name in ("ann.py", "ben.py", "carla.py"):
        contest.send(name)
    rows = [("ANN", "Ann", "Kite"), ("ben.py", "Ben", "Owl")]
    outcomes = contest.take(*rows, ("karla.py", "Carla"), ("", "Dan"))
    assert outcomes["carla.py"].notes == ["It is not on the roster. Is it the roster's karla.py?"]
    assert outcomes["karla.py"].status == outcomes["Dan"].status == "missing"

    contest.take(("ann", "Ann", "Owl"), ("ben", "Ann", "Kite"), ("carla", "Carla"), ("", "Dan"))
    labels = {"ann": ("Ann", "Owl"), "ben": ("Ann", "Kite")}
    labels["carla"] = "Carla", outcomes["carla.py"].alias
    remembered = [("", "Dan", "missing")]
    remembered += [(name, owner, "enrolled") for name, (owner, _) in labels.items()]
    assert (contest.labels(), contest.remembered()) == (labels, remembered)
    assert set(contest.fates().values()) == {"unchanged"}
    assert (contest.labels(), contest.remembered()) == (labels, remembered)
    contest.take(("ann", "Ann"))
    assert contest.labels() == labels


def test_a_folder_of_late_entries_leaves_the_first_folders_outcomes(contest, tmp_path):
    rows = ("ann", "Ann"), ("ben", "Ben"), ("cy", "Cy")
    contest.send("ann.py")
    write(contest.uploads, {"ben.py": ""})
    contest.send("gone.py")
    contest.take(*rows)
    (contest.uploads / "gone.py").unlink()
    assert "stays enrolled" in contest.take(*rows)["gone"].notes[0]
    contest.uploads = tmp_path / "late"
    contest.send("cy.py")
    for fate in ("new", "unchanged"):
        assert contest.fates(*rows) == {"ann": "kept", "ben": "refused", "cy.py": fate}
        assert [status for _, _, status in contest.remembered()] == [
            "enrolled",
            "refused",
            "enrolled",
            "enrolled",
        ]


def test_no_two_bots_share_a_public_name(contest):
    for name in ("ann.py", "ben.py", "cy.py", "kite.py"):
        contest.send(name)
    rows = ("ann", "Ann", "MISER"), ("ben", "Ben", "Kite"), ("cy", "Cy", "x" * 99)
    for _ in range(2):
        contest.take(*rows)
        aliases = {name: alias for name, (_, alias) in contest.labels().items()}
        assert "kite" not in aliases.pop("kite").lower()
        assert aliases == {"ann": "MISER 2", "ben": "Kite", "cy": "x" * 40}
    with pytest.raises(ArenaError, match="public alias"):
        submit(contest, "miser 2")


def test_leads(contest, runner, monkeypatch):
    def leads():
        runner.tried.clear()
        with contest.course.space() as space:
            space.pool = lambda workers: runner
            found = import_entries(space, space.config(rounds=1), contest.uploads, None, 1).leads
        return [(lead.kind, lead.bots, lead.samples) for lead in found]

    monkeypatch.setattr(copies, "SECOND_LOOK", copies.SECOND_LOOK[:1])
    try_out_seed = bot_seed(seed_key("try-out"), 0)
    contest.send("ann.py")
    dressed = "# Mine.\r\n" + bot().replace("\n", "\r\n")
    write(contest.uploads, {"copy/mine.py": dressed, "copy/report.pdf": "%PDF"})
    contest.send("rewrite.py", "next(iter(turn.legal))")
    contest.send("agrees_once.py", f"turn.legal[0 if turn.seed == {try_out_seed} else -1]")
    contest.send("dice.py", "turn.random.choice(turn.legal)")
    contest.send("broken1.py", BROKEN)
    contest.send("broken2.py", BROKEN)
    expected = [
        ("code", ["ann", "copy"], []),
        ("code", ["broken1", "broken2"], []),
        ("choices", ["ann", "copy", "rewrite"], []),
        ("choices", ["dice"], ["random"]),
    ]
    assert leads() == expected
    assert (runner.tried.count("agrees_once"), runner.tried.count("miser")) == (2, 1)
    assert leads() == expected
    assert runner.tried == ["broken1", "broken2"]
