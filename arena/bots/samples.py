"""The sample bots that ship with the arena."""

from pathlib import Path

from arena.errors import NotFound
from arena_protocol.options import suggestion

PREFIX = "sample:"
BASELINE = "random"
"""Plays every game, and fills the other seats of a try-out."""


def _folder() -> Path:
    top = Path(__file__).resolve().parents[2]
    in_checkout = (top / "pyproject.toml").exists() and (top / "sample_bots").is_dir()
    return top / ("sample_bots" if in_checkout else "arena_sample_bots")


def _by_name(pattern: str) -> dict[str, Path]:
    return {path.stem.removesuffix("_bot"): path for path in sorted(_folder().glob(pattern))}


def quick_samples(game: str) -> dict[str, Path]:
    """What a new home enrols: the bots for any game, and this game's own."""
    return _by_name("*.py") | _by_name(f"{game}/*.py")


def sample_path(name: str) -> Path:
    samples = _by_name("**/*.py")
    if name not in samples:
        raise NotFound(
            f"There is no sample bot {name!r}. The samples are {', '.join(samples)}."
            + suggestion(name, samples)
        )
    return samples[name]
