import os

import pytest

from arena.errors import HostError, Refusal
from arena.intake import read_entry
from arena.model import Submission
from arena.pool import Pool
from arena.sandbox.spec import SandboxSpec
from arena_protocol.chance import bot_seed, seed_key
from tests.desk.contest import BROKEN, FIRST, LAST, Desk, bot


@pytest.fixture(scope="module")
def pool():
    with Pool(SandboxSpec(), 1, None) as pool:
        yield pool


@pytest.fixture
def desk(tmp_path, _new_home, pool):
    with Desk.open(tmp_path, _new_home, pool) as desk:
        yield desk


def submit(desk, name, choice=LAST, owner=None):
    path = desk.uploads.parent / "by_hand.py"
    path.write_text(bot(choice, secret="the organiser"))
    snapshot = read_entry(path).snapshot
    desk.home.shelf.keep(snapshot)
    return desk.roster.enrol(Submission(name, "startups", snapshot.hash, {}, owner=owner))[0]


def test_bad_entries_stop_nothing_and_a_second_run_changes_nothing(desk):
    desk.send("bot.py")
    desk.send("crash.py", BROKEN)
    desk.send("zoe/bot.py", LAST)
    (desk.uploads / "zoe.pdf").write_text("A covering letter.")
    (desk.uploads / "half.zip").write_bytes(b"PK\x03\x04")
    (desk.uploads / "loop.py").symlink_to("loop.py")
    (desk.uploads / "outside").symlink_to(desk.home.path)
    os.mkfifo(desk.uploads / "pipe.py")
    (desk.uploads / "shell").mkdir()
    (desk.uploads / "shell" / "bot.toml").write_text('run = "cobol bot.cbl"')
    outcomes = desk.take()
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
    kept = {path.name for path in (desk.home.path / "snapshots").iterdir()}
    assert kept == {version.hash for version in desk.roster.versions()}

    def state():
        return desk.roster.versions(), desk.roster.enrolments(), desk.roster.uploads("startups")

    before = state()
    assert desk.fates() == dict.fromkeys(causes, "refused") | dict.fromkeys(
        ("bot.py", "zoe"), "unchanged"
    )
    assert state() == before
    assert desk.runner.tried == ["crash"]


def test_a_failing_machine_is_not_blamed_on_the_entry_and_stops_nobody_else(desk):
    class FailsForAnn:
        capacity, submit = 1, desk.runner.submit

        def collect(self):
            failure = HostError("no more processes")
            return [
                (block, failure if desk.runner.tried[-1] == "ann" else result)
                for block, result in desk.runner.collect()
            ]

    desk.send("ann.py")
    desk.send("ben.py")
    outcomes = desk.take(runner=FailsForAnn())
    assert "not the entry's fault" in outcomes["ann.py"].reason
    assert outcomes["ben.py"].fate == "new"
    assert desk.fates() == {"ann.py": "new", "ben.py": "unchanged"}


def test_new_uploads_of_one_bot(desk):
    def step(choice):
        desk.send("ann.py", choice)
        return desk.fates()["ann.py"], desk.roster.resolve("ann").number

    assert step(FIRST) == ("new", 1)
    assert step(BROKEN) == ("refused", 1)
    assert step(LAST) == ("updated", 2)
    assert step(FIRST) == ("restored", 1)
    submit(desk, "ann")
    assert step(FIRST) == ("unchanged", 3)
    desk.roster.retire("ann")
    assert step(FIRST) == step(LAST) == ("retired", 3)
    assert [each.retired for each in desk.roster.enrolments() if not each.version.sample] == [True]


def test_two_entries_with_one_name_are_both_refused(desk):
    desk.send("ann.py")
    desk.take(("ann", "Ann"))
    desk.send("ANN/bot.py", LAST)
    outcomes = desk.take(("ann", "Ann"))
    for each in outcomes.values():
        assert (each.fate, each.version.label) == ("refused", "ann@1")
        assert "2 entries have the same name: ANN, ann.py" in each.reason
    assert desk.remembered() == [("ann", "Ann", "refused")]


def test_namesakes_of_two_owners_each_keep_a_row(desk):
    desk.send("a b.py")
    desk.send("a+b.py")
    desk.take(("a b.py", "Ann"), ("a+b.py", "Ben"))
    assert desk.remembered() == [("a b", "Ann", "refused"), ("a b", "Ben", "refused")]


def test_no_entry_replaces_a_sample_a_reference_bot_or_a_strangers_bot(desk):
    submit(desk, "house")
    submit(desk, "ben", owner="Ben")
    before = desk.roster.versions()
    for name in ("Miser.py", "house.py", "ben.py"):
        desk.send(name)
    for _ in range(2):
        outcomes = desk.take(("ben.py", "Mallory"), reference=["house"])
        assert desk.roster.versions()[: len(before)] == before
        added = sorted(version.label for version in desk.roster.versions()[len(before) :])
        assert added == ["Miser-entry@1", "house-entry@1"]
        assert "another owner" in outcomes["ben.py"].reason
        assert "is a sample bot" in " ".join(outcomes["Miser.py"].candidate.notes)


def test_an_entry_that_became_a_reference_bot_changes_only_once_it_is_pinned(desk):
    desk.send("ann.py")
    desk.take()
    desk.send("ann.py", LAST)
    assert '"ann@1"' in desk.take(reference=["ann"])["ann.py"].reason
    assert desk.fates(reference=["ann@1"]) == {"ann.py": "updated"}


def test_the_roster_is_applied_and_its_gaps_are_reported(desk):
    for name in ("ann.py", "ben.py", "carla.py"):
        desk.send(name)
    rows = [("ANN", "Ann", "Kite"), ("ben.py", "Ben", "Owl")]
    outcomes = desk.take(*rows, ("karla.py", "Carla"), ("", "Dan"))
    assert outcomes["carla.py"].candidate.notes == [
        "It is not on the roster. Is it the roster's karla.py?"
    ]
    assert outcomes["karla.py"].fate == outcomes["Dan"].fate == "missing"

    desk.take(("ann", "Ann", "Owl"), ("ben", "Ann", "Kite"), ("carla", "Carla"), ("", "Dan"))
    labels = {"ann": ("Ann", "Owl"), "ben": ("Ann", "Kite"), "carla": ("Carla", None)}
    remembered = [("", "Dan", "missing")]
    remembered += [(name, owner, "enrolled") for name, (owner, _) in labels.items()]
    assert (desk.labels(), desk.remembered(), desk.runner.tried) == (labels, remembered, [])

    desk.take()
    assert (desk.labels(), desk.remembered()) == (labels, remembered)
    desk.take(("ann", "Ann"))
    assert desk.labels() == labels | {"ann": ("Ann", None)}


def test_a_folder_of_late_entries_leaves_the_first_folders_outcomes(desk, tmp_path):
    rows = ("ann", "Ann"), ("ben", "Ben"), ("cy", "Cy")
    desk.send("ann.py")
    desk.send("ben.py", BROKEN)
    desk.send("gone.py")
    desk.take(*rows)
    (desk.uploads / "gone.py").unlink()
    assert "stays enrolled" in desk.take(*rows)["gone"].candidate.notes[0]
    desk.uploads = tmp_path / "late"
    desk.send("cy.py")
    for fate in ("new", "unchanged"):
        assert desk.fates(*rows) == {"ann": "kept", "ben": "refused", "cy.py": fate}
        assert [status for _, _, status in desk.remembered()] == [
            "enrolled",
            "refused",
            "enrolled",
            "enrolled",
        ]


def test_no_two_bots_share_a_public_name(desk):
    for name in ("ann.py", "ben.py", "cy.py", "kite.py"):
        desk.send(name)
    rows = ("ann", "Ann", "MISER"), ("ben", "Ben", "Kite"), ("cy", "Cy", "x" * 99)
    for _ in range(2):
        desk.take(*rows)
        aliases = {name: alias for name, (_, alias) in desk.labels().items()}
        assert aliases == {"ann": "MISER 2", "ben": "Kite", "cy": "x" * 40, "kite": "kite 2"}
    with pytest.raises(Refusal, match="public alias"):
        submit(desk, "miser 2")


def test_leads(desk):
    try_out_seed = bot_seed(seed_key("try-out"), 0)
    desk.send("ann.py")
    (desk.uploads / "copy.py").write_bytes(b"# Mine.\r\n" + bot().replace("\n", "\r\n").encode())
    desk.send("rewrite.py", "next(iter(turn.legal))")
    desk.send("other.py", LAST)
    desk.send("agrees_once.py", f"turn.legal[0 if turn.seed == {try_out_seed} else -1]")
    desk.send("dice.py", "turn.random.choice(turn.legal)")
    desk.send("broken1.py", BROKEN)
    desk.send("broken2.py", BROKEN)
    desk.take()
    leads = desk.job.leads(desk.runner)
    assert desk.runner.tried.count("agrees_once") == 2
    assert desk.runner.tried.count("other") == 1
    assert [(lead.kind, lead.bots, lead.samples) for lead in leads] == [
        ("code", ("ann", "copy"), ()),
        ("code", ("broken1", "broken2"), ()),
        ("choices", ("ann", "copy", "rewrite"), ()),
        ("choices", ("dice",), ("random",)),
    ]
    desk.take()
    assert desk.job.leads(desk.runner) == leads
    assert desk.runner.tried == ["broken1", "broken2"]
