"""Chooses the file at which a bot starts, from the evidence of which script plays."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from arena.bots.intake.advice import advice_on
from arena.bots.intake.convention import is_script, possible_scripts
from arena.bots.intake.upload import Upload
from arena.errors import BotRejected
from arena.model.manifest import MANIFEST, plain_path, script_line
from arena.model.snapshot import SCRIPT
from arena.wording import some
from arena_protocol.text import printable

_MAX_TRACED = 200
# Most modules of a library only define things, and tracing them all would take many seconds.
# A zero byte means UTF-16, which the other patterns cannot read.
_ACTS = re.compile(rb"__main__|arena_protocol|stdin|\0|^[\w.]+\(", re.MULTILINE)
_USUAL_NAMES = (SCRIPT, "main.py", "__main__.py")
_SPARE_FOLDER = re.compile(
    r"(^|[/ _-])(old|backup|archived?|previous|version|v\d+|test|example|sample|starter|template"
    r"|opponent|baseline|sparring|experiment|arena_protocol|msgpack)(s|_?\d+)?([ _-][^/]*)?/",
    re.IGNORECASE,
)
_SPARRING = re.compile(r"random|opponent|baseline|sparring|dummy|starter|example")


@dataclass(frozen=True)
class EntryPoint:
    path: str
    why: str = ""
    """The end of a sentence. Empty if there was no choice."""
    passed_over: Sequence[str] = ()
    """Scripts that play too. Refusing the upload would turn away one that has always worked."""


def is_manifest(path: str) -> bool:
    return _name(path) == MANIFEST


def find_entry_point(upload: Upload) -> EntryPoint:
    """The conventional one stands, unless another script has as good a claim, or a better."""
    usual = upload.conventional
    scripts = sorted(possible_scripts(upload.files), key=lambda path: path.count("/"))
    if not usual:
        raise _no_entry_point(upload)
    if any(map(is_manifest, usual)) or len(scripts) == 1:
        return EntryPoint(_only(usual))
    active = [path for path in scripts if path in usual or _ACTS.search(upload.files[path])]
    players = [path for path in active[:_MAX_TRACED] if upload.trace(path).plays]
    claims = [path for path in players if not _is_spare(path, usual[0]) or path in usual]
    if len(usual) == 1 and _may_play(upload, usual[0], claims):
        chosen = usual[0]
        rivals = [path for path in claims if _is_rival(upload, path, chosen)]
        _only([chosen, *rivals])
    else:
        chosen = _only(_best(upload, claims, usual) or usual)
    others = [path for path in players if path != chosen]
    if chosen not in players:
        return EntryPoint(chosen, "going by its name and place")
    if not others:
        return EntryPoint(chosen, "the only script that plays")
    passed_over = [path for path in claims if path != chosen and not upload.imports(chosen, path)]
    return EntryPoint(chosen, f"and not at {printable(some(others, 3))}", passed_over)


def _may_play(upload: Upload, script: str, players: list[str]) -> bool:
    trace = upload.trace(script)
    return trace.plays or (trace.unsure and not any(upload.imports(p, script) for p in players))


def _is_spare(path: str, usual: str) -> bool:
    """Whether it lies in a folder of old versions, opponents or the like."""
    if _SPARRING.search(_name(usual)):
        return False
    shared = posixpath.commonpath([posixpath.dirname(path), posixpath.dirname(usual)])
    return bool(_SPARE_FOLDER.search(path.removeprefix(shared)))


def _is_rival(upload: Upload, path: str, chosen: str) -> bool:
    if _name(chosen) in (*_USUAL_NAMES, _name(path)):
        return False
    return not (upload.imports(path, chosen) or upload.imports(chosen, path))


def _best(upload: Upload, players: list[str], usual: list[str]) -> list[str]:
    """Where convention has no answer, or one that does not play."""
    for path in players:
        others = [other for other in players if other != path]
        if others and _name(path) in _USUAL_NAMES and all(upload.imports(path, o) for o in others):
            return [path]
    # One that is named or written as a bot may be the bot, with a mistake in it.
    idle = [
        path
        for path in usual
        if path not in players
        and (_name(path) == SCRIPT or upload.trace(path).unsure)
        and not any(upload.imports(player, path) for player in players)
    ]
    return players and players + idle


def named_entry_point(upload: Upload, typed: str, name: str, origin: str) -> str:
    """The path may start at any folder of the upload, or at the upload itself, which is `name`."""
    wanted = plain_path(typed)
    found = [path for path in upload.files if path == wanted] or [
        path
        for path in upload.files
        if f"/{path}".endswith(f"/{wanted}") or f"/{wanted}".endswith(f"/{name}/{path}")
    ]
    shown = f"{origin} names {printable(typed):.200}"
    if len(found) > 1:
        raise BotRejected(f"{shown}, which fits {printable(some(sorted(found), 4))}. Give one.")
    if not found:
        near = [path for path in upload.files if _name(path) == _name(wanted)]
        scripts = printable(some(near or sorted(possible_scripts(upload.files)), 5))
        there_is = f" There is {scripts}." if scripts else ""
        raise BotRejected(f"{shown}, which is not among the bot's files.{there_is}")
    if not (is_script(found[0]) or is_manifest(found[0])):
        raise BotRejected(f"{shown}, which {advice_on(found[0]) or 'is not a Python script.'}")
    return found[0]


def _only(paths: list[str]) -> str:
    if len(paths) == 1:
        return paths[0]
    shown = [printable(path) for path in sorted(paths)]
    if len(shown) > 5:
        shown[4:] = [f"{len(shown) - 4:,} more"]
    raise BotRejected(
        f"There is more than one possible entry point: {', '.join(shown[:-1])} and {shown[-1]}. "
        f"Choose one with `arena submit --entry PATH`, or with the line {script_line('PATH')} in "
        f"a {MANIFEST} at the top of the folder."
    )


def _no_entry_point(upload: Upload) -> BotRejected:
    problem = f"There is no entry point: no {SCRIPT}, no other Python script and no {MANIFEST}."
    for path in sorted(upload.files, key=lambda path: path.count("/")):
        if advice := advice_on(path):
            return BotRejected(f"{problem} {printable(path)} {advice}")
    return BotRejected(problem)


def _name(path: str) -> str:
    return posixpath.basename(path).lower()
