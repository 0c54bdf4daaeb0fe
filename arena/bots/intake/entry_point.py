"""Finds the file at which a bot starts, among all that was sent."""

import posixpath
import re
from collections.abc import Mapping

from arena.bots.intake.advice import advice_on
from arena.errors import BotRejected
from arena.model.decoding import skim_text
from arena.model.manifest import MANIFEST
from arena.model.snapshot import SCRIPT
from arena_leaderboard.text import printable

_SCRIPT_NAME = re.compile(r".*\.py(w|\.txt)?", re.IGNORECASE)
_NEVER_A_BOT = re.compile(r"(setup|conftest|noxfile|__init__|tests?|test_.*|.*_test)\.py", re.I)
_STARTS = re.compile(r"__main__|^(\w+\.)?(run|main)\(", re.MULTILINE)
_PLAYS = re.compile(r"\b(run\(|msgpack\b)")
_KNOWS_ARENA = re.compile(r"\b(arena_protocol|msgpack)\b")


def find_entry_point(files: Mapping[str, bytes]) -> str:
    """In order of preference: the shallowest bot.toml, bot.py, or the only likely script."""
    named = _shallowest([path for path in files if _name(path) in (MANIFEST, SCRIPT)])
    manifests = {posixpath.dirname(path) for path in named if _name(path) == MANIFEST}
    named = [
        path
        for path in named
        if _name(path) == MANIFEST or posixpath.dirname(path) not in manifests
    ]
    scripts = [path for path in files if _SCRIPT_NAME.fullmatch(path)]
    scripts = _shallowest(
        [path for path in scripts if not _NEVER_A_BOT.fullmatch(_name(path))] or scripts
    )
    if named and (not scripts or _depth(named[0]) <= _depth(scripts[0])):
        return _only(named)
    if not scripts:
        raise _no_entry_point(files)
    sources = {path: skim_text(files[path]) for path in scripts}
    candidates = _plausible(sources)
    # A deeper bot.py is a rival unless a script above imports it or its package.
    rivals = [
        path
        for path in named
        if not any(_imports(sources[script], script, path) for script in candidates)
    ]
    if rivals and not any(_KNOWS_ARENA.search(sources[script]) for script in candidates):
        return _only(rivals)
    return _only(candidates + rivals)


def _plausible(sources: Mapping[str, str]) -> list[str]:
    starting = [path for path, source in sources.items() if _STARTS.search(source)]
    playing = [
        path
        for path in starting or sources
        if _PLAYS.search(sources[path]) and _KNOWS_ARENA.search(sources[path])
    ]
    return playing or starting or list(sources)


def _imports(source: str, script: str, module: str) -> bool:
    package = module.split("/")[_depth(script)]
    return bool(re.search(rf"(from|import) {re.escape(package)}\b", source))


def _only(paths: list[str]) -> str:
    if len(paths) == 1:
        return paths[0]
    shown = [printable(path) for path in sorted(paths)]
    if len(shown) > 5:
        shown[4:] = [f"{len(shown) - 4:,} more"]
    raise BotRejected(
        f"There is more than one possible entry point: {', '.join(shown[:-1])} and {shown[-1]}. "
        f"Send one bot, with its main script at the top, named {SCRIPT}."
    )


def _no_entry_point(files: Mapping[str, bytes]) -> BotRejected:
    problem = f"There is no entry point: no {SCRIPT}, no other Python script and no {MANIFEST}."
    for path in sorted(files, key=_depth):
        if advice := advice_on(path):
            return BotRejected(f"{problem} {printable(path)} {advice}")
    return BotRejected(problem)


def _shallowest(paths: list[str]) -> list[str]:
    least = min(map(_depth, paths), default=0)
    return [path for path in paths if _depth(path) == least]


def _depth(path: str) -> int:
    return path.count("/")


def _name(path: str) -> str:
    return posixpath.basename(path).lower()
