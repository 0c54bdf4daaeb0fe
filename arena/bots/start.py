"""The one rule that finds where an upload starts, and makes its snapshot."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from arena.bots.manifest import is_manifest, read_manifest, script_line
from arena.bots.tree import MAX_MANIFESTS, is_document, is_script
from arena.errors import BotRejected
from arena.model.snapshot import (
    MANIFEST,
    SCRIPT,
    Snapshot,
    Start,
    is_inside,
    path_problem,
    plain_path,
)
from arena.sandbox.program import PYTHONS
from arena.sandbox.spawner.startup import Startup, source_text
from arena.source import MAX_FILE_BYTES, Source
from arena.wording import some
from arena_protocol.text import printable

_MOST_TRACED = 200
_MAINS = ("main.py", "__main__.py")
_NAMELESS = "bot_package"
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")  # A script, and Linux's and macOS's own.
# Most modules of a library only define things, and need not be parsed. A zero means UTF-16.
_ACTS = re.compile(rb"__main__|arena_protocol|stdin|\0|^[\w.]+\(", re.MULTILINE)
_SPARE = re.compile(
    r"(^|[/ _-])(old|backup|archived?|previous|test|example|sample|starter|template|opponent"
    r"|baseline|sparring|experiment|arena_protocol|msgpack)(s|_?\d+)?([ _-][^/]*)?/"
    r"|(^|/)(setup|conftest|noxfile|__init__|tests?|test_[^/]*|[^/]*_test)\.py$",
    re.IGNORECASE,
)
_ARCHIVES = ".tar .gz .tgz .bz2 .xz .zst .rar .7z"
_OTHER_LANGUAGES = ".js .mjs .cjs .ts .c .cc .cpp .rs .go .java .jar .cs .rb .sh .exe"
_ADVICE = {
    **dict.fromkeys(
        _ARCHIVES.split(), "is a kind of archive that the arena does not open. Send a zip."
    ),
    **dict.fromkeys(
        _OTHER_LANGUAGES.split(),
        "is not Python. A bot in another language is a folder with a bot.toml that names its "
        'command, such as run = ["node", "bot.js"]. Submit that folder.',
    ),
    ".ipynb": "is a notebook. Export it as a script (jupyter nbconvert --to script) and send that.",
    ".zip": "is a zip inside the entry. Unpack it, or send that zip itself.",
}


@dataclass(frozen=True)
class Choice:
    path: str
    """A script, or a bot.toml that says how to start."""
    why: str = ""
    """The end of a sentence. Empty if there was no other."""
    rivals: list[str] = field(default_factory=list)


def advice_on(path: str) -> str | None:
    """The rest of a sentence that starts with the name of a file that was meant as a bot."""
    return _ADVICE.get(posixpath.splitext(path)[1].lower())


def chosen_entry(snapshot: Snapshot) -> str | None:
    """The `--entry` that its files need, to be this snapshot again."""
    manifests = [path for path in snapshot.executables if is_manifest(path)]
    # A bot with a command may have a script among its programs. Then a bot.toml gave the start.
    is_marked = (
        snapshot.start.script in snapshot.executables and snapshot.start.startup.import_first
    )
    return min(manifests, default=snapshot.start.script if is_marked else None)


class Layout:
    """An upload's files inside a folder of its own name, which may be the package that it imports.

    Its paths start with that name. `sent` gives them as their author knows them.
    """

    def __init__(self, files: Mapping[str, bytes], name: str) -> None:
        self._enclosing = posixpath.commonpath([posixpath.dirname(path) for path in files] or [""])
        self._names = [name, *filter(None, self._enclosing.split("/"))]
        # No package can have a dot in its name.
        self._top = "/".join(
            _NAMELESS if "." in each or path_problem(each) else each for each in self._names
        )
        below = len(self._enclosing) + bool(self._enclosing)
        self.files = {f"{self._top}/{path[below:]}": content for path, content in files.items()}
        self._source = Source(self.files)

    def sent(self, path: str) -> str:
        return posixpath.join(self._enclosing, self.within(path))

    def within(self, path: str) -> str:
        """From below the folders that only enclose the rest."""
        return path.removeprefix(f"{self._top}/")

    def choose(self, entry: str | None) -> Choice:
        if entry is None:
            return self._by_the_rule()
        path = self._named(entry, self._top, "--entry")
        for manifest in self._manifests():
            if self._is_at_top(manifest) and manifest != path and self._run(manifest):
                raise BotRejected(
                    f"{MANIFEST} has run, so --entry cannot choose. Remove one of them."
                )
        return Choice(path, "as --entry says")

    def snapshot(self, choice: Choice) -> tuple[Snapshot, int]:
        """And how many folders its top lies below the folder that was sent: -1 for above."""
        if script := self._script(choice.path):
            self._check_script(script)
            self._source.trace(script)  # Before its rivals can use up the budget.
        marked = {choice.path}
        with suppress(BotRejected):
            # The choice is part of the version only if it changes what starts.
            usual = self._by_the_rule()
            if choice.path in (usual.path, self._script(usual.path)):
                choice, marked = usual, set()
        folder = posixpath.dirname(choice.path)
        top = posixpath.commonpath([self._top, self._source.top(script)]) if script else self._top
        source, below = self._source.under(top), len(top) + bool(top)
        executables = {path[below:] for path in marked}
        if script:
            start = source.start(script[below:], None if script == choice.path else folder[below:])
        else:
            start = _command_start(source, self._run(choice.path), folder[below:])
            # Zips and Windows lose the bits, so the contents decide.
            executables |= {
                path for path, data in source.files.items() if data.startswith(_PROGRAMS)
            }
            executables |= {posixpath.normpath(start.command[0])} & source.files.keys()
        try:
            snapshot = Snapshot(source.files, frozenset(executables), start)
        except ValueError as error:
            raise BotRejected(f"The bot's files cannot be stored: {error}.") from None
        return snapshot, top.count("/") if top else -1

    def _by_the_rule(self) -> Choice:
        manifests = self._manifests()
        if at_top := list(filter(self._is_at_top, manifests)):
            return Choice(self._only(at_top))
        scripts = [
            path
            for path in self.files
            if is_script(path) and not any(is_inside(path, posixpath.dirname(m)) for m in manifests)
        ]
        found = sorted(manifests + scripts or list(self.files)[: len(self.files) == 1], key=_depth)
        found = [path for path in found if not advice_on(path)]
        if not found:
            raise self._no_entry_point()
        if len(found) == 1:
            return Choice(found[0])
        likely = [path for path in found if not _SPARE.search(self.within(path))] or found
        active = [
            path
            for path in likely
            if path in manifests or _ACTS.search(self.files[path], 0, MAX_FILE_BYTES)
        ]
        players = [
            path
            for path in active[:_MOST_TRACED]
            if path in manifests or self._source.trace(path).plays
        ]
        # The try-out will show whether one plays that does not seem to.
        mains = [path for path in likely if _name(path) in _MAINS]
        chosen = self._only(
            self._best((players or mains or active or likely)[:_MOST_TRACED], likely)
        )
        others = [path for path in players if path != chosen]
        rivals = [path for path in others if not self._imports(chosen, path)]
        if chosen not in players:
            return Choice(chosen, "going by its name and place", rivals)
        if others:
            return Choice(chosen, f"and not at {some(list(map(self.sent, others)), 3)}", rivals)
        return Choice(
            chosen,
            "the only script that plays"
            if likely == found
            else "the only likely script that plays",
        )

    def _best(self, players: list[str], likely: list[str]) -> list[str]:
        """One, if the rule can tell which."""
        # A bot.py that seems not to play may have a mistake, or start the bot in an unusual way.
        named = [
            path
            for path in likely
            if _name(path) in (SCRIPT, MANIFEST)
            and _depth(path) <= _depth(players[0])
            and (path in players or not any(self._imports(each, path) for each in players))
        ]
        if named:
            return [path for path in named if _depth(path) == _depth(named[0])]

        def rank(path: str) -> tuple[int, bool, bool]:
            by_itself = is_script(path) and self._source.trace(path).plays_by_itself
            return _depth(path), _name(path) not in _MAINS, not by_itself

        def are_one_bot(one: str, other: str) -> bool:
            return (
                _name(one) == _name(other) or self._imports(one, other) or self._imports(other, one)
            )

        ranks = {path: rank(path) for path in players}
        left = [
            path
            for path in players
            if not any(ranks[other] < ranks[path] and are_one_bot(path, other) for other in players)
        ]
        highest = [path for path in left if _depth(path) == _depth(left[0])]
        return highest if len(highest) == 1 and _name(highest[0]) in _MAINS else left

    def _imports(self, script: str, module: str) -> bool:
        return is_script(script) and module in self._source.trace(script).modules

    def _is_at_top(self, path: str) -> bool:
        return "/" not in self.within(path)

    def _manifests(self) -> list[str]:
        """Those that say how to start. The walk has refused a broken one that matters."""
        found = []
        for path in sorted(filter(is_manifest, self.files), key=_depth)[:MAX_MANIFESTS]:
            with suppress(BotRejected):
                found += [path] * read_manifest(self.files[path]).says_how_to_start
        return found

    def _run(self, manifest: str) -> tuple[str, ...]:
        return read_manifest(self.files[manifest]).run or ()

    def _script(self, path: str) -> str | None:
        """None for a bot.toml with a command."""
        if not is_manifest(path):
            return path
        named = read_manifest(self.files[path]).script
        return named and self._named(named, posixpath.dirname(path), f"script in {MANIFEST}")

    def _check_script(self, script: str) -> None:
        text, shown = source_text(self.files[script]), printable(self.sent(script))
        if not text.strip():
            raise BotRejected(f"{shown} is empty.")
        has_imports = re.search(r"(?m)^(import \w|from [\w.]+ import )", text)
        if not is_script(script) and (is_document(script) or not has_imports):
            raise BotRejected(f"{shown} is not a bot. A bot is a Python script, a folder or a zip.")
        if "\0" in text:
            raise BotRejected(
                f"{shown} holds binary data, or UTF-16 with no mark. Save the script as UTF-8."
            )

    def _named(self, typed: str, folder: str, origin: str) -> str:
        """The path may start at `folder`, at any other of the upload, or at the upload itself."""
        wanted = plain_path(typed)
        found = [path for path in self.files if path == f"{folder}/{wanted}"] or [
            path
            for path in self.files
            if f"/{self.sent(path)}".endswith(f"/{wanted}")
            or f"/{wanted}".endswith(f"/{self._names[0]}/{self.sent(path)}")
        ]
        shown = f"{origin} names {printable(typed):.200}"
        if len(found) > 1:
            raise BotRejected(f"{shown}, which fits {self._some(found)}. Give one.")
        if not found:
            near = [path for path in self.files if _name(path) == _name(wanted)]
            scripts = self._some(near or list(filter(is_script, self.files)))
            there_is = f" There is {scripts}." if scripts else ""
            raise BotRejected(f"{shown}, which is not among the bot's files.{there_is}")
        is_start = is_script(found[0]) or (origin == "--entry" and found[0] in self._manifests())
        if not (is_start or len(self.files) == 1):
            raise BotRejected(f"{shown}, which {advice_on(found[0]) or 'is not a Python script.'}")
        return found[0]

    def _some(self, paths: list[str]) -> str:
        return printable(some(sorted(map(self.sent, paths)), 5))

    def _only(self, paths: list[str]) -> str:
        if len(paths) == 1:
            return paths[0]
        listed = " and ".join(self._some(paths).rsplit(", ", len(paths) <= 5))
        raise BotRejected(
            f"There is more than one possible entry point: {listed}. Choose one with "
            f"`arena submit --entry PATH`, or with the line {script_line('PATH')} in a {MANIFEST} "
            "at the top of the folder."
        )

    def _no_entry_point(self) -> BotRejected:
        problem = (
            f"There is no entry point: no Python script, and no {MANIFEST} with script or run."
        )
        for path in sorted(self.files, key=_depth):
            if advice := advice_on(path):
                return BotRejected(f"{problem} {printable(self.sent(path))} {advice}")
        return BotRejected(problem)


def _command_start(source: Source, run: tuple[str, ...], cwd: str) -> Start:
    name, *arguments = run
    if name in PYTHONS and arguments and not arguments[0].startswith("-"):
        return source.plain_start(arguments, cwd)
    program = posixpath.normpath(posixpath.join(cwd, name))
    if program in source.files:
        if source.files[program].startswith(b"MZ"):
            raise BotRejected(
                f"{printable(program)} is a Windows program. Build the bot for Linux."
            )
        name = posixpath.join(cwd, name)
    elif "/" in name and not posixpath.isabs(name):
        raise BotRejected(
            f"{MANIFEST} runs {printable(name)}, which is not among the bot's files. "
            "A compiled bot is submitted already built: the arena runs no build."
        )
    return Start((name, *arguments), Startup(cwd=cwd))


def _depth(path: str) -> int:
    return path.count("/")


def _name(path: str) -> str:
    return posixpath.basename(path).lower().removesuffix(".txt")
