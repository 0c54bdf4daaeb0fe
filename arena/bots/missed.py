"""Says why a bot did not get a file or a module, from the names in its own upload."""

import os
import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import islice, takewhile
from typing import NamedTuple

from packaging.utils import canonicalize_name

from arena.bots.read import Entry
from arena.bots.tree import is_litter
from arena.model.misses import Miss
from arena.model.snapshot import MANIFEST, MAX_FILES, ancestors, path_problem, plain_path
from arena.wording import as_path

_OF_TOOLS = (".git", "__pycache__", "site-packages")
_LANDMARKS = (".git", "pyproject.toml", "setup.py", "requirements.txt", "readme.md")
"""Code looks for these in each folder above it, to find its project's top."""
_HIDDEN = (
    "as all hidden files, caches and virtual environments are. Rename it or move it, if the bot "
    "needs it."
)
_MOST_COMPARED, _LONGEST_COMPARED = 200, 60


class Reader(NamedTuple):
    """Whoever gets the advice, and the steps that are open to them."""

    upload: str
    send_folder: str
    get_package: str
    begin: str


AUTHOR = Reader(
    "the bot's files",
    "Submit the folder that holds all of the bot.",
    "install it in the bots' Python, which the `python` setting in arena.toml names.",
    "`arena new` writes a bot that does.",
)
ENTRANT = Reader(
    "your upload",
    "Upload a zip of the bot's whole folder.",
    "do without it, or ask the organiser to install it.",
    "`arena new` writes a bot that does, and a live contest's starter kit has one.",
)
ORGANISER = Reader(
    "the upload",
    "Ask its author for the bot's whole folder.",
    "see the list of what the class lacks.",
    AUTHOR.begin,
)


class Upload:
    """A bot chooses what it reports, so no path of its leads to a look at this machine's disk.

    The exception is beside a lone script that is on its reader's own machine.
    """

    def __init__(self, entry: Entry, reader: Reader, lacking: Collection[str] = ()) -> None:
        """`lacking` has the packages that it declares, and the bots' Python does not have."""
        self._entry, self._reader, self._lacking = entry, reader, lacking
        self._files = entry.snapshot.files
        folders = {posixpath.dirname(path) for path in self._files}
        self._places = {*self._files, *(x for each in folders for x in ancestors(f"{each}/"))}
        self._named = defaultdict[str, list[str]](list)
        for place in sorted(self._places - {""}, key=lambda each: (len(each), each)):
            self._named[_backwards(place)[0]].append(place)

    def explain(self, miss: Miss) -> str | None:
        """None for what is no concern of its author's."""
        if miss.kind == "module":
            return self._broken(miss) if miss.detail else self._absent_module(miss.asked)
        path = plain_path(miss.detail)
        if miss.detail in self._places or _backwards(path)[0] in _LANDMARKS:
            return None
        why = self._probed(path) if miss.kind == "probe" else self._absent_file(miss.asked, path)
        return why and f"It looked for {miss.asked}, {why}"

    def may_be_package(self, miss: Miss) -> bool:
        top = miss.asked.partition(".")[0]
        is_own = {top.casefold(), f"{top.casefold()}.py"} & self._named.keys()
        is_known = is_own or top in sys.stdlib_module_names or self._left_out(f"{top}/{top}.py")
        return miss.kind == "module" and not (miss.detail or is_known) and top.isidentifier()

    def _probed(self, path: str) -> str | None:
        """Most such files are optional, so it counts only if the author plainly has one."""
        near = self._nearest(path)
        if path.startswith("~/"):
            return self._instead(path, path, near) if near and near in self._files else None
        if near and near.casefold() == path.casefold():
            return self._instead(path, path, near)
        return None if set(path.split("/")) & {*_OF_TOOLS} else self._left_out(path)

    def _absent_file(self, asked: str, path: str) -> str:
        if why := self._left_behind(path) or self._left_out(path):
            return why
        if near := self._nearest(path):
            return self._instead(asked, path, near)
        absent = f"which is not in {self._reader.upload}."
        if path.startswith("/") or path[1:3] == ":/":
            return f"{absent} A bot reads only its own files, so put it with them."
        # A client sends no hidden name, so there may have been such a file.
        if hidden := [x for x in path.split("/") if x != ".." and is_litter(x)]:
            return f"{absent} A name like {hidden[0]} is left out, {_HIDDEN}"
        if len(self._files) == 1 and not self._entry.skipped:
            return f"{absent} Only one file was sent. {self._send_folder}"
        if alike := self._alike(path):
            return f"{absent} The nearest name is {alike}."
        is_folder = not posixpath.splitext(path)[1]
        return absent + " A folder is kept only if it holds a file." * is_folder

    def _instead(self, asked: str, path: str, near: str) -> str:
        start = self._entry.snapshot.start
        step = "Build the path from the script's own: Path(__file__).parent."
        if not start.script:
            step = f"Write the path from the folder in which it runs, {start.startup.cwd or '.'}/."
        if _fits(near, path):
            step = "Write paths with /." if "\\" in asked else ""
            if not fnmatchcase(near, path.replace("**/", "*")):
                step = f"Letter case counts here. {step}".strip()
        return f"but the {'file' if near in self._files else 'folder'} is {near}. {step}".strip()

    def _broken(self, miss: Miss) -> str:
        if len(self._files) == 1 and "attempted relative import" in miss.detail:
            return f"Its script is part of a package, but was sent alone. {self._send_folder}"
        return f"An import of {miss.asked} failed: {miss.detail.rstrip('.')}."

    def _absent_module(self, module: str) -> str:
        stem, (top, _, rest) = module.replace(".", "/"), module.partition(".")
        failed, reader = f"It could not import {module}", self._reader
        for path in (f"{stem}.py", stem):
            if why := self._left_behind(path) or self._left_out(path):
                return f"{failed}, {why}"
        if near := self._nearest(f"{stem}.py") or self._nearest(stem):
            case = " Letter case counts here." * (stem not in near and stem.lower() in near.lower())
            return f"{failed}: that name does not lead to {near}.{case}"
        if top in sys.stdlib_module_names:
            return f"{failed}, which comes with Python on some systems, but not with the bots'."
        if rest and top.casefold() in self._named:
            return f"{failed}: {stem}.py is not in {reader.upload}."
        if rest:  # The error names the first part that is absent, so the package is there.
            return f"{failed}, which the bots' version of {top} does not have."
        if canonicalize_name(top) in self._lacking:
            return f"{failed}, which is not installed."
        if vendored := self._left_out("site-packages"):
            return f"{failed}, {vendored}"
        if alike := self._alike(f"{stem}.py"):
            failed += f" (the nearest name is {alike})"
        return (
            f"{failed}. If that is the bot's own, {stem}.py is not in {reader.upload}. "
            f"{self._send_folder} If it is a package, {reader.get_package}"
        )

    @property
    def _send_folder(self) -> str:
        if alone := self._entry.alone:
            return f"{self._reader.send_folder[:-1]}, such as `{as_path(alone.parent)}`."
        return self._reader.send_folder

    def _left_behind(self, path: str) -> str | None:
        alone = self._entry.alone
        if alone and not path_problem(path) and os.path.lexists(alone.parent / path):
            return f"which was not taken, since {alone.name} was sent alone. {self._send_folder}"
        return None

    def _left_out(self, path: str) -> str | None:
        *_, last = names = path.casefold().split("/")
        excluded = set(self._entry.excluded)
        for skipped in self._entry.skipped[:MAX_FILES]:
            name, *above = _backwards(skipped)
            is_meant = name in names or last in above[:1] or _fits(name, last)
            # A client sends the pattern in place of the names.
            if skipped in excluded and (is_meant or _fits(path, skipped)):
                return (
                    f"but exclude in {MANIFEST} leaves out {skipped}. Take it off that list, if "
                    "the bot needs it."
                )
            if name in names:
                return f"but {skipped} was left out, {_HIDDEN}"
        return None

    def _nearest(self, path: str) -> str | None:
        """Of the files and folders, the one that shares the longest ending with it."""
        wanted = _backwards(path)

        def shared(place: str) -> int:
            pairs = zip(_backwards(place), wanted, strict=False)
            return len(list(takewhile(lambda pair: _fits(*pair), pairs)))

        names = [name for name in self._named if _fits(name, wanted[0])]
        places = [place for name in names for place in self._named[name]]
        if not wanted[0].strip("*") or wanted[0].startswith("*."):  # Any file would fit.
            places = [place for place in places if wanted[1:2] in ([], ["**"]) or shared(place) > 1]
        return max(places, key=shared, default=None)

    def _alike(self, path: str) -> str | None:
        """For a slip in the spelling."""
        names = islice((x for x in self._named if len(x) <= _LONGEST_COMPARED), _MOST_COMPARED)
        close = get_close_matches(_backwards(path)[0][:_LONGEST_COMPARED], list(names), 1, 0.8)
        return self._named[close[0]][0] if close else None


def _backwards(path: str) -> list[str]:
    return path.casefold().split("/")[::-1]


def _fits(name: str, pattern: str) -> bool:
    """In any letter case. A pattern is a name too."""
    name, pattern = name.casefold(), pattern.casefold().replace("**/", "*")
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))
