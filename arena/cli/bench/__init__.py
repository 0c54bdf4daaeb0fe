"""The author's bench."""

from collections.abc import Callable

from arena.cli.bench import checking, debugging, playing, starting, versions

COMMANDS: dict[str, Callable[..., None]] = {
    "new": starting.new,
    "check": checking.check,
    "debug": debugging.debug,
    "diff": versions.diff,
    "checkout": versions.checkout,
    "play": playing.play,
}
