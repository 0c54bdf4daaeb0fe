"""The report's folder, its bounds, and what an owner's replay holds."""

import json
from itertools import product

import pytest

from arena.bots.aliases import record_for_owner
from arena.course.marks.owner_folder import folder_name
from arena.course.marks.report import _KIND as REPORT
from arena.course.marks.totals import (
    MAX_FAULTS_LISTED,
    MAX_MATCHES_LOGGED,
    Sitting,
    Totals,
    share_beaten,
)
from arena.errors import InvalidInput
from arena.model.history import MatchSummary, SeatSummary
from arena.model.names import name_key
from arena.publish.folder import output_folder
from tests.course.contest import text_under


def test_folder_names_are_safe_and_distinct():
    letters = "aA./\\ +:@(\0\n\u00e9\u0301\u202e\ud800"
    owners = ["".join(each) for size in (1, 2, 3) for each in product(letters, repeat=size)]
    owners += "CON", "a" * 999, "a" * 998, "\U0001d400" * 99
    owners = list({name_key(owner): owner for owner in owners}.values())
    names = [folder_name(owner) for owner in owners]
    assert len({name_key(name) for name in names}) == len(owners)
    for name in names:
        assert name.isprintable()
        assert not set(name) & set('/\\:*?"<>|')
        assert name == name.strip(". ") != "CON"
        assert 0 < len(name.encode()) <= 255


def write(folder, *names):
    with output_folder(folder, REPORT) as draft:
        for name in names:
            draft.write(name, "New.")


def test_only_a_report_is_ever_replaced(tmp_path):
    report, thesis = tmp_path / "report", tmp_path / "thesis" / "a.txt"
    thesis.parent.mkdir()
    thesis.write_text("Years of work.")
    for path, message in ((thesis.parent, "not an arena report"), (thesis, "is a file")):
        with pytest.raises(InvalidInput, match=message):
            write(path)
    write(report, "owners/a.txt")
    assert report.stat().st_mode & 0o077 == 0
    (report / "notes.txt").write_text("Mine.")
    with pytest.raises(InvalidInput, match=r"notes\.txt .* in the way"):
        write(report, "notes.txt")
    (report / "owners").rename(tmp_path / "sent")
    (report / "owners").symlink_to(thesis.parent)
    with pytest.raises(InvalidInput, match=r"owners .* in the way"):
        write(report)
    with (report / "arena-report.txt").open("a") as manifest:
        manifest.write("../thesis/a.txt\n")
    with pytest.raises(InvalidInput, match="not an arena report"):
        write(report)
    assert (thesis.read_text(), (report / "notes.txt").read_text()) == ("Years of work.", "Mine.")


def test_a_report_that_fails_midway_leaves_the_earlier_one_whole(tmp_path):
    write(tmp_path, "results.csv", "owners/a.txt")
    before = text_under(tmp_path)
    with pytest.raises(KeyboardInterrupt), output_folder(tmp_path, REPORT) as draft:
        draft.write("owners/b.txt", "")
        raise KeyboardInterrupt
    assert text_under(tmp_path) == before


def test_csv_is_as_excel_wants_it(tmp_path):
    with output_folder(tmp_path, REPORT) as draft:
        draft.write_csv("a.csv", ["=a()", "b", "c", "d"], [["-1+1", -1.5, None, "Å,\n"]])
    assert (
        tmp_path / "a.csv"
    ).read_bytes() == "\ufeff'=a(),b,c,d\r\n'-1+1,-1.5,,\"Å,\\n\"\r\n".encode()


@pytest.mark.parametrize(
    ("ranks", "fault", "share"),
    [([1, 2, 3], None, 1), ([1, 1, 3], None, 0.75), ([3, 1, 2], None, 0), ([2, 2, 1], "crash", 0)],
)
def test_a_tie_is_half_and_a_fault_is_last(ranks, fault, share):
    seats = [SeatSummary("bot", 1, 1, rank, fault if rank == 2 else None) for rank in ranks]
    assert share_beaten(seats[0], MatchSummary(0, "id", 1, 1, False, seats)) == share


def test_what_is_kept_of_a_bot_does_not_grow_with_its_matches():
    totals = Totals()
    for serial in range(3000):
        seat = SeatSummary("bot", 1, 1, serial % 3 + 1, "crash" if serial % 3 == 2 else None)
        totals.add(Sitting(serial, 0, "rated"), seat)
    assert (len(totals.faults), len(totals.logged)) == (MAX_FAULTS_LISTED, MAX_MATCHES_LOGGED)
    assert (totals.fault_kinds, totals.examples.keys()) == ({"crash": 1000}, {"won", "lost"})


def test_an_owners_record_keeps_their_words_alone():
    def seat(name):
        private = {"params": {"p": name}, "stderr": [{"text": name}], "fault": {"message": name}}
        return {"bot": name, **private}

    moves = [{"seat": 0, "note": "mine"}, {"seat": 1, "note": "rival"}]
    record = {"seats": [seat("mine"), seat("rival")], "rounds": [{"moves": moves}]}
    shown = json.dumps(record_for_owner(record, {"mine": "Kite", "rival": "Owl"}, ["mine"]))
    assert [shown.count(word) for word in ("mine", "rival", "Owl", "Kite")] == [5, 0, 1, 0]
