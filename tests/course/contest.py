"""A home and a folder of uploads, driven without the command line, which is slow to start."""

import csv
import shutil
from contextlib import closing

from arena.bots.tryout import TryoutTable, baseline
from arena.course.importing.download.opening import open_download
from arena.course.importing.download.parts import Top
from arena.course.importing.enrolling import Import
from arena.course.roster import RosterRow, read_roster
from arena.model.entrants import Person
from arena.model.entry_rules import EntryRules
from arena.model.progress import Reporter
from arena.settings import Settings
from arena.store.home import Home
from arena.store.snapshots import SnapshotStore

BOT = """\
import sys
from arena_protocol import run

print("log of {secret}", file=sys.stderr)

def act(turn):
    turn.note("note of {secret}")
    return {choice}

run(act)
"""
FIRST, LAST = "turn.legal[0]", "turn.legal[-1]"
BROKEN = "1 / 0"


def bot(choice=FIRST, secret="nobody"):
    return BOT.format(choice=choice, secret=secret)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def text_under(folder):
    """The names and contents of all its files."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return "\n".join(f"{path.relative_to(folder)}\n{path.read_text('utf-8')}" for path in files)


class CountingRunner:
    def __init__(self, pool):
        self._pool, self.capacity, self.collect = pool, pool.capacity, pool.collect
        self.tried = []

    def submit(self, block):
        self.tried.append(block.specs[0].seats[0].player["bot"])
        self._pool.submit(block)


class Contest:
    def __init__(self, folder, home, pool):
        self.uploads, self.home = folder / "uploads", home
        self.uploads.mkdir()
        self.bots = home.store.bots
        self.runner = CountingRunner(pool)
        self._opponent = baseline(SnapshotStore(folder / "guests"))

    @classmethod
    def open(cls, folder, new_home, pool):
        shutil.copytree(new_home, folder / ".arena")
        return closing(cls(folder, Home(folder / ".arena"), pool))

    def close(self):
        self.home.close()

    def send(self, name, choice=FIRST):
        path = self.uploads / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(bot(choice))

    def take(self, *rows, reference=(), runner=None, roster=None, **rules):
        """Import the uploads, and return the outcomes by entry."""
        self.runner.tried.clear()
        table = TryoutTable(Settings().config(rounds=1), self._opponent, 3)
        rows = [RosterRow(*row, person=Person(row[1])) for row in rows]
        if roster:
            (self.uploads.parent / "roster.csv").write_text(roster)
            rows = read_roster(self.uploads.parent / "roster.csv")
        settings = Settings(reference=tuple(reference), entries=EntryRules(**rules))
        known = Top("", {}, {}, frozenset())
        with open_download(self.uploads, settings.entries, [self.home.path], known) as download:
            self.layout = download.layout
            self.job = Import(self.home, self.uploads, download, rows, settings, table)
            outcomes = self.job.run(runner or self.runner, Reporter())
        return {each.candidate.entry or each.candidate.owner: each for each in outcomes}

    def fates(self, *rows, **options):
        return {entry: each.fate for entry, each in self.take(*rows, **options).items()}

    def labels(self):
        return {v.name: (v.owner, v.alias) for v in self.bots.versions() if not v.sample}

    def remembered(self):
        return sorted((u.name, u.owner, u.status) for u in self.bots.uploads("startups"))
