"""Enrols a folder of uploads. Only those that are being tried out are held at any moment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from arena.bots.intake.reading import read_entry
from arena.bots.tryout import Tryout, guest
from arena.contest.fingerprint import code_fingerprint
from arena.contest.listing import Candidate, list_candidates
from arena.contest.roster import RosterRow
from arena.contest.similarity import Lead, Similarity
from arena.errors import (
    ArenaError,
    BotRejected,
    HostFailure,
)
from arena.home import Home
from arena.model.match import Block, MatchResult
from arena.model.names import name_key
from arena.model.versions import Change, Submission, Upload, Version
from arena.runners.runner import ATTEMPTS, Runner, play_blocks
from arena.store.snapshots import SnapshotStore
from arena_leaderboard.text import printable

Fate = Change | Literal["refused", "retired", "missing", "kept"]
"""`kept` is a bot that stays enrolled, though the folder has no upload for it."""

_GONE = "It is not in the folder, but stays enrolled. `arena retire` takes it out."


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    fate: Fate
    version: Version | None
    """What now stands under its name."""
    reason: str = ""
    hash: str | None = None


class Import:
    def __init__(
        self,
        home: Home,
        folder: Path,
        paths: Sequence[Path],
        rows: Sequence[RosterRow],
        reference: Sequence[str],
        similarity: Similarity,
    ) -> None:
        """`reference` is as the settings have it: names, with or without a version."""
        self._home, self._bots, self._similarity = home, home.store.bots, similarity
        self._folder, self._place = folder, printable(str(folder.resolve()))
        self._rows, self._game = rows, similarity.config.game_name
        self._unpinned = {name_key(name) for name in reference if "@" not in name}
        self._earlier = self._bots.uploads(self._game)
        self._enrolled = {
            name_key(each.version.name): each for each in self._bots.enrolments(self._game)
        }
        self.candidates = list_candidates(
            folder,
            paths,
            rows,
            self._bots.versions(),
            self._earlier,
            [name.partition("@")[0] for name in reference],
        )
        self._outcomes: dict[int, Outcome] = {}
        self._staged: dict[int, TemporaryDirectory[str]] = {}
        self._fingerprints: dict[str, str] = {}

    def run(self, runner: Runner, on_progress: Callable[[int], None]) -> list[Outcome]:
        """`on_progress` hears how many candidates have been dealt with."""
        self._relabel()
        try:
            for block, result in play_blocks(runner, self._blocks(on_progress)):
                with self._staged.pop(block.number) as staging:
                    self._outcomes[block.number] = self._judge(
                        block, result, SnapshotStore(Path(staging))
                    )
                on_progress(len(self._outcomes))
        finally:
            for staged in self._staged.values():
                staged.cleanup()
        outcomes = [self._outcomes[index] for index in range(len(self.candidates))]
        outcomes += self._withdrawn()
        self._remember(outcomes)
        return outcomes

    def leads(self, runner: Runner) -> list[Lead]:
        """Among all bots of the game, and for identical code, the refused uploads too."""
        refused = {
            each.candidate.name: self._fingerprints[each.hash]
            for each in self._outcomes.values()
            if each.fate == "refused" and each.hash and each.version is None
        }
        enrolments = self._bots.enrolments(self._game)
        versions = [each.version for each in enrolments if each.version.sample or not each.retired]
        return self._similarity.leads(runner, versions, refused, self._fingerprints)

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

    def _blocks(self, on_progress: Callable[[int], None]) -> Iterator[Block]:
        for index, candidate in enumerate(self.candidates):
            found = self._examine(index, candidate)
            if isinstance(found, Block):
                yield found
            else:
                self._outcomes[index] = found
                on_progress(len(self._outcomes))

    def _current(self, candidate: Candidate) -> Version | None:
        enrolment = self._enrolled.get(candidate.key) if candidate.bot else None
        return enrolment.version if enrolment else None

    def _examine(self, index: int, candidate: Candidate) -> Outcome | Block:
        """The candidate's outcome, or the try-out that will decide it."""
        current, earlier = self._current(candidate), candidate.earlier
        if current and self._enrolled[candidate.key].retired:
            return Outcome(candidate, "retired", current)
        if candidate.path is None:
            return self._absent(candidate, current)
        if candidate.problem:
            return Outcome(candidate, "refused", current, candidate.problem)
        digest = None
        try:
            entry = read_entry(candidate.path, skip=[self._home.path], within=self._folder)
            digest = entry.snapshot.hash
            self._fingerprints[digest] = code_fingerprint(entry.snapshot)
            # An upload that was taken before must not displace a later `arena submit`.
            taken = earlier.hash if earlier and earlier.status == "enrolled" else None
            if current and digest in (current.hash, taken):
                if digest == current.hash:
                    self._home.snapshots.keep(entry.snapshot, durably=True)  # Mends a damaged copy.
                return Outcome(candidate, "unchanged", current, hash=digest)
            if current and candidate.key in self._unpinned:
                raise BotRejected(
                    f"{current.name} is a reference bot, and a new version would move everyone's "
                    f'score. To take this upload, write "{current.label}" under [reference].'
                )
            self._staged[index] = staging = TemporaryDirectory(prefix="arena-upload-")
            contender = guest(SnapshotStore(Path(staging.name)), candidate.name, entry.snapshot)
        except ArenaError as refusal:
            reason = str(refusal)
        except OSError as error:
            reason = f"This machine could not unpack it: {error.strerror or error}."
        else:
            return self._similarity.try_out(index, contender)
        if staged := self._staged.pop(index, None):
            staged.cleanup()
        return Outcome(candidate, "refused", current, reason, digest)

    def _absent(self, candidate: Candidate, current: Version | None) -> Outcome:
        earlier = candidate.earlier
        if earlier and earlier.status != "missing" and earlier.folder != self._place:
            fate: Fate = "refused" if earlier.status == "refused" else "kept"
            if current or fate == "refused":
                return Outcome(candidate, fate, current, earlier.reason, earlier.hash)
        if current:
            candidate.notes.append(_GONE)
            return Outcome(candidate, "kept", current)
        return Outcome(candidate, "missing", None)

    def _judge(
        self, block: Block, result: list[MatchResult] | HostFailure, snapshots: SnapshotStore
    ) -> Outcome:
        candidate = self.candidates[block.number]
        current, digest = self._current(candidate), block.specs[0].seats[0].player["hash"]
        if isinstance(result, HostFailure):
            reason = (
                f"This machine failed {ATTEMPTS} times to try it out ({result}), which is not "
                "the entry's fault. Import the folder again."
            )
            return Outcome(candidate, "refused", current, reason, digest)
        tryout = Tryout(result[0])
        if failure := tryout.failure:
            return Outcome(candidate, "refused", current, f"Its try-out failed: {failure}", digest)
        self._home.snapshots.keep(snapshots.fetch(digest, candidate.name), durably=True)
        submission = Submission(candidate.name, self._game, digest, {}, timing=tryout.timing)
        submission = replace(submission, owner=candidate.owner, alias=candidate.alias)
        try:
            version, change = self._bots.enrol(submission)
        except ArenaError as refusal:  # Someone may have submitted under this name meanwhile.
            return Outcome(candidate, "refused", current, str(refusal), digest)
        self._similarity.note_try_out(version, result)
        return Outcome(candidate, change, version, hash=digest)

    def _withdrawn(self) -> Iterator[Outcome]:
        """Bots that came from this folder, and are now neither in it nor on the roster."""
        named = {candidate.key for candidate in self.candidates}
        for upload in self._earlier:
            key = name_key(upload.name)
            enrolment = self._enrolled.get(key) if upload.version_id else None
            if enrolment and upload.folder == self._place and key not in named:
                named.add(key)
                bot, notes = enrolment.version, [] if enrolment.retired else [_GONE]
                candidate = Candidate(bot.name, None, None, bot.owner, bot.alias, notes=notes)
                yield Outcome(candidate, "retired" if enrolment.retired else "kept", bot)

    def _remember(self, outcomes: Sequence[Outcome]) -> None:
        """This import's word replaces that of earlier ones on the same folder, name or owner."""
        fresh = {
            (each.candidate.key, each.candidate.owner): self._upload(each) for each in outcomes
        }
        names = {key for key, _ in fresh if key}
        owners = {name_key(row.owner) for row in self._rows}

        def still_holds(upload: Upload) -> bool:
            if name_key(upload.name) in names:
                return False
            if upload.status != "missing":
                return upload.folder != self._place or bool(upload.owner and not self._rows)
            here = upload.folder == self._place or name_key(upload.owner or "") in owners
            return not (self._rows and here)

        uploads = [*filter(still_holds, self._earlier), *fresh.values()]
        if set(uploads) != set(self._earlier):
            self._bots.set_uploads(self._game, uploads)

    def _upload(self, outcome: Outcome) -> Upload:
        candidate, earlier = outcome.candidate, outcome.candidate.earlier
        upload = Upload(
            name=candidate.name,
            folder=self._place,
            owner=candidate.owner,
            alias=candidate.alias,
            status=outcome.fate if outcome.fate in ("refused", "missing") else "enrolled",
            reason=outcome.reason.encode(errors="replace").decode(),
            hash=outcome.hash,
            version_id=outcome.version.id if outcome.version else None,
        )
        if earlier and candidate.path is None and outcome.fate != "missing":
            return replace(upload, folder=earlier.folder, hash=earlier.hash)
        return upload
