"""Two entrants are never merged, and one never becomes two."""

import random
import re
import shutil
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from arena.course.importing.entries import Import
from arena.errors import InvalidInput, NotFound
from tests.course.contest import text_under
from tests.course.course import (
    CANVAS_ROSTER,
    MISSING,
    NEW,
    SECOND,
    Course,
    code,
    gradescope,
    receipt,
    states,
    write,
    zipped,
)

LONG = "2026-autumn-artificial-intelligence-startups-"


def moodle(mark="", **names):
    return {
        f"{name}_{number[1:]}_assignsubmission_file/bot.py": code(f"{mark} {number}")
        for number, name in names.items()
    }


def worksheet(*rows):
    lines = (f"Participant {number},{name},{login}@example.edu,,\n" for number, name, login in rows)
    return "Identifier,Full name,Email address,Status,Grade\n" + "".join(lines)


def test_long_names_that_are_equal_once_cut_stay_two_bots(course):
    def take(login, mark):
        (row,) = course.take({f"{LONG}{login}.py": code(mark)}).values()
        return row.bot, row.version

    (one, _), (other, _) = take("jito", 1), take("kosei", 2)
    assert one != other
    assert [take("kosei", 3), take("jito", 4)] == [(other, 2), (one, 2)]


def test_an_id_outlasts_a_new_name_and_a_late_roster(course):
    before = course.take({"satojun_11_501_bot.py": code(1)})["satojun (11)"]
    rows = course.take({"itojun_11_601_agent.py": code(2)}, CANVAS_ROSTER)
    assert states(rows) == {
        "satojun (11)": SECOND,
        "Kofi Osei (12)": MISSING,
        "Luz Vidal (13)": MISSING,
    }
    assert (rows[before.owner].bot, rows[before.owner].alias) == (before.bot, before.alias)
    assert states(course.take({"oseikofi_12_701_bot.py": code()})) == {"Kofi Osei (12)": NEW}


def test_namesakes_with_lasting_ids_stay_apart(course):
    course.take({"leesam_21_501_bot.py": code(1)})
    rows = course.take({"leesam_22_502_bot.py": code(2)})
    assert states(rows) == {"leesam (22)": NEW}
    assert "--roster" in " ".join(rows["leesam (22)"].notes)


def test_moodles_namesakes_need_the_roster_in_another_assignment(course):
    first = worksheet((71, "Sam Lee", "sl1"), (72, "Sam Lee", "sl2"), (73, "Jun Ito", "jito"))
    course.take(moodle(p71="Sam Lee", p72="Sam Lee", p73="Jun Ito"), first)
    second = moodle(p82="Sam Lee", p81="Sam Lee", p83="Jun Ito")
    rows = course.take(second)
    assert states(rows).pop("Jun Ito (jito@example.edu)") == SECOND
    assert "by name alone" in course.remarks
    unclear = [row for row in rows.values() if row.owner is None]
    assert [(row.status, "--roster" in row.reason) for row in unclear] == [("refused", True)] * 2

    roster = worksheet((82, "Sam Lee", "sl1"), (81, "Sam Lee", "sl2"), (83, "Jun Ito", "jito"))
    rows = course.take(second, roster)
    assert len(rows) == 3
    for login, number in (("sl1", "p82"), ("sl2", "p81")):
        row = rows[f"Sam Lee ({login}@example.edu)"]
        assert (row.version, number in course.files(row)["bot.py"]) == (2, True)
    assert {row.status for row in course.arena.uploads()} == {"enrolled"}


def test_one_name_with_a_new_number_is_no_proof_but_several_are(course):
    course.take(moodle(p71="Sam Lee", p72="Jun Ito"))
    (row,) = course.take(moodle(p73="Sam Lee")).values()
    assert (row.status, row.owner, "--roster" in row.reason) == ("refused", None, True)
    rows = course.take(moodle(p81="Sam Lee", p82="Jun Ito"))
    assert states(rows) == {"Sam Lee (71)": SECOND, "Jun Ito (72)": SECOND}


def test_anonymous_participants_are_not_one_person(course):
    course.take(moodle(p71="Participant"))
    assert "anonymous" in course.remarks
    assert states(course.take(moodle(p72="Participant"))) == {"72": NEW}
    assert states(course.take(moodle("again", p71="Participant"))) == {"71": SECOND}


def test_a_repository_stays_one_entrant_whoever_is_cloned_with_it(course):
    def take(mark, *logins):
        files = {f"hw-{login}/bot.py": code(mark) for login in logins}
        return course.take(files | {f"hw-{login}/.git/HEAD": "" for login in logins})

    first = take(1, "ann-a", "ann-b")
    second = take(2, "ann-a", "ann-b", "cy")
    assert states(second) == dict.fromkeys(first, SECOND) | {"cy": NEW}
    assert states(take(3, "cy")) == {"cy": SECOND}


def test_a_team_is_one_entrant_in_any_order_and_when_it_grows(course):
    course.take(gradescope(s1=("kofi luz", code(1)), s2=("jun", code())))
    assert states(course.take(gradescope(s3=("luz kofi", code(2))))) == {"Kofi + Luz": SECOND}
    course.take(gradescope(s4=("luz mia kofi", code(3))))
    assert [(row.owner, row.version) for row in course.arena.bots(owner="mia@example.edu")] == [
        ("Kofi + Luz", 3)
    ]


def test_two_entrants_who_team_up_do_not_inherit_each_others_bots(course):
    course.take(gradescope(s1=("kofi", code(1)), s2=("luz", code(2))))
    (row,) = course.take(gradescope(s3=("kofi luz", code(3)))).values()
    assert (row.status, row.owner) == ("new", "Kofi + Luz")
    assert "arena retire" in " ".join(row.notes)


def test_a_canvas_group_is_one_entrant_whoever_hands_in(course):
    roster = (
        "name,canvas_user_id,user_id,login_id,sections,group_name\n"
        '"Ito, Jun",11,S1,jito,AI,Red Owls\n"Osei, Kofi",12,S2,kosei,AI,Red Owls\n'
    )
    assert states(course.take({"redowls_11_501_bot.py": code(1)}, roster)) == {"Red Owls": NEW}
    assert states(course.take({"redowls_12_601_bot.py": code(2)})) == {"Red Owls": SECOND}
    rows = course.take({"redowls_11_701_bot.py": code(3)}, CANVAS_ROSTER)
    assert states(rows) == {"Red Owls": ("updated", 3), "Luz Vidal (13)": MISSING}
    assert course.members("kosei") == ["Jun Ito", "Kofi Osei"]


def test_moodles_copies_for_each_member_are_one_entry(course):
    roster = (
        "Identifier,Full name,Group\nParticipant 71,Jun Ito,Red\nParticipant 72,Kofi Osei,Red\n"
    )
    files = dict.fromkeys(moodle(p71="Red-Jun Ito", p72="Red-Kofi Osei"), code())
    assert states(course.take(files, roster)) == {"Red": NEW}
    assert states(course.take(moodle(p5="Red"), roster)) == {"Red": SECOND}


def test_the_rosters_team_has_its_members_latest_upload(course):
    roster = "Name,Canvas ID,Team,Alias\nJun Ito,11,Red,Kite\nKofi Osei,12,Red,\n"
    files = {"itojun_11_602_bot.py": code("later"), "oseikofi_12_501_bot.py": code()}
    (row,) = course.take(files, roster).values()
    assert (row.owner, row.alias, row.entry) == ("Red", "Kite", "itojun_11_602_bot.py")


def test_nothing_public_says_who(course, pool):
    people = {"itojun_48211": "", "oseikofi_48212": "", "vidalluz_48213": "1 / 0"}
    files = {f"{who}_90{n}_bot.py": text + code(n) for n, (who, text) in enumerate(people.items())}
    roster = re.sub(r",1(\d),", r",4821\1,", CANVAS_ROSTER)
    files["stray_zmoss.py"] = code()
    course.take({name: text for name, text in files.items() if "1 / 0" not in text}, roster)
    course.runner = pool
    rows = course.take(files, roster)
    arena, public = course.arena, course.folder / "public"
    bots = [row.bot for row in rows.values() if row.version]
    arena.tournament(*bots, seats=3, rounds=1, repeats=1, workers=1)
    arena.site(public)
    arena.report(course.folder / "report")
    shutil.copy(course.folder / "report" / "public.csv", public)
    shutil.rmtree(public / "assets", ignore_errors=True)
    shown = text_under(public) + str(arena.replay(public=True))
    assert not re.findall(r"(?i)itojun|jun.ito|jito|kofi|osei|vidal|zmoss|\b4821[123]\b", shown)
    assert all(row.alias in shown for row in rows.values() if row.version)
    (refused,) = arena.uploads(owner="lvidal")
    with pytest.raises(InvalidInput, match="never public"):
        arena.replay(refused.match, public=True)


def test_nor_does_it_for_a_plain_folder_or_an_unknown_download(course):
    course.take({"jito.py": code(1), "Osei, Kofi (48212)/bot.py": code(2)})
    course.take(
        {"Vidal_Luz#48213.zip": zipped({"bot.py": code(3)})}, "entry,owner\nvidal_luz#48213,L"
    )
    arena, public = course.arena, course.folder / "public"
    fix = write(course.folder, {"fix.py": code(4)}) / "fix.py"
    arena.submit(fix, name="jito", owner="Jun Ito", no_check=True)
    bots = [row for row in arena.bots() if not row.sample]
    arena.tournament(*(row.bot for row in bots), seats=3, rounds=1, repeats=1, workers=1)
    arena.site(public)
    arena.report(course.folder / "report")
    shutil.copy(course.folder / "report" / "public.csv", public)
    shutil.rmtree(public / "assets", ignore_errors=True)
    shown = text_under(public) + str([path.name for path in public.rglob("*")])
    assert not re.findall(r"(?i)jito|jun.ito|kofi|osei|vidal|\b4821[23]\b", shown)
    assert [row.alias in shown for row in bots] == [True] * 3


def test_refused_try_outs_do_not_pile_up(course, pool):
    course.runner = pool
    for _ in range(2):
        course.take({"itojun_11_501_bot.py": "1 / 0\n" + code()})
    (upload,) = course.arena.uploads(owner="11")
    assert [match.id for match in course.arena.matches()] == [upload.match]
    assert "ZeroDivisionError" in upload.reason


def test_look_up_by_owner(course):
    roster = CANVAS_ROSTER + '"Ito, Jun",14,S4,jito2,AI 2,\n'
    rows = course.take({"itojun_11_501_bot.py": code(), "oseikofi_12_502_bot.py": code()}, roster)
    course.take({"oseikofi_12_601_bot.ipynb": "{}"})
    arena, kofi = course.arena, rows["Kofi Osei (12)"]
    played = arena.match(kofi.bot, "miser", "random", rounds=1)["id"]
    for who in (kofi.owner, "KOSEI", "12", "s2", "Osei, Kofi"):
        assert [row.bot for row in arena.bots(owner=who)] == [kofi.bot]
    assert [row.status for row in arena.uploads(owner="s2")] == ["enrolled", "refused"]
    assert [row.id for row in arena.matches(owner="Osei, Kofi")] == [played]
    assert not arena.matches(owner="jito")
    assert not arena.matches(owner="lvidal")
    assert [row.status for row in arena.uploads(owner="lvidal")] == ["missing"]
    with pytest.raises(InvalidInput, match=r"Jun Ito \(11\).*Jun Ito \(14\)"):
        arena.uploads(owner="Jun Ito")
    with pytest.raises(NotFound, match="Kofi Osei"):
        arena.bots(owner="Kofi Osie")


def test_a_known_entrant_hands_in_one_upload(course):
    download = {"itojun_11_501_bot.py": code(1)}
    first = course.take(download, CANVAS_ROSTER)["Jun Ito (11)"]
    row = course.hand_in(first.owner, code(2), datetime.now(UTC))
    assert (row.bot, row.alias, row.version) == (first.bot, first.alias, 2)
    assert states(course.take(download)) == {first.owner: ("kept", 2)}
    course.set('deadline = 2020-01-01T00:00:00Z\nlate = "exclude"')
    assert course.hand_in("Kofi Osei (12)", code(), datetime(2019, 1, 1, tzinfo=UTC)).alias
    late = course.hand_in("Luz Vidal (13)", code(), datetime.now(UTC))
    assert "after the deadline. It does not play." in " ".join(late.notes)
    with pytest.raises(NotFound):
        course.hand_in("Nobody", code(), datetime.now(UTC))


def test_an_upload_that_comes_during_an_import_is_remembered(course, monkeypatch):
    course.take({"itojun_11_501_bot.py": code(1)}, CANVAS_ROSTER)
    run = Import.run

    def interrupted(job, *arguments):
        monkeypatch.setattr(Import, "run", run)
        course.hand_in("Kofi Osei (12)", code(), datetime.now(UTC))
        return run(job, *arguments)

    monkeypatch.setattr(Import, "run", interrupted)
    course.take({"itojun_11_601_bot.py": code(2)})
    assert [row.status for row in course.arena.uploads(owner="kosei")] == ["enrolled"]


@pytest.fixture
def thaw(tmp_path):
    def thaw(version):
        frozen = Path(__file__).parents[1] / "frozen" / f"home-{version}.zip"
        shutil.unpack_archive(frozen, tmp_path / ".arena")
        return stack.enter_context(closing(Course(tmp_path)))

    with ExitStack() as stack:
        yield thaw


def test_a_frozen_home_keeps_the_bots_of_its_long_names(thaw):
    course = thaw(4)
    first, second = (row for row in course.arena.uploads() if LONG in (row.entry or ""))
    same = course.files(second)["bot.py"]
    rows = course.take({second.entry: same, first.entry: code(), f"{LONG}cy.py": code()})
    assert [(row.bot, row.status) for row in rows.values()] == [
        (first.bot, "updated"),
        (second.bot, "unchanged"),
        (f"{LONG[:38]}-3", "new"),
    ]


@pytest.mark.parametrize(("owner", "state"), [("Owner 1", ("updated", 3)), ("Ann", NEW)])
def test_only_an_owner_tells_whose_a_cut_name_with_no_source_is(thaw, owner, state):
    course = thaw(1)
    with closing(sqlite3.connect(course.home / "arena.db")) as sql, sql:
        sql.execute("UPDATE bot SET name = :n, key = :n WHERE name = 'talker'", {"n": LONG[:40]})
        sql.execute("UPDATE upload SET name = ? WHERE name = 'talker'", [LONG[:40]])
    files = {f"{LONG}ben.py": code()}
    (row,) = course.take(files).values()
    assert (row.status, "may be someone else's" in row.reason) == ("refused", True)
    assert states(course.take(files, f"entry,owner\n{LONG}ben,{owner}")) == {owner: state}


def test_a_frozen_home_keeps_its_owners_and_aliases(thaw):
    course = thaw(1)
    before = course.arena.bots(all=True)
    kite = next(row for row in before if row.alias == "Kite")
    course.take({"itojun_11_501_bot.py": code()}, CANVAS_ROSTER)
    assert [row for row in course.arena.bots(all=True) if row.owner != "Jun Ito (11)"] == before
    assert kite in course.arena.bots(owner=kite.owner)
    (row,) = course.take({f"{kite.bot}.py": code()}).values()
    assert (row.owner, row.alias, row.version) == (kite.owner, "Kite", kite.version + 1)


def test_files_that_were_imported_as_plain_entries_keep_their_bot(course):
    course.set('layout = "plain"')
    roster = "entry,owner,alias\nitojun_11_501_bot.py,Jun,Kite\n"
    before = course.take({"itojun_11_501_bot.py": code(1)}, roster)["Jun"]
    course.set()
    after = course.take({"itojun_11_601_bot-1.py": code(2)}, CANVAS_ROSTER)["Jun"]
    assert (after.bot, after.version, after.alias) == (before.bot, 2, "Kite")


def test_a_file_that_is_named_for_a_person_keeps_its_bot_with_or_without_the_roster(course):
    rosters = None, CANVAS_ROSTER, None
    rows = [
        next(iter(course.take({"jito.py": code(n)}, x).values())) for n, x in enumerate(rosters)
    ]
    assert [(row.bot, row.version) for row in rows] == [("jito", 1), ("jito", 2), ("jito", 3)]
    assert rows[2].owner == "Jun Ito (11)"
    assert rows[2].alias == rows[1].alias is not None


def _week(system, week, people, marks):
    """The download and the roster. A person is a number and a name."""
    if system == "moodle":  # Each week is another assignment.
        rows = [(week * 100 + number, name, f"u{number}") for number, name in people.items()]
        files = {
            f"{people[number]}_{week * 100 + number}_assignsubmission_file/bot.py": text
            for number, text in marks.items()
        }
        return files, worksheet(*rows)
    roster = "Student,ID,SIS Login ID,Email\n" + "".join(
        f"{name},{number},u{number},u{number}@example.edu\n" for number, name in people.items()
    )
    files = {}
    for number, text in marks.items():
        if system == "canvas":
            name = "".join(reversed(people[number].lower().split()))
            files[f"{name}_{number}_{week * 100 + number}_bot.py"] = text
        else:
            stem = f"HW {week}_u{number}_attempt_2026-10-0{week}-09-00-00"
            files |= {f"{stem}.txt": receipt(people[number], f"u{number}"), f"{stem}_bot.py": text}
    return files, roster


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_over_random_weeks_each_bot_is_one_persons(course, seed):
    chance, system = random.Random(seed), ("canvas", "moodle", "blackboard")[seed % 3]
    names = ["Sam Lee", "Lee Sam", "Sam Lee", "Jun Ito", f"A {LONG}x", f"A {LONG}y"]
    people, pairs = dict(enumerate(names, start=11)), set()
    for week in range(1, 6):
        sent = chance.sample(sorted(people), chance.randint(1, 4))
        files, roster = _week(system, week, people, {n: code(f"{n} {week}") for n in sent})
        # Moodle's ids last for one assignment, so only a roster can show that there are namesakes.
        has_roster = chance.random() < 0.5 or (system, week) == ("moodle", 1)
        rows = course.take(files, roster if has_roster else None, as_zip=week % 2).values()
        taken = [row for row in rows if row.status in ("new", "updated")]
        assert len(taken) == len(sent) or (system == "moodle" and not has_roster)
        for row in taken:
            pairs.add((course.files(row)["bot.py"].split()[5], row.owner, row.bot, row.alias))
    assert all(len(set(column)) == len(pairs) for column in zip(*pairs, strict=True))
