"""Language models: the organiser's terms for one, a seat's question, and the reply."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from arena_protocol.asking import Call, ErrorKind, Message, usage_of
from arena_protocol.match import Opening

BYTES_A_TOKEN = 3
"""For estimates. Prose has about 4, and tables of numbers have fewer."""


@dataclass(frozen=True)
class Model:
    """One [models.NAME] of the settings. It names the key's variable, and never holds the key."""

    name: str
    url: str
    model: str
    key_env: str | None
    body: Mapping[str, Any]
    """The rest of each request: the limit on the answer, the temperature, and so on."""
    answer_tokens: int
    seat_calls: int
    seat_tokens: int
    request_bytes: int
    max_calls: int
    entrant_calls: int
    prices: tuple[float, float] | None
    """Of a million tokens in, and out."""
    max_cost: float
    at_once: int
    timeout: float
    patience: float

    @property
    def edition(self) -> str:
        """Of all that can change a bot's play. It is stored."""
        limits = self.seat_calls, self.seat_tokens, self.request_bytes
        terms = json.dumps([self.model, self.body, limits], sort_keys=True)
        return blake2b(terms.encode(), digest_size=6).hexdigest()

    def cost(self, input_tokens: float, output_tokens: float) -> float | None:
        if self.prices is None:
            return None
        return (input_tokens * self.prices[0] + output_tokens * self.prices[1]) / 1e6


@dataclass(frozen=True)
class Use:
    """Which edition of a model a version plays with, and how much it asks. It is stored."""

    edition: str
    calls: float = 1.0
    """In a move. The rest are of a call. Zero means that it has not been measured."""
    input_tokens: float = 0.0
    output_tokens: float = 0.0
    seconds: float = 0.0


Uses = dict[str, Use]
"""By the model's name. A bot that asked when the settings had no model has NO_MODEL."""
NO_MODEL = ""

Allowances = dict[str, dict[str, tuple[int, float]]]
"""In a live final: by a bot's label, the models that it may ask, each with the calls and the cost
that it has in a match. It is stored."""


def uses_of(calls: Iterable[Call], moves: int) -> Uses:
    by_model = defaultdict[str, list[Call]](list)
    for call in calls:
        if call["model"] or call["error"] == "unavailable":
            by_model[call["model"]].append(call)
    return {
        name: Use(
            own[0]["edition"],
            len(own) / max(1, moves),
            usage_of(own)["input_tokens"] / len(own),
            usage_of(own)["output_tokens"] / len(own),
            sum(call["ms"] for call in own) / len(own) / 1000,
        )
        for name, own in by_model.items()
    }


def editions(models: Mapping[str, Model]) -> Uses:
    return {name: Use(model.edition) for name, model in models.items()} or {NO_MODEL: Use("")}


def differ(one: Uses, other: Uses) -> bool:
    """Whether results with the one must not be mixed with results with the other."""
    if one and other and (NO_MODEL in one) != (NO_MODEL in other):
        return True
    return any(one[name].edition != other[name].edition for name in one.keys() & other.keys())


def size_of(messages: Iterable[Message]) -> int:
    """In bytes, with room for each message's role. No tokeniser makes more tokens than that."""
    return sum(len(each["content"].encode()) + 16 for each in messages)


@dataclass(frozen=True)
class Ask:
    match: str
    seat: int
    number: int
    """How many questions the seat has asked before."""
    model: str | None
    messages: list[Message]
    used: Mapping[str, tuple[float, int, float]]
    """The seat's calls, tokens and cost so far, by model."""
    opening: Opening
    """The match's, so far."""


@dataclass(frozen=True)
class Reply:
    """The fields of a record's call that the worker does not know. It is stored."""

    text: str = ""
    reasoning: str = ""
    error: ErrorKind | None = None
    message: str = ""
    model: str = ""
    edition: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    ms: int = 0
