"""What several of the bench's commands need."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.cli.output import say, tell
from arena.model.params import param_flags
from arena_leaderboard.text import printable

if TYPE_CHECKING:
    from arena.cli.workspace import Workspace
    from arena.model.match import Contender, MatchConfig
    from arena.sandbox.launcher import Sandbox


def say_indented(text: str) -> None:
    say(textwrap.indent(printable(text.rstrip(), multiline=True), "  "), multiline=True)


def as_path(path: Path) -> str:
    """A word that no command can take for a roster name or a flag."""
    text = str(path)
    is_plain = "/" in text or text == "." or (path.suffix == ".py" and not text.startswith("-"))
    return text if is_plain else f"./{text}"


def describe_params(params: Mapping[str, Any]) -> str:
    return " ".join(param_flags(params)[1::2]) or "none"


def find_bot(
    space: "Workspace", reference: str, rules: "MatchConfig", params: dict[str, Any] | None = None
) -> "Contender":
    """As `Workspace.contender`, but it warns an author who may have meant their folder."""
    from arena_protocol.record import seat_label

    bot = space.contender(reference, rules)
    if bot.version_id and os.path.lexists(reference):
        tell(f"This is the roster's {seat_label(bot.player)}. For your files, write ./{reference}")
    return space.contender(reference, rules, params) if params else bot


def open_sandbox(space: "Workspace") -> "Sandbox":
    """A sandbox in this process, tested as a worker's is."""
    from arena.sandbox.launcher import Sandbox
    from arena.sandbox.selftest import require_confinement

    sandbox = space.enter_context(Sandbox(space.sandbox_spec))
    require_confinement(sandbox, hidden=space.home_path)
    return sandbox
