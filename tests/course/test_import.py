import os

import pytest

from arena.bots.intake.reading import read_entry
from arena.errors import (
    ArenaError,
    HostFailure,
)
from arena.model.versions import Submission
from arena_protocol.chance import bot_seed, seed_key
from tests.course.contest import BROKEN, FIRST, LAST, Contest, bot


@pytest.fixture
def contest(tmp_path, _new_home, pool):
    with Contest.open(tmp_path, _new_home, pool) as contest:
        yield contest


def submit(contest, name, choice=LAST, owner=None):
    path = contest.uploads.parent / "by_hand.py"
    path.write_text(bot(choice, secret="the organiser"))
    snapshot = read_entry(path).snapshot
    contest.home.snapshots.keep(snapshot)
    return contest.bots.enrol(Submission(name, "startups", snapshot.hash, {}, owner=owner))[0]


def test_bad_entries_stop_nothing_and_a_second_run_changes_nothing(contest):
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
    assert {name: each.version.label for name, each in outcomes.items() if each.version} == {
        "bot.py": "bot@1",
        "zoe": "zoe@1",
    }
    causes = {"crash.py": "ZeroDivisionError", "half.zip": "zip", "loop.py": "cannot be read"}
    causes |= {"outside": "leads outside", "pipe.py": "pipe", "shell": "cobol"}
    assert outcomes.keys() == {"bot.py", "zoe", *causes}
    for name, cause in causes.items():
        assert outcomes[name].fate == "refused"
        assert cause in outcomes[name].reason
    kept = {path.name for path in (contest.home.path / "snapshots").iterdir()}
    replayable = outcomes["crash.py"].hash
    assert kept == {replayable, *(version.hash for version in contest.bots.versions())}

    def state():
        return contest.bots.versions(), contest.bots.enrolments(), contest.bots.uploads("startups")

    before = state()
    assert contest.fates() == dict.fromkeys(causes, "refused") | dict.fromkeys(
        ("bot.py", "zoe"), "unchanged"
    )
    assert state() == before
    assert contest.runner.tried == ["crash"]


def test_a_failing_machine_is_not_blamed_on_the_entry_and_stops_nobody_else(contest):
    class FailsForAnn:
        capacity, submit = 1, contest.runner.submit

        def collect(self):
            failure = HostFailure("no more processes")
            return [
                (block, failure if contest.runner.tried[-1] == "ann" else result)
                for block, result in contest.runner.collect()
            ]

    contest.send("ann.py")
    contest.send("ben.py")
    outcomes = contest.take(runner=FailsForAnn())
    assert "not the entry's fault" in outcomes["ann.py"].reason
    assert outcomes["ben.py"].fate == "new"
    assert contest.fates() == {"ann.py": "new", "ben.py": "unchanged"}


def test_new_uploads_of_one_bot(contest):
    def step(choice):
        contest.send("ann.py", choice)
        return contest.fates()["ann.py"], contest.bots.resolve("ann").number

    assert step(FIRST) == ("new", 1)
    assert step(BROKEN) == ("refused", 1)
    assert step(LAST) == ("updated", 2)
    assert step(FIRST) == ("restored", 1)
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
        assert (each.fate, each.version.label) == ("refused", "ann@1")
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
        assert "is a sample bot" in " ".join(outcomes["Miser.py"].candidate.notes)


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
    assert outcomes["carla.py"].candidate.notes == [
        "It is not on the roster. Is it the roster's karla.py?"
    ]
    assert outcomes["karla.py"].fate == outcomes["Dan"].fate == "missing"

    contest.take(("ann", "Ann", "Owl"), ("ben", "Ann", "Kite"), ("carla", "Carla"), ("", "Dan"))
    labels = {"ann": ("Ann", "Owl"), "ben": ("Ann", "Kite"), "carla": ("Carla", None)}
    remembered = [("", "Dan", "missing")]
    remembered += [(name, owner, "enrolled") for name, (owner, _) in labels.items()]
    assert (contest.labels(), contest.remembered(), contest.runner.tried) == (
        labels,
        remembered,
        [],
    )

    contest.take()
    assert (contest.labels(), contest.remembered()) == (labels, remembered)
    contest.take(("ann", "Ann"))
    assert contest.labels() == labels | {"ann": ("Ann", None)}


def test_a_folder_of_late_entries_leaves_the_first_folders_outcomes(contest, tmp_path):
    rows = ("ann", "Ann"), ("ben", "Ben"), ("cy", "Cy")
    contest.send("ann.py")
    contest.send("ben.py", BROKEN)
    contest.send("gone.py")
    contest.take(*rows)
    (contest.uploads / "gone.py").unlink()
    assert "stays enrolled" in contest.take(*rows)["gone"].candidate.notes[0]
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
        assert aliases == {"ann": "MISER 2", "ben": "Kite", "cy": "x" * 40, "kite": "kite 2"}
    with pytest.raises(ArenaError, match="public alias"):
        submit(contest, "miser 2")


def test_leads(contest):
    try_out_seed = bot_seed(seed_key("try-out"), 0)
    contest.send("ann.py")
    (contest.uploads / "copy.py").write_bytes(b"# Mine.\r\n" + bot().replace("\n", "\r\n").encode())
    contest.send("rewrite.py", "next(iter(turn.legal))")
    contest.send("other.py", LAST)
    contest.send("agrees_once.py", f"turn.legal[0 if turn.seed == {try_out_seed} else -1]")
    contest.send("dice.py", "turn.random.choice(turn.legal)")
    contest.send("broken1.py", BROKEN)
    contest.send("broken2.py", BROKEN)
    contest.take()
    leads = contest.job.find_similar(contest.runner)
    assert contest.runner.tried.count("agrees_once") == 2
    assert contest.runner.tried.count("other") == 1
    assert [(lead.kind, lead.bots, lead.samples) for lead in leads] == [
        ("code", ["ann", "copy"], []),
        ("code", ["broken1", "broken2"], []),
        ("choices", ["ann", "copy", "rewrite"], []),
        ("choices", ["dice"], ["random"]),
    ]
    contest.take()
    assert contest.job.find_similar(contest.runner) == leads
    assert contest.runner.tried == ["broken1", "broken2"]
