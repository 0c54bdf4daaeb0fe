"""The match record: plain JSON that holds all that a replay or an audit needs."""

import json
import math
from typing import Any, Literal, NotRequired, TypedDict, cast, get_args

import msgpack

from arena_protocol.asking import Call, Usage
from arena_protocol.games import load_game
from arena_protocol.games.base import Data, brief
from arena_protocol.options import Limits, OptionError, Options, resolve, resolve_limits

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 32 * 2**20
START_UP = -1
"""The `move` of a fault or log entry from before the first move."""

FaultKind = Literal["timeout", "crash", "illegal", "protocol", "memory", "no_move"]


class Fault(TypedDict):
    kind: FaultKind
    message: str
    round: int
    move: int


class LogEntry(TypedDict):
    round: int
    move: int
    text: str


class Player(TypedDict):
    """Who sits in a seat. `version` is 0 for a bot that was not submitted."""

    bot: str
    version: int
    hash: str
    params: dict[str, Any]


class SeatRecord(Player):
    seed: int
    rank: int
    fault: Fault | None
    stderr: list[LogEntry]
    calls: NotRequired[list[Call]]
    """To language models, if it asked any. So is `usage`."""
    usage: NotRequired[Usage]


class Move(TypedDict):
    seat: int
    action: Data
    ms: float
    note: NotRequired[str]
    stand_in: NotRequired[bool]


class RoundRecord(TypedDict):
    """A round also carries its game's chance outcomes, under keys of the game's choosing."""

    first: int
    moves: list[Move]
    scores: list[float]
    order: list[int]


class Record(TypedDict):
    format: int
    id: str
    game: str
    rules_version: int
    house_rules: Data
    options: Options
    limits: Limits
    sandbox: str
    seats: list[SeatRecord]
    rounds: list[RoundRecord]
    library: NotRequired[str]
    """Such as "open_spiel 2.0.2", if the rules are a library's."""
    fast: NotRequired[bool]
    """True if all seats shared one process. Such a match is never rated."""


class RecordError(ValueError):
    """A record is malformed, or disagrees with the rules."""


def seat_label(seat: Player) -> str:
    return f"{seat['bot']}@{seat['version']}" if seat["version"] else seat["bot"]


def move_number(record: Record, round_index: int, move_index: int) -> int:
    """The number that people see: moves count from 1 through the match, and 0 is start-up."""
    earlier = sum(len(played["moves"]) for played in record["rounds"][:round_index])
    return earlier + move_index + 1


def public_record(record: Record) -> Record:
    """A copy without what only a bot's author should see: notes, stderr, calls, fault messages.

    Nor has it hashes: each names a snapshot's folder, and confirms a guess at a rival's code.
    """
    public: Record = json.loads(json.dumps(record))
    for seat in public["seats"]:
        seat["stderr"], seat["params"], seat["hash"] = [], {}, ""
        seat.pop("calls", None)
        if seat["fault"]:
            seat["fault"]["message"] = ""
    for played in public["rounds"]:
        for move in played["moves"]:
            move.pop("note", None)
    return public


def parse_record(data: bytes) -> Record:
    """Read a record from JSON in UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    if len(data) > MAX_RECORD_BYTES:
        raise RecordError(f"it is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
    try:
        record = check_record(json.loads(data))
        _check_numbers(record, "")
        return record
    except RecordError:
        raise
    except RecursionError:
        raise RecordError("its JSON is nested too deeply") from None
    except ValueError as error:
        raise RecordError(f"it is not JSON ({error})") from None


def _check_numbers(value: object, where: str) -> None:
    """Python reads NaN, Infinity and 1e999, none of which can be written as JSON again."""
    if isinstance(value, dict):
        for key, each in value.items():
            _check_numbers(each, f"{where}.{key}")
    elif isinstance(value, list):
        for index, each in enumerate(value):
            _check_numbers(each, f"{where}[{index}]")
    elif isinstance(value, float) and not math.isfinite(value):
        raise RecordError(f"{brief(where[1:])} is {value}, not a finite number")


_RECORD = {"id": str, "game": str, "rules_version": int, "house_rules": dict, "options": dict}
_RECORD |= {"limits": dict, "sandbox": str, "seats": list, "rounds": list}
_SEAT = {"bot": str, "version": int, "hash": str, "params": dict, "seed": int, "rank": int}
_MOMENT: dict[str, type] = {"round": int, "move": int}
_TOKENS: dict[str, type] = {"input_tokens": int, "output_tokens": int}
_CALL = dict.fromkeys(("model", "edition", "digest", "text", "reasoning", "message"), str) | _TOKENS


def check_record(value: Any) -> Record:
    """Check a record's shape. Only a replay can tell whether it follows the rules."""
    _expect(value, {"format": int}, "the record")
    if value["format"] != RECORD_FORMAT:
        raise RecordError(
            f"it has format {brief(value['format'])}, and this arena reads format {RECORD_FORMAT}"
        )
    _expect({"library": ""} | value, _RECORD | {"library": str}, "the record")
    try:
        game = load_game(value["game"], value["rules_version"])
        game.check_players(len(value["seats"]))
        value["options"] = resolve(game.options, value["options"])
        value["limits"] = resolve_limits(value["limits"])
    except OptionError as error:
        raise RecordError(str(error)) from error
    for index, played in enumerate(value["rounds"]):
        _check_round(played, f"rounds[{index}]")
    for index, seat in enumerate(value["seats"]):
        _check_seat(seat, f"seats[{index}]", value["rounds"])
    return cast(Record, value)


def _check_round(played: Any, where: str) -> None:
    _expect(played, {"first": int, "moves": list, "scores": list, "order": list}, where)
    for index, move in enumerate(played["moves"]):
        place = f"{where}.moves[{index}]"
        _expect(move, {"seat": int, "action": dict}, place)
        ms = move.get("ms")
        if type(ms) not in (int, float) or not 0 <= ms < 1e12 or math.isnan(ms):
            raise RecordError(f"{place}.ms is {brief(ms)}, not a time")
        _expect({"note": "", "stand_in": False} | move, {"note": str, "stand_in": bool}, place)


def _check_seat(seat: Any, where: str, rounds: list[Any]) -> None:
    _expect(seat, _SEAT | {"stderr": list}, where)
    if not 0 <= seat["seed"] < 2**32:
        raise RecordError(f"{where}.seed is not a 32-bit number")
    try:
        msgpack.packb(seat["params"])
    except (OverflowError, ValueError) as error:
        raise RecordError(f"{where}.params cannot be sent to a bot ({error})") from None
    moments: list[tuple[Any, dict[str, type], str]]
    moments = [(entry, {"text": str}, f"{where}.stderr") for entry in seat["stderr"]]
    _expect({"calls": []} | seat, {"calls": list}, where)
    for call in seat.get("calls", ()):
        _expect_cost(call, {"messages": list, "ms": int}, f"{where}.calls")
        _expect({"error": call.setdefault("error", None) or ""}, {"error": str}, f"{where}.calls")
        for message in call["messages"]:
            _expect(message, {"role": str, "content": str}, f"{where}.calls.messages")
        moments.append((call, _CALL, f"{where}.calls"))
    if "usage" in seat:
        _expect_cost(seat["usage"], {"calls": int} | _TOKENS, f"{where}.usage")
    fault = seat.setdefault("fault", None)
    if fault is not None:
        moments.append((fault, {"kind": str, "message": str}, f"{where}.fault"))
    for moment, fields, place in moments:
        _expect(moment, _MOMENT | fields, place)
        index = moment["round"]
        if not (
            0 <= index < len(rounds) and START_UP <= moment["move"] <= len(rounds[index]["moves"])
        ):
            raise RecordError(f"{place} points to a move that the match does not have")
    if fault is not None and fault["kind"] not in get_args(FaultKind):
        raise RecordError(f"{where}.fault has the unknown kind {brief(fault['kind'])}")


def _expect_cost(value: Any, fields: dict[str, type], where: str) -> None:
    _expect(value, fields, where)
    if type(value.setdefault("cost", None)) not in (int, float, type(None)):
        raise RecordError(f"'cost' of {where} is {brief(value['cost'])}, not a number")


def _expect(value: Any, fields: dict[str, type], where: str) -> None:
    if type(value) is not dict:
        raise RecordError(f"{where} is {brief(value)}, not an object")
    for key, wanted in fields.items():
        if key not in value:
            raise RecordError(f"{where} has no {key!r}")
        if type(value[key]) is not wanted:
            raise RecordError(f"{key!r} of {where} is {brief(value[key])}, not a {wanted.__name__}")
