"""A bot's question to a language model, and what comes back. No I/O."""

from collections import defaultdict, deque
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal, TypedDict

import msgpack

from arena_protocol.games.base import brief

ROLES = ("system", "user", "assistant")

ErrorKind = Literal[
    "invalid",
    "unavailable",
    "allowance",
    "too_long",
    "filtered",
    "refused",
    "unanswered",
    "truncated",
    "empty",
]


class ModelError(Exception):
    """`turn.ask` has no whole answer. `kind` says why, and `text` is what there is of one."""

    def __init__(self, kind: ErrorKind, message: str, text: str = "") -> None:
        super().__init__(kind, message, text)
        self.kind, self.message, self.text = kind, message, text

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


class Message(TypedDict):
    role: str
    content: str


class Call(TypedDict):
    """One `ask`, as a record keeps it."""

    round: int
    move: int
    model: str
    """Its name in the settings. Empty if the arena refused the request, and made no call."""
    edition: str
    """A hash of the model and of the settings that shape its answers."""
    digest: str
    messages: list[Message]
    """Empty, as `reasoning` is, once the seat has filled its share of the record."""
    text: str
    reasoning: str
    error: ErrorKind | None
    message: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    ms: int


class Usage(TypedDict):
    """The sum of the calls that reached a model. Unlike the calls, it is public."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None without prices."""


def usage_of(calls: Iterable[Call]) -> Usage:
    made = [call for call in calls if call["model"]]
    costs = [call["cost"] for call in made if call["cost"] is not None]
    return {
        "calls": len(made),
        "input_tokens": sum(call["input_tokens"] for call in made),
        "output_tokens": sum(call["output_tokens"] for call in made),
        "cost": sum(costs) if costs else None,
    }


def read_ask(ask: dict[str, Any]) -> tuple[str | None, list[Message]]:
    """The model and the messages, which are plain text and nothing else."""
    model, given = ask.get("model"), ask.get("messages")
    if model is not None and type(model) is not str:
        raise ModelError("invalid", f"model is {brief(model)}; it must be a name.")
    given = [{"role": "user", "content": given}] if type(given) is str else given
    if type(given) is not list:
        raise ModelError("invalid", f"messages is {brief(given)}; it must be a text or a list.")
    for each in given:
        is_plain = type(each) is dict and each.keys() == {"role", "content"}
        if not (is_plain and each["role"] in ROLES and type(each["content"]) is str):
            raise ModelError(
                "invalid",
                f"A message is {brief(each)}. It must have only a role (system, user or "
                "assistant) and a content, which is text.",
            )
    if not any(each["role"] == "user" and each["content"].strip() for each in given):
        raise ModelError("invalid", "There must be a message from the user, with some text.")
    return model, [{"role": each["role"], "content": each["content"]} for each in given]


def digest_of(ask: dict[str, Any]) -> str:
    """Tells one question from another. It is stored."""
    packed = msgpack.packb([ask.get("model"), ask.get("messages")])
    return blake2b(packed, digest_size=8).hexdigest()


def answer_message(text: str, error: ErrorKind | None, message: str) -> dict[str, Any]:
    return {"type": "answer", "text": text, "error": error, "message": message}


class LoggedAnswers:
    """Answers a seat's questions as its record does, so that playing it again costs nothing."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self.unlogged = 0
        self._calls = defaultdict[tuple[int, int, str], deque[Call]](deque)
        for call in calls:
            self._calls[call["round"], call["move"], call["digest"]].append(call)

    def answer(self, ask: dict[str, Any], move_index: tuple[int, int]) -> dict[str, Any]:
        if logged := self._calls[*move_index, digest_of(ask)]:
            call = logged.popleft()
            return answer_message(call["text"], call["error"], call["message"])
        self.unlogged += 1
        why = "`arena debug` makes no call, and this question was not asked here in the match."
        return answer_message("", "unavailable", why)
