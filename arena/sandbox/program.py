"""What to run for a bot, and which of the machine's files that needs."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.errors import BotRejected, HostError
from arena.sandbox.runtimes import LANGUAGES
from arena.sandbox.spawner.startup import Startup

PYTHONS = ("python", "python3")
RUNTIMES = tuple(LANGUAGES)
BUILT = "{built}"
"""In a command, the folder of what the arena built."""


@dataclass(frozen=True)
class Program:
    folder: str
    command: tuple[str, ...] = ("python", "bot.py")
    uses_sdk: bool = False
    uses_numpy: bool = False
    startup: Startup = Startup()  # noqa: RUF009 - a tuple
    imports: tuple[str, ...] = ()
    """The top-level packages from outside its own files that it asks for."""
    watched: bool = False
    """For a try-out: whether to find out what it misses, and to stop it once it cannot start."""
    built: str = ""
    """For a bot that came as source: the folder of its compiled program."""
    needs: str = ""
    """And the processor or the Java for which that was built."""

    @property
    def is_python(self) -> bool:
        return self.command[0] in PYTHONS

    @property
    def runtime(self) -> str | None:
        """The machine's program that runs it, unless that is Python."""
        return self.command[0] if self.command[0] in RUNTIMES else None

    def own_modules(self) -> list[str]:
        """For a Python bot: its top-level modules that come before any library of that name."""
        script = os.path.join(self.folder, self.locate()[0])
        names = []
        for root in self.startup.first_on_path(script):
            with suppress(OSError), os.scandir(os.path.join(self.folder, root)) as entries:
                for entry in entries:
                    is_package = os.path.exists(os.path.join(entry, "__init__.py"))
                    if is_package or entry.name.endswith((".py", ".so")):
                        names.append(entry.name.partition(".")[0])
        return names

    def locate(self) -> list[str]:
        """The arguments to run; for Python, the script's own. Raises if there is nothing to run."""
        name, *arguments = (word.replace(BUILT, self.built or BUILT) for word in self.command)
        if self.is_python:
            if not arguments or arguments[0].startswith("-"):
                raise BotRejected(f"A Python bot's run command must be {name} and then a script.")
            return arguments
        if self.runtime:
            if shutil.which(name) is None:
                raise HostError(f"This bot needs {name}, which is not installed or not on PATH.")
            return [name, *arguments]
        folder = Path(self.built or self.folder).resolve()
        own = (folder / name).resolve()
        if own.is_relative_to(folder) and own.is_file():
            return [str(own), *arguments]
        raise BotRejected(
            f"The run command starts with {name!r}, which is neither a program in the bot's "
            f"folder nor a known runtime ({', '.join((PYTHONS[0], *RUNTIMES))})."
        )
