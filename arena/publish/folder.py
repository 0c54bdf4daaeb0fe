"""The folder of a report or a site, in which only what an earlier run wrote is ever changed."""

import csv
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InvalidInput
from arena.model.snapshot import path_problem
from arena.model.values import Detailed, DetailT, Value
from arena.tournament.result_set import ResultSet
from arena.wording import some
from arena_protocol.text import spreadsheet_cell

_DRAFT = ".arena-draft"  # Inside the output, since the temporary folder may be on a full disk.

Cell = str | int | float | None


@dataclass(frozen=True)
class Kind:
    name: str
    heading: str
    """The first line of the folder's list of files. Earlier runs' folders are known by it."""
    paths: str
    """A pattern for what that list may hold."""
    mode: int = 0o777
    last: Sequence[str] = ()
    """Removed first and written last, so that a run that was cut short cannot pass for whole."""

    @property
    def manifest(self) -> str:
        return f"arena-{self.name}.txt"


@dataclass(frozen=True)
class Written(Value, Detailed[DetailT]):
    """What a report and a site say of the results that went into them."""

    folder: Path
    tournaments: list[int]
    description: str
    """A sentence on what counted."""
    warnings: list[str]


def written(
    folder: Path, result_set: ResultSet, detail: DetailT, own_warnings: Sequence[str] = ()
) -> Written[DetailT]:
    numbers = [each.id for each in result_set.tournaments]
    warnings = list(result_set.warnings())
    if not result_set.named:
        warnings.append("There is no result, so this is the whole ladder: practice.")
    warnings += (
        f"{result_set.state_of(each)}, so it does not count. --tournament {each.id} shows it."
        for each in result_set.passed_over
    )
    warnings += own_warnings
    description = result_set.describe()
    if result_set.by_default and not any(each.completed for each in result_set.passed_over):
        description += f" That is the latest{' finished' * result_set.finished} result."
    ranked = [result_set.versions[standing.id] for standing in result_set.standings]
    names = result_set.public_names
    bare = [bot.name for bot in ranked if names[bot.name] == bot.name and not bot.sample]
    if bare and any(names[bot.name] != bot.name for bot in ranked):
        warnings.append(f"With no alias, and so public under their own names: {some(bare)}.")
    result: Written[DetailT] = Written(folder, numbers, description, warnings)
    return result._with(detail)


class Draft:
    """The new files, in a private folder of their own."""

    def __init__(self, output: Path, earlier: set[str]) -> None:
        self._output, self.folder = output, output / _DRAFT
        self.earlier = earlier
        self.names: set[str] = set()
        self.unchanged: set[str] = set()
        self.close()  # A run that was killed may have left one.
        self.folder.mkdir(mode=0o700)

    def read_earlier(self, name: str) -> bytes:
        """Empty unless the earlier run wrote that file, and it is still there."""
        file = self._output / name
        is_ours = name in self.earlier and file.is_file() and not file.is_symlink()
        return file.read_bytes() if is_ours else b""

    def update(self, name: str, content: bytes) -> None:
        """Leaves a file alone that is right already, so that an upload can skip it."""
        if content and content == self.read_earlier(name):
            self.names.add(name)
            self.unchanged.add(name)
        else:
            self.write(name, content)

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def write(self, name: str, content: str | bytes) -> None:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        self.names.add(name)

    def write_csv(self, name: str, headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        for row in (headings, *rows):
            writer.writerow(spreadsheet_cell(c) if isinstance(c, str) else c for c in row)
        self.write(name, "\ufeff" + text.getvalue())  # Excel takes UTF-8 only with this mark.


@contextmanager
def output_folder(path: Path, kind: Kind) -> Iterator[Draft]:
    """No file in `path` is touched until every file has been made, and nothing is in the way."""
    earlier = _earlier_files(path, kind)
    path.mkdir(kind.mode, parents=True, exist_ok=True)
    with closing(Draft(path, earlier)) as draft:
        yield draft
        for name in sorted(earlier | draft.names):
            if obstacle := _obstacle(path, name, ours=name in earlier):
                raise InvalidInput(
                    f"{obstacle} is not part of the earlier {kind.name}, and is in the way. "
                    "Move it."
                )
        # Listed first, so that the next run can tidy up after one that was cut short.
        _list_files(path, kind, earlier | draft.names)
        for name in (*kind.last, *earlier - draft.names):
            (path / name).unlink(missing_ok=True)
            with suppress(OSError):  # A folder stays for as long as anything is in it.
                for folder in Path(name).parents[:-1]:
                    (path / folder).rmdir()
        for name in sorted(draft.names - draft.unchanged, key=kind.last.__contains__):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (draft.folder / name).replace(path / name)
        _list_files(path, kind, draft.names)


def _earlier_files(path: Path, kind: Kind) -> set[str]:
    if path.exists() and not path.is_dir():
        raise InvalidInput(f"{path} is a file. A {kind.name} needs a new or empty folder.")
    if not (path.exists() and any(child.name != _DRAFT for child in path.iterdir())):
        return set()
    manifest = path / kind.manifest
    lines = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    foreign = (path_problem(name) or not re.fullmatch(kind.paths, name) for name in lines[1:])
    if lines[:1] != [kind.heading] or any(foreign):
        raise InvalidInput(
            f"{path} holds files that are not an arena {kind.name}. Choose a new or empty folder."
        )
    return set(lines[1:])


def _obstacle(path: Path, name: str, *, ours: bool) -> Path | None:
    for folder in reversed(Path(name).parents[:-1]):
        if (path / folder).is_symlink() or (path / folder).is_file():
            return path / folder
    file = path / name
    return file if file.is_dir() or (not ours and (file.exists() or file.is_symlink())) else None


def _list_files(path: Path, kind: Kind, names: Iterable[str]) -> None:
    manifest = path / kind.manifest
    manifest.unlink(missing_ok=True)
    manifest.write_text("\n".join([kind.heading, *sorted(names), ""]), "utf-8")
