"""The folder of a report. It never changes a file that an earlier report did not write."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from arena.errors import ArenaError, InvalidInput
from arena.model.names import check_name, name_key
from arena.model.snapshot import path_problem
from arena_leaderboard.text import spreadsheet_cell

MANIFEST = "arena-report.txt"
_HEADING = "# Private. `arena report` wrote these files. It replaces them, and no others."

Cell = str | int | float | None


class ReportFolder:
    def __init__(self, path: Path) -> None:
        """Refuses a folder that is not new, empty or a report. Changes nothing."""
        self._path, self._manifest = path, path / MANIFEST
        self._earlier: list[str] = []
        if path.exists() and not path.is_dir():
            raise InvalidInput(f"{path} is a file. A report needs a new or empty folder.")
        if path.exists() and any(path.iterdir()):
            found = self._manifest.is_file()
            lines = self._manifest.read_text("utf-8", "replace").splitlines() if found else []
            if lines[:1] != [_HEADING] or any(map(path_problem, lines[1:])):
                raise InvalidInput(
                    f"{path} holds files that are not an arena report. Choose a new or empty "
                    "folder."
                )
            self._earlier = lines[1:]

    def clear(self) -> None:
        """Remove the earlier report, and begin a new one."""
        for name in self._earlier:
            self._check_no_link(name)
        for name in self._earlier:
            (self._path / name).unlink(missing_ok=True)
            with suppress(OSError):  # A folder stays for as long as anything is in it.
                for folder in Path(name).parents[:-1]:
                    (self._path / folder).rmdir()
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._manifest.unlink(missing_ok=True)
        self._manifest.write_text(_HEADING + "\n")

    def write(self, name: str, text: str) -> None:
        self._check_no_link(name)
        file = self._path / name
        if file.exists() or file.is_symlink():
            raise InvalidInput(
                f"{file} is not part of the earlier report, and is in the way. Move it."
            )
        # Listed first, so that the next run can tidy up after one that was cut short.
        with self._manifest.open("a", encoding="utf-8") as manifest:
            manifest.write(name + "\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="replace"))

    def write_csv(self, name: str, headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(headings)
        for row in rows:
            writer.writerow(spreadsheet_cell(c) if isinstance(c, str) else c for c in row)
        self.write(name, "\ufeff" + text.getvalue())  # Excel takes UTF-8 only with this mark.

    def _check_no_link(self, name: str) -> None:
        for folder in Path(name).parents[:-1]:
            if (self._path / folder).is_symlink():
                raise InvalidInput(f"{self._path / folder} is a link, and is in the way. Move it.")


def folder_name(owner: str) -> str:
    """Safe on any system, and different for different owners, whoever else is in the report."""
    with suppress(ArenaError):
        check_name(owner.replace("@", "_"))
        return owner
    words = "-".join(re.findall(r"\w+", owner))[:40] or "owner"
    return f"{words}+{sha256(name_key(owner).encode(errors='replace')).hexdigest()[:10]}"
