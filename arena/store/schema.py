"""The tables. Any change here needs a step in migrations.py."""

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel


class BotRow(SQLModel, table=True):
    __tablename__ = "bot"

    id: int = Field(default=None, primary_key=True)
    name: str
    key: str = Field(unique=True)
    """The name, whatever its case or Unicode form."""
    owner: str | None = None
    alias: str | None = None
    sample: bool = False
    disqualified: str | None = None
    """The reason, if it is."""


class VersionRow(SQLModel, table=True):
    __tablename__ = "version"
    __table_args__ = (UniqueConstraint("bot_id", "number"),)

    id: int = Field(default=None, primary_key=True)
    bot_id: int = Field(foreign_key="bot.id")
    number: int
    hash: str
    params: str
    message: str
    created: float
    software: str | None = None
    """What its latest try-out had."""
    models: str | None = None
    """The language models that it has asked."""


class AnswerRow(SQLModel, table=True):
    """A model's reply, stored as it comes, so that a match played again does not pay again."""

    __tablename__ = "answer"

    key: bytes = Field(primary_key=True)
    reply: str


class OpeningRow(SQLModel, table=True):
    """The actions and faults of a match, up to a call to a model that failed."""

    __tablename__ = "opening"

    match_id: str = Field(primary_key=True)
    play: str


class SpendingRow(SQLModel, table=True):
    """In a live contest: by each entrant, and by each run of the server."""

    __tablename__ = "spending"

    purse: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    calls: int
    cost: float


class StartRow(SQLModel, table=True):
    """How a snapshot starts: a version's, or that of a refused try-out."""

    __tablename__ = "start"

    hash: str = Field(primary_key=True)
    start: str
    seal: str
    trimmed: bool | None = None
    """True if it is from before uploads were stored whole."""


class EnrolmentRow(SQLModel, table=True):
    """A bot's current version in one game."""

    __tablename__ = "enrolment"

    bot_id: int = Field(foreign_key="bot.id", primary_key=True)
    game: str = Field(primary_key=True)
    version_id: int = Field(foreign_key="version.id")
    retired: bool = False
    move_ms: float | None = None
    """From its try-out, as is `start_ms`."""
    start_ms: float | None = None


class UploadRow(SQLModel, table=True):
    """What became of an entry at its last import, so that a report can give everyone a row."""

    __tablename__ = "upload"

    game: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    name: str
    folder: str
    owner: str | None
    alias: str | None
    status: str
    reason: str
    hash: str | None
    version_id: int | None = Field(foreign_key="version.id")


class PersonRow(SQLModel, table=True):
    __tablename__ = "person"

    number: int = Field(primary_key=True)
    name: str
    ids: str
    team: str
    columns: str
    on_roster: bool
    deadline: float | None = None
    replaces: float | None = None
    by_name: str | None = None


class EntrantRow(SQLModel, table=True):
    """An owner with no row here is one person, of whom only that name is known."""

    __tablename__ = "entrant"

    key: str = Field(primary_key=True)
    """The owner, whatever its case or Unicode form."""
    owner: str
    name: str
    alias: str | None
    members: str
    """Their numbers, in order."""


class SourceRow(SQLModel, table=True):
    """Which bot an entry's uploads go to. A bot's name may be cut or tidied, but a key never is."""

    __tablename__ = "source"

    key: str = Field(primary_key=True)
    bot: str


class AttemptRow(SQLModel, table=True):
    __tablename__ = "attempt"

    id: int = Field(default=None, primary_key=True)
    game: str
    bot: str = Field(index=True)
    owner: str | None
    entry: str
    hash: str | None
    status: str
    reason: str
    version_id: int | None = Field(foreign_key="version.id")
    match: str | None
    layout: str
    order: int | None
    submitted: float | None
    late: bool
    created: float
    warnings: str | None = None
    imports: str | None = None


class LadderRow(SQLModel, table=True):
    __tablename__ = "ladder"
    __table_args__ = (UniqueConstraint("game", "rules_version", "options", "limits"),)

    id: int = Field(default=None, primary_key=True)
    game: str
    rules_version: int
    options: str
    limits: str
    objective: str | None = None
    """For when the game is not there to ask. None stands for places."""


class TournamentRow(SQLModel, table=True):
    __tablename__ = "tournament"

    id: int = Field(default=None, primary_key=True)
    ladder_id: int = Field(foreign_key="ladder.id")
    seed: str
    seed_chosen: bool
    seed_hash: str
    plan: str
    created: float
    played: float
    """When it last stored a block."""
    seconds: float = 0.0
    digest: str | None = None
    """A hash of all its results, set when it is over."""


class ParticipantRow(SQLModel, table=True):
    """Written once, as its tournament begins. The fields are those of `Participant`."""

    __tablename__ = "participant"

    tournament_id: int = Field(foreign_key="tournament.id", primary_key=True)
    number: int = Field(primary_key=True)
    name: str
    owner: str | None
    alias: str | None
    members: str
    status: str
    version_id: int | None = Field(foreign_key="version.id")
    hash: str | None
    reason: str
    sample: bool
    retired: bool
    submitted: float | None
    deadline: float | None
    late: bool
    late_left_out: bool


class BlockRow(SQLModel, table=True):
    __tablename__ = "block"
    __table_args__ = ({"sqlite_with_rowid": False},)

    tournament_id: int = Field(foreign_key="tournament.id", primary_key=True)
    number: int = Field(primary_key=True)
    batch: int
    versions: str
    size: int
    """Its matches. 0 if it was skipped, since they would have been copies."""
    rated: bool
    done: bool = False


class IncidentRow(SQLModel, table=True):
    """A failure of the host."""

    __tablename__ = "incident"

    id: int = Field(default=None, primary_key=True)
    tournament_id: int = Field(foreign_key="tournament.id")
    block: int
    message: str
    created: float


class MatchRow(SQLModel, table=True):
    __tablename__ = "match"

    position: int = Field(primary_key=True)
    """Its serial number: see `serial_of`."""
    id: str = Field(index=True)
    ladder_id: int = Field(foreign_key="ladder.id")
    tournament_id: int | None = Field(foreign_key="tournament.id")
    rated: bool
    seal: bytes
    seed: str | None = None
    """Only for a match outside any tournament, as is `created`."""
    created: float | None = None
    line: int | None = None
    """See `line_of`. None, as is `moves`, if its record was damaged before this was kept."""
    moves: int | None = None


class ResultRow(SQLModel, table=True):
    __tablename__ = "result"
    __table_args__ = ({"sqlite_with_rowid": False},)

    position: int = Field(foreign_key="match.position", primary_key=True)
    seat: int = Field(primary_key=True)
    version_id: int | None = Field(foreign_key="version.id")
    guest: str | None
    """The name of a person, or of a bot that is not enrolled."""
    rank: int
    fault: str | None
    score: float | None = None
    """The one that counts. None if an old record was damaged, or a fault's game was missing."""


class UsageRow(SQLModel, table=True):
    """Of a seat that asked a model. Apart from `result`, so that other homes pay nothing for it."""

    __tablename__ = "usage"

    position: int = Field(foreign_key="match.position", primary_key=True)
    seat: int = Field(primary_key=True)
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class RecordRow(SQLModel, table=True):
    """Apart from `match`, so that a scan of the matches reads no records."""

    __tablename__ = "record"

    position: int = Field(foreign_key="match.position", primary_key=True)
    packed: bytes


class InviteRow(SQLModel, table=True):
    """Only hashes, so a copy of the home lets nobody in."""

    __tablename__ = "invite"

    key: str = Field(primary_key=True)
    """The entrant's key. Empty for the organiser."""
    token_hash: str = Field(unique=True)
    cookie_hash: str = Field(unique=True)


class TicketRow(SQLModel, table=True):
    """An upload to the live contest, from its arrival to its verdict."""

    __tablename__ = "ticket"

    id: str = Field(primary_key=True)
    key: str = Field(index=True)
    owner: str
    file: str
    size: int
    received: float
    status: str = Field(index=True)
    tries: int
    version: int | None
    hash: str | None
    reason: str | None
    notes: str
    match: str | None
    game: str | None = None
    back_to: int | None = None


class TroubleRow(SQLModel, table=True):
    """A failure of a live contest's host, outside any block."""

    __tablename__ = "trouble"

    message: str = Field(primary_key=True)
    last: float
    times: int


class FinalRow(SQLModel, table=True):
    """The tournament with this seed is a live contest's final. It is stored before that starts."""

    __tablename__ = "final"

    seed: str = Field(primary_key=True)
    terms: str | None = None
    choice: str | None = None


class ChallengeRow(SQLModel, table=True):
    """See `Challenge`."""

    __tablename__ = "challenge"

    id: str = Field(primary_key=True)
    key: str = Field(index=True)
    received: float
    file: str | None
    size: int
    live: int | None
    old: int
    opponents: str
    status: str = Field(index=True)
    tries: int
    seconds: float
    share: float
    result: str | None
    reason: str | None
    notes: str


class ChallengeMatchRow(SQLModel, table=True):
    __tablename__ = "challenge_match"

    match: str = Field(primary_key=True)
    challenge: str = Field(foreign_key="challenge.id", index=True)
    kind: str
    side: str
    seat: int
    rank: int
    fault: str | None
    packed: bytes
