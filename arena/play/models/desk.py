"""The one place where a command's calls to models are allowed, made, counted and stored."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Self

import msgpack

from arena.errors import HostFailure, ModelFailure
from arena.model.language_models import (
    BYTES_A_TOKEN,
    NO_MODEL,
    Ask,
    Model,
    Reply,
    Use,
    Uses,
    differ,
    editions,
    size_of,
)
from arena.model.match import Block, Contender, MatchSpec
from arena.model.progress import Reporter
from arena.play.models.line import Line, Send
from arena.play.models.provider import Provider
from arena_protocol.asking import ModelError
from arena_protocol.games.base import brief
from arena_protocol.text import plural

if TYPE_CHECKING:
    from arena.store.answers import Answers

_HURRIED_SECONDS = 2
_MOST_REMARKS = 20
_RIVALS_SHARE = 0.75
"""Of a challenger's allowance, past which no rival's seat draws on it."""


@dataclass(frozen=True)
class Account:
    """For a command whose spending must outlast its process."""

    name: str
    allowances: bool
    """Whether each entrant has one."""


def require_same_models(bot: Contender, uses: Uses, models: Mapping[str, Model]) -> None:
    """An enrolled version plays with the models that it first played with, or not at all."""
    if missing := sorted(uses.keys() - models.keys() - {NO_MODEL}):
        raise ModelFailure(
            f"{bot.label} asks the model {missing[0]}, which the settings lack. Add "
            f"[models.{missing[0]}] to arena.toml, or play without that bot",
            bot.label,
        )
    if differ(uses, editions(models)):
        raise ModelFailure(
            f"{bot.label} has played with other settings under [models], and results must not "
            f"mix. Restore those, or start anew with the current version of {bot.player['bot']}",
            bot.label,
        )


class Desk:
    """Each question has a thread. Everything else is for the thread that made the desk."""

    def __init__(
        self,
        models: Mapping[str, Model],
        store: Answers | None,
        progress: Reporter,
        account: Account | None = None,
    ) -> None:
        """With no store, answers are kept until the command ends."""
        self._models, self._store, self._account = models, store, account
        self._progress, self._provider = progress, Provider()
        self._remarks, self._said = deque[str](), set[str]()
        self._lines: dict[str, Line] = {}
        self._kept: dict[bytes, Reply] = {}
        self._pinned: dict[tuple[int, str], Uses] = {}
        self._open: set[Future[Reply | HostFailure]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Answers that are on their way are paid for, so they are stored if they can be."""
        for line in self._lines.values():
            line.shut("the command has ended", math.inf)
        is_hurried = kind is not None and not issubclass(kind, Exception)
        longest = max((line.model.timeout for line in self._lines.values()), default=0)
        wait(self._open, _HURRIED_SECONDS if is_hurried else longest)
        self._provider.close()
        self.speak()
        for name, line in self._lines.items():
            if line.calls:
                cost = f", at a cost of {line.cost:,.4f}" * bool(line.model.prices)
                self._progress.remark(
                    f"Made {plural(line.calls, 'call')} to {name}, of "
                    f"{plural(line.tokens, 'token')}{cost}."
                )

    @property
    def at_once(self) -> int:
        """How many calls the providers take at once, as far as is known."""
        return sum(int(line.at_once) for line in self._lines.values())

    def speak(self) -> None:
        """Passes on what the threads have to say, each thing once."""
        while self._remarks:
            if (remark := self._remarks.popleft()) not in self._said:
                self._said.add(remark)
                if len(self._said) <= _MOST_REMARKS:
                    self._progress.remark(remark)

    def start(
        self, block: Block, ask: Ask, send: Send | None = None
    ) -> Future[Reply | HostFailure]:
        """`send` is for a machine with a key of its own."""
        future = Future[Reply | HostFailure]()
        future.set_running_or_notify_cancel()
        spec = next(spec for spec in block.specs if spec.id == ask.match)
        bot = spec.seats[ask.seat]
        try:
            model = self._choose(bot, ask)
            _check_allowance(block, bot, model, ask)
            self._pin(bot, model.name, model.edition)
            if block.rehearsal:
                tokens = size_of(ask.messages) // BYTES_A_TOKEN
                why = "This is a rehearsal, in which no call is made."
                future.set_result(Reply("", "", "unavailable", why, model.name, "", tokens))
                return future
            _check_limits(model, ask)
        except ModelError as error:
            future.set_result(Reply(error=error.kind, message=error.message))
            return future
        except ModelFailure as failure:
            future.set_result(self._interrupt(spec, ask, failure))
            return future
        line, (payer, share) = self._line(model), self._payer(block, bot)
        # The same question in another match, or later in this one, gets an answer of its own.
        # So does another entrant's, since all try-outs are the same match.
        facts = spec.id, spec.key, ask.seat, ask.number, model.edition, ask.messages, payer
        key = blake2b(msgpack.packb(facts), digest_size=20).digest()

        def answer() -> Reply | HostFailure:
            try:
                return self._answer(line, key, ask, payer, share, send or self._provider.send)
            except ModelFailure as failure:
                return self._interrupt(spec, ask, ModelFailure(str(failure), bot.label))
            except HostFailure as failure:
                return self._interrupt(spec, ask, failure)

        def work() -> None:
            try:
                future.set_result(answer())
            except BaseException as error:
                future.set_exception(error)

        self._open = {each for each in self._open if not each.done()} | {future}
        threading.Thread(target=work, daemon=True).start()
        return future

    def _interrupt(self, spec: MatchSpec, ask: Ask, failure: HostFailure) -> HostFailure:
        if self._store and spec.opening is not None:
            self._store.keep_opening(spec.id, ask.opening)
        return failure

    def _choose(self, bot: Contender, ask: Ask) -> Model:
        models = self._models
        if not models:
            self._pin(bot, NO_MODEL, "")
            raise ModelError("unavailable", "The settings, arena.toml, have no [models] section.")
        # A second model in the settings takes nothing from a bot that names none.
        named = list(bot.models if len(bot.models) == 1 else models)
        if ask.model is None and len(named) == 1:
            require_same_models(bot, bot.models, models)
            name = named[0]
        elif ask.model is not None and ask.model in models:
            name = ask.model
        else:
            require_same_models(bot, bot.models, models)
            problem = f"There is no model {brief(ask.model)}" if ask.model else "Name a model"
            raise ModelError("invalid", f"{problem}. The models are {', '.join(models)}.")
        return models[name]

    def _pin(self, bot: Contender, name: str, edition: str) -> None:
        """A version may ask for the first time long after its try-out."""
        uses = bot.models
        if bot.version_id is not None and self._store and name not in uses:
            if (bot.version_id, name) not in self._pinned:
                stored = self._store.pin(bot.version_id, {name: Use(edition)})
                self._pinned[bot.version_id, name] = stored
            uses = self._pinned[bot.version_id, name]
        require_same_models(bot, uses, self._models)

    def _line(self, model: Model) -> Line:
        if model.name not in self._lines:
            store, account = self._store, self._account
            spent = store.spent(account.name, model.name) if store and account else (0, 0.0)
            self._lines[model.name] = Line(model, self._remarks.append, *spent)
        return self._lines[model.name]

    def _payer(self, block: Block, bot: Contender) -> tuple[str | None, float]:
        """With the share of its allowance that this seat may draw on."""
        if not (self._store and self._account and self._account.allowances):
            return None, 1
        own = self._store.purse_of(bot.player["bot"], is_bot=True)
        payer = self._store.purse_of(block.payer) if block.payer else own
        return payer, 1 if payer == own or bot.version_id is None else _RIVALS_SHARE

    def _answer(
        self, line: Line, key: bytes, ask: Ask, payer: str | None, share: float, send: Send
    ) -> Reply:
        model, store = line.model, self._store
        if reply := self._kept.get(key) or (store and store.find(key)):
            return reply
        if store and payer and store.spent(payer, model.name)[0] >= share * model.entrant_calls:
            calls = plural(model.entrant_calls, "call")
            why = f"This entrant has made its {calls} to {model.name} in this contest."
            why = why if share == 1 else "The challenger has no more calls for a rival."
            return Reply(error="allowance", message=why)

        def charge(cost: float) -> None:
            if store and self._account:
                store.charge(filter(None, (self._account.name, payer)), model.name, cost)

        reply = line.call(ask.messages, send, charge)
        reply = replace(reply, model=model.name, edition=model.edition)
        if not (store and store.keep(key, reply)):
            self._kept[key] = reply
        return reply


def _check_allowance(block: Block, bot: Contender, model: Model, ask: Ask) -> None:
    if block.allowances is None:
        return
    calls, _, cost = ask.used.get(model.name, (0, 0, 0))
    most_calls, most_cost = block.allowances.get(bot.label, {}).get(model.name, (0, 0))
    if calls >= most_calls or cost > most_cost:
        raise ModelError(
            "allowance",
            f"This seat has used its share of {model.name} for a match of the final. That share "
            "goes by what the bot asked before the final.",
        )


def _check_limits(model: Model, ask: Ask) -> None:
    calls, tokens, _ = ask.used.get(model.name, (0, 0, 0))
    if calls >= model.seat_calls or tokens >= model.seat_tokens:
        raise ModelError(
            "allowance",
            f"This seat may ask {model.name} no more in this match. The limits are "
            f"{plural(model.seat_calls, 'call')} and {plural(model.seat_tokens, 'token')}.",
        )
    if (size := size_of(ask.messages)) > model.request_bytes:
        why = f"The request has {size:,} bytes; the limit is {model.request_bytes:,}."
        raise ModelError("too_long", why)
