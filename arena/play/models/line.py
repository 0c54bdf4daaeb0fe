"""The line to one model: its caps, how many calls it takes at once, and trying again."""

import random
import threading
from collections.abc import Callable
from dataclasses import replace
from math import ceil
from time import monotonic

from arena.errors import ModelFailure
from arena.model.language_models import Model, Reply, size_of
from arena.play.models.provider import Attempt, Verdict
from arena_protocol.asking import Message
from arena_protocol.text import plural

Send = Callable[[Model, list[Message]], Attempt]
Charge = Callable[[float], None]
"""Notes one call, and its cost."""

_CONTROL: list[Message] = [{"role": "user", "content": "Reply with the one word OK."}]
_FIRST_AT_ONCE = 4
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_FIRST_TRIES = _LAST_TRIES = 3
_TEMPLATE_TOKENS = 100  # What a server puts around the messages.
_SHUT_SECONDS = 30


class Line:
    """For any number of threads."""

    def __init__(self, model: Model, remark: Callable[[str], None], calls: int, cost: float):
        """`calls` and `cost` are what the command has spent already."""
        self.model, self.calls, self.cost = model, calls, cost
        self.tokens, self._first_timeout = 0, model.timeout
        self.at_once = float(min(_FIRST_AT_ONCE, model.at_once))
        self._remark, self._changed = remark, threading.Condition()
        self._held: list[float] = []
        """The most that each request under way can cost."""
        self._slowed_at = self._answered_at = self._paused_until = 0.0
        self._shut = 0.0, ""
        """Until when, and why."""

    def shut(self, why: str, seconds: float = _SHUT_SECONDS) -> ModelFailure:
        """Spares the other tables the wait for the same failure."""
        with self._changed:
            self._shut = max(self._shut, (monotonic() + seconds, why))
            self._changed.notify_all()
        return ModelFailure(why)

    def call(self, messages: list[Message], send: Send, charge: Charge) -> Reply:
        """Raises ModelFailure, unless the request has an answer or is shown to be at fault."""
        model, began, tries = self.model, monotonic(), 1
        attempt = self._attempt(messages, send, charge, in_turn=True)
        failing_since = monotonic()
        while attempt.verdict not in (Verdict.DONE, Verdict.REFUSED):
            is_limited = attempt.verdict is Verdict.LIMITED
            if is_limited:  # The queue is moving.
                failing_since = max(failing_since, self._answered_at)
            is_unstarted = attempt.verdict is Verdict.UNREACHED and not self._answered_at
            if is_unstarted and tries == _FIRST_TRIES:
                raise self._failure(attempt)
            if (attempt.wait or 0) > model.patience:
                raise self._failure(attempt, f", and it asks to wait {attempt.wait:,.0f} s")
            if monotonic() - failing_since > model.patience:
                if is_limited:
                    raise self._failure(attempt, f", and has been for {model.patience:g} s")
                break
            self._remark(f"Trying the model {model.name} again: {attempt.cause.split('. ')[0]}.")
            self._pause(attempt, tries)
            attempt, tries = self._attempt(messages, send, charge, in_turn=is_limited), tries + 1
        reply = self._settle(attempt, messages, send, charge)
        return replace(reply, ms=ceil((monotonic() - began) * 1000))

    def _settle(self, last: Attempt, messages: list[Message], send: Send, charge: Charge) -> Reply:
        """Whose failure it is. A request of the arena's own decides, which no bot can touch.

        That one is short, so it cannot show that a time-out or a rate limit is the bot's doing.
        """
        is_refused = last.verdict is Verdict.REFUSED
        for tried in range(1 if is_refused else _LAST_TRIES):
            if last.verdict is Verdict.DONE:
                break
            control = self._attempt(_CONTROL, send, charge, in_turn=False)
            if control.verdict is not Verdict.DONE:
                if is_refused and control.verdict is not Verdict.REFUSED:  # That shows nothing.
                    self.call(_CONTROL, send, charge)
                else:
                    lasting = f". That has lasted for over {self.model.patience:g} s"
                    raise self._failure(control, lasting * (not is_refused))
            if last.verdict is Verdict.TIMED_OUT:
                self._wait_up_to(self._first_timeout * 2 ** (tried + 1))
            last = self._attempt(messages, send, charge, in_turn=False)
        self._quote(last)
        if last.verdict is Verdict.DONE:
            return last.reply
        if is_refused:
            why = "The model's server refuses this request, though it takes others."
            return Reply(error="refused", message=why)
        if last.verdict in (Verdict.TIMED_OUT, Verdict.LIMITED):  # Other tables may go on.
            name, key = (
                self.model.name,
                "patience" if last.verdict is Verdict.LIMITED else "timeout",
            )
            raise ModelFailure(
                f"the model {name} answers short requests, but not a bot's: {last.cause}. "
                f"Raise {key} under [models.{name}]"
            )
        why = "The model's server keeps failing on this request alone. The seat may ask no more."
        return Reply(error="unanswered", message=why)

    def _wait_up_to(self, seconds: float) -> None:
        """Else a losing bot could stop the run, by asking for a long answer."""
        with self._changed:
            if seconds > self.model.timeout:
                self.model = replace(self.model, timeout=seconds)
                self._remark(f"The model {self.model.name} is slow, so it now has {seconds:g} s.")

    def _quote(self, attempt: Attempt) -> None:
        if attempt.words:
            self._remark(f"The server of {self.model.name} says: {attempt.words}")

    def _failure(self, attempt: Attempt, more: str = "") -> ModelFailure:
        self._quote(attempt)
        return self.shut(f"the model {self.model.name} cannot be used: {attempt.cause}{more}")

    def _pause(self, attempt: Attempt, tries: int) -> None:
        own = min(_LONGEST_PAUSE, _FIRST_PAUSE * 2 ** min(tries - 1, 10)) * random.uniform(0.75, 1)
        seconds = own if attempt.wait is None else max(attempt.wait, _FIRST_PAUSE / 10)
        with self._changed:
            if attempt.verdict is Verdict.LIMITED and attempt.wait:
                self._paused_until = max(self._paused_until, monotonic() + seconds)
            self._changed.wait_for(lambda: monotonic() < self._shut[0], seconds)

    def _attempt(
        self, messages: list[Message], send: Send, charge: Charge, *, in_turn: bool
    ) -> Attempt:
        model = self.model
        most = model.cost(size_of(messages) + _TEMPLATE_TOKENS, model.answer_tokens) or 0.0
        self._admit(most, in_turn)
        began = monotonic()
        cost: float | None = most  # After a time-out or a lost worker, it may have been answered.
        try:
            attempt = send(model, messages)
            reply = attempt.reply
            if attempt.verdict is Verdict.DONE:
                reply = replace(reply, cost=model.cost(reply.input_tokens, reply.output_tokens))
                attempt, cost = replace(attempt, reply=reply), reply.cost or 0.0
            elif attempt.verdict is not Verdict.TIMED_OUT:
                cost = None
            with self._changed:
                self._adapt(attempt.verdict, began)
                self.tokens += reply.input_tokens + reply.output_tokens
        finally:
            with self._changed:
                self._held.remove(most)
                if cost is not None:
                    self.calls, self.cost = self.calls + 1, self.cost + cost
                self._changed.notify_all()
            if cost is not None:
                charge(cost)
        if attempt.verdict is Verdict.STOP:
            raise self._failure(attempt)
        return attempt

    def _admit(self, most: float, in_turn: bool) -> None:
        """No request starts unless the caps would hold with all that are under way."""
        model = self.model
        with self._changed:
            while True:
                if monotonic() < self._shut[0]:
                    raise ModelFailure(self._shut[1])
                cap = ""
                if self.calls + len(self._held) >= model.max_calls:
                    cap = f"{plural(model.max_calls, 'call')} (max_calls)"
                elif self.cost + sum(self._held) + most > model.max_cost:
                    cap = f"{model.max_cost:g} on cost (max_cost)"
                if cap and not self._held:
                    raise ModelFailure(
                        f"this command has reached its cap of {cap} for the model {model.name}. "
                        f"Raise it under [models.{model.name}], or go on with another command"
                    )
                pause = self._paused_until - monotonic()
                if not (cap or pause > 0 or (in_turn and len(self._held) >= int(self.at_once))):
                    self._held.append(most)
                    return
                self._changed.wait(pause if pause > 0 else None)

    def _adapt(self, verdict: Verdict, began: float) -> None:
        """As TCP does: double until the first sign of crowding, then halve, and creep back."""
        now = monotonic()
        if verdict is Verdict.DONE:
            self._answered_at = now
            if now - began < self.model.timeout / 4:  # A slower server may be queueing them.
                step = 1 / self.at_once if self._slowed_at else 1
                self.at_once = min(self.model.at_once, self.at_once + step)
        elif verdict in (Verdict.LIMITED, Verdict.TIMED_OUT) and began > self._slowed_at:
            self._slowed_at, self.at_once = now, max(1.0, self.at_once / 2)
