"""The organiser's desk."""

from collections.abc import Callable

COMMANDS: dict[str, Callable[..., None]] = {}
