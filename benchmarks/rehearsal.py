"""Rehearses a class through the real commands, from three weekly downloads to the gradebook.

It follows docs/organisers.md, checks the outcome of each step, and prints how long each took.
"""

import argparse
import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from statistics import fmean, median

from benchmarks import made_up_class as cast
from tests.command import Command
from tests.course.contest import read_csv, text_under

SMALL, LIMIT_SECONDS = 60, 600
"""A class of up to this size must be through in this time."""
SETTINGS = """
    samples = false

    [options]
    rounds = 1

    [limits]
    move_ms = 100
    bank_ms = 300

    [schedule]
    seats = 4
    repeats = 1

    [reference]
    bots = ["miser", "collector", "contrarian"]
    blocks = BLOCKS

    [marks]
    bands = [{ score = 0, mark = 4 }, { score = 0.2, mark = 6 }, { score = 0.4, mark = 9 }]
    rank_bonus = [{ top = 3, mark = 1.5 }]
    max = 10
    late_penalty = "25%"
    refused = 1
    disqualified = 0
"""
REFUSED = set(cast.BROKEN) - {cast.FIXES_IT}


class Organiser(Command):
    def __init__(self, folder, size, blocks):
        super().__init__(folder)
        self.reference_matches = 4 * blocks
        self.students = [cast.Student(number) for number in range(size)]
        self.bots = {}
        """By student's number, from the week of their first upload."""

    def run(self, *words, status=0):
        """Timed runs start cold, and have no time limit."""
        if not self.cold:
            return super().run(*words, status=status)
        done = subprocess.run(
            self.command(*words), cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def follow(self, advice):
        for command in re.findall(r"^  arena (tournament .*)", advice, re.MULTILINE):
            self.run(*shlex.split(command))

    def private_words(self):
        words = [(*each.name, each.id, each.login, each.secret) for each in self.students]
        return {word.lower() for own in words for word in own} | {"teamred", "team red"}


def import_week(arena, week):
    """The entries by student's number, and the leads. No one's bot or owner ever changes."""
    (arena.folder / f"week{week}.zip").write_bytes(cast.download(arena.students, week))
    found = arena.json("import", f"week{week}.zip", "--roster", "grades.csv")
    entries = {}
    for entry in found["entries"]:
        if entry["status"] != "missing":
            number = int(re.search(r"741(\d{4})", entry["entry"])[1])
            assert entries.setdefault(number, entry) is entry, entry
            identity = entry["bot"], entry["owner"]
            assert arena.bots.setdefault(number, identity) == identity, entry
    assert len({bot for bot, _ in arena.bots.values()}) == len(arena.bots)
    assert len({owner for _, owner in arena.bots.values()}) == len(arena.bots)
    return entries, found["leads"]


def with_status(entries, status):
    return {number for number, entry in entries.items() if entry["status"] == status}


def check_week_1(arena):
    entries, leads = import_week(arena, 1)
    sent = set(range(len(arena.students))) - {cast.TEAM[1], cast.LATE, cast.ABSENT}
    assert with_status(entries, "new") == sent - set(cast.BROKEN)
    assert with_status(entries, "refused") == set(cast.BROKEN)
    for number, cause in cast.BROKEN.items():
        assert cause in entries[number]["reason"], entries[number]
    copies = [entries[number]["bot"] for number in (cast.ORIGINAL, cast.COPY, cast.DISGUISED)]
    assert [set(lead["bots"]) for lead in leads if lead["kind"] == "code"] == [set(copies[:2])]
    assert any(set(copies) <= set(lead["bots"]) for lead in leads), leads
    assert not list(arena.folder.rglob("escaped.py"))
    before = arena.json("bots")
    assert with_status(import_week(arena, 1)[0], "unchanged") == sent - set(cast.BROKEN)
    assert arena.json("bots") == before


def check_week_2(arena):
    entries, _ = import_week(arena, 2)
    assert with_status(entries, "updated") == set(filter(cast.resubmits, entries))
    assert with_status(entries, "new") == {cast.FIXES_IT}
    assert with_status(entries, "refused") == REFUSED | {cast.BREAKS_IT}
    assert [entries[number]["version"] for number in cast.NAMESAKES] == [1, 2]


def check_tournament(arena, length):
    arena.run("tournament", *length)
    matches = arena.json("matches")
    assert sum(not match["rated"] for match in matches if match["tournament"]) == (
        (len(arena.bots) - len(REFUSED)) * arena.reference_matches
    )
    return f"{len(matches):,} matches"


def check_disqualification(arena):
    copy = arena.bots[cast.COPY][0]
    said = arena.run("disqualify", copy, "--reason", "A copy.").stdout
    assert copy not in [row["bot"] for row in arena.json("leaderboard")]
    arena.follow(said)


def check_week_3(arena):
    entries, _ = import_week(arena, 3)
    assert with_status(entries, "new") == {cast.LATE}
    assert with_status(entries, "updated") == {cast.TOO_LATE}
    late, revised = (arena.bots[number][0] for number in (cast.LATE, cast.TOO_LATE))
    said = " ".join(arena.run("report", "report").stderr.split())
    since = re.search(r"run `arena (tournament --top-up 1 --gauntlet) BOT`.*?: (.*?)\.( |$)", said)
    assert {label.partition("@")[0] for label in since[2].split("; ")} == {late, revised}, said
    arena.run(*since[1].split(), late)


def expected_mark(number, row):
    """The rule again, by other means."""
    if number in (cast.ABSENT, cast.COPY, *REFUSED):
        return {cast.ABSENT: "", cast.COPY: "0"}.get(number, "1")
    score = float(row["reference_score"])
    band = 9 if score >= 0.4 else 6 if score >= 0.2 else 4
    mark = min(10, band + 1.5 * (int(row["rank"]) <= 3))
    return f"{int(mark * (75 if number == cast.LATE else 100) + 0.5) / 100:g}"


def check_report(arena):
    writing = "report", "report", "--gradebook", "grades.csv"
    assert "Quiz (900)" in arena.run(*writing, status=1).stderr
    said = arena.run(*writing, "--column", "Bot").stderr
    report, size = arena.folder / "report", len(arena.students)
    by_owner = {row["owner"]: row for row in read_csv(report / "results.csv")}
    people = {re.search(r"741(\d{4})", p["ids"]): p for p in read_csv(report / "people.csv")}
    people = {int(found[1]): person for found, person in people.items() if found}
    rows = {number: by_owner[person["owner"]] for number, person in people.items()}
    assert rows.keys() == set(range(size)) and rows[cast.TEAM[0]] is rows[cast.TEAM[1]]
    assert Counter(row["status"] for row in rows.values()) == {
        "played": size - 7,
        "older version used": 1,
        "disqualified": 1,
        "refused": 4,
        "missing": 1,
    }
    assert [number for number in rows if rows[number]["late"]] == [cast.LATE]
    assert all(people[number]["Section"] == f"Room {number % 3}" for number in people)

    marks = {number: expected_mark(number, row) for number, row in rows.items()}
    assert (report / "gradebook.csv").read_bytes() == cast.gradebook(arena.students, marks)
    assert f"{arena.students[cast.ABSENT].id}): missing" in " ".join(said.split())
    assert f"{arena.students[cast.COPY].id}): 0, disqualified" in " ".join(said.split())
    check_play(arena, {number: row for number, row in rows.items() if row["rank"]})
    check_folders(arena, rows, marks)
    public = (report / "public.csv").read_text("utf-8").lower()
    assert not [word for word in arena.private_words() if word in public]
    return rows


def check_play(arena, ranked):
    assert {int(row["rank"]) for row in ranked.values()} == set(range(1, len(ranked)))
    assert {int(row["reference_matches"]) for row in ranked.values()} == {arena.reference_matches}
    assert all(row["doubt"] for row in ranked.values())
    usual = median(int(row["matches"]) for row in ranked.values())
    # A gauntlet has at least four tables, however early --time stopped the others.
    assert 0.5 * usual <= int(ranked[cast.LATE]["matches"]) <= max(1.5 * usual, 16)
    assert max(int(row["matches"]) for row in ranked.values()) <= 2 * usual + 20
    assert int(ranked[cast.FLAKY]["faults"]) * 4 == int(ranked[cast.FLAKY]["matches"])
    plain = set(ranked) - {cast.FLAKY, cast.DISGUISED}
    by_care = [ranked[n] for n in sorted(plain, key=lambda n: arena.students[n].care)]
    third = len(by_care) // 3
    for column in ("score", "reference_score"):
        figures = [float(row[column]) for row in by_care]
        assert fmean(figures[:third]) < fmean(figures[-third:]), column


def check_folders(arena, rows, marks):
    report = arena.folder / "report"
    for number, row in rows.items():
        student, text = arena.students[number], text_under(report / row["folder"])
        own = set(cast.TEAM) if number in cast.TEAM else {number}
        assert {int(found) for found in re.findall(r"\b741(\d{4})\b", text)} <= own, number
        names = set(re.findall(r"quin[a-z]{6}", text.lower()))
        assert names <= {arena.students[each].name[1].lower() for each in own}, number
        secret = cast.Student(cast.ORIGINAL if number == cast.COPY else number).secret
        printed = set(re.findall(r"student \d{4}", text))
        assert printed == {secret} if row["version"] else printed <= {secret}, number
        assert student.name[1] in text and f"Mark: {marks[number] or 'none'}" in text
        if row["rank"]:
            steps = re.findall(r"^    ([+-][\d.]+)  ", text, re.MULTILINE)
            assert sum(map(Decimal, steps)) == Decimal(marks[number]), number
    replay = next((report / rows[cast.FLAKY]["folder"]).rglob("fault-*.json"))
    assert "not the last seat" in arena.run("replay", replay).stdout


def check_site(arena, rows):
    arena.run("site", "site", "--title", "Autumn contest")
    index = (arena.folder / "site" / "index.html").read_text("utf-8")
    assert all(row["alias"] and row["alias"] in index for row in rows.values() if row["rank"])
    text = text_under(arena.folder / "site").lower()
    words = set(re.findall(r"[a-z0-9]+", text)) | set(re.findall(r"student \d{4}|team red", text))
    assert not words & arena.private_words() and not re.search("quin[a-z]{6}al", text)
    assert not re.search(rf"{rows[cast.COPY]['alias'].lower()}\b(?! \d)", text)


def check_appeal(arena):
    audit = arena.json("verify")
    assert audit["ok"]
    revealed = arena.json("reveal", 1)
    seed_hash = hashlib.sha256(revealed["seed"].encode()).hexdigest()
    assert seed_hash in (arena.folder / "site" / "index.html").read_text("utf-8")
    return f"{audit['matches']:,} matches replayed"


@contextmanager
def timed(name):
    remarks, began = [], time.monotonic()
    yield remarks.append
    print(f"{name:<22}{time.monotonic() - began:7.1f} s  {' '.join(remarks)}".rstrip(), flush=True)


def rehearse(folder, size, length=(), *, blocks=4, cold=True):
    arena = Organiser(folder, size, blocks)
    arena.cold = cold
    arena.write("arena.toml", SETTINGS.replace("BLOCKS", str(blocks)))
    (folder / "grades.csv").write_bytes(cast.gradebook(arena.students))
    with timed("week 1, twice"):
        check_week_1(arena)
    with timed("week 2"):
        check_week_2(arena)
    with timed("tournament") as remark:
        remark(check_tournament(arena, length))
    with timed("disqualify, top up"):
        check_disqualification(arena)
    with timed("week 3, catch up"):
        check_week_3(arena)
    with timed("report, gradebook"):
        rows = check_report(arena)
    with timed("site"):
        check_site(arena, rows)
    with timed("verify, reveal") as remark:
        remark(check_appeal(arena))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="a new folder, in which everything is kept")
    parser.add_argument("--entrants", type=int, default=300)
    parser.add_argument("--time", help="for the tournament, such as 5m; default: one whole pass")
    given, began = parser.parse_args(), time.monotonic()
    if not cast.FEWEST <= given.entrants <= 3000:
        parser.error(f"--entrants is from {cast.FEWEST} to 3000")
    with tempfile.TemporaryDirectory() as scratch, timed("all") as remark:
        folder = Path(given.folder or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            sys.exit(f"{folder} is not empty.")
        rehearse(folder, given.entrants, ("--time", given.time) if given.time else ())
        remark(f"on {os.cpu_count()} cores, with {sum(os.times()[:4]):.0f} s of CPU time")
    if given.entrants <= SMALL and time.monotonic() - began > LIMIT_SECONDS:
        sys.exit(f"That is over the limit of {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
