"""What an author should know of a bot, even if it passes its try-out."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from random import Random
from typing import Any

from arena.model.snapshot import Snapshot
from arena.wording import some
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.options import resolve
from arena_protocol.text import printable

_CODE = (".py", ".js", ".mjs", ".cjs", ".java", ".c", ".cc", ".cpp", ".rs", ".go", ".rb", ".php")
_LFS_POINTER = b"version https://git-lfs"
_PARAMS = re.compile(r"\bparams\b")
_NAMED_PARAM = re.compile(r"""\bparams(?:\.get\(|\[)\s*["']([^"'\n]+)["']\s*[],)]""")
_KEY = re.compile(r"""["'](\w+)["']|\bview\.(\w+)""")
_SAMPLED_MOVES = 150


def remarks_on(snapshot: Snapshot, game: str, params: Collection[str]) -> list[str]:
    code = _code(snapshot)
    remarks = [*_pointers(snapshot), *_unread(snapshot, code, params), *_other_game(code, game)]
    return list(map(printable, remarks))


def unread_params(snapshot: Snapshot, params: Collection[str]) -> list[str]:
    return list(map(printable, _unread(snapshot, _code(snapshot), params)))


def _code(snapshot: Snapshot) -> str:
    return "\n".join(
        content.decode(errors="replace")
        for path, content in snapshot.files.items()
        if path.endswith(_CODE)
    )


def _pointers(snapshot: Snapshot) -> Iterator[str]:
    if paths := [path for path, data in snapshot.files.items() if data.startswith(_LFS_POINTER)]:
        what = "is a Git LFS pointer" if len(paths) == 1 else "are Git LFS pointers"
        yield f"{some(paths, 3)} {what}, without the data. Run `git lfs pull`, and send it again."


def _unread(snapshot: Snapshot, code: str, params: Collection[str]) -> Iterator[str]:
    named = _NAMED_PARAM.findall(code)
    # A bot that hands all its params on may read any of them whose name is in its files.
    hands_on = not code or len(_PARAMS.findall(code)) > len(named)
    for key in params:
        if key in named:
            continue
        word = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(key.encode()))
        if not hands_on:
            reads = f"It reads {some(sorted(set(named)), 6)}." if named else "It reads no params."
            yield f"The bot never reads --param {key}. {reads}"
        elif not any(map(word.search, snapshot.files.values())):
            yield f"The bot probably never reads --param {key}: that name is nowhere in its files."


def _other_game(code: str, game: str) -> Iterator[str]:
    if game not in GAME_NAMES:
        return  # A plug-in's rules would run here with no time limit.
    used = {quoted or attribute for quoted, attribute in _KEY.findall(code)}
    used |= {name for name in GAME_NAMES if re.search(rf"\bgames(\.| import ){name}\b", code)}
    for other in GAME_NAMES:
        if other == game or not used:
            continue
        own, foreign = _vocabulary(game), _vocabulary(other)
        signs, against = used & foreign - own, used & own - foreign
        if (len(signs) > 1 or other in signs) and len(signs) > 3 * len(against):
            yield (
                f"It seems to be written for {load_game(other).title}, not "
                f"{load_game(game).title}: its code has {some(sorted(signs), 4)}. "
                f"If so, add --game {other}."
            )


@cache
def _vocabulary(name: str) -> frozenset[str]:
    """The game's name, and the keys and kinds that a bot meets early in a match."""
    game, chance, words = load_game(name), Random(0), {name}
    state = game.deal(game.seats[-1], resolve(game.options, {}), bytes(32))
    words.update(_keys(state.view(0)))
    for _ in range(_SAMPLED_MOVES):
        if state.to_act is None:
            break
        words.update(_keys(state.legal()), (action["kind"] for action in state.legal()))
        state.apply(chance.choice(state.legal()))
    return frozenset(words)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for each in value if isinstance(value, list | tuple) else ():
        yield from _keys(each)
