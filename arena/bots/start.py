"""The one rule that finds where an upload starts, and makes its snapshot."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from arena.bots.binaries import SEND_SOURCE, built_elsewhere, is_program
from arena.bots.manifest import is_manifest, read_manifest, script_line
from arena.bots.project import Project, best_named, is_spare, language_of
from arena.bots.tree import MAX_MANIFESTS, advice_on, is_document, is_script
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
from arena.sandbox.compilers import COMPILERS
from arena.sandbox.program import PYTHONS
from arena.sandbox.spawner.startup import Startup, source_text
from arena.source import Source
from arena.wording import some
from arena_protocol.text import printable

_MOST_READ = 100
_MAINS = ("main.py", "__main__.py")
_NAMELESS = "bot_package"
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")  # A script, and Linux's and macOS's own.
_MAY_PLAY = re.compile(rb"/bot\.py|main(__)?\.py|arena_protocol|msgpack")
_SPARE = re.compile(
    r"(^|[/ _-])(old|backup|archived?|previous|test|example|sample|starter|template|opponent"
    r"|baseline|sparring|experiment|arena_protocol|msgpack)(s|_?\d+)?([ _-][^/]*)?/"
    r"|(^|/)(setup|conftest|noxfile|__init__|tests?|test_[^/]*|[^/]*_test)\.py$",
    re.IGNORECASE,
)


class NoStart(BotRejected):
    """The files lack what would start."""


class SeveralStarts(BotRejected):
    """Their author must choose."""


class Choice(NamedTuple):
    path: str
    """A script, a source file with a main function, or a bot.toml that says how to start."""
    why: str = ""
    """The end of a sentence. Empty if there was no other."""
    rivals: tuple[str, ...] = ()


def chosen_entry(snapshot: Snapshot) -> str | None:
    """The `--entry` that its files need, to be this snapshot again."""
    start = snapshot.start  # A `run` command has no import path, and programs of its own.
    chosen = start.main or (start.script if start.startup.import_first else None)
    return chosen if snapshot.executables else None


class Layout:
    """An upload's files inside a folder of its own name, which may be the package that it imports.

    Its paths start with that name, and with the folders that only enclose the rest.
    """

    def __init__(self, files: Mapping[str, bytes], name: str) -> None:
        self.enclosing = posixpath.commonpath([posixpath.dirname(path) for path in files] or [""])
        # No package can have a dot in its name.
        names = [name, *filter(None, self.enclosing.split("/"))]
        self._top = "/".join(
            _NAMELESS if "." in each or path_problem(each) else each for each in names
        )
        self.files = {f"{self._top}/{_below(path, self.enclosing)}": files[path] for path in files}
        self._source = Source(self.files)
        self._project = Project(self.files)
        self._manifests = {}
        self._langs: dict[str, str] = {}
        """By the folder of each bot.toml that names one, highest first."""
        for path in sorted(filter(is_manifest, self.files), key=_depth)[:MAX_MANIFESTS]:
            with suppress(BotRejected):  # The walk has refused a broken one that matters.
                if (manifest := read_manifest(self.files[path])).script or manifest.run:
                    self._manifests[path] = manifest
                if manifest.lang:
                    self._langs[posixpath.dirname(path)] = manifest.lang

    def shown(self, *paths: str) -> str:
        return printable(some(sorted(_below(path, self._top) for path in paths), 5))

    def choose(self) -> Choice:
        """Source is built only if nothing else plays, or if the bot.toml at the top says so."""
        home, lang = next(iter(self._langs.items()), ("", ""))
        if lang == PYTHONS[0] or self._top in map(posixpath.dirname, self._manifests):
            return self._choose_script()
        mains = [path for path in self._project.mains(lang) if is_inside(path, home)]
        if home != self._top and (self._manifests or any(map(is_script, self.files))):
            mains = mains if mains and self._project.speaks() else []
            if not mains or any(map(self._may_play, self._candidates())):
                choice = self._choose_script()
                rivals = [x for x in mains if not is_spare(x, self._top)] * (not self._manifests)
                return choice._replace(rivals=(*choice.rivals, *rivals))
        if not mains and (lang or self._project.sources()):
            title = f"{COMPILERS[lang].title} file" if lang else "source file"
            raise NoStart(f"There is no entry point: no {title} has a main function.")
        if not mains:
            return self._choose_script()
        chosen, *tied = best_named(mains)
        if tied:
            raise self._ambiguous(chosen, *tied)
        rivals = sorted(set(mains) - {chosen})
        return Choice(chosen, "going by its name and place" * bool(rivals), tuple(rivals))

    def _may_play(self, path: str) -> bool:
        if _SPARE.search(_below(path, self._top)):
            return False
        is_named = _name(path) in (SCRIPT, MANIFEST, *_MAINS)
        return is_named or self._source.reach(path).plays

    def _choose_script(self) -> Choice:
        likely = self._candidates()
        if len(likely) == 1:
            return Choice(likely[0])
        likely = [path for path in likely if not _SPARE.search(_below(path, self._top))] or likely
        reach = {path: self._source.reach(path) for path in likely if path not in self._manifests}
        # Those that lead to a player, such as a launcher, and those that play themselves.
        through = [path for path, each in reach.items() if each.plays and each.modules[path].acts]
        direct = {path for path in through if self._source.module(path).speaks}
        players = [path for path in likely if path in direct or path in self._manifests] or through

        def imports(script: str, module: str) -> bool:
            return script in reach and module in reach[script].modules

        def is_named(path: str) -> bool:
            """A bot.py that seems not to play may have a mistake, unless it is only a module."""
            is_module = path not in players and any(imports(x, path) for x in {*through} - {path})
            is_highest = _depth(path) <= _depth((players or likely)[0])
            return _name(path) in (SCRIPT, MANIFEST) and is_highest and not is_module

        def is_main(path: str) -> bool:
            beside = [each for each in players if _depth(each) <= _depth(path)]
            is_alone = all(imports(path, each) for each in beside)
            return _name(path) in _MAINS and is_alone and (path in through or not players)

        usual = _highest([path for path in likely if is_named(path) or is_main(path)])
        # With no player in sight, the try-out will tell.
        chosen, *tied = list(filter(is_named, usual)) or usual or players or _highest(likely)
        if tied:
            raise self._ambiguous(chosen, *tied)
        higher = (path for path in through if _depth(path) < _depth(chosen))
        others = {*players, *(path for path in higher if reach[path].launches(path))} - {chosen}
        why = "the only script that plays" if players == [chosen] else "going by its name and place"
        return Choice(chosen, why, tuple(sorted(x for x in others if not imports(chosen, x))))

    def _ambiguous(self, *paths: str) -> BotRejected:
        return SeveralStarts(
            f"There is more than one possible entry point: {self.shown(*paths)}. Choose "
            f"one with the line {script_line('PATH')} in a {MANIFEST} at the top of the "
            "folder."
        )

    def _candidates(self) -> list[str]:
        """Highest first. A bot.toml speaks for every script in its folder."""
        folders = [posixpath.dirname(path) for path in self._manifests]
        if self._top in folders:
            return list(self._manifests)[:1]
        scripts = [
            path
            for path in self.files
            if (is_script(path) or len(self.files) == 1)
            and not (advice_on(path) or is_manifest(path))
            and not any(is_inside(path, folder) for folder in folders)
        ]
        if not (scripts or folders):
            hints = [f" {self.shown(x)} {advice_on(x)}" for x in self.files if advice_on(x)]
            raise NoStart(
                f"There is no entry point: no Python script, no source to build, and no "
                f"{MANIFEST} with script or run." + "".join(hints[:1])
            )
        # Of a large library, only some are read: first those that may play.
        scripts.sort(
            key=lambda path: (
                not _MAY_PLAY.search(path.encode() + self.files[path][:9000]),
                _depth(path),
            )
        )
        return sorted([*self._manifests, *scripts[:_MOST_READ]], key=_depth)

    def snapshot(self, choice: Choice) -> tuple[Snapshot, str]:
        """And the folder that is its top."""
        marked = {choice.path}
        with suppress(BotRejected):  # A choice is part of the version if it changes what starts.
            usual = self.choose()
            if choice.path in (usual.path, self._script(usual.path)):
                choice, marked = usual, set()
        manifest, script = self._manifests.get(choice.path), self._script(choice.path)
        top = self._top
        if script and not language_of(script):
            top = posixpath.commonpath([top, self._source.top(script)])
        source = Source(
            {_below(path, top): data for path, data in self.files.items()}, self._source
        )
        folder = posixpath.dirname(_below(choice.path, top))
        executables = {_below(path, top) for path in marked}
        if manifest and manifest.run:
            start = _command_start(source, manifest.run, folder)
            # Zips and Windows lose the bits, so the contents decide.
            executables = {
                path for path, data in source.files.items() if data.startswith(_PROGRAMS)
            }
            executables |= {posixpath.normpath(start.command[0])} & source.files.keys()
        elif language_of(script):
            start = self._built_start(script, posixpath.dirname(choice.path) if manifest else None)
        else:
            _check_script(self.shown(script), self.files[script])
            start = source.start(_below(script, top), folder if manifest else None)
        try:
            return Snapshot(source.files, frozenset(executables), start), top
        except ValueError as error:
            raise BotRejected(f"The bot's files cannot be stored: {error}.") from None

    def _built_start(self, main: str, home: str | None) -> Start:
        named = next((folder for folder in reversed(self._langs) if is_inside(main, folder)), None)
        lang = self._langs.get(named or "", "")
        if lang and main not in self._project.sources(lang):
            raise BotRejected(f'{MANIFEST} has lang = "{lang}", which {self.shown(main)} is not.')
        if home := named or home:
            home = _below(f"{home}/", self._top).rstrip("/")
        project = Project({_below(path, self._top): data for path, data in self.files.items()})
        return project.start(_below(main, self._top), lang, home)

    def entry(self, typed: str) -> Choice:
        if any(
            each.run and posixpath.dirname(path) == self._top
            for path, each in self._manifests.items()
        ):
            raise BotRejected(f"{MANIFEST} has run, so --entry cannot choose. Remove one of them.")
        return Choice(self._named(typed, self._top, "--entry"), "as --entry says")

    def _script(self, path: str) -> str:
        """Empty for a bot.toml with a command."""
        if path not in self._manifests:
            return path
        named = self._manifests[path].script or ""
        return named and self._named(named, posixpath.dirname(path), f"script in {MANIFEST}")

    def _named(self, typed: str, folder: str, origin: str) -> str:
        """The path may start at `folder`, at any other of the upload, or at the upload itself."""
        wanted = plain_path(typed)
        kind = "source files" if language_of(wanted) else "Python scripts"
        scripts = [x for x in self.files if (language_of if language_of(wanted) else is_script)(x)]
        found = [path for path in scripts if path == f"{folder}/{wanted}"] or [
            path for path in scripts if f"/{path}".endswith(f"/{wanted}")
        ]
        if len(found) != 1:
            problem = f"is not among the bot's {kind}: {self.shown(*scripts) or 'none'}"
            if found:
                problem = f"fits {self.shown(*found)}. Give one"
            refusal = BotRejected if found else NoStart
            raise refusal(f"{origin} names {printable(typed):.200}, which {problem}.")
        return found[0]


def _check_script(name: str, content: bytes) -> None:
    if is_program(content):
        raise BotRejected(built_elsewhere(name, content) or f"{name} is a program. {SEND_SOURCE}")
    text = source_text(content)
    if not text.strip():
        raise BotRejected(f"{name} is empty.")
    has_imports = re.search(r"(?m)^(import \w|from [\w.]+ import )", text)
    if not is_script(name) and (is_document(name) or not has_imports):
        raise BotRejected(
            f"{name} is not a bot. A bot is a script, source code, a folder or a zip."
        )
    if "\0" in text:
        raise BotRejected(f"{name} holds binary data, or UTF-16 with no mark. Save it as UTF-8.")


def _command_start(source: Source, run: tuple[str, ...], cwd: str) -> Start:
    name, *arguments = run
    if name in PYTHONS and arguments and not arguments[0].startswith("-"):
        return source.plain_start(arguments, cwd)
    program = posixpath.normpath(posixpath.join(cwd, name))
    if program in source.files:
        if refusal := built_elsewhere(program, source.files[program]):
            raise BotRejected(refusal)
        name = f"./{program}" if cwd else name
    elif "/" in name and not posixpath.isabs(name):
        raise NoStart(
            f"{MANIFEST} runs {printable(name)}, which is not among the bot's files. {SEND_SOURCE}"
        )
    return Start((name, *arguments), Startup(cwd=cwd))


def _below(path: str, folder: str) -> str:
    return path.removeprefix(folder and f"{folder}/")


def _highest(paths: list[str]) -> list[str]:
    least = min(map(_depth, paths), default=0)
    return [path for path in paths if _depth(path) == least]


def _depth(path: str) -> int:
    return path.count("/")


def _name(path: str) -> str:
    return posixpath.basename(path).lower().removesuffix(".txt")
