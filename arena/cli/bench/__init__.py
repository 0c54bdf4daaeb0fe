"""The author's bench."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
