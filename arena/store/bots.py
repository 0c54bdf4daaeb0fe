"""Bots, their versions, and which version is current in each game."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from sqlmodel import Session, col, delete, insert, select, update

from arena.errors import InvalidInput, NotFound
from arena.model.language_models import Uses, differ
from arena.model.names import name_key
from arena.model.snapshot import Start
from arena.model.versions import Change, Enrolment, Submission, Timing, Upload, Version
from arena.store.answers import dump_uses, load_uses
from arena.store.database import Database, canonical
from arena.store.schema import AttemptRow, BotRow, EnrolmentRow, StartRow, UploadRow, VersionRow
from arena_protocol.options import suggestion

_VERSIONS = "version JOIN bot ON bot.id = version.bot_id"
_VERSION = (
    "version.id, name, number, hash, params, message, created, owner, alias, sample, "
    "disqualified, software, models"
)


def _version(row: Sequence[Any]) -> Version:
    """Without the ORM, since a live contest reads thousands of them for each ranking."""
    id, name, number, digest, params, message, created, owner, alias, sample, why, *rest = row
    facts = id, name, number, digest, _loaded(params), message, created, owner, alias
    return Version(*facts, bool(sample), why, _loaded(rest[0]), load_uses(rest[1]))


def _loaded(text: str | None) -> Any:
    return json.loads(text) if text and text != "{}" else {}


def _find_bot(session: Session, name: str) -> BotRow | None:
    # A name from the command line may hold bytes that are not text.
    key = name_key(name).encode(errors="replace").decode()
    return session.exec(select(BotRow).where(BotRow.key == key)).first()


def _require_bot(session: Session, name: str) -> BotRow:
    bot = _find_bot(session, name)
    if bot is None:
        bots = session.exec(select(BotRow)).all()
        behind = [each.name for each in bots if name_key(each.alias or "") == name_key(name)]
        if name and behind:
            raise NotFound(f"{name} is an alias. The bot's name is {behind[0]}.")
        hint = suggestion(name, [each.name for each in bots]) or " `arena bots` lists them."
        raise NotFound(f"There is no bot named {name!r}.{hint}")
    return bot


def _check_claim(bot: BotRow | None, submission: Submission) -> None:
    if bot is None:
        return
    advice = "Choose another name with --name, or take this one over with --replace."
    if bot.sample and not submission.sample:
        raise InvalidInput(f"{bot.name} is the name of a sample bot. {advice}")
    if bot.owner and name_key(bot.owner) != name_key(submission.owner or ""):
        raise InvalidInput(
            f"{bot.name} belongs to {bot.owner}. If that is you, pass --owner. {advice}"
        )


def _check_public_name(session: Session, submission: Submission) -> None:
    """For a new bot: no two may go by one name in public."""
    wanted = submission.alias or submission.name
    for bot in session.exec(select(BotRow).where(col(BotRow.alias).is_not(None))):
        if name_key(bot.alias or "") == name_key(wanted):
            raise InvalidInput(
                f"{wanted} is another bot's public alias. Choose a name with --name."
            )


class Bots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self, name: str | None = None) -> list[Version]:
        """Every version of one bot, or of all, oldest first."""
        if name is None:
            return self._versions("1")
        with self._database.session() as session:
            return self._versions(f"bot_id = {_require_bot(session, name).id}")

    def versions_by_id(self, ids: Iterable[int]) -> list[Version]:
        return self._versions(f"version.id IN ({','.join(map(str, ids))})")

    def _versions(self, condition: str) -> list[Version]:
        query = f"SELECT {_VERSION} FROM {_VERSIONS} WHERE {condition} ORDER BY version.id"
        return list(map(_version, self._database.rows(query)))

    def _stored(self, session: Session, row: VersionRow) -> Version:
        session.flush()
        return self._versions(f"version.id = {row.id}")[0]

    def enrolments(self, game: str | None = None) -> list[Enrolment]:
        """In order of name, retired and disqualified bots included."""
        rows = self._database.rows(
            f"SELECT game, retired, move_ms, start_ms, {_VERSION} FROM {_VERSIONS} JOIN enrolment "
            "ON version.id = version_id WHERE game = coalesce(?, game) ORDER BY key, game",
            game,
        )
        return [
            Enrolment(
                *(_version(version), own_game, bool(retired)),
                None if move_ms is None else Timing(move_ms, start_ms or 0.0),
            )
            for own_game, retired, move_ms, start_ms, *version in rows
        ]

    def resolve(self, reference: str, game: str | None = None) -> Version:
        """`name@2`, or `name` for its current version in a game; without one, in any game."""
        name, at, number = reference.partition("@")
        with self._database.frozen():  # A new version must not come between the two.
            versions, enrolments = self.versions(name), [] if at else self.enrolments()
        if at:
            for version in versions:
                if str(version.number) == number:
                    return version
            raise NotFound(
                f"{versions[0].name} has no version {number!r}; its latest is {len(versions)}."
            )
        entries = [entry for entry in enrolments if entry.version in versions]
        matching = [entry.version for entry in entries if game in (None, entry.game)]
        if not matching:
            raise NotFound(
                f"{versions[0].name} plays {entries[0].game}, not {game}. "
                f"Pass --game {entries[0].game}, or submit it with --game {game}."
            )
        return max(matching, key=lambda version: version.number)

    def check_claim(self, submission: Submission) -> None:
        """Refuse if the name is a sample's or another owner's."""
        with self._database.session() as session:
            _check_claim(_find_bot(session, submission.name), submission)

    def enrol(self, submission: Submission, *, replace: bool = False) -> tuple[Version, Change]:
        with self._database.session(write=True) as session:
            bot = _find_bot(session, submission.name)
            if not replace:
                _check_claim(bot, submission)
            if bot is None:
                _check_public_name(session, submission)
            bot = bot or BotRow(name=submission.name, key=name_key(submission.name))
            same_owner = name_key(bot.owner or "") in ("", name_key(submission.owner or ""))
            bot.alias = submission.alias or (bot.alias if same_owner else None)
            bot.owner, bot.sample = submission.owner, submission.sample
            session.add(bot)
            session.flush()
            version, change = self._keep_version(session, bot, submission)
            if submission.software is not None:
                version.software = canonical(submission.software)
            enrolment = session.get(EnrolmentRow, (bot.id, submission.game))
            if enrolment is None:
                change = "new"
                enrolment = EnrolmentRow(bot_id=bot.id, game=submission.game, version_id=version.id)
            elif enrolment.version_id == version.id and not enrolment.retired:
                change = "unchanged"
            if timing := submission.timing:
                enrolment.move_ms, enrolment.start_ms = timing.move_ms, timing.start_ms
            elif enrolment.version_id != version.id:
                enrolment.move_ms = enrolment.start_ms = None
            enrolment.version_id, enrolment.retired = version.id, False
            session.add(enrolment)
            return self._stored(session, version), change

    def _keep_version(
        self, session: Session, bot: BotRow, submission: Submission
    ) -> tuple[VersionRow, Change]:
        params = canonical(submission.params)
        earlier = session.exec(select(VersionRow).where(VersionRow.bot_id == bot.id)).all()
        for version in sorted(earlier, key=lambda each: -each.number):
            uses = load_uses(version.models)
            is_same = (version.hash, version.params) == (submission.hash, params)
            if is_same and not differ(uses, submission.models):
                version.message = version.message or submission.message
                version.models = dump_uses(uses | submission.models)
                return version, "restored"
        version = VersionRow(
            bot_id=bot.id,
            number=len(earlier) + 1,
            hash=submission.hash,
            params=params,
            message=submission.message,
            created=time.time(),
            models=dump_uses(submission.models),
        )
        session.add(version)
        session.flush()
        return version, "updated"

    def follow_models(self, now: Uses) -> list[Version]:
        """Each bot whose model has changed gets a version for the new one. Returns those."""
        if not any(differ(each.version.models, now) for each in self.enrolments()):
            return []
        with self._database.session(write=True) as session:
            stale = {x.version.id: x.version for x in self.enrolments()}
            return [self._follow(session, x, now) for x in stale.values() if differ(x.models, now)]

    def _follow(self, session: Session, old: Version, now: Uses) -> Version:
        uses = {
            name: replace(use, edition=now.get(name, use).edition)
            for name, use in old.models.items()
            if name
        }
        # One that asked when there was no model has not said which it wants.
        submission = Submission(old.name, "", old.hash, old.params, old.message, models=uses or now)
        bot = _require_bot(session, old.name)
        new, _ = self._keep_version(session, bot, submission)
        new.software = new.software or canonical(old.software)
        # It is the same upload, handed in at the same time.
        for table in (EnrolmentRow, UploadRow, AttemptRow):
            change = update(table).filter_by(version_id=old.id).values(version_id=new.id)
            session.connection().execute(change)
        return self._stored(session, new)

    def start_of(self, digest: str, *, only_of_a_version: bool = False) -> Start | None:
        """None if it is missing or was altered."""
        query = "SELECT start, seal FROM start WHERE hash = ?"
        if only_of_a_version:
            query += " AND EXISTS (SELECT 1 FROM version WHERE version.hash = start.hash)"
        for text, seal in self._database.rows(query, digest):
            if seal == Start.seal(digest, text):
                return Start.from_json(text)
        return None

    def keep_start(self, digest: str, start: Start) -> None:
        text = start.to_json()
        with self._database.session(write=True) as session:
            session.merge(StartRow(hash=digest, start=text, seal=Start.seal(digest, text)))

    def trimmed_snapshots(self) -> set[str]:
        return {digest for (digest,) in self._database.rows("SELECT hash FROM start WHERE trimmed")}

    def retire(self, name: str, game: str | None = None) -> None:
        with self._database.session(write=True) as session:
            bot = _require_bot(session, name)
            for row in session.exec(select(EnrolmentRow).where(EnrolmentRow.bot_id == bot.id)):
                row.retired = row.retired or game in (None, row.game)

    def set_disqualified(self, name: str, reason: str | None) -> None:
        """A reason disqualifies the bot, and None reinstates it."""
        with self._database.session(write=True) as session:
            _require_bot(session, name).disqualified = reason

    def relabel(self, labels: Mapping[str, tuple[str | None, str | None]]) -> None:
        """Give bots an owner and an alias, all at once, so that two may swap."""
        with self._database.session(write=True) as session:
            for name, (owner, alias) in labels.items():
                bot = _require_bot(session, name)
                bot.owner, bot.alias = owner, alias

    def uploads(self, game: str) -> list[Upload]:
        # Here and below, no object is made for a row: each live upload goes through them all.
        columns = (getattr(UploadRow, each.name) for each in fields(Upload))
        query = select(*columns).where(UploadRow.game == game).order_by(col(UploadRow.number))
        with self._database.session() as session:
            return [Upload(*row) for row in session.exec(query)]

    def imported_games(self) -> list[str]:
        return [game for (game,) in self._database.rows("SELECT DISTINCT game FROM upload")]

    def set_uploads(self, game: str, uploads: Iterable[Upload]) -> None:
        with self._database.session(write=True) as session:
            session.connection().execute(delete(UploadRow).filter_by(game=game))
            if rows := [dict(vars(each), game=game, number=n) for n, each in enumerate(uploads)]:
                session.connection().execute(insert(UploadRow), rows)
