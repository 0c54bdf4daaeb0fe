"""What one call works with: the home, the settings, workers, and bots by name or by path."""

import os
import secrets
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from arena.bots import samples
from arena.bots.project import language_of
from arena.bots.read import Entry, read_entry
from arena.bots.tryout import TryoutTable, baseline, guest
from arena.descriptors import fill_standard_descriptors
from arena.errors import HostError, InvalidInput, NotFound, NotInstalled, UsageError
from arena.model.language_models import editions
from arena.model.match import (
    RULES_VERSION,
    Contender,
    MatchConfig,
    MatchResult,
    MatchSpec,
    usual_seats,
)
from arena.model.names import default_name
from arena.model.progress import Reporter
from arena.model.snapshot import Snapshot
from arena.model.versions import Version
from arena.play.pool import Pool
from arena.sandbox.spec import NATIVE_KIND, Kind, SandboxSpec
from arena.settings import Settings, find_settings
from arena.store.files import Unwritable
from arena.store.home import HOME_CONTENTS, Home, is_home
from arena.store.snapshots import SnapshotStore
from arena.wording import command_line
from arena_protocol.games import GAME_MODULES, GameUnavailable, load_game
from arena_protocol.record import MAX_RECORD_BYTES, Record, RecordError, parse_record

if TYPE_CHECKING:
    from arena.bots.build import Builder
    from arena.play.models.desk import Account, Desk

MAX_SEED_CHARS = 200


class Workspace(ExitStack):
    """Opens each thing when it is first needed, and closes all of them. It is for one thread."""

    def __init__(
        self,
        home_path: Path,
        named_home: Path | None,
        settings_path: Path | None,
        progress: Reporter,
        *,
        unsafe: bool,
        insecure: bool = False,
    ) -> None:
        """`named_home` is as the user gave it, for the commands that they are shown."""
        super().__init__()
        fill_standard_descriptors()
        self.home_path, self.named_home = home_path, named_home
        self.settings_path, self.progress, self.unsafe = settings_path, progress, unsafe
        self.insecure = insecure
        self.account: Account | None = None
        self._borrowed: Path | None = None
        self._game: str | None = None
        """The one that this call plays, once that is known."""
        self._entries: dict[str, Entry] = {}
        self._built: set[str] = set()

    def __enter__(self) -> Self:
        return self

    @cached_property
    def settings(self) -> Settings:
        return find_settings(
            self.settings_path, self.home_path, lambda game: self.has_home and self.home.holds(game)
        )

    def command(self, *words: object, with_settings: bool = False) -> str:
        """A command to copy, which finds the same home, and if asked the same settings."""
        settings = ("--settings", self.settings_path) * bool(with_settings and self.settings_path)
        return command_line(self.named_home, *words, *settings)

    def config(
        self,
        game: str | None = None,
        rounds: int | None = None,
        options: Mapping[str, object] | None = None,
    ) -> MatchConfig:
        """The settings with the flags on top. Unless they choose the rules, a ladder here does."""
        config, advice = self._config(game, rounds, options or {})
        self._game = config.game_name
        if advice:
            self.progress.remark(f"This home's ladder stays on {advice}")
        return config

    def _config(
        self, game: str | None, rounds: int | None, options: Mapping[str, object]
    ) -> tuple[MatchConfig, str]:
        settings = self.settings
        try:
            newest = load_game(game or settings.game)
        except GameUnavailable:
            for played in self._played(game or settings.game)[-1:]:
                played.require_game()
            raise
        chosen = {**(settings.options if settings.game == newest.name else {}), **options}
        is_open = newest.rules_version > 1 and RULES_VERSION not in chosen
        kept = next(reversed(self._played(newest.name)), None) if is_open else None
        if kept is None or kept.rules_version >= newest.rules_version:
            return settings.config(newest.name, rounds, options), ""
        setting = f"{RULES_VERSION}={newest.rules_version}"
        way_on = (
            f"To move on to rules {newest.rules_version}, which start a new ladder, play a "
            f"tournament with --set {setting}."
        )
        try:
            kept.require_game()
        except NotInstalled as error:
            raise NotInstalled(f"{error} {way_on}") from None
        config = settings.config(
            newest.name, rounds, {RULES_VERSION: kept.rules_version, **options}
        )
        return config, f"{newest.title} rules {kept.rules_version}. {way_on}"

    def _played(self, game: str) -> list[MatchConfig]:
        return self.home.configs(game) if self.has_home else []

    def settings_flags(self, config: MatchConfig) -> list[str]:
        """The flags that give this config, on top of the settings."""
        usual, _ = self._config(config.game_name, None, {})
        words = ["--game", config.game_name] * (config.game_name != self.settings.game)
        if config.rules_version != usual.rules_version:
            words += "--set", f"{RULES_VERSION}={config.rules_version}"
        defaults = {each.name: each.default for each in config.game.options}
        for key, value in {**defaults, **config.options, **config.limits}.items():
            if {**defaults, **usual.options, **usual.limits}.get(key) != value:
                words += "--set", f"{key}={value}"
        return words

    @property
    def has_home(self) -> bool:
        return is_home(self.home_path)

    @cached_property
    def home(self) -> Home:
        """Refuses if there is none. A call that writes uses `ensure_home` first."""
        home = Home(self._borrowed or self.home_path)
        self.callback(home.close)
        return home

    def ensure_home(self) -> Home:
        if samples.create_home(self.home_path):
            self.progress.remark(f"Created a home at {self.home_path}, with the sample bots.")
        if self._game:
            samples.enrol_samples(self.home, self._game)
            self._follow_models()
        return self.home

    def _follow_models(self) -> None:
        if models := self.settings.models:
            for version in self.home.store.bots.follow_models(editions(models)):
                self.progress.remark(
                    f"{version.name} is now {version.label}, since [models] has changed."
                )

    def borrow_home(self) -> Home:
        """The home, or if there is none, a new one that goes when the call ends."""
        if not (self.has_home or self._borrowed):
            self._borrowed = self._temporary / "home"
            samples.create_home(self._borrowed)
        if self._game:
            with suppress(Unwritable):
                samples.enrol_samples(self.home, self._game)
                self._follow_models()
        return self.home

    @cached_property
    def _temporary(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="arena-")))

    @cached_property
    def _guests(self) -> SnapshotStore:
        return SnapshotStore(self._temporary / "guests")

    @cached_property
    def baseline(self) -> Contender:
        return baseline(self._guests)

    @cached_property
    def sandbox_spec(self) -> SandboxSpec:
        # It loads trio, which a call that plays nothing need not wait for.
        from arena.sandbox.machine import check_python

        if self.unsafe:
            self.progress.remark("Warning: bots run with no sandbox, and can do all that you can.")
        python = self.settings.interpreter() or sys.executable
        for warning in check_python(python):
            self.progress.remark(warning)
        spec = SandboxSpec("none" if self.unsafe else NATIVE_KIND, python, GAME_MODULES)
        return replace(spec, libraries=self.settings.preload)

    def pool(self, workers: int | None = None) -> Pool:
        """Call it before opening the home: the workers then start while sqlmodel loads."""
        return self.enter_context(
            Pool(self.sandbox_spec, workers, self.home_path, self.progress, lambda: self.desk)
        )

    @cached_property
    def desk(self) -> "Desk":
        from arena.play.models.desk import Desk  # Most calls ask no model.

        answers = self.home.store.answers if self.has_home else None
        return self.enter_context(Desk(self.settings.models, answers, self.progress, self.account))

    @cached_property
    def builder(self) -> "Builder":
        from arena.bots.build import Builder  # Slow to load, and most calls build nothing.

        kind: Kind = "none" if self.unsafe else NATIVE_KIND
        return self.enter_context(Builder(kind, self.home_path, self.progress))

    def table_size(self, config: MatchConfig) -> int:
        """For try-outs and comparisons: of the settings' sizes, the nearest to the default."""
        return usual_seats(config.game, self.settings.schedule.seats or ())

    def tryout_table(self, config: MatchConfig) -> TryoutTable:
        return TryoutTable(config, self.baseline, self.table_size(config))

    def read_bot(self, reference: str, entry_point: str | None = None) -> tuple[str, Entry]:
        """The default name and the files of a path, `sample:NAME` or `model:NAME`."""
        if name := samples.implied_params(reference).get("model"):
            path = samples.stock_player(name, self.settings.models)
            return name, read_entry(path, entry=entry_point)
        if reference.startswith(samples.PREFIX):
            name = reference.removeprefix(samples.PREFIX)
            return name, read_entry(samples.sample_path(name), entry=entry_point)
        path = Path(os.path.expanduser(reference))
        ours = [found for name in HOME_CONTENTS for found in self.home_path.glob(f"{name}*")]
        entry = read_entry(path, entry=entry_point, skip=[self.home_path, *ours])
        return default_name(path), entry

    def enrolled(self, reference: str, game: str | None = None) -> Version | None:
        """The version that a name or `name@version` means, or None for what `read_bot` reads.

        An enrolled bot wins over a file of the same name.
        """
        if "/" in reference or reference.startswith((samples.PREFIX, samples.MODEL_PREFIX)):
            return None
        exists = os.path.lexists(reference)
        is_path = exists or reference.lower().endswith((".py", ".zip")) or language_of(reference)
        if is_path and not self.has_home:
            return None
        try:
            version = self.borrow_home().store.bots.resolve(reference, game)
        except NotFound:
            if is_path:
                return None
            raise
        if exists:
            self.progress.remark(
                f"This is the enrolled {version.label}. For your files, write ./{reference}"
            )
        return version

    def contender(
        self, reference: str, game: str, params: Mapping[str, Any] | None = None
    ) -> Contender:
        """With `params` on top of its own, an enrolled bot plays as a guest."""
        version = self.enrolled(reference, game)
        if version is None:
            name, entry = self.read_bot(reference)
            self._entries[entry.snapshot.hash] = entry
            return self.guest(
                name, entry.snapshot, {**samples.implied_params(reference), **(params or {})}
            )
        if params:
            snapshot = self.home.snapshots.fetch(version.hash, version.label)
            varied = self.guest(version.name, snapshot, {**version.params, **params})
            return replace(varied, software=version.software)
        contender = self.home.contender(version)
        contender.program.locate()
        return contender

    def guest(self, name: str, snapshot: Snapshot, params: dict[str, Any]) -> Contender:
        """Source is built once a call, and not at all if it is an enrolled version."""
        if snapshot.start.lang and snapshot.hash not in self._built:
            built = self.home.snapshots.settled_build(snapshot) if self.has_home else None
            if built is None:
                self.progress.remark(f"Building {name}.")
                built = self.builder.build(snapshot)
            self._guests.keep(snapshot, built)
            self._built.add(snapshot.hash)
        return guest(self._guests, name, snapshot, params)

    def entry_of(self, contender: Contender) -> Entry:
        """Its files, and if it came from a path, the facts of that upload."""
        if entry := self._entries.get(contender.player["hash"]):
            return entry
        snapshot = self.home.snapshots.fetch(contender.player["hash"], contender.label)
        return Entry(snapshot)

    def log_if_possible(
        self, config: MatchConfig, seed: str, spec: MatchSpec, result: MatchResult
    ) -> bool:
        """Store an unrated match, unless there is no home, or it cannot be written."""
        try:
            if self.has_home:
                self.home.store.matches.store_casual(config, seed, spec, result)
                return True
        except HostError as error:
            self.progress.remark(f"Warning: the match with the fault was not logged. {error}")
        return False

    def record(self, reference: str) -> Record:
        """A record file, or a stored match by its id or the start of it."""
        path = Path(reference)
        if os.path.exists(reference) or "/" in reference or path.suffix:
            with path.open("rb") as file:
                data = file.read(MAX_RECORD_BYTES + 1)
            try:
                return parse_record(data)
            except RecordError as error:
                problem = str(error).rstrip(".")
                raise InvalidInput(f"{path} is not a match record: {problem}.") from None
        matches = self.home.store.matches
        return matches.record(matches.find(reference))


def choose_seed(given: str | int | None) -> str:
    if given is None:
        return secrets.token_hex(16)
    seed = str(given)
    if not (0 < len(seed) <= MAX_SEED_CHARS and seed.isprintable()):
        raise UsageError(f"A seed is 1 to {MAX_SEED_CHARS} printable characters.")
    return seed
