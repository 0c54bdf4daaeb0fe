"""One seat's questions in one match: it passes them on, and keeps them for the record."""

import json
import math
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from typing import Any, cast

from arena.model.language_models import Ask, Reply
from arena.model.match import MatchSpec
from arena_protocol.asking import Call, Message, ModelError, answer_message, digest_of, read_ask
from arena_protocol.match import Opening
from arena_protocol.record import MAX_RECORD_BYTES

Consult = Callable[[Ask], Awaitable[Reply]]
"""It may raise HostFailure."""

MOST_REFUSALS = 1000
_SHARE_BYTES = MAX_RECORD_BYTES // 3
"""For a table's answers, and as much again for its prompts and reasoning."""
_CALL_BYTES = 400


class SeatCalls:
    def __init__(
        self, consult: Consult | None, spec: MatchSpec, seat: int, so_far: Callable[[], Opening]
    ) -> None:
        self.calls: list[Call] = []
        self._consult, self._match, self._seat, self._so_far = consult, spec.id, seat, so_far
        self._used: dict[str, tuple[float, int, float]] = {}
        self._answer_room = self._prompt_room = _SHARE_BYTES // len(spec.seats)

    async def answer(self, ask: dict[str, Any], move_index: tuple[int, int]) -> dict[str, Any]:
        if self._used.get("", (0, 0))[0] >= MOST_REFUSALS or self._answer_room <= 0:
            why = "This seat has had too many refusals, or too much text, to ask again."
            return answer_message("", "allowance", why)
        messages: list[Message] = []
        try:
            model, messages = read_ask(ask)
            if self._consult is None:
                raise ModelError("unavailable", "No model can be asked here.")
            place = self._match, self._seat, len(self.calls)
            reply = await self._consult(Ask(*place, model, messages, self._used, self._so_far()))
        except ModelError as error:
            reply = Reply(error=error.kind, message=error.message)
        calls, tokens, cost = self._used.get(reply.model, (0, 0, 0.0))
        calls = math.inf if reply.error == "unanswered" else calls + 1
        tokens += reply.input_tokens + reply.output_tokens
        self._used[reply.model] = calls, tokens, cost + (reply.cost or 0)
        self._answer_room -= len(json.dumps(reply.text)) + _CALL_BYTES
        self._prompt_room -= len(json.dumps([messages, reply.reasoning], indent=8))
        if self._prompt_room < 0:
            messages, reply = [], replace(reply, reasoning="")
        asked = {"round": move_index[0], "move": move_index[1], "digest": digest_of(ask)}
        self.calls.append(cast(Call, {**asked, "messages": messages, **asdict(reply)}))
        return answer_message(reply.text, reply.error, reply.message)
