"""arena.toml: a model for each section, and the parsers that it shares with the flags."""

import json
import math
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime, tzinfo
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StrictBool,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from arena.errors import InvalidInput
from arena.model.addresses import is_private
from arena.model.history import MAX_MATCHES, MAX_REPEATS
from arena.model.language_models import Model
from arena.model.marking import Amount, Bonus, MarkingRule, Point, figure
from arena.model.match import RULES_VERSION, MatchConfig
from arena.model.snapshot import MAX_ARCHIVE_BYTES, MEGABYTE
from arena.model.zones import read_zone, split_zone, zone_names
from arena.text_files import MAX_TOML_BYTES
from arena.toml_tables import Table, unknown_key
from arena_protocol.games import DEFAULT_GAME, Game, GameUnavailable, load_game
from arena_protocol.options import LIMITS, Option, OptionError, resolve, resolve_limits, suggestion

SETTINGS_NAME = "arena.toml"
MAX_MARK = 1_000_000

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_RULES = Option(RULES_VERSION, 1, between=(1, 2**31))
_GROUPS = ("id", "name", "file", "attempt", "time", "late")
_WORD = BeforeValidator(lambda given: str(given).strip().casefold())


class _Section(Table):
    @classmethod
    def advice_on_unknown(cls, key: str) -> str:
        return _advice(key, cls.known_keys())


def _into(value: type, table: type[Table]) -> PlainValidator:
    """Checks a table, and keeps it as a plain value with the same attributes."""
    return PlainValidator(lambda given: value(**dict(table.model_validate(given))))


def _whole(most: int, least: int = 1) -> PlainValidator:
    """As for a game's options. Pydantic's own int would take `true` for 1."""

    def parse(given: object, info: ValidationInfo) -> object:
        return Option(str(info.field_name), 1, between=(least, most)).parse(given)

    return PlainValidator(parse)


# [schedule]


def parse_seats(given: object) -> tuple[int, ...]:
    """4, "3-7", "3,5" or a list of numbers."""
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    sizes: set[int] = set()
    for part in text.replace("\u2013", "-").split(","):
        found = re.fullmatch(r"\s*([0-9]{1,2})\s*(?:-\s*([0-9]{1,2})\s*)?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise OptionError(f"seats cannot be {given!r}. Give a number or a range, such as 3-7.")
        sizes.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(sorted(sizes))


def parse_time(given: object) -> float:
    """Seconds, from text such as 90s, 45m, 8h or 1h30m."""
    text = re.sub(r"\s", "", str(given).lower())
    part = r"([0-9]+(?:\.[0-9]+)?)(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
    if re.fullmatch(f"(?:{part})+", text):
        seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(part, text))
        if 0 < seconds < math.inf:
            return seconds
    raise OptionError(f"time cannot be {given!r}. Give a length with its unit: 90s, 45m or 8h.")


@dataclass(frozen=True)
class Schedule:
    """How much to play. None leaves the choice to the arena."""

    seats: tuple[int, ...] | None = None
    repeats: int | None = None
    time: float | None = None
    matches: int | None = None
    until_settled: bool = False


class _Schedule(_Section):
    seats: Annotated[tuple[int, ...] | None, PlainValidator(parse_seats)] = None
    repeats: Annotated[int | None, _whole(MAX_REPEATS)] = None
    time: Annotated[float | None, PlainValidator(parse_time)] = None
    matches: Annotated[int | None, _whole(MAX_MATCHES)] = None
    until_settled: StrictBool = False


class _Reference(_Section):
    bots: tuple[str, ...] = ()
    blocks: Annotated[int, _whole(MAX_REPEATS)] = 25

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set == {"blocks"}:
            raise ValueError('names no bots. Add a line such as bots = ["miser"].')
        return self


# [entries]


def _deadline(given: object) -> datetime:
    text, zone = split_zone(str(given).strip()[:100])
    try:
        if ":" in text:  # A date alone could mean its first moment or its last.
            time = datetime.fromisoformat(text)
            return time.replace(tzinfo=zone or time.tzinfo)
    except ValueError:
        pass
    raise ValueError(
        f"deadline cannot be {str(given)!r}. Give a date and a time: 2026-10-05 23:59:59."
    )


def _timezone(given: object) -> tzinfo:
    if zone := read_zone(str(given)):
        return zone
    places = [
        name for name in zone_names().values() if "GMT" not in name
    ]  # Their sign is reversed.
    raise ValueError(
        f'timezone cannot be {given!r}. Give one such as "Europe/Berlin", "UTC+5:30" or "AoE".'
        + suggestion(str(given), places)
    )


def _pattern(given: object) -> re.Pattern[str]:
    try:
        pattern = re.compile(str(given))
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"pattern is not a regular expression: {error}.") from None
    if "id" not in pattern.groupindex or pattern.groupindex.keys() - set(_GROUPS):
        raise ValueError(
            "pattern needs a group named id, as in '(?P<id>[0-9]+)_(?P<file>.+)'. "
            f"Its other groups may be named {', '.join(_GROUPS[1:])}."
        )
    return pattern


class EntryRules(_Section):
    """How a download is laid out, and what is late."""

    deadline: Annotated[datetime | None, PlainValidator(_deadline)] = None
    timezone: Annotated[tzinfo | None, PlainValidator(_timezone)] = None
    """Of every time that does not state its own."""
    late: Annotated[Literal["count", "exclude"] | None, _WORD] = None
    layout: Annotated[
        Literal["plain", "canvas", "moodle", "blackboard", "brightspace", "gradescope", "classroom"]
        | None,
        _WORD,
    ] = None
    pattern: Annotated[re.Pattern[str] | None, PlainValidator(_pattern)] = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.layout and self.pattern:
            raise ValueError("has both a layout and a pattern. Keep one.")
        if self.deadline:
            self.seconds(self.deadline, "The deadline")
        return self

    def seconds(self, time: datetime, what: str, judged_by: Sequence[float] | None = None) -> float:
        """Since 1970. This machine's own time zone is never assumed.

        As the clocks change, a time has two readings. It is refused, unless they are on the same
        side of each deadline that it is `judged_by`.
        """
        if time.tzinfo is None and self.timezone is None:
            raise OptionError(
                f"{what}, {time}, does not say its time zone. "
                'Add a line such as timezone = "Europe/Berlin" under [entries].'
            )
        one, other = (time.replace(tzinfo=time.tzinfo or self.timezone, fold=x) for x in (0, 1))
        low, high = sorted((one.timestamp(), other.timestamp()))
        if low != high and (judged_by is None or any(low <= x < high for x in judged_by)):
            raise OptionError(
                f"{what} is ambiguous, because the clocks change in that hour. Write it as "
                f"{one} or as {other}."
            )
        return one.timestamp()

    @property
    def closes(self) -> float | None:
        return self.seconds(self.deadline, "The deadline") if self.deadline else None

    def describe(self, seconds: float) -> str:
        """In the contest's time zone, which it names."""
        zone = self.timezone or (self.deadline.tzinfo if self.deadline else None)
        return datetime.fromtimestamp(seconds).astimezone(zone).strftime("%Y-%m-%d %H:%M:%S %Z")


# [marks]


def _amount(given: object, info: ValidationInfo) -> Amount:
    if type(given) in (int, float) and 0 <= float(str(given)) <= MAX_MARK:
        return Amount(Decimal(str(given)))
    found = re.fullmatch(r"\s*([0-9]{1,3}(?:\.[0-9]{1,4})?)\s*%\s*", str(given))
    if found and Decimal(found[1]) <= 100:
        return Amount(Decimal(found[1]), percent=True)
    raise ValueError(
        f"{info.field_name} cannot be {given!r:.60}. Give a number from 0 to {MAX_MARK:,} with no "
        'quotes, or a percentage up to "100%".'
    )


def _top(top: Amount) -> Amount:
    if not top.value or (not top.percent and top.value % 1):
        raise ValueError(f'top cannot be {top}. Give a rank, such as 3, or a share, such as "10%".')
    return top


def _rising(given: tuple[Point, ...], info: ValidationInfo) -> tuple[Point, ...]:
    points = sorted(given, key=lambda point: point.score)
    for low, high in pairwise(points):
        if low.score == high.score:
            raise ValueError(f"{info.field_name} has the score {figure(low.score)} twice.")
        if low.mark > high.mark:
            raise ValueError(
                f"{info.field_name} gives less for a score of {figure(high.score)} than for "
                f"{figure(low.score)}. A higher score must not get a lower mark."
            )
    return tuple(points)


_Mark = Annotated[Decimal, Field(ge=0, le=MAX_MARK)]
_PositiveMark = Annotated[Decimal, Field(ge=Decimal("0.0001"), le=MAX_MARK)]


class _Point(Table):
    score: Annotated[Decimal, Field(ge=-(10**12), le=10**12)]
    mark: _Mark


class _Bonus(Table):
    top: Annotated[Amount, PlainValidator(_amount), AfterValidator(_top)]
    mark: _Mark


_Points = Annotated[
    tuple[Annotated[Point, _into(Point, _Point)], ...], Field(min_length=1), AfterValidator(_rising)
]


class _Marks(_Section):
    bands: _Points = ()
    scale: _Points = ()
    rank_bonus: tuple[Annotated[Bonus, _into(Bonus, _Bonus)], ...] = Field((), min_length=1)
    max: _PositiveMark | None = None
    late_penalty: Annotated[Amount | None, PlainValidator(_amount)] = None
    round_to: _PositiveMark = MarkingRule.round_to
    missing: _Mark | None = None
    refused: _Mark | None = None
    disqualified: _Mark | None = None
    game_units: StrictBool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.bands or self.scale or self.rank_bonus):
            raise ValueError(
                "gives no marks. Add bands, scale or rank_bonus, such as "
                "bands = [{ score = 0.3, mark = 5 }, { score = 0.5, mark = 8 }]."
            )
        if len(self.scale) == 1:
            raise ValueError("scale needs two points or more.")
        for top, count in Counter(bonus.top for bonus in self.rank_bonus).items():
            if count > 1:
                raise ValueError(f"rank_bonus has the top {top} twice.")
        for key in ("missing", "refused", "disqualified"):
            if self.max and (getattr(self, key) or 0) > self.max:
                raise ValueError(f"{key} is over max, which is {figure(self.max)}.")
        return self


def read_marking_rule(toml: str) -> MarkingRule:
    """As `MarkingRule.toml` wrote it."""
    keys = toml.removeprefix("[marks]").encode()
    return MarkingRule(**dict(_Marks.read(keys, "The result's marking rule")))


# [serve]


def check_url(given: object) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url := str(given).strip()):
        raise OptionError(f'url cannot be {given!r}. Write it as "https://arena.example.org".')
    return url.rstrip("/")


_Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_About = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class ServeRules(_Section):
    title: _Title | None = None
    about: _About | None = None
    url: Annotated[str | None, PlainValidator(check_url)] = None
    """Where entrants reach the server."""
    upload_mb: Annotated[int, _whole(MAX_ARCHIVE_BYTES // MEGABYTE)] = 20
    uploads_per_hour: Annotated[int, _whole(3600)] = 20
    pending: Annotated[int, _whole(100)] = 2
    """Of one entrant's uploads, how many may wait for their try-out."""
    storage_mb: Annotated[int, _whole(1_000_000)] = 200
    matches_per_version: Annotated[int, _whole(1_000_000)] = 2000
    """A version with so many is no longer in doubt."""
    challenge_minutes: Annotated[int, _whole(100_000, least=0)] = 60
    """Of CPU time, for one entrant in a day."""


# [models.NAME]

_Price = Annotated[float, Field(ge=0, le=10**6, strict=True)]
_Seconds = Annotated[float, Field(gt=0, le=86_400, strict=True)]
_ANSWER_LIMITS = ("max_tokens", "max_completion_tokens")
# These would go past plain text, or past the count of tokens.
_ARENAS_OWN = (*_ANSWER_LIMITS, "model", "messages", "stream", "n", "tools", "functions", "audio")


def _model_url(given: object) -> str:
    """A refusal does not quote it, as it may hold a password."""
    with suppress(ValueError):
        if (place := urlsplit(url := check_url(given))).hostname and place.port != 0:
            return url.removesuffix("/chat/completions")
    raise ValueError('url must be like "http://127.0.0.1:8080/v1", with no password and no query.')


def _variable(given: object) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(given)):
        raise ValueError(
            'key_env must name a variable in capitals, such as "SMALL_KEY". Keep the key itself '
            "out of this file."
        )
    return str(given)


class _Model(Table):
    url: Annotated[str, PlainValidator(_model_url)]
    model: _Title
    key_env: Annotated[str | None, PlainValidator(_variable)] = None
    insecure: StrictBool = False
    temperature: Annotated[float, Field(ge=0, le=10, strict=True)] | None = None
    max_tokens: Annotated[int, _whole(10**6)] = 1000
    max_completion_tokens: Annotated[int | None, _whole(10**6)] = None
    extra: dict[str, Any] = Field(default_factory=dict)
    seat_calls: Annotated[int, _whole(10_000)] = 500
    seat_tokens: Annotated[int, _whole(10**9)] = 1_000_000
    request_bytes: Annotated[int, _whole(60_000)] = 32_000
    max_calls: Annotated[int, _whole(10**9)] = 5000
    entrant_calls: Annotated[int | None, _whole(10**9)] = None
    input_price: _Price | None = None
    output_price: _Price | None = None
    max_cost: Annotated[float, Field(gt=0, le=10**9, strict=True)] = 10.0
    at_once: Annotated[int, _whole(256)] = 32
    timeout: _Seconds = 120
    patience: _Seconds = 90

    @classmethod
    def advice_on_unknown(cls, key: str) -> str:
        if "key" in key:
            return " Put the key in a variable, and name that in key_env."
        return super().advice_on_unknown(key) or " More fields of a request go in extra = {...}."

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set
        if self.key_env and not (is_private(self.url) or self.insecure):
            raise ValueError(
                "Its url has no TLS, so others on the network could read the key. Use https://, or "
                "add insecure = true."
            )
        prices = {"input_price", "output_price"}
        if given & {*prices, "max_cost"} and not given >= prices:
            raise ValueError("To count cost, give input_price and output_price, a million tokens.")
        if given >= set(_ANSWER_LIMITS):
            raise ValueError("It has both max_tokens and max_completion_tokens. Keep one.")
        for key in self.extra.keys() & _ARENAS_OWN:
            raise ValueError(f"extra cannot hold {key}, which is not for it to change.")
        try:
            json.dumps(self.extra, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("extra can hold only what JSON can: no dates, nan or inf.") from None
        return self

    def plain(self, name: str) -> Model:
        tokens = self.max_completion_tokens or self.max_tokens
        body = self.extra | {_ANSWER_LIMITS[bool(self.max_completion_tokens)]: tokens}
        body |= {} if self.temperature is None else {"temperature": self.temperature}
        prices = None if self.input_price is None else (self.input_price, self.output_price or 0)
        own = {"name": name, "body": body, "answer_tokens": tokens, "prices": prices}
        own["entrant_calls"] = self.entrant_calls or max(1, self.max_calls // 5)
        values: dict[str, Any] = dict(self) | own
        return Model(**{each.name: values[each.name] for each in fields(Model)})


def _model_names(given: dict[str, _Model]) -> dict[str, _Model]:
    for name in given:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}", name):
            raise ValueError(
                f"A model cannot be named {name!r:.60}. Use up to 40 letters, digits, - and _."
            )
    return given


def _model_sections(given: object) -> object:
    if isinstance(given, dict) and not all(isinstance(each, dict) for each in given.values()):
        raise ValueError("Each model needs a section with a name, such as [models.small].")
    return given


# The whole file


def _game_name(given: object) -> str:
    family, colon, member = str(given).partition(":")
    return family.casefold() + colon + member


def _modules(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not all(map(str.isidentifier, name.split("."))):
            raise ValueError(
                f"preload cannot hold {name!r}. Name a module as `import` does, such as "
                '"sklearn.ensemble".'
            )
    return tuple(dict.fromkeys(names))


def _options(given: Mapping[str, object], known: Iterable[Option] = LIMITS) -> dict[str, object]:
    parsers = {option.name: option.parse for option in known}
    for key in given:
        if key not in parsers:
            raise OptionError(unknown_key(key, parsers) + _advice(key, parsers))
    return {key: parsers[key](value) for key, value in given.items()}


class _File(_Section):
    game: Annotated[str, PlainValidator(_game_name)] = DEFAULT_GAME
    python: str | None = None
    preload: Annotated[tuple[str, ...], AfterValidator(_modules)] = ()
    samples: StrictBool = True
    options: dict[str, object] = Field(default_factory=dict)
    limits: Annotated[dict[str, object], AfterValidator(_options)] = Field(default_factory=dict)
    schedule: Annotated[Schedule, _into(Schedule, _Schedule)] = Schedule()
    entries: EntryRules = EntryRules.model_construct()
    reference_section: _Reference = Field(default=_Reference.model_construct(), alias="reference")
    marks: Annotated[MarkingRule | None, _into(MarkingRule, _Marks)] = None
    serve: ServeRules = ServeRules.model_construct()
    models_section: Annotated[
        dict[str, _Model], BeforeValidator(_model_sections), AfterValidator(_model_names)
    ] = Field(default_factory=dict, alias="models")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.marks and self.marks.uses_score and not self.reference_section.bots:
            raise ValueError(
                '[marks] needs reference scores. Add [reference], with bots = ["miser"].'
            )
        return self


class Settings(_File):
    """A file's settings, and where that is."""

    path: Path | None = None

    @property
    def models(self) -> dict[str, Model]:
        return {name: each.plain(name) for name, each in self.models_section.items()}

    @property
    def reference(self) -> tuple[str, ...]:
        return self.reference_section.bots

    @property
    def reference_blocks(self) -> int:
        return self.reference_section.blocks

    def config(
        self,
        game: str | None = None,
        rounds: int | None = None,
        options: Mapping[str, object] | None = None,
    ) -> MatchConfig:
        """The file's match config with the flags on top. Its options are for its own game alone."""
        name = load_game(game or self.game).name
        given = {**(self.options if name == self.game else {}), **self.limits}
        chosen = _rules(name, {**given, **(options or {})})
        known = (*chosen.options, _RULES, *LIMITS)
        if rounds is not None and any(option.name == "rounds" for option in known):
            given["rounds"] = rounds
        elif rounds not in (None, 1):
            names = ", ".join(option.name for option in chosen.options)
            rest = f"Its options are {names}." if names else "Leave out --rounds."
            raise OptionError(f"A {chosen.title} match has one round. {rest}")
        values = resolve(known, {**given, **(options or {})})
        limits = resolve_limits({limit.name: values.pop(limit.name) for limit in LIMITS})
        del values[RULES_VERSION]
        return MatchConfig(chosen.name, values, limits, chosen.rules_version)

    def interpreter(self) -> str | None:
        """The bots' Python, if the file names one: a program, or an environment's folder."""
        if self.python is None or self.path is None:
            return None
        path = self.path.parent / os.path.expanduser(self.python)
        found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
        # Only such names are sought on PATH: a missing folder `env` must not become /usr/bin/env.
        if not path.exists() and re.fullmatch(r"(python|pypy)[\w.]*", self.python):
            found = shutil.which(self.python)
        if found is None:
            raise InvalidInput(
                f"{self.path}: python = {self.python!r} is no Python or environment."
            )
        return str(Path(found).absolute())


def _rules(game: str, options: Mapping[str, object]) -> Game:
    """The version that the options name, or else the newest."""
    named = RULES_VERSION in options
    return load_game(game, int(_RULES.parse(options[RULES_VERSION])) if named else None)


def _advice(key: str, allowed: Collection[str]) -> str:
    """On an unknown key, which is often a known one in the wrong section."""
    sections = {
        "models.NAME": _Model.known_keys(),
        "options": [] if RULES_VERSION in allowed else ["rounds", RULES_VERSION],
        "limits": [limit.name for limit in LIMITS],
        "schedule": _Schedule.known_keys(),
        "entries": EntryRules.known_keys(),
        "reference": _Reference.known_keys(),
        "marks": _Marks.known_keys(),
        "serve": ServeRules.known_keys(),
    }
    places = {each: f"under [{name}]" for name, keys in sections.items() for each in keys}
    places |= dict.fromkeys(_File.known_keys(), "above every section")
    if key in places:
        return f" {key} belongs {places[key]}."
    return suggestion(key, allowed) or suggestion(key, places)


def find_settings(
    given: Path | None, home: Path, holds: Callable[[str], bool] = lambda game: False
) -> Settings:
    """The first that exists: the file given, the nearest here or above, or the home's.

    It may name a game that is no longer installed, if the home `holds` that game.
    """
    if given is not None:
        return read_settings(given, holds)
    here = Path.cwd()
    for folder in (here, *here.parents, home, home.parent):
        if (folder / SETTINGS_NAME).is_file():
            return read_settings(folder / SETTINGS_NAME, holds)
    return Settings.model_construct()


def read_settings(path: Path, holds: Callable[[str], bool] = lambda game: False) -> Settings:
    with path.open("rb") as file:
        values = dict(_File.read(file.read(MAX_TOML_BYTES + 1), str(path)))
    try:
        game = _rules(values["game"], values["options"])
        values["game"] = game.name
        values["options"] = _options(values["options"], (*game.options, _RULES))
        for size in values["schedule"].seats or ():
            game.check_players(size)
        if game.objective == "place" and values["marks"]:
            values["marks"].require_shares(game.title)
    except (OptionError, InvalidInput) as error:
        if not (isinstance(error, GameUnavailable) and holds(values["game"])):
            raise InvalidInput(f"{path}: {error}") from None
    return Settings.model_construct(path=path.absolute(), **values)
