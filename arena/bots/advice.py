"""What is said of an upload: warnings, even if it plays, what it missed, and why it crashed."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.utils import canonicalize_name

from arena.bots.binaries import explain_binary
from arena.bots.missed import ORGANISER, Reader, Upload
from arena.bots.project import language_of
from arena.bots.read import Entry
from arena.bots.requirements import BotsPython, Declared, Lack
from arena.bots.tree import is_script
from arena.model.match import Failure
from arena.model.misses import NEVER_READY, Miss
from arena.model.snapshot import Snapshot, plain_path
from arena.sandbox.program import RUNTIMES
from arena.sandbox.spawner.startup import python_can_read, source_text
from arena.wording import some
from arena_protocol.text import printable

MOST_TOLD = 8

_CODE = (".py", ".js", ".mjs", ".cjs", ".rb", ".php", ".h", ".hpp")
_LFS_POINTER = b"version https://git-lfs"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_PARAMS = re.compile(r"\bparams\b")
_NAMED_PARAM = re.compile(r"""\bparams(?:\.get\(|\[)\s*["']([^"'\n]+)["']\s*[],)]""")
# Every bot's first message has that string. Packed by hand, it follows \xa5 or \245.
_READY = re.compile(r"""["'`:5]ready\b""")
_OF_NOTEBOOKS = ("google.colab", "kaggle_secrets")  # Tried, to learn where the code runs.
_MUTE = "Nothing in it speaks the arena's protocol."

_QUOTED = r"""(?P<quote>['"])(?P<path>.+?)(?P=quote)"""
# For what the watch cannot see, such as a Python library's native code.
_NO_FILE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"No such file(?: or directory)?(?::|, \w+) b?{_QUOTED}",
        r"FileNotFoundException: (?P<path>.+) \(No such file",
        r"NoSuchFileException: (?P<path>.+)",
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
    found = *entry.warnings, *_unfit_files(snapshot), *unread
    return list(map(printable, found))


class Unread(NamedTuple):
    key: str
    certain: bool
    sentence: str


def unread_params(snapshot: Snapshot, keys: Collection[str], flag: str = "--param") -> list[Unread]:
    """By a search of the text, which serves for every language."""
    code = _code(snapshot) if keys else ""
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


def _code(snapshot: Snapshot) -> str:
    return "\n".join(
        source_text(content) if is_script(path) else content.decode(errors="replace")
        for path, content in snapshot.files.items()
        if path.lower().endswith(_CODE) or language_of(path) or path == snapshot.start.script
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


class Findings:
    """What a try-out showed, and how the bot's requirements compare with the bots' Python."""

    def __init__(
        self,
        entry: Entry,
        python: Callable[[], BotsPython | None],
        missed: Sequence[Miss] = (),
        failure: Failure | None = None,
    ) -> None:
        """`python` takes a moment, so it is called only if the bot has requirements."""
        self._entry, self._failure = entry, failure
        self._words = words = failure.message if failure and failure.kind == "crash" else ""
        declared = Declared(entry.snapshot)
        found = python() if declared.wanted else None
        self._lacks, self._unread = declared.lacks(found) if found else [], declared.problems
        missed = [*(x for x in missed if x.kind != "lookup"), *_in_vain(entry.snapshot, missed)]
        # The likeliest cause of a crash comes first. Then the likeliest place for each file.
        missed = sorted(
            dict.fromkeys(missed),
            key=lambda miss: (miss.asked not in words[-300:], miss.detail.startswith(("/", ".."))),
        )
        self._missed = [*self._named_in_crash(missed), *filter(self._matters, missed)]

    def _matters(self, miss: Miss) -> bool:
        if miss.kind != "module":
            return True
        # Portable code tries one system's module, and then another's.
        is_systems = miss.asked.partition(".")[0] in sys.stdlib_module_names
        if is_systems or miss.asked in _OF_NOTEBOOKS:
            return not miss.detail and f"'{miss.asked}'" in self._words
        if miss.detail:  # The traceback says no less.
            return "relative import" in miss.detail or miss.detail[:80] not in self._words
        return True

    def _named_in_crash(self, missed: Sequence[Miss]) -> list[Miss]:
        found = [match for pattern in _NO_FILE for match in pattern.finditer(self._words)]
        if not found:
            return []
        asked = max(found, key=lambda match: match.start())["path"][:200].replace("\\\\", "\\")
        path = posixpath.join(self._entry.snapshot.start.startup.cwd, plain_path(asked))
        seen = (posixpath.basename(plain_path(x.asked)) for x in missed if x.kind == "file")
        return [] if posixpath.basename(path) in seen else [Miss("file", asked, path)]

    def _is_mute(self) -> bool:
        """Only after it has failed to start. Its code may be packed, or a library may speak."""
        failure, snapshot = self._failure, self._entry.snapshot
        start = snapshot.start
        if not failure or failure.move or failure.kind == "memory" or start.uses_sdk:
            return False
        if any(miss.kind == "module" for miss in self._missed):  # That one may be what speaks.
            return False
        if failure.kind == "timeout" and failure.message != NEVER_READY and start.imports:
            return False
        if start.script:
            return not _READY.search(_code(snapshot))
        files = snapshot.files.values()
        return not any(b"\0" in x or _READY.search(x.decode(errors="replace")) for x in files)

    def fault(self, reader: Reader) -> str:
        """What went wrong. A program for another contest is spared the details of the wire."""
        if not self._is_mute():
            return str(self._failure)
        output = self._words.partition("\n")[2]
        return f"{_MUTE} {reader.begin}\n{output}".rstrip()

    def account(self, reader: Reader) -> list[str]:
        """The advice, for where the fault itself is shown as the arena logged it."""
        return [f"{_MUTE} {reader.begin}"] if self._is_mute() else self.advice(reader)

    def advice(self, reader: Reader) -> list[str]:
        """Sentences for this reader, unless the facts add nothing to the fault."""
        if self._is_mute():
            return []
        upload = Upload(self._entry, reader, [x.name for x in self._lacks if x.found is None])
        by_name: dict[str, str] = {}  # A file may be looked for in many places.
        for miss in self._missed:
            name = posixpath.basename(plain_path(miss.asked))
            if name not in by_name and (why := upload.explain(miss)):
                by_name[name] = why
        told = list(by_name.values())
        if more := len(told[MOST_TOLD:]):
            told[MOST_TOLD:] = [f"It missed at least {more} more."]
        if denied := _denied(self._words, [miss.asked for miss in self._missed]):
            told.insert(0, denied)
        if foreign := explain_binary(self._entry.snapshot, self._words):
            told.insert(0, foreign)
        told += _on_lacks(self._lacks, reader)
        told += (f"Not all requirements were compared. {each}" for each in self._unread[:1])
        return list(map(printable, told))

    def imports(self) -> list[str]:
        """Those that failed, and may be of packages."""
        upload = Upload(self._entry, ORGANISER)
        return [printable(miss.asked) for miss in self._missed if upload.may_be_package(miss)]

    def needs(self) -> dict[str, str]:
        """By package: what it asks for and does not get, for `class_needs`."""
        found = {str(canonicalize_name(name)): f"import {name}" for name in self.imports()}
        return found | {
            each.name: each.wanted + f" (it has {each.found})" * bool(each.found)
            for each in self._lacks
        }


def _in_vain(snapshot: Snapshot, reports: Sequence[Miss]) -> Iterator[Miss]:
    """The lookups of a name that it never found. `Upload` passes over those of folders."""
    start = snapshot.start
    asked = (each.asked for each in reports if each.kind == "lookup")
    paths = {x: posixpath.normpath(posixpath.join(start.startup.cwd, x)) for x in asked}
    found = {posixpath.basename(path).casefold() for path in snapshot.files.keys() & paths.values()}
    # An interpreter tries many names for each module.
    kind = "probe" if start.command[0] in RUNTIMES and start.command[0] != "java" else "file"
    for name, path in paths.items():
        if posixpath.basename(plain_path(path)).casefold() not in found and name.strip("./"):
            yield Miss(kind, name, "" if path == "." else path)


def class_needs(needs: Mapping[str, Mapping[str, str]]) -> list[str]:
    """From each bot's needs, a line for each package. The most wanted come first."""
    bots = defaultdict[str, dict[str, str]](dict)
    for bot, own in sorted(needs.items()):
        for package, wanted in own.items():
            bots[package][bot] = wanted
    return [
        printable(f"{some(sorted({*wanted.values()}), 4)}, for {some(list(wanted), 5)}")
        for _, wanted in sorted(bots.items(), key=lambda each: (-len(each[1]), each[0]))
    ]


def _on_lacks(lacks: Sequence[Lack], reader: Reader) -> Iterator[str]:
    files = some(sorted({each.file for each in lacks}), 2)
    if absent := [each.wanted for each in lacks if each.found is None]:
        yield (
            f"Wanted by {files}, and not installed for the bots: {some(absent, MOST_TOLD)}. "
            f"If the bot needs one, {reader.get_package}"
        )
    if others := [f"{each.wanted} (they have {each.found})" for each in lacks if each.found]:
        yield f"Wanted by {files}, but the bots have another version: {some(others, MOST_TOLD)}."


def _denied(words: str, missed: Collection[str]) -> str | None:
    last = words.rpartition("Traceback (most recent call last)")[2]
    if "EOFError: EOF when reading a line" in last:
        return "It calls input(), but a bot has no keyboard. Use a constant instead."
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
    if not (denied := _DENIED.search(last)) or denied["path"] in missed:
        return None
    if denied["path"].startswith(("/", "..")):
        rule = "is outside the bot's files. It reads only those, and writes only"
    else:
        rule = "is in the bot's own folder, which is read-only. It can write"
    return (
        f"{denied['path']} {rule} in TMPDIR (tempfile.gettempdir()), which lasts for one match. "
        "A log belongs on stderr, which replays show."
    )
