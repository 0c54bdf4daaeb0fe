"""Why a bot failed, from what it wrote and the facts of its upload."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from arena.bots.intake.doubts import keep_everything
from arena.bots.intake.reading import Entry
from arena.model.manifest import plain_path
from arena.model.match import Failure
from arena.model.source.trace import is_inside
from arena.wording import as_path
from arena_protocol.text import printable

_NO_MODULE = re.compile(r"^ModuleNotFoundError: No module named '([\w.]+)'", re.MULTILINE)
_QUOTED = r"""(?P<quote>['"])(?P<path>.+?)(?P=quote)"""
_NO_FILE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"No such file(?: or directory)?(?::|, \w+) b?{_QUOTED}",  # Python and Node.
        r"FileNotFoundException: (?P<path>.+) \(No such file",
        r"NoSuchFileException: (?P<path>.+)",
        r"Error: (?P<path>.+) not found\.",  # numpy.
        r"NO_SUCHFILE : Load model from (?P<path>.+?) failed",  # onnxruntime.
    )
]
_DENIED = re.compile(rf"(?:Permission denied|Read-only file system)(?::|, \w+) {_QUOTED}", re.I)
_REFUSED_CALL = re.compile(r"\[Errno (1|13|38)\]|gaierror|URLError|ConnectionError|NotImplemented")
_READ_ONLY_DATABASE = re.compile(r"OperationalError: .*(readonly|unable to open) database")
_FRAME = re.compile(r'^  File "([^"]+)"', re.MULTILINE)
_NETWORK = re.compile(r"/(socket\.py|urllib3?/|http/)")
_PROCESSES = re.compile(r"/(subprocess\.py|multiprocessing/|futures/process|loky/)|os\.fork\(")


def explain(failure: Failure | None, entry: Entry) -> list[str]:
    """Sentences for its author, unless the facts add nothing to the traceback."""
    if failure is None or failure.kind != "crash":
        return []
    words = failure.message
    found = _missing_module(words, entry) or _missing_file(words, entry) or _denied(words)
    return [printable(found)] if found else []


def _missing_module(words: str, entry: Entry) -> str | None:
    if entry.alone and "attempted relative import" in words:
        return f"{entry.alone.name} is part of a package. {_submit_its_folder(entry)}"
    if not (modules := _NO_MODULE.findall(words)):
        return None
    module = modules[-1]
    stem, script = module.replace(".", "/"), posixpath.basename(entry.entry_point)
    if script == f"{module}.py" and not entry.snapshot.manifest:
        return f"It needs the module {module}, but {script} is stored as bot.py. {_keep(entry)}"
    for path in (f"{stem}.py", f"{stem}/__init__.py", stem):
        if found := _not_taken(path, entry):
            return found
    if near := _nearest([f"{stem}.py", f"{stem}/__init__.py"], entry.snapshot.files):
        return f"{near} exists, but `import {module}` does not lead there."
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return f"{module} comes with Python on some systems and versions, but not with the bots'."
    if top != module and any(f"/{top}/" in f"/{path}" for path in entry.snapshot.files):
        return f"The bot's package {top} has no module {module.partition('.')[2]}."
    if vendored := _not_taken("site-packages", replace(entry, alone=None)):
        return vendored
    return (
        f"{module} is neither among the bot's files nor installed in the bots' Python. Install its "
        "package there: the `python` setting in arena.toml names that environment."
    )


def _missing_file(words: str, entry: Entry) -> str | None:
    found = [match for pattern in _NO_FILE for match in pattern.finditer(words)]
    if not found:
        return None
    asked = max(found, key=lambda match: match.start())["path"].replace("\\\\", "\\")
    path = plain_path(asked)
    if not_taken := _not_taken(path, entry):
        return not_taken
    if near := _nearest([path], entry.snapshot.files):
        if near.casefold() == path.casefold():
            advice = "Write paths with /, in their exact letter case."
        else:
            advice = "Build the path from the script's own: Path(__file__).parent."
        return f"{near} exists; the bot asked for {asked}. {advice}"
    folders = "" if posixpath.splitext(path)[1] else " A folder is kept only if it holds a file."
    return f"The bot asked for {asked}, and none of its files has that name.{folders}"


def _not_taken(path: str, entry: Entry) -> str | None:
    """Why a file that its author has is not in the snapshot."""
    if entry.alone and not path.startswith("/") and os.path.exists(entry.alone.parent / path):
        return f"{path} exists, but {entry.alone.name} was sent alone. {_submit_its_folder(entry)}"
    if near := _nearest([path], entry.left_out):
        return f"{near} was left out, as it lies outside {entry.root}/. {_keep(entry)}"
    names = set(path.casefold().split("/"))
    for skipped in entry.skipped:
        is_litter = not any(is_inside(each, skipped) for each in entry.left_out)
        if is_litter and posixpath.basename(skipped).casefold() in names:
            return (
                f"{skipped} was left out, as all hidden files, caches and virtual environments "
                "are. Rename it, or move what the bot needs out of it."
            )
    return None


def _denied(words: str) -> str | None:
    last = words.rpartition("Traceback (most recent call last)")[2]
    if "EOFError: EOF when reading a line" in last:
        return "It calls input(), but a bot has no keyboard. Use a constant, or --param."
    if "UnicodeDecodeError: 'utf-8' codec" in last:
        return (
            "Text is UTF-8 here, whatever it is on Windows. Save the file as UTF-8, or name its "
            'encoding: open(path, encoding="cp1252").'
        )
    if _READ_ONLY_DATABASE.search(last):
        return (
            "The bot's own folder is read-only. Read a database there with sqlite3.connect("
            '"file:NAME?immutable=1", uri=True), or copy it to TMPDIR to change it.'
        )
    if _REFUSED_CALL.search(last) and any(map(_NETWORK.search, _FRAME.findall(words))):
        return "It tried to use the network, and a bot has none. Send what it needs with it."
    if _REFUSED_CALL.search(last) and _PROCESSES.search(last):
        return (
            "It tried to start a process, which a bot cannot do. Threads work, as with "
            "concurrent.futures.ThreadPoolExecutor."
        )
    if not (denied := _DENIED.search(last)):
        return None
    if denied["path"].startswith(("/", "..")):
        rule = "is outside the bot's files. It reads only those, and writes only"
    else:
        rule = "is in the bot's own folder, which is read-only. It can write"
    return (
        f"{denied['path']} {rule} in TMPDIR (tempfile.gettempdir()), which lasts for one match. "
        "A log belongs on stderr, which replays show."
    )


def _nearest(wanted: list[str], paths: Iterable[str]) -> str | None:
    """Among the files and their folders, the one that shares the longest ending with a wanted."""

    def shared(path: str) -> int:
        pairs = (zip(_backwards(path), _backwards(each), strict=False) for each in wanted)
        return max(len(list(takewhile(lambda pair: pair[0] == pair[1], each))) for each in pairs)

    places = {place for path in paths for place in (path, posixpath.dirname(path))}
    best = max(sorted(places, key=len), key=shared, default=None)
    return best if best and shared(best) else None


def _backwards(path: str) -> list[str]:
    """A package goes by its folder's name."""
    return path.removesuffix("/__init__.py").casefold().split("/")[::-1]


def _keep(entry: Entry) -> str:
    return keep_everything(entry.entry_point)


def _submit_its_folder(entry: Entry) -> str:
    assert entry.alone
    return f"Submit the folder that holds all of the bot, such as {as_path(entry.alone.parent)}"
