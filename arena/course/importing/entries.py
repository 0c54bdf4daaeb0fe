"""`import`: tries out each candidate, enrols it, and logs what became of it.

Only the entries that are being tried out are held in memory.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from time import time as now
from typing import Literal

from arena.bots.advice import Findings, class_needs, notes_on, warnings_on
from arena.bots.enrol import Accepted, FailedTryout, Submitter
from arena.bots.missed import ENTRANT, ORGANISER
from arena.bots.project import OLDER_GO
from arena.bots.read import Entry
from arena.bots.requirements import bots_python
from arena.bots.tryout import findings, keep_refusal
from arena.course.entrants import Register
from arena.course.importing.copies import CopyFinder, SimilarBots
from arena.course.importing.deadline import how_late, settle_lateness
from arena.course.importing.download import Download, HandIn, one_upload, open_download
from arena.course.importing.history import History
from arena.course.importing.layouts import LAYOUTS
from arena.course.importing.naming import BotNames
from arena.course.importing.people import Candidate, find_candidates
from arena.course.misread import refuse_wrong_encoding, respell
from arena.course.roster import RosterRow
from arena.course.roster_times import own_deadlines, read_timed_roster
from arena.errors import ArenaError, Busy, HostError, InvalidInput, NotFound
from arena.model.entrants import Attempt
from arena.model.match import MatchConfig
from arena.model.misses import Miss
from arena.model.names import name_key
from arena.model.snapshot import Snapshot
from arena.model.values import Detailed, Rows, Value
from arena.model.versions import Change, Submission, Upload, Version
from arena.play.runner import Runner
from arena.tournament.bill import warn_of_try_outs
from arena.tournament.lateness import Deadlines
from arena.tournament.result_set import latest_result
from arena.wording import for_organiser, some, storable
from arena.workspace import Workspace
from arena_protocol.text import printable

MAX_GAUNTLETS = 10

Fate = Change | Literal["refused", "retired", "missing", "kept", "untried"]
"""`kept` stays enrolled, though the folder has no upload for it. On `untried` the host failed."""

_TAKEN_OUT = "So its bot is retired."
_RETIRED = "It is retired, and stays so. `arena submit` brings it back."
_GONE = "It is not in the folder, but stays enrolled. `arena retire` takes it out."


@dataclass(frozen=True)
class EntryRow(Value, Detailed[Version | None]):
    """Its detail is the version that now stands under its name."""

    entry: str | None
    bot: str | None
    owner: str | None
    alias: str | None
    on_roster: bool
    status: Fate
    version: int | None
    hash: str | None
    reason: str | None
    notes: list[str]


@dataclass(frozen=True)
class ImportDetail:
    owners: dict[str, str | None]
    """Of each bot."""
    layout: str
    late: int
    commands: list[str]
    """What to play next."""


@dataclass(frozen=True)
class Imported(Value, Detailed[ImportDetail]):
    game: str
    entries: Rows[EntryRow]
    leads: Rows[SimilarBots]
    lacking: list[str]


@dataclass(frozen=True)
class _Outcome:
    candidate: Candidate
    fate: Fate
    version: Version | None
    """What now stands under its name."""
    reason: str = ""
    hash: str | None = None
    match: str | None = None
    """Its try-out, if it failed that."""
    is_organisers: bool = False
    """Whether the reason is nothing that its author can mend."""
    warnings: str | None = None
    imports: str | None = None
    """These two are as in an `Attempt`."""

    @property
    def marked_reason(self) -> str:
        """For where its author may come to read it."""
        is_organisers = self.reason and (self.is_organisers or self.fate == "untried")
        return for_organiser(self.reason) if is_organisers else self.reason

    @property
    def status(self) -> Literal["enrolled", "refused", "untried"]:
        return self.fate if self.fate in ("refused", "untried") else "enrolled"


def import_entries(
    space: Workspace,
    config: MatchConfig,
    path: Path,
    roster: Path | None,
    workers: int | None,
    *,
    encoding: str | None = None,
    restore: Sequence[str] = (),
    on_time: bool = False,
) -> Imported:
    settings, rules, remark = space.settings, space.settings.entries, space.progress.remark
    rows = read_timed_roster(roster, rules, encoding) if roster else []
    own = [each for each in (roster, settings.path, space.home_path) if each]
    entrants = space.home.store.entrants.all() if space.has_home else []
    with open_download(path, rules, own, rows, entrants) as download:
        if not download.senders:
            problem = f"{path} holds no entries. An entry is a script, a folder or a zip."
            raise InvalidInput(" ".join([problem, *download.warnings]))
        if encoding:
            refuse_wrong_encoding(rows, (one for each in download.senders for one in each.people))
        pool, home = space.pool(workers), space.ensure_home()
        pool.require_confinement()
        if settings.path:
            remark(f"Settings are from {settings.path}.")
        if download.description:
            remark(f"Layout: {download.description}.")
        if rules.closes is not None:
            remark(f"The deadline is {rules.describe(rules.closes)}.")
        job = Import(space, config, path, download, rows, restore, on_time=on_time)
        for line in own_deadlines(home.store, job.deadlines):
            remark(line)
        warn_of_try_outs(space, pool, config, sum(bool(each.sent) for each in job.candidates))
        entries = Rows(job.run(pool))
    space.progress.count("Looking for copies", len(job.candidates), len(job.candidates))
    refused = {e.bot or "": e.hash for e in entries if e.status == "refused" and not e.version}
    leads = Rows(job.copies.find(pool, refused))
    for warning in job.warnings:
        remark(f"Warning: {warning}")
    owners = {each.name: each.owner for each in job.candidates}
    owners |= {version.name: version.owner for version in home.store.bots.versions()}
    late = sum(each.late for each in job.candidates)
    source = LAYOUTS[download.layout].title if download.layout in LAYOUTS else ""
    detail = ImportDetail(owners, source, late, _next_commands(space, config, entries))
    return Imported(config.game_name, entries, leads, class_needs(job.needs))._with(detail)


def hand_in(
    space: Workspace, config: MatchConfig, runner: Runner, owner: str, path: Path, time: datetime
) -> EntryRow:
    """One known entrant's upload, judged as in an import: the deadline, the try-out, the log."""
    return Import(space, config, path, one_upload(owner, path, time), []).run(runner)[0]


class Import:
    """Making one stores who is who. Running it stores the bots."""

    def __init__(
        self,
        space: Workspace,
        config: MatchConfig,
        path: Path,
        download: Download,
        rows: Sequence[RosterRow],
        restore: Sequence[str] = (),
        *,
        on_time: bool = False,
    ) -> None:
        store, settings, game = space.home.store, space.settings, config.game_name
        self._home, self._bots, self._progress = space.home, store.bots, space.progress
        self._builder = space.builder
        self._game, self._table = game, space.tryout_table(config)
        self._place, self._layout = printable(str(path.resolve())), download.layout
        self._has_roster = bool(rows)
        self._is_live, self._python = bool(download.owner), cache(lambda: bots_python(settings))
        self.needs: dict[str, dict[str, str]] = {}
        """By bot: the packages that it asks for, and does not get."""
        self.copies = CopyFinder(self._home, self._table)
        reference = settings.reference if settings.game == game else ()
        self._unpinned = {name_key(name) for name in reference if "@" not in name}
        with store.database.session(write=True):  # A refusal of the import undoes all.
            respelt = respell(store, rows) if rows else []
            self._enrolled = {name_key(e.version.name): e for e in store.bots.enrolments(game)}
            self._register = Register(store, game)
            names = BotNames(store, game, [name.partition("@")[0] for name in reference])
            names.recall(download.senders)
            self.candidates, doubts = find_candidates(self._register, download, rows)
            names.give(self.candidates)
            self._restore = set(map(name_key, restore))
            for key in self._restore - {each.key for each in self.candidates if each.sent}:
                raise NotFound(printable(f"--restore {key}: {path} has no upload for such a bot."))
            self._relabel()
            if not download.owner:
                store.entrants.save(self._register.entrants())
                self._forget_unclear()
            self.deadlines = Deadlines(store, settings.entries, is_live=self._is_live)
            settle_lateness(self.candidates, self.deadlines, self._layout, store, on_time)
            self.warnings = [*download.warnings, *respelt, *doubts, *self._absences()]
        self._log: dict[str, list[Attempt]] = defaultdict(list)
        only = self.candidates[0].name if download.owner else None
        for attempt in store.entrants.attempts(game, only):
            self._log[name_key(attempt.bot)].append(attempt)

    def run(self, runner: Runner | None) -> list[EntryRow]:
        """Without a runner, nothing is tried out."""
        decided, trying, total = dict[int, _Outcome](), dict[int, Entry](), len(self.candidates)

        def decide(index: int, outcome: _Outcome) -> None:
            decided[index] = outcome
            self._log_attempt(outcome)
            self._progress.count(f"{len(decided):,} of {total:,} entries done", len(decided), total)

        def uploads() -> Iterator[tuple[int, Submission, Snapshot]]:
            for index, candidate in enumerate(self.candidates):
                if isinstance(found := self._examine(candidate), _Outcome):
                    decide(index, found)
                else:
                    trying[index] = found
                    yield index, self._submission(candidate, found.snapshot.hash), found.snapshot

        def judge(index: int, verdict: Accepted | ArenaError) -> None:
            decide(index, self._judge(self.candidates[index], trying.pop(index), verdict))

        submitter = Submitter(self._bots, self._home.snapshots, self._table, runner, self._builder)
        submitter.submit_all(uploads(), judge)
        outcomes = [*(decided[index] for index in range(total)), *self._withdrawn()]
        self._remember(outcomes)
        if self._is_live:
            outcomes = [replace(each, reason=each.marked_reason) for each in outcomes]
        retired = {x.version.name for x in self._bots.enrolments(self._game) if x.retired}
        return [_row(each, retired) for each in outcomes]

    def _submission(self, candidate: Candidate, digest: str) -> Submission:
        labels = candidate.owner, candidate.alias
        return Submission(candidate.name, self._game, digest, {}, "", *labels)

    def _absences(self) -> Iterator[str]:
        """Warns of bots that play on, though a download with its roster has nothing of theirs."""
        register, absent = self._register, defaultdict(list)
        sent = {each.record: each.sent for each in self.candidates if each.record}
        here = {number for record in sent for number in record.members}
        for each in self._enrolled.values() if self._has_roster and sent else ():
            record = register.records.get(name_key(each.version.owner or ""))
            members = record.members if record and not (sent.get(record) or each.retired) else ()
            if any(register.people[number].on_roster for number in members):
                absent[here.isdisjoint(members)].append(printable(each.version.name))
        for has_left, bots in sorted(absent.items()):
            why = "No longer on the roster" if has_left else "Not in this download"
            yield (
                f"{why}, but still enrolled, and so ranked and marked: {some(bots, 10)}. "
                "`arena retire` takes a bot out."
            )

    def _relabel(self) -> None:
        labels = {}
        for candidate in self.candidates:
            bot = candidate.bot
            if bot and (bot.owner, bot.alias) != (candidate.owner, candidate.alias):
                labels[bot.name] = candidate.owner, candidate.alias
                if bot.owner != candidate.owner:
                    candidate.notes.append(f"Its owner is now {candidate.owner}.")
                if bot.alias != candidate.alias:
                    candidate.notes.append(f"In public it is now {candidate.alias or bot.name}.")
        self._bots.relabel(labels)

    def _forget_unclear(self) -> None:
        """An upload that was refused for lack of an owner leaves no trace once it has one."""
        store, game = self._home.store, self._game
        placed = {each.entry for each in self.candidates if each.sent and each.record}
        unowned = (each for each in store.entrants.attempts(game) if not (each.owner or each.hash))
        bots = {each.bot for each in unowned if each.entry in placed}
        if bots := {bot for bot in bots if name_key(bot) not in self._enrolled}:
            store.entrants.forget_unowned(game, bots)
            kept = [
                each for each in store.bots.uploads(game) if each.owner or each.name not in bots
            ]
            store.bots.set_uploads(game, kept)

    def _current(self, candidate: Candidate) -> Version | None:
        enrolment = self._enrolled.get(candidate.key) if candidate.bot else None
        return enrolment.version if enrolment else None

    def _examine(self, candidate: Candidate) -> _Outcome | Entry:
        """The candidate's outcome, or the files whose try-out will decide it."""
        current, earlier, sent = self._current(candidate), candidate.earlier, candidate.sent
        is_retired = current and self._enrolled[candidate.key].retired
        if is_retired and not (sent and earlier and _TAKEN_OUT in earlier.reason):
            candidate.notes += [_RETIRED] if sent and not self._is_live else []
            return _Outcome(candidate, "retired", current)
        if sent is None:
            return self._absent(candidate, current)
        if candidate.problem:
            return _Outcome(candidate, "refused", current, candidate.problem, is_organisers=True)
        # An upload that was taken before must not displace a later `arena submit`.
        taken = [earlier.hash] if earlier and earlier.hash and earlier.status == "enrolled" else []
        is_forced = candidate.key in self._restore
        known = [current.hash, *taken * (not is_forced)] if current and not is_retired else []
        entry, digest = self._read(sent, known)
        # A live upload cannot be imported again under a later deadline, so each draw judges it.
        if candidate.late and self.deadlines.excludes and not self._is_live:
            return self._leave_out(candidate, sent, current, digest)
        if digest in known:
            return self._unchanged(_Outcome(candidate, "unchanged", current, hash=digest), entry)
        if current and not is_forced and self._stays(current, candidate, entry, digest):
            return _Outcome(candidate, "kept", current)
        if isinstance(entry, ArenaError):
            return _Outcome(candidate, _blame(entry), current, str(entry))
        if current and candidate.key in self._unpinned:
            reason = (
                f"{current.name} is a reference bot, and a new version would move everyone's "
                f'score. To take this upload, write "{current.label}" under [reference].'
            )
            return _Outcome(candidate, "refused", current, reason, digest, is_organisers=True)
        return entry

    def _unchanged(self, outcome: _Outcome, entry: Entry | ArenaError) -> _Outcome:
        """It is not tried out again, so what its try-out showed still stands."""
        candidate = outcome.candidate
        for each in self._log[candidate.key]:
            if each.hash == outcome.hash and each.warnings:
                outcome = replace(outcome, warnings=each.warnings, imports=each.imports)
        if isinstance(entry, Entry) and not self._is_live:
            python = self._python() if outcome.imports else None
            missed = [
                Miss("module", name)
                for name in (outcome.imports or "").splitlines()
                if not (python and name.partition(".")[0] in python.modules)
            ]
            self.needs[candidate.name] = Findings(entry, self._python, missed).needs()
        return outcome

    def _read(self, sent: HandIn, known: list[str]) -> tuple[Entry | ArenaError, str | None]:
        """With its hash. A lone script is the same under any name, so it may get a `known` one."""
        snapshots = self._home.snapshots
        try:
            entry = sent.read()
            self.copies.note_code(entry.snapshot)
            if entry.snapshot.hash in known:
                snapshot = snapshots.settled(entry.snapshot)
                is_lost = snapshot.start.lang and not snapshots.settled_build(snapshot)
                built = self._builder.build(snapshot) if is_lost else None
                snapshots.keep(snapshot, built, durably=True)  # This mends a damaged copy.
                return entry, entry.snapshot.hash
        except ArenaError as error:
            return error, None
        own = list(entry.snapshot.files.values())
        for digest in known if len(own) == 1 else ():
            with suppress(ArenaError):
                if own == list(snapshots.fetch(digest, sent.entry).files.values()):
                    return entry, digest
        return entry, entry.snapshot.hash

    def _stays(
        self, current: Version, candidate: Candidate, entry: Entry | ArenaError, digest: str | None
    ) -> bool:
        log, snapshot = (
            self._log[candidate.key],
            entry.snapshot if isinstance(entry, Entry) else None,
        )
        counted = [
            each
            for each in log
            if each.version_id and not self.deadlines.leaves_out(candidate.owner, each)
        ]
        if self._is_live:  # A clock that ran ahead may have stamped an earlier upload.
            counted = [each for each in counted if (each.submitted or 0) <= now()]
        history = History(self._home, candidate, current, self._layout, log, counted)
        if why := history.why_it_stays(digest, snapshot):
            advice = f" To take this one, add --restore {shlex.quote(current.name)}."
            candidate.notes.append(why + advice * (not self._is_live))
        elif history.is_by_hand and not self._is_live:
            candidate.notes.append(
                f"It is newer than {current.label}, which was submitted by hand."
            )
        return bool(why)

    def _leave_out(
        self, candidate: Candidate, sent: HandIn, current: Version | None, digest: str | None
    ) -> _Outcome:
        """It may have been enrolled before the organiser chose to leave late entries out."""
        reason = f"{how_late(candidate, self.deadlines)} Late entries are left out."
        accepted = [each for each in self._log[candidate.key] if each.version_id]
        on_time = [
            each.hash or ""
            for each in accepted
            if not self.deadlines.leaves_out(candidate.owner, each)
            and (each.hash, each.entry, each.order) != (digest, sent.entry, sent.last.serial)
        ]
        if current and current.hash in {digest, *(each.hash for each in accepted)} - {*on_time}:
            if on_time:
                current, _ = self._bots.enrol(self._submission(candidate, on_time[-1]))
            else:
                self._bots.retire(current.name, self._game)
                reason += f" {_TAKEN_OUT}"
        return _Outcome(candidate, "refused", current, reason, digest)

    def _absent(self, candidate: Candidate, current: Version | None) -> _Outcome:
        earlier = candidate.earlier
        if earlier and earlier.status != "missing" and earlier.folder != self._place:
            fate: Fate = "kept" if earlier.status == "enrolled" else earlier.status
            if current or fate != "kept":
                return _Outcome(candidate, fate, current, earlier.reason, earlier.hash)
        if current:
            candidate.notes.append(_GONE)
            return _Outcome(candidate, "kept", current)
        return _Outcome(candidate, "missing", None)

    def _judge(
        self, candidate: Candidate, entry: Entry, verdict: Accepted | ArenaError
    ) -> _Outcome:
        digest, home = entry.snapshot.hash, self._home
        tryout = verdict.tryout if isinstance(verdict, Accepted | FailedTryout) else None
        found = findings(entry, tryout, self._python)
        self.needs[candidate.name] = found.needs()
        candidate.notes += notes_on(entry)
        if not self._is_live:
            candidate.notes += found.advice(ORGANISER)
        elif isinstance(verdict, Accepted):
            candidate.notes += found.advice(ENTRANT)
        if isinstance(verdict, Accepted):
            if verdict.tryout:
                self.copies.note_try_out(verdict.version, verdict.tryout.result)
            built = [f"It was built with {verdict.compiler}."] * (OLDER_GO in verdict.compiler)
            candidate.notes += built
            return replace(
                _Outcome(candidate, verdict.change, verdict.version, hash=digest),
                warnings=storable("\n".join(found.advice(ENTRANT) + warnings_on(entry) + built)),
                imports=storable("\n".join(found.imports())),
            )
        reason, match = str(verdict), None
        if isinstance(verdict, FailedTryout):
            same = (each.match for each in self._log[candidate.key] if each.hash == digest)
            earlier = next(filter(None, reversed([*same])), None)
            match = keep_refusal(
                home.store.matches, home.snapshots, self._table, entry, verdict.tryout, earlier
            )
            fault = f"Its try-out failed: {found.fault(ENTRANT)}"
            reason = "\n".join([fault, *found.advice(ENTRANT)])
            candidate.notes.append(f"`arena replay {match}` shows its try-out.")
        current, is_claim = self._current(candidate), isinstance(verdict, InvalidInput)
        return _Outcome(candidate, _blame(verdict), current, reason, digest, match, is_claim)

    def _log_attempt(self, outcome: _Outcome) -> None:
        candidate = outcome.candidate
        version = outcome.version if outcome.status == "enrolled" else None
        if candidate.sent is None or outcome.fate in ("kept", "retired"):
            return
        if version and version.hash != outcome.hash:
            return  # It was logged before a version that was submitted by hand overtook it.
        attempt = Attempt(
            *(self._game, candidate.name, candidate.owner, candidate.entry, outcome.hash),
            status=outcome.status,
            reason=storable(outcome.reason),
            version_id=version.id if version else None,
            match=outcome.match,
            layout=self._layout,
            order=candidate.sent.last.serial,
            submitted=candidate.submitted,
            late=candidate.late,
            warnings=outcome.warnings or None,
            imports=outcome.imports or None,
        )
        if attempt not in self._log[candidate.key]:
            self._home.store.entrants.log(attempt)

    def _withdrawn(self) -> Iterator[_Outcome]:
        """Bots that came from this folder, and are now neither in it nor on the roster."""
        named = {candidate.key for candidate in self.candidates}
        for upload in self._bots.uploads(self._game):
            key = name_key(upload.name)
            enrolment = self._enrolled.get(key) if upload.version_id else None
            if enrolment and upload.folder == self._place and key not in named:
                named.add(key)
                bot, notes = enrolment.version, [] if enrolment.retired else [_GONE]
                candidate = Candidate(name=bot.name, owner=bot.owner, alias=bot.alias, notes=notes)
                yield _Outcome(candidate, "retired" if enrolment.retired else "kept", bot)

    def _remember(self, outcomes: Sequence[_Outcome]) -> None:
        """This import's word replaces that of earlier ones on the same folder, name or owner."""
        fresh = {(o.candidate.key, o.candidate.owner): self._upload(o) for o in outcomes}
        names = {key for key, _ in fresh if key}
        owners = {name_key(each.owner or "") for each in self.candidates if each.rows}
        settled = {*self._register.dropped, *(c.owner for c in self.candidates if c.private)}

        def still_holds(upload: Upload) -> bool:
            if name_key(upload.name) in names:
                return False
            if upload.status != "missing":
                return upload.folder != self._place or bool(upload.owner and not self._has_roster)
            here = upload.folder == self._place or name_key(upload.owner or "") in owners
            return upload.owner not in settled and not (self._has_roster and here)

        with self._home.store.database.session(write=True):  # Others may have imported meanwhile.
            stored = self._bots.uploads(self._game)
            uploads = [*filter(still_holds, stored), *fresh.values()]
            if set(uploads) != set(stored):
                self._bots.set_uploads(self._game, uploads)

    def _upload(self, outcome: _Outcome) -> Upload:
        candidate, earlier, fate = outcome.candidate, outcome.candidate.earlier, outcome.fate
        upload = Upload(
            name=candidate.name,
            folder=self._place,
            owner=candidate.owner,
            alias=candidate.alias,
            status="missing" if fate == "missing" else outcome.status,
            reason=storable(outcome.marked_reason),
            hash=outcome.hash,
            version_id=outcome.version.id if outcome.version else None,
        )
        if earlier and candidate.sent and fate == "kept":
            return replace(earlier, owner=candidate.owner, alias=candidate.alias)
        if earlier and candidate.sent is None and fate != "missing":
            return replace(upload, folder=earlier.folder, hash=earlier.hash)
        return upload


def _blame(error: ArenaError) -> Fate:
    return "untried" if isinstance(error, HostError | Busy) else "refused"


def _next_commands(space: Workspace, config: MatchConfig, entries: Sequence[EntryRow]) -> list[str]:
    """A few who come after a tournament catch up alone. Many need a tournament for all."""
    store = space.home.store
    fresh = [each.detail for each in entries if each.status in ("new", "updated") and each.detail]
    fresh = [each for each in fresh if not each.disqualified]
    others = sum(not each.version.sample for each in store.bots.enrolments(config.game_name))
    latest = latest_result(store, [x for x in store.tournaments.all() if x.ladder.config == config])
    if latest and latest.finished and len(fresh) <= min(MAX_GAUNTLETS, others // 2):
        lines = [["--top-up", latest.id, "--gauntlet", each.name] for each in fresh]
    else:
        lines = [[*space.settings_flags(config)]] * bool(fresh)
    return [space.command("tournament", *words, with_settings=True) for words in lines]


def _row(outcome: _Outcome, retired: set[str]) -> EntryRow:
    candidate, version, notes = outcome.candidate, outcome.version, list(outcome.candidate.notes)
    if version and version.name in retired and outcome.status != "enrolled":
        version = None  # Nothing plays on in its place.
    if version and version.disqualified:
        notes.append("It is disqualified, and stays so.")
    return EntryRow(
        entry=candidate.entry or None,
        bot=candidate.name or None,
        owner=candidate.owner,
        alias=candidate.alias,
        on_roster=bool(candidate.rows),
        status=outcome.fate,
        version=version.number if version else None,
        hash=outcome.hash,
        reason=outcome.reason or None,
        notes=notes,
    )._with(version)
