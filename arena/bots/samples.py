"""The sample bots: those that ship with the arena, and those that a game's package brings."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arena.bots.read import read_entry
from arena.errors import InvalidInput, NotFound
from arena.model.names import name_key
from arena.model.versions import Submission
from arena.store.home import Home, make_home
from arena.store.snapshots import SnapshotStore
from arena_protocol.games import GAME_NAMES, load_game
from arena_protocol.games.registry import game_names
from arena_protocol.options import OptionError, suggestion

if TYPE_CHECKING:
    from arena.store.bots import Bots

PREFIX = "sample:"
MODEL_PREFIX = "model:"
STOCK_PLAYER = "model_player"
"""The sample that `model:NAME` means, with that name as its param."""
BASELINE = "random"
"""Plays every game, and fills the other seats of a try-out."""


def _folder() -> Path:
    top = Path(__file__).resolve().parents[2]
    in_checkout = (top / "pyproject.toml").exists() and (top / "sample_bots").is_dir()
    return top / ("sample_bots" if in_checkout else "arena_sample_bots")


def _by_name(folder: Path, pattern: str = "[!_.]*.py") -> dict[str, Path]:
    return {path.stem.removesuffix("_bot"): path for path in sorted(folder.glob(pattern))}


def _own_samples(game: str) -> dict[str, Path]:
    folder = _folder() / game if game in GAME_NAMES else load_game(game).sample_bots
    samples = _by_name(Path(folder)) if folder else {}
    return {name: path for name, path in samples.items() if name != BASELINE}


def quick_samples(game: str) -> dict[str, Path]:
    """What a home enrols for a game: the bots for any game, and this game's own."""
    return _by_name(_folder()) | _own_samples(game)


def shipped_samples() -> dict[str, Path]:
    """A sample with data is a folder, which is named after its script."""
    scripts = _by_name(_folder()) | _by_name(_folder(), "*/*.py")
    folders = {path.parent for path in _folder().glob("*/*/*.py") if path.stem == path.parent.name}
    return scripts | {folder.name: folder for folder in sorted(folders)}


def sample_path(name: str) -> Path:
    """The arena's own come first, so that installing a game changes no name's meaning."""
    samples = shipped_samples()
    if name in samples:
        return samples[name]
    others: dict[str, set[Path]] = {}
    for other in game_names():
        with suppress(OptionError):
            for each, path in _own_samples(other).items():
                others.setdefault(each, set()).add(path)
    if name not in others:
        names = list(samples | others)
        raise NotFound(
            f"There is no sample bot {name!r}. The samples are {', '.join(names)}."
            + suggestion(name, names)
        )
    if len(others[name]) > 1:
        paths = " or ".join(map(str, sorted(others[name])))
        raise InvalidInput(f"Several games have a sample bot {name}. Give its path: {paths}.")
    return others[name].pop()


def implied_params(reference: str) -> dict[str, str]:
    is_model = reference.startswith(MODEL_PREFIX)
    return {"model": reference.removeprefix(MODEL_PREFIX)} if is_model else {}


def stock_player(model: str, models: Collection[str]) -> Path:
    if model not in models:
        known = f" They have {', '.join(models)}." if models else ""
        raise NotFound(
            f"The settings have no model {model!r}.{known}{suggestion(model, list(models))} To add "
            "one, write a section [models.NAME] in arena.toml, with its url and model."
        )
    return sample_path(STOCK_PLAYER)


def create_home(path: Path) -> bool:
    """Create a home with the quick samples. False if there already is one."""
    return make_home(path, lambda bots, snapshots: _enrol(bots, snapshots, *GAME_NAMES))


def enrol_samples(home: Home, game: str) -> None:
    """For a game that is new to this home."""
    bots = home.store.bots
    if game not in GAME_NAMES and not any(each.version.sample for each in bots.enrolments(game)):
        _enrol(bots, home.snapshots, game)


def _enrol(bots: "Bots", snapshots: SnapshotStore, *games: str) -> None:
    """A name that someone else has taken is left alone."""
    theirs = [version for version in bots.versions() if not version.sample]
    taken = {name_key(name) for each in theirs for name in (each.name, each.alias) if name}
    for game in games:
        for name, script in quick_samples(game).items():
            if name_key(name) not in taken:
                snapshot = read_entry(script).snapshot
                snapshots.keep(snapshot, durably=True)
                bots.enrol(Submission(name, game, snapshot.hash, {}, sample=True))
