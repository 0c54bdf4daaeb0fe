"""A course whose downloads are imported one after another."""

import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from itertools import count
from pathlib import Path

from arena import Arena
from arena.bots.read import read_entry
from arena.bots.samples import sample_path
from arena.course.importing.download import open_download
from arena.course.importing.entries import Import, hand_in
from arena.course.roster_times import read_timed_roster
from arena.model.progress import Reporter
from arena.model.versions import Submission
from arena.store.home import Home, make_home
from arena.workspace import Workspace

NEW, SECOND, MISSING = ("new", 1), ("updated", 2), ("missing", None)
CANVAS_ROSTER = """\
Student,ID,SIS User ID,SIS Login ID,Section,Bot (901)
    Points Possible,,,,,10.00
"Ito, Jun",11,S1,jito,AI 1,
"Osei, Kofi",12,S2,kosei,AI 1,
"Vidal, Luz",13,S3,lvidal,AI 2,
"""


def code(mark="", choice="turn.legal[0]"):
    return f"from arena_protocol import run\n# {mark}\nrun(lambda turn: {choice})\n"


def receipt(name, login):
    return f"Name: {name} ({login})\nAssignment: HW 1\n"


def gradescope(**submissions):
    """Each submission is its submitters' logins, and its code."""
    files, metadata = {}, "---\n"
    for number, (logins, text) in submissions.items():
        folder = f"submission_{number.lstrip('s')}"
        files[f"assignment_5_export/{folder}/bot.py"] = text
        metadata += f"{folder}:\n  :submitters:\n" + "".join(
            f"  - :name: {login.title()}\n    :sid:\n    :email: {login}@example.edu\n"
            for login in logins.split()
        )
        metadata += "  :created_at: 2026-10-01 12:00:00.5 Z\n  :results:\n    output: [: {\n"
    return files | {"assignment_5_export/submission_metadata.yml": metadata}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def make_small_home(path):
    """With three of the samples, since an import plays each sample in its search for copies."""

    def enrol(bots, snapshots):
        for name in ("random", "miser", "collector"):
            snapshot = read_entry(sample_path(name)).snapshot
            snapshots.keep(snapshot)
            bots.enrol(Submission(name, "startups", snapshot.hash, {}, sample=True))

    make_home(path, enrol)
    return path


class Course:
    def __init__(self, folder):
        self.folder, self._numbers = folder, count(1)
        self.arena, self.home = Arena(folder / ".arena"), folder / ".arena"
        self.runner, self._open, self.restore, self.on_time = None, None, (), False
        self.set()

    def start_again(self, home):
        """As a copy of another home. Its own stays open, so that no query is compiled twice."""
        for path in [*self.folder.iterdir(), *self.home.iterdir()]:
            if path != self.home and not path.name.startswith("arena.db"):
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
        shutil.copytree(home / "snapshots", self.home / "snapshots")
        with (
            closing(sqlite3.connect(home / "arena.db")) as source,
            closing(sqlite3.connect(self.home / "arena.db")) as target,
        ):
            source.backup(target)
        self.runner, self.restore = None, ()
        self.set()

    def set(self, entries=""):
        (self.folder / "arena.toml").write_text(f"[schedule]\nseats = 3\n[entries]\n{entries}\n")

    def space(self):
        """Each reads the settings anew. All share one open home, which is slow to warm up."""
        space = Workspace(self.home, None, self.folder / "arena.toml", Reporter(), unsafe=False)
        if self._open is None:
            self._open = Home(self.home)
        space.home = self._open
        return space

    def close(self):
        self.arena.close()
        if self._open:
            self._open.close()

    def take(self, files, roster=None, *, as_zip=False):
        """The rows of the import, by owner, or by entry if there is none."""
        place = self.folder / str(next(self._numbers))
        if as_zip:
            return self.take_path(write(place, {"all.zip": zipped(files)}) / "all.zip", roster)
        return self.take_path(write(place / "download", files), roster)

    def take_path(self, path, roster=None):
        rows = self.rows_of(path, roster)
        by_owner = {row.owner or row.entry: row for row in rows}
        assert len(by_owner) == len(rows)
        return by_owner

    def rows_of(self, path, roster=None):
        with self.space() as space:
            file = write(self.folder, {"roster.csv": roster or ""}) / "roster.csv"
            rows = roster and read_timed_roster(file, space.settings.entries, None)
            known = rows or [], space.home.store.entrants.all()
            with open_download(path, space.settings.entries, [self.home], *known) as download:
                given = space.config(rounds=1), path, download, rows or [], self.restore
                job = Import(space, *given, on_time=self.on_time)
                self.remarks = "\n".join([download.description, *job.warnings])
                return job.run(self.runner)

    def hand_in(self, owner, text, time):
        path = write(self.folder / str(next(self._numbers)), {"bot.py": text}) / "bot.py"
        with self.space() as space:
            return hand_in(space, space.config(rounds=1), self.runner, owner, path, time)

    def files(self, row):
        folder = self.home / "snapshots" / row.hash
        paths = (path for path in folder.rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_text() for path in paths}

    def members(self, owner):
        return self.arena.uploads(owner=owner)[0].members


def states(rows):
    return {owner: (row.status, row.version) for owner, row in rows.items()}
