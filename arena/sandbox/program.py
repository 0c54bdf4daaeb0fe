"""What to run for a bot, and which of the machine's files that needs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from arena.errors import BotRejected, HostError

PYTHONS = ("python", "python3")
# An entrant chooses the command, and its runtime becomes readable, so it cannot be any file.
RUNTIMES = ("node", "java", "ruby", "perl", "lua", "php")


@dataclass(frozen=True)
class Program:
    folder: str
    command: tuple[str, ...] = ("python", "bot.py")
    uses_sdk: bool = False
    uses_numpy: bool = False

    @property
    def is_python(self) -> bool:
        return self.command[0] in PYTHONS

    def locate(self) -> tuple[list[str], list[str]]:
        """The arguments to run, and the paths that they need. For Python, the script's own."""
        name, *arguments = self.command
        if self.is_python:
            if not arguments or arguments[0].startswith("-"):
                raise BotRejected(f"A Python bot's run command must be {name} and then a script.")
            return arguments, []
        folder = Path(self.folder).resolve()
        own = (folder / name).resolve()
        if name not in RUNTIMES and own.is_relative_to(folder) and own.is_file():
            return [str(own), *arguments], []
        if name not in RUNTIMES:
            raise BotRejected(
                f"The run command starts with {name!r}, which is neither a program in the bot's "
                f"folder nor a known runtime ({', '.join((PYTHONS[0], *RUNTIMES))})."
            )
        found = shutil.which(name)
        if found is None:
            raise HostError(f"This bot needs {name}, which is not installed or not on PATH.")
        runtime = Path(found).resolve()
        prefix = runtime.parent.parent
        personal = prefix in (Path.home(), Path.home() / ".local")
        beside = [] if personal else [prefix / "lib", prefix / "conf"]
        needed = [runtime, *beside, *Path("/etc").glob(f"{name}*")]
        return [str(runtime), *arguments], [str(path) for path in needed if path.exists()]
