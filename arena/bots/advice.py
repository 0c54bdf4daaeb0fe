"""What an author is told: warnings on an upload, even if it plays, and why a bot crashed."""

import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from arena.bots.read import Entry
from arena.bots.tree import is_script
from arena.model.match import Failure
from arena.model.snapshot import MANIFEST, Snapshot, plain_path
from arena.sandbox.spawner.startup import python_can_read, source_text
from arena.source import MAX_FILE_BYTES
from arena.wording import as_path, some
from arena_protocol.text import printable

_CODE = (".py", ".js", ".mjs", ".cjs", ".java", ".c", ".cc", ".cpp", ".rs", ".go", ".rb", ".php")
_LFS_POINTER = b"version https://git-lfs"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_PARAMS = re.compile(r"\bparams\b")
_NAMED_PARAM = re.compile(r"""\bparams(?:\.get\(|\[)\s*["']([^"'\n]+)["']\s*[],)]""")
_CONFIGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf")
_TOOL_CONFIGS = (MANIFEST, "pyproject.toml", "setup.cfg", "tox.ini", "package.json")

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


def notes_on(entry: Entry) -> list[str]:
    """For an organiser's list: where it starts, if there was a choice, and the warnings."""
    return [entry.start] * bool(entry.choice) + warnings_on(entry)


def warnings_on(entry: Entry, params: Collection[str] = ()) -> list[str]:
    snapshot = entry.snapshot
    unread = [each.sentence for each in unread_params(snapshot, params)]
    found = *entry.warnings, *_named_but_left_out(entry), *_unfit_files(snapshot), *unread
    return list(map(printable, found))


class Unread(NamedTuple):
    key: str
    certain: bool
    sentence: str


def unread_params(snapshot: Snapshot, keys: Collection[str], flag: str = "--param") -> list[Unread]:
    """By a search of the text, which serves for every language."""
    code = _text(snapshot, _CODE) if keys else ""
    named = _NAMED_PARAM.findall(code)
    # A bot that hands all its params on may read any of them whose name is in its files.
    hands_on = not code or len(_PARAMS.findall(code)) > len(named)
    found = []
    for key in (key for key in keys if key not in named):
        word, given = (
            re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(key.encode())),
            f"{flag} {key}".lstrip(),
        )
        if not hands_on:
            reads = f"It reads {some(sorted(set(named)), 6)}." if named else "It reads no params."
            found.append(Unread(key, True, printable(f"The bot never reads {given}. {reads}")))
        elif not any(map(word.search, [code.encode(errors="replace"), *snapshot.files.values()])):
            sentence = f"The bot probably never reads {given}: that name is nowhere in its files."
            found.append(Unread(key, False, printable(sentence)))
    return found


def _text(snapshot: Snapshot, endings: tuple[str, ...], most_bytes: int = sys.maxsize) -> str:
    return "\n".join(
        source_text(content) if is_script(path) else content.decode(errors="replace")
        for path, content in snapshot.files.items()
        if (path.lower().endswith(endings) or path == snapshot.start.script)
        and posixpath.basename(path).lower() not in _TOOL_CONFIGS
        and len(content) <= most_bytes
    )


def _named_but_left_out(entry: Entry) -> Iterator[str]:
    """The bot may well play on without such a file, but worse."""
    text = _text(entry.snapshot, _CODE + _CONFIGS, MAX_FILE_BYTES) if entry.skipped else ""
    text += "'.env'" * ("load_dotenv" in text) + "\n"
    kept = {part for path in entry.snapshot.files for part in path.split("/")}
    for name, path in list({posixpath.basename(each): each for each in entry.skipped}.items())[:50]:
        word = re.escape(name)
        if name not in kept and re.search(rf"""{word}(?<=["'/\\ ]{word})["'/\\\n]""", text):
            yield f"It names {path}, which {_why_left_out(path, entry)}"


def _why_left_out(path: str, entry: Entry) -> str:
    if path in entry.excluded:
        return f"was left out, as exclude in {MANIFEST} says. Take it off that list, if need be."
    return (
        "was left out, as all hidden files, caches and virtual environments are. "
        "Rename it or move it, if the bot needs it."
    )


def _unfit_files(snapshot: Snapshot) -> Iterator[str]:
    files = snapshot.files.items()
    if paths := [path for path, data in files if data.startswith(_LFS_POINTER)]:
        what = "is a Git LFS pointer" if len(paths) == 1 else "are Git LFS pointers"
        yield f"{some(paths, 3)} {what}, without the data. Run `git lfs pull`, and send it again."
    if paths := [
        path
        for path, data in files
        if is_script(path) and not (python_can_read(data) or data.startswith(_WIDE_MARKS))
    ]:
        yield (
            f"Python cannot decode {some(paths, 3)}, so it is read as Windows-1252, which may "
            "garble some letters. Save it as UTF-8."
        )


def explain(failure: Failure | None, entry: Entry) -> list[str]:
    """Sentences for its author, unless the facts add nothing to the traceback."""
    if failure is None:
        return []
    words = failure.message if failure.kind == "crash" else ""
    found = _missing_module(words, entry) or _missing_file(words, entry) or _denied(words)
    start = entry.snapshot.start
    # Every bot's first message has that word.
    if (
        not found
        and start.script
        and not (start.uses_sdk or "ready" in _text(entry.snapshot, _CODE))
    ):
        found = "Nothing in it speaks the arena's protocol. `arena new` writes a bot that does."
    return [printable(found)] if found else []


def _missing_module(words: str, entry: Entry) -> str | None:
    if entry.alone and "attempted relative import" in words:
        return f"{entry.alone.name} is part of a package. {_submit_its_folder(entry)}"
    if not (modules := _NO_MODULE.findall(words)):
        return None
    module = modules[-1]
    stem = module.replace(".", "/")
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
    if vendored := _left_out("site-packages", entry):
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
        if near.casefold() == path.casefold() and not entry.snapshot.start.startup.cwd:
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
    return _left_out(path, entry)


def _left_out(path: str, entry: Entry) -> str | None:
    names = set(path.casefold().split("/"))
    for skipped in entry.skipped:
        if posixpath.basename(skipped).casefold() in names:
            return f"{skipped} {_why_left_out(skipped, entry)}"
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


def _submit_its_folder(entry: Entry) -> str:
    assert entry.alone
    return f"Submit the folder that holds all of the bot, such as {as_path(entry.alone.parent)}"
