"""A course whose downloads are imported one after another, all on one pool of workers."""

from itertools import count

from arena import Arena
from arena.course.importing.entries import hand_in, import_entries
from arena.model.progress import Reporter
from arena.workspace import Workspace
from tests.bots.intake.uploads import make_folder, make_zip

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


class Course:
    def __init__(self, folder, pool):
        self.folder, self._pool, self._numbers = folder, pool, count(1)
        self.arena, self.home = Arena(folder / ".arena"), folder / ".arena"
        self.remarks = ""
        self.set()

    def set(self, entries=""):
        (self.folder / "arena.toml").write_text(f"[entries]\n{entries}\n")

    def _space(self):
        def listen(progress):
            self.remarks += f"{progress.message}\n"

        self.remarks = ""
        settings = self.folder / "arena.toml"
        space = Workspace(self.home, None, settings, Reporter(listen), unsafe=False)
        space.pool = lambda workers: self._pool
        return space

    def take(self, files, roster=None, *, as_zip=False, name="download"):
        """The rows of the import, by owner, or by entry if there is none."""
        place = self.folder / str(next(self._numbers))
        place.mkdir()
        files = {
            key: text.encode() if isinstance(text, str) else text for key, text in files.items()
        }
        path = (
            make_zip(place / f"{name}.zip", files) if as_zip else make_folder(place / name, files)
        )
        if isinstance(roster, str):
            (place / "roster.csv").write_text(roster)
            roster = place / "roster.csv"
        return self.take_path(path, roster)

    def take_path(self, path, roster=None):
        with self._space() as space:
            rows = import_entries(space, space.config(rounds=1), path, roster, 1).entries
        by_owner = {row.owner or row.entry: row for row in rows}
        assert len(by_owner) == len(rows)
        return by_owner

    def hand_in(self, owner, text, time):
        path = self.folder / f"{next(self._numbers)}.py"
        path.write_text(text)
        with self._space() as space:
            return hand_in(space, space.config(rounds=1), self._pool, owner, path, time)

    def files(self, row):
        folder = self.home / "snapshots" / row.hash
        paths = (path for path in folder.rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_text() for path in paths}

    def members(self, owner):
        return self.arena.uploads(owner=owner)[0].members


def states(rows):
    return {owner: (row.status, row.version) for owner, row in rows.items()}
