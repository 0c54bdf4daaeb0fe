"""Plays match after match in this process, for as long as each can start as the first did."""

import os
import random
import resource
import sys
import warnings
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from itertools import filterfalse
from types import CodeType
from typing import Any, NoReturn

import msgpack

from arena_protocol.bot import claim_pipes
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.local import play

from ...sandbox.spawner.bytecode import compile_file
from ...sandbox.spawner.scratch import remove_tree
from . import LOGS, OVER, UNABLE
from .baseline import Baseline
from .outbox import Outbox
from .seat_globals import (
    late_imports,
    note_changes_of_folder,
    rules_data,
    shared_numpy,
    watch_for_seeding,
)
from .table import Table, or_exit

_GROWTH_KB = 32 << 10
"""A process that has grown by this much since its first match is leaking."""

_library_names: set[str] = set()
"""Top-level modules that are loaded here, and might not be in a bot's own process."""


def prepare(game: str, libraries: Collection[str]) -> None:
    """In the fork server: do once what every table of this game would do."""
    note_changes_of_folder()
    before = set(sys.modules)
    with suppress(Exception):  # The table will say what is wrong.
        players = load_game(game).seats[0]
        # Python tunes code as it runs it, which each child would otherwise start from scratch.
        if game in GAME_NAMES:
            play([lambda turn: turn.random.choice(turn.legal)] * players, game=game, seed=0)
        rules_data(game)
    if "numpy.random" in sys.modules:
        shared_numpy()
    _library_names.update(libraries, sys.modules.keys() - before)


def main(request: dict[str, Any], scratch: str) -> NoReturn:
    or_exit(lambda: _serve(request, scratch))
    os._exit(0)


def _serve(request: dict[str, Any], scratch: str) -> None:
    (inbox, pipe), programs, kept = claim_pipes(), request["programs"], request["kept"]
    outbox = Outbox(pipe)
    sys.dont_write_bytecode = True
    del sys.modules["__main__"]
    if kept:
        _import_early(request["libraries"], outbox)
        _compile_once(tuple(program["folder"] + os.sep for program in programs))
    scratches = [f"{scratch}/{number}" for number in range(request["seats"])]
    for folder in scratches:
        os.mkdir(folder)
    loaded, baseline, most_kb = set(sys.modules), Baseline() if kept else None, 0
    unpacker = msgpack.Unpacker(read_size=16_384, unicode_errors="surrogateescape")
    while data := os.read(inbox, 65_536):
        unpacker.feed(data)
        for orders in unpacker:
            outbox.holds = not orders["thorough"]
            seated = [programs[at] for at in orders["programs"]]
            Table(orders, seated, scratches, _library_names, _code_of, outbox, kept=kept).play()
            libraries = _libraries_beyond(loaded)
            peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss if kept else 0
            most_kb = most_kb or peak_kb + _GROWTH_KB
            stays = surprised = False
            with suppress(Exception):  # A bot may have broken anything.
                if baseline and not libraries and peak_kb <= most_kb:
                    surprised = baseline.restore(thorough=orders["thorough"])
                    _empty(scratch, scratches)
                    stays = True
            outbox.send(OVER, libraries, peak_kb, stays, surprised)
            if not stays:
                outbox.flush()
                return


def _import_early(libraries: dict[str, bool], outbox: Outbox) -> None:
    """Those that the bots imported in earlier processes, since an import cannot be undone.

    One that comes before any seeding may draw from `random`, as scikit-learn's does.
    """

    def load(names: Iterable[str]) -> None:
        for name in names:
            if name not in sys.modules:
                with suppress(Exception):
                    import_module(name)
                outbox.send(LOGS, (), True)

    before = set(sys.modules)
    load(libraries.keys() & {"numpy.random"})
    is_seeded, numpy_state = watch_for_seeding(), _numpy_state()
    load(name for name, is_late in libraries.items() if not is_late)
    state = random.getstate()
    load(libraries)
    if is_seeded() or random.getstate() != state or numpy_state not in (b"", _numpy_state()):
        outbox.send(UNABLE, None, "would change what a bot draws after an import")
        os._exit(0)
    _library_names.update(sys.modules.keys() - before)


def _numpy_state() -> bytes:
    return shared_numpy().state.tobytes() if "numpy.random" in sys.modules else b""


def _libraries_beyond(loaded: set[str]) -> dict[str, bool]:
    """Whether each came late. Not what a bot has made up, and put among the modules."""
    added = {name: sys.modules[name] for name in filterfalse(loaded.__contains__, [*sys.modules])}
    specs = {name: getattr(each, "__dict__", {}).get("__spec__") for name, each in added.items()}
    return {
        name: name in late_imports for name, spec in specs.items() if spec and spec.name == name
    }


@cache
def _compiled(path: str) -> CodeType | None:
    """A file with anything to complain about is left for each match, and so for its log."""
    with warnings.catch_warnings(action="error"), suppress(Exception):
        return compile_file(path)
    return None


def _code_of(path: str) -> CodeType:
    return _compiled(path) or compile_file(path)


def _compile_once(folders: tuple[str, ...]) -> None:
    from_source = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        ready = _compiled(loader.path) if loader.path.startswith(folders) else None
        return ready or from_source(loader, name)

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010 - mypy bars the assignment


def _empty(top: str, scratches: Sequence[str]) -> None:
    if len(os.listdir(top)) != len(scratches):
        raise OSError("a bot has written beside its scratch folder")
    for folder in filter(os.listdir, scratches):
        remove_tree(folder)
        os.mkdir(folder)
