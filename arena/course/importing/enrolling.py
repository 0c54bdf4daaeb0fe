"""Enrols a folder of uploads. Only those that are being tried out are held at any moment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from arena.bots.intake.reading import Entry
from arena.bots.refusals import keep_refusal
from arena.bots.remarks import remarks_on
from arena.bots.submit import Accepted, FailedTryout, Submitter
from arena.bots.tryout import TryoutTable
from arena.course.importing.candidates import list_candidates
from arena.course.importing.copies import SimilarBots, Similarity, code_fingerprint
from arena.course.importing.download.parts import Download
from arena.course.importing.lateness import how_late, is_left_out, settle_lateness
from arena.course.importing.listing import Candidate
from arena.course.roster import RosterRow
from arena.errors import ArenaError, BotRejected, Busy, HostError
from arena.model.entrants import Attempt
from arena.model.names import name_key
from arena.model.progress import Reporter
from arena.model.snapshot import Snapshot
from arena.model.versions import Change, Submission, Upload, Version
from arena.play.runner import Runner
from arena.settings import Settings
from arena.store.home import Home
from arena.wording import storable
from arena_protocol.text import printable

Fate = Change | Literal["refused", "retired", "missing", "kept", "untried"]
"""`kept` stays enrolled, though the folder has no upload for it. On `untried` the host failed."""

_TAKEN_OUT = "So its bot is retired."
_OVERTAKEN = "A later attempt is enrolled already, and stays."
_GONE = "It is not in the folder, but stays enrolled. `arena retire` takes it out."


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    fate: Fate
    version: Version | None
    """What now stands under its name."""
    reason: str = ""
    hash: str | None = None
    match: str | None = None
    """Its try-out, if it failed that."""


def _blame(error: ArenaError) -> Fate:
    return "untried" if isinstance(error, HostError | Busy) else "refused"


class Import:
    def __init__(
        self,
        home: Home,
        path: Path,
        download: Download,
        rows: Sequence[RosterRow],
        settings: Settings,
        table: TryoutTable,
    ) -> None:
        self._home, self._bots, self._table = home, home.store.bots, table
        self._similarity = Similarity(home, table)
        self._place, self._game = printable(str(path.resolve())), table.config.game_name
        self._has_roster, self._rules, self._layout = bool(rows), settings.entries, download.layout
        reference = settings.reference if settings.game == self._game else ()
        self._unpinned = {name_key(name) for name in reference if "@" not in name}
        names = [name.partition("@")[0] for name in reference]
        with home.store.database.session(write=True):  # A refusal of the import undoes all.
            self._earlier = self._bots.uploads(self._game)
            self._enrolled = {
                name_key(each.version.name): each for each in self._bots.enrolments(self._game)
            }
            found = list_candidates(home.store, self._game, download, rows, names, self._place)
            self.candidates, self._dropped = found.all, found.dropped
            self.warnings = found.warnings + settle_lateness(found.all, self._rules)
            self._relabel()
            if not download.owner:
                self._forget_unclear()
        self._log: dict[str, list[Attempt]] = defaultdict(list)
        only = self.candidates[0].name if download.owner else None
        for attempt in home.store.entrants.attempts(self._game, only):
            self._log[name_key(attempt.bot)].append(attempt)
        self._outcomes: dict[int, Outcome] = {}
        self._fingerprints: dict[str, str] = {}

    def run(self, runner: Runner, progress: Reporter) -> list[Outcome]:
        def decide(index: int, outcome: Outcome) -> None:
            self._outcomes[index] = outcome
            self._log_attempt(outcome)
            done, total = len(self._outcomes), len(self.candidates)
            progress.count(f"{done:,} of {total:,} entries done", done, total)

        def uploads() -> Iterator[tuple[int, Submission, Snapshot]]:
            for index, candidate in enumerate(self.candidates):
                found = self._examine(candidate)
                if isinstance(found, Outcome):
                    decide(index, found)
                    continue
                trying[index], snapshot = found, found.snapshot
                labels = candidate.owner, candidate.alias
                yield (
                    index,
                    Submission(candidate.name, self._game, snapshot.hash, {}, "", *labels),
                    snapshot,
                )

        def judge(index: int, verdict: Accepted | ArenaError) -> None:
            decide(index, self._outcome(self.candidates[index], trying.pop(index), verdict))

        trying: dict[int, Entry] = {}
        Submitter(self._bots, self._home.snapshots, self._table, runner).submit_all(
            uploads(), judge
        )
        outcomes = [self._outcomes[index] for index in range(len(self.candidates))]
        outcomes += self._withdrawn()
        self._remember(outcomes)
        return outcomes

    def find_similar(self, runner: Runner) -> list[SimilarBots]:
        """Among all bots of the game, and for identical code, the refused uploads too."""
        refused = {
            each.candidate.name: self._fingerprints[each.hash or ""]
            for each in self._outcomes.values()
            if each.fate == "refused" and each.hash in self._fingerprints and each.version is None
        }
        enrolments = self._bots.enrolments(self._game)
        versions = [each.version for each in enrolments if each.version.sample or not each.retired]
        return self._similarity.find_similar(runner, versions, refused, self._fingerprints)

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
        entrants = self._home.store.entrants
        placed = {
            each.entry for each in self.candidates if each.sent and each.private and each.owner
        }
        bots = {
            each.bot
            for each in entrants.attempts(self._game)
            if each.entry in placed and not (each.owner or each.hash)
        }
        bots = {bot for bot in bots if name_key(bot) not in self._enrolled}
        if bots:
            entrants.forget_unowned(self._game, bots)
            self._earlier = [each for each in self._earlier if each.owner or each.name not in bots]
            self._bots.set_uploads(self._game, self._earlier)

    def _current(self, candidate: Candidate) -> Version | None:
        enrolment = self._enrolled.get(candidate.key) if candidate.bot else None
        return enrolment.version if enrolment else None

    def _examine(self, candidate: Candidate) -> Outcome | Entry:
        """The candidate's outcome, or the files whose try-out will decide it."""
        current, earlier = self._current(candidate), candidate.earlier
        is_retired = current and self._enrolled[candidate.key].retired
        if is_retired and not (candidate.sent and earlier and _TAKEN_OUT in earlier.reason):
            return Outcome(candidate, "retired", current)
        if candidate.sent is None:
            return self._absent(candidate, current)
        if candidate.problem:
            return Outcome(candidate, "refused", current, candidate.problem)
        if candidate.late and self._rules.late == "exclude":
            return self._leave_out(candidate, current)
        if current and self._is_outdated(candidate):
            candidate.notes.append(_OVERTAKEN)
            return Outcome(candidate, "kept", current)
        digest = None
        try:
            entry = candidate.sent.read()
            digest = entry.snapshot.hash
            self._fingerprints[digest] = code_fingerprint(entry.snapshot)
            # An upload that was taken before must not displace a later `arena submit`.
            taken = earlier.hash if earlier and earlier.status == "enrolled" else None
            if current and not is_retired and digest in (current.hash, taken):
                if digest == current.hash:
                    self._home.snapshots.keep(entry.snapshot, durably=True)  # Fixes a damaged copy.
                return Outcome(candidate, "unchanged", current, hash=digest)
            if current and not is_retired and self._was_overtaken(candidate, digest):
                candidate.notes.append(_OVERTAKEN)
                return Outcome(candidate, "kept", current)
            if current and candidate.key in self._unpinned:
                raise BotRejected(
                    f"{current.name} is a reference bot, and a new version would move everyone's "
                    f'score. To take this upload, write "{current.label}" under [reference].'
                )
        except ArenaError as error:
            return Outcome(candidate, _blame(error), current, str(error), digest)
        return entry

    def _accepted(self, candidate: Candidate) -> list[Attempt]:
        return [each for each in self._log[candidate.key] if each.version_id]

    def _is_outdated(self, candidate: Candidate) -> bool:
        serial = candidate.attempts[-1].serial
        return serial is not None and any(
            each.layout == self._layout and (each.order or 0) > serial
            for each in self._accepted(candidate)
            if not is_left_out(each, self._rules)
        )

    def _was_overtaken(self, candidate: Candidate, digest: str) -> bool:
        """Whether these files were enrolled before, and others are known to have come since."""
        accepted = [x for x in self._accepted(candidate) if not is_left_out(x, self._rules)]
        times = [candidate.submitted or each.created for each in accepted if each.hash == digest]
        return bool(times) and any(
            each.hash != digest and (each.submitted or 0) > max(times) for each in accepted
        )

    def _leave_out(self, candidate: Candidate, current: Version | None) -> Outcome:
        """It may have been enrolled before the organiser chose to leave late entries out."""
        reason = f"{how_late(candidate, self._rules)} Late entries are left out."
        digest = None
        with suppress(ArenaError):
            digest = candidate.attempts[-1].read().snapshot.hash
        accepted = self._accepted(candidate)
        on_time = [
            each
            for each in accepted
            if not is_left_out(each, self._rules)
            and (each.hash, each.entry, each.order)
            != (digest, candidate.entry, candidate.attempts[-1].serial)
        ]
        late = {each.hash for each in accepted} | {digest}
        if current is None or current.hash not in late - {each.hash for each in on_time}:
            return Outcome(candidate, "refused", current, reason, digest)
        if not on_time:
            self._bots.retire(current.name, self._game)
            return Outcome(candidate, "refused", current, f"{reason} {_TAKEN_OUT}", digest)
        labels = current.owner, current.alias
        back = Submission(current.name, self._game, on_time[-1].hash or "", {}, "", *labels)
        return Outcome(candidate, "refused", self._bots.enrol(back)[0], reason, digest)

    def _log_attempt(self, outcome: Outcome) -> None:
        candidate, version, fate = outcome.candidate, outcome.version, outcome.fate
        if candidate.sent is None or fate in ("kept", "retired"):
            return
        status: Literal["enrolled", "refused", "untried"] = (
            fate if fate in ("refused", "untried") else "enrolled"
        )
        if status == "enrolled" and version and version.hash != outcome.hash:
            return  # It was logged before a version that was submitted by hand overtook it.
        attempt = Attempt(
            *(self._game, candidate.name, candidate.owner, candidate.entry, outcome.hash, status),
            reason=storable(outcome.reason),
            version_id=version.id if version and status == "enrolled" else None,
            match=outcome.match,
            layout=self._layout,
            order=candidate.sent.serial,
            submitted=candidate.submitted,
            late=candidate.late,
        )
        if attempt not in self._log[candidate.key]:
            self._home.store.entrants.log(attempt)

    def _absent(self, candidate: Candidate, current: Version | None) -> Outcome:
        earlier = candidate.earlier
        if earlier and earlier.status != "missing" and earlier.folder != self._place:
            fate: Fate = "kept" if earlier.status == "enrolled" else earlier.status
            if current or fate != "kept":
                return Outcome(candidate, fate, current, earlier.reason, earlier.hash)
        if current:
            candidate.notes.append(_GONE)
            return Outcome(candidate, "kept", current)
        return Outcome(candidate, "missing", None)

    def _outcome(
        self, candidate: Candidate, entry: Entry, verdict: Accepted | ArenaError
    ) -> Outcome:
        digest, home = entry.snapshot.hash, self._home
        if entry.choice:
            candidate.notes.append(entry.start)
        candidate.notes += [*entry.remarks, *remarks_on(entry.snapshot, self._game, ())]
        if isinstance(verdict, ArenaError):
            reason, match = str(verdict), None
            if isinstance(verdict, FailedTryout):
                same = [each.match for each in self._log[candidate.key] if each.hash == digest]
                match, causes = keep_refusal(
                    home.store.matches,
                    home.snapshots,
                    self._table,
                    entry,
                    verdict.tryout,
                    earlier=next(filter(None, reversed(same)), None),
                )
                reason = "\n".join([f"Its try-out failed: {reason}", *causes])
                candidate.notes.append(f"`arena replay {match}` shows its try-out.")
            current = self._current(candidate)
            return Outcome(candidate, _blame(verdict), current, reason, digest, match)
        assert verdict.tryout
        self._similarity.note_try_out(verdict.version, verdict.tryout.result)
        return Outcome(candidate, verdict.change, verdict.version, hash=digest)

    def _withdrawn(self) -> Iterator[Outcome]:
        """Bots that came from this folder, and are now neither in it nor on the roster."""
        named = {candidate.key for candidate in self.candidates}
        for upload in self._earlier:
            key = name_key(upload.name)
            enrolment = self._enrolled.get(key) if upload.version_id else None
            if enrolment and upload.folder == self._place and key not in named:
                named.add(key)
                bot, notes = enrolment.version, [] if enrolment.retired else [_GONE]
                candidate = Candidate(bot.name, [], None, bot.owner, bot.alias, notes=notes)
                yield Outcome(candidate, "retired" if enrolment.retired else "kept", bot)

    def _remember(self, outcomes: Sequence[Outcome]) -> None:
        """This import's word replaces that of earlier ones on the same folder, name or owner."""
        fresh = {
            (each.candidate.key, each.candidate.owner): self._upload(each) for each in outcomes
        }
        names = {key for key, _ in fresh if key}
        owners = {name_key(each.owner or "") for each in self.candidates if each.row}
        settled = {each.owner for each in self.candidates if each.private} | set(self._dropped)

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

    def _upload(self, outcome: Outcome) -> Upload:
        candidate, earlier, fate = outcome.candidate, outcome.candidate.earlier, outcome.fate
        upload = Upload(
            name=candidate.name,
            folder=self._place,
            owner=candidate.owner,
            alias=candidate.alias,
            status=fate if fate in ("refused", "missing", "untried") else "enrolled",
            reason=outcome.reason.encode(errors="replace").decode(),
            hash=outcome.hash,
            version_id=outcome.version.id if outcome.version else None,
        )
        if earlier and candidate.sent and fate == "kept":
            return replace(earlier, owner=candidate.owner, alias=candidate.alias)
        if earlier and candidate.sent is None and fate != "missing":
            return replace(upload, folder=earlier.folder, hash=earlier.hash)
        return upload
