"""What a command works with: the home, the settings, workers, and bots by name or by path."""

import os
import sys
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from arena.bots import samples
from arena.bots.intake.reading import Entry, read_entry
from arena.bots.tryout import guest
from arena.cli.output import tell
from arena.errors import ArenaError, InvalidInput
from arena.home import HOME_CONTENTS, Home, create_home, is_home, locate_home
from arena.model.match import DEFAULT_SEATS, Contender, MatchConfig
from arena.model.names import default_name
from arena.model.versions import Version
from arena.runners.pool import Pool
from arena.sandbox.spec import NATIVE_KIND, SandboxSpec
from arena.settings import Settings, find_settings
from arena.store.snapshots import SnapshotStore
from arena.tournament.seeds import secret_seed
from arena_protocol.games import GAME_MODULES
from arena_protocol.options import OptionError
from arena_protocol.record import MAX_RECORD_BYTES, Record, RecordError, parse_record

MAX_SEED_CHARS = 200


class Workspace(ExitStack):
    """Closes whatever it opened."""

    def __init__(
        self, home: Path | None, settings: Path | None = None, *, unsafe: bool = False
    ) -> None:
        super().__init__()
        self.home_path = locate_home(home)
        self._settings_path, self._unsafe = settings, unsafe

    def __enter__(self) -> Self:
        return self

    @cached_property
    def settings(self) -> Settings:
        return find_settings(self._settings_path, self.home_path)

    @property
    def has_home(self) -> bool:
        return is_home(self.home_path)

    @cached_property
    def home(self) -> Home:
        """Refuses if there is none. A command that writes calls `ensure_home` first."""
        home = Home(self.home_path)
        self.callback(home.close)
        return home

    def ensure_home(self) -> Home:
        if create_home(self.home_path):
            tell(f"Created a home at {self.home_path}, with the sample bots.")
        return self.home

    def borrow_home(self) -> Home:
        """The home, or if there is none, a new one that goes when the command ends."""
        if not self.has_home:
            self.home_path = self._temporary / "home"
            create_home(self.home_path)
        return self.home

    @cached_property
    def _temporary(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="arena-")))

    @cached_property
    def guests(self) -> SnapshotStore:
        """For the snapshots of bots that are not on the roster."""
        return SnapshotStore(self._temporary / "guests")

    @cached_property
    def sandbox_spec(self) -> SandboxSpec:
        if self._unsafe:
            tell("Warning: bots run with no sandbox, and can do all that you can.")
        return SandboxSpec(
            kind="none" if self._unsafe else NATIVE_KIND,
            python=self.settings.interpreter() or sys.executable,
            preload=GAME_MODULES,
        )

    def pool(self, workers: int | None = None) -> Pool:
        """Call it before opening the home: the workers then start while sqlmodel loads."""
        return self.enter_context(Pool(self.sandbox_spec, workers, self.home_path))

    def table_size(self) -> int:
        """The size for try-outs and comparisons: the settings' nearest to the default."""
        sizes = self.settings.schedule.seats or (DEFAULT_SEATS,)
        return min(sizes, key=lambda size: abs(size - DEFAULT_SEATS))

    def read_bot(self, reference: str) -> tuple[str, Entry]:
        """The default name and the files of a path, or of `sample:NAME`."""
        if reference.startswith(samples.PREFIX):
            name = reference.removeprefix(samples.PREFIX)
            return name, read_entry(samples.sample_path(name))
        path = Path(os.path.expanduser(reference))
        ours = [found for name in HOME_CONTENTS for found in self.home_path.glob(f"{name}*")]
        entry = read_entry(path, skip=[self.home_path, *ours])
        return default_name(path), entry

    def contender(
        self, reference: str, rules: MatchConfig, params: dict[str, Any] | None = None
    ) -> Contender:
        """A roster name, `name@version`, a path, or `sample:NAME`. A roster name wins.

        With `params` on top of its own, a roster bot plays as a guest.
        """
        version = self._on_roster(reference, rules.game_name)
        if version is None:
            name, entry = self.read_bot(reference)
            return guest(self.guests, name, entry.snapshot, params)
        if params:
            snapshot = self.home.snapshots.fetch(version.hash, version.label)
            return guest(self.guests, version.name, snapshot, version.params | params)
        contender = self.home.contender(version)
        contender.program.locate()
        return contender

    def _on_roster(self, reference: str, game: str) -> Version | None:
        if "/" in reference or reference.startswith(samples.PREFIX):
            return None
        is_path = os.path.lexists(reference) or reference.lower().endswith((".py", ".zip"))
        if is_path and not self.has_home:
            return None
        roster = self.borrow_home().store.bots
        try:
            return roster.resolve(reference, game)
        except ArenaError:
            if is_path:
                return None
            raise

    def record(self, reference: str) -> Record:
        """A record file, or a stored match by its id or the start of it."""
        path = Path(reference)
        if os.path.exists(reference) or "/" in reference or path.suffix:
            with path.open("rb") as file:
                data = file.read(MAX_RECORD_BYTES + 1)
            try:
                return parse_record(data)
            except RecordError as error:
                raise InvalidInput(
                    f"{path} is not a match record: {str(error).rstrip('.')}."
                ) from None
        matches = self.home.store.matches
        return matches.record(matches.find(reference))


def choose_seed(given: str | None) -> str:
    if given is None:
        return secret_seed()
    if not (0 < len(given) <= MAX_SEED_CHARS and given.isprintable()):
        raise OptionError(f"A seed is 1 to {MAX_SEED_CHARS} printable characters.")
    return given
