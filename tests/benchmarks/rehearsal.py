"""Rehearses a contest of 60 entries, ten of them messy or broken, through the real commands.

It follows docs/organisers.md, checks the outcome of each step, and prints how long each took.
Give it a new folder to keep the uploads, the report and the site.
"""

import codecs
import csv
import hashlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.command import Command

LIMIT_SECONDS = 600
SETTINGS = """
    game = "startups"
    samples = false

    [options]
    rounds = 4

    [limits]
    move_ms = 100
    bank_ms = 1000

    [schedule]
    seats = 4
    repeats = 1

    [reference]
    bots = ["miser", "collector", "contrarian"]
    blocks = 4
"""
BOT = """\
import sys

from arena_protocol import run

CARE = {care}
print("private to {name}.", file=sys.stderr)


def worth(action, view):
    held = view["portfolios"][view["seat"]]
    if action["kind"] == "take":
        card = view["market"][action["slot"]]
        return card["coins"] + held[card["company"]]
    if action["kind"] == "invest":
        return held[action["company"]] + view["hand"].count(action["company"])
    return 1


def act(turn):
    {extra}
    if turn.random.random() > CARE:
        return turn.random.choice(turn.legal)
    return max(turn.legal, key=lambda action: worth(action, turn.view))


run(act)
"""
NAMES = [f"entry{number:02}" for number in range(60)]
MESSY = NAMES[50:55]
BROKEN = {
    "entry55": "SyntaxError",
    "entry56": "timeout",
    "entry57": "more than one possible entry point",
    "entry58": "outside",
    "entry59": "notebook",
}
ORIGINAL, COPY, DISGUISED, FLAKY = "entry10", "entry11", "entry12", "entry13"
PAIR = "entry00", "entry01"


class Organiser(Command):
    def run(self, *words):
        """With no time limit, so that a slow machine still gets its figures."""
        done = subprocess.run(
            self.command(*words), cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done


def source(name, extra="pass"):
    return BOT.format(name=name, care=NAMES.index(name) / 60, extra=extra)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


def uploads():
    files = {}
    for number, name in enumerate(NAMES[:50]):
        if name in (ORIGINAL, COPY, DISGUISED, FLAKY) or number % 3 == 0:
            files[f"{name}.py"] = source(name)
        elif number % 3 == 1:
            files[f"{name}/bot.py"] = source(name)
        else:
            files[f"{name}.zip"] = zipped({"bot.py": source(name)})
    litter = {"__MACOSX/final/._bot.py": "\0", "final/.git/HEAD": "ref", "final/.DS_Store": "\0"}
    windows = source("entry51").replace("\n", "\r\n")
    return files | {
        f"{COPY}.py": "# All my own work.\n" + source(ORIGINAL),
        f"{DISGUISED}.py": source(ORIGINAL).replace("worth", "value").replace(ORIGINAL, DISGUISED),
        f"{FLAKY}.py": source(FLAKY, "assert turn.view['seat'] != 3, 'not the last seat'"),
        "entry50.ZIP": zipped({"final/bot.py": source("entry50"), **litter}),
        "entry51.PY": codecs.BOM_UTF8 + windows.encode(),
        "entry52/my strategy (2).py": source("entry52"),
        "entry52/venv/pyvenv.cfg": "home = /usr/bin",
        "entry52/venv/lib/site.py": "raise SystemExit",
        "entry53.py": source("entry53").encode("utf-16"),
        "entry54.py.txt": source("entry54"),
        "entry55.py": "def act(turn:\n",
        "entry56.py": source("entry56", "while True: pass"),
        "entry57.zip": zipped({"first.py": source("entry57"), "second.py": source("entry57")}),
        "entry58.zip": zipped({"bot.py": source("entry58"), "../escaped.py": "pass"}),
        "entry59.ipynb": '{"cells": []}',
    }


def owner_of(name):
    return f"Owner {PAIR[0] if name in PAIR else name}".replace("entry", "")


def alias_of(name):
    return f"Falcon {100 + NAMES.index(name) * 7 % 60}"


def prepare(arena):
    arena.write("arena.toml", SETTINGS)
    for name, content in uploads().items():
        path = arena.folder / "uploads" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = [f"{name};{owner_of(name)};{alias_of(name)}" for name in NAMES]
    lines = ["Autumn contest;;", "", "Entry;OWNER;Alias", *rows, "late.py;Owner late;"]
    (arena.folder / "roster.csv").write_bytes("\r\n".join(lines).encode("utf-16"))


def check_import(arena):
    found = arena.json("import", "uploads", "--roster", "roster.csv")
    entries = {entry["bot"]: entry for entry in found["entries"]}
    assert Counter(each["status"] for each in entries.values()) == {
        "new": 55,
        "refused": 5,
        "missing": 1,
    }
    assert all(entries[name]["status"] == "new" for name in MESSY)
    for name, cause in BROKEN.items():
        assert cause in entries[name]["reason"], entries[name]
    leads = [(lead["kind"], lead["bots"]) for lead in found["leads"]]
    assert leads == [("code", [ORIGINAL, COPY]), ("choices", [ORIGINAL, COPY, DISGUISED])], leads
    assert not list(arena.folder.rglob("escaped.py"))


def check_second_import(arena):
    before = arena.json("bots")
    found = arena.json("import", "uploads", "--roster", "roster.csv")
    assert sum(entry["status"] == "unchanged" for entry in found["entries"]) == 55
    assert arena.json("bots") == before


def check_tournament(arena):
    assert len(arena.json("tournament")) == 55
    matches = arena.json("matches")
    for match in matches:
        assert not set(PAIR) <= {seat["bot"] for seat in match["seats"]}
    assert sum(not match["rated"] for match in matches) == 55 * 4 * 4
    return f"{len(matches):,} matches"


def check_disqualification(arena):
    """Returns the command that it advised."""
    said = arena.run("disqualify", COPY, "--reason", "A copy.", "--tournament", 1).stdout
    assert COPY not in [row["bot"] for row in arena.json("leaderboard")]
    return [line.strip() for line in said.splitlines() if line.startswith("  arena tournament")]


def check_report(arena, which):
    arena.run("report", "report", *which)
    report = arena.folder / "report"
    with (report / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["bot"]: row for row in csv.DictReader(file)}
    statuses = Counter(row["status"] for row in rows.values())
    assert statuses == {"played": 54, "disqualified": 1, "refused": 5, "missing": 1}, statuses
    played = [row for row in rows.values() if row["status"] == "played"]
    assert [int(row["rank"]) for row in played] == list(range(1, 55))
    assert all(int(row["reference_matches"]) >= 16 and len(row["hash"]) == 64 for row in played)
    assert int(rows[FLAKY]["faults"]) * 4 == int(rows[FLAKY]["matches"])

    def mean(names, column):
        return sum(float(rows[name][column]) for name in names) / len(names)

    careless, careful = NAMES[:10], NAMES[45:55]
    assert mean(careful, "rank") < mean(careless, "rank")
    assert mean(careful, "reference_score") > mean(careless, "reference_score")
    for name, row in rows.items():
        text = "".join(path.read_text("utf-8") for path in files_in(report / row["folder"]))
        own = {other for other in NAMES if owner_of(other) == row["owner"]}
        own |= {ORIGINAL} if name == COPY else set()  # It prints the original's line.
        assert {other for other in NAMES if other in text} <= own, name
        assert row["status"] != "played" or f"private to {name}." in text
    replay = next((report / rows[FLAKY]["folder"]).rglob("fault-*.json"))
    assert "not the last seat" in arena.run("replay", replay).stdout
    assert "entry" not in (report / "public.csv").read_text("utf-8")


def check_site(arena, which):
    arena.run("site", "site", "--title", "Autumn contest", *which)
    index = (arena.folder / "site" / "index.html").read_text("utf-8")
    shown = [name for name in NAMES if alias_of(name) in index]
    assert shown == [name for name in NAMES[:55] if name != COPY]
    for path in files_in(arena.folder / "site"):
        text = path.read_text("utf-8")
        assert not any(word in text for word in (*NAMES, "Owner ", "private to", alias_of(COPY)))


def check_appeal(arena):
    audit = arena.json("verify")
    assert audit["ok"]
    revealed = arena.json("reveal", 1)
    seed_hash = hashlib.sha256(revealed["seed"].encode()).hexdigest()
    assert seed_hash in (arena.folder / "site" / "index.html").read_text("utf-8")
    return f"{audit['matches']:,} matches replayed"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@contextmanager
def timed(name):
    remarks, began = [], time.monotonic()
    yield remarks.append
    print(f"{name:<22}{time.monotonic() - began:7.1f} s  {' '.join(remarks)}".rstrip(), flush=True)


def rehearse(folder):
    arena = Organiser(folder)
    prepare(arena)
    with timed("import"):
        check_import(arena)
    with timed("import again"):
        check_second_import(arena)
    with timed("tournament") as remark:
        remark(check_tournament(arena))
    which = ["--tournament", 1]
    with timed("disqualify, top up"):
        for command in check_disqualification(arena):
            arena.run(*shlex.split(command)[1:])
            which += ["--tournament", 2]
    with timed("report"):
        check_report(arena, which)
    with timed("site"):
        check_site(arena, which)
    with timed("verify, reveal") as remark:
        remark(check_appeal(arena))


def main():
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, timed("all") as remark:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            sys.exit(f"{folder} is not empty.")
        rehearse(folder)
        remark(f"on {os.cpu_count()} cores, with {sum(os.times()[:4]):.0f} s of CPU time")
    if time.monotonic() - began > LIMIT_SECONDS:
        sys.exit(f"That is over the limit of {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
