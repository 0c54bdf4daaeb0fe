"""One call of the API, as the command line asked for it."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Annotated, Any, TypeVar

from arena.api import TerminalArena
from arena.arguments import Help
from arena.cli.output import print_json
from arena.cli.screen import Draw, ProgressDisplay, bar
from arena.errors import UsageError

T = TypeVar("T")

Json = Annotated[bool, Help("Print JSON.")]


@dataclass
class Call:
    """A command's view gets this, with its own flags: those that only choose what is shown."""

    arena: TerminalArena
    name: str
    words: list[Any]
    flags: dict[str, Any]
    """Only those that were given, under the method's keywords."""
    missing: str = ""
    """The refusal, if a required flag was not given."""
    failed: bool = False
    prints_json: bool = False

    def run(self, draw: Draw = bar, method: Callable[..., Any] | None = None, **more: Any) -> Any:
        if self.missing:
            raise UsageError(self.missing)
        declared = getattr(self.arena, self.name)
        with ProgressDisplay(draw, json=self.prints_json) as progress:
            if "progress" in signature(declared).parameters:
                more["progress"] = progress
            result = (method or declared)(*self.words, **self.flags, **more)
        self.failed = not (result or isinstance(result, list | None))  # A failed check is false.
        return result


def or_json(show: Callable[[T], None]) -> Callable[[Call, bool], None]:
    """The view of a command that shows its result to a person, or with --json as it is."""

    def view(call: Call, json: Json = False) -> None:
        (print_json if json else show)(call.run())

    return view
