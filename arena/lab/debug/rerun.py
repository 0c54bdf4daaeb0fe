"""Feeds a logged seat's messages to a sandboxed bot, and compares its answers with the log."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgpack

from arena.errors import InvalidInput
from arena.lab.in_process import LoopThread
from arena.model.match import Failure, logged_fault
from arena.model.progress import Reporter
from arena.model.values import Value
from arena.play.plugins import offer_rules
from arena.play.seat import BotFault, BotSeat, MoveIndex
from arena.sandbox.launcher import Sandbox
from arena.sandbox.program import Program
from arena_protocol.asking import LoggedAnswers
from arena_protocol.games.base import Data, IllegalAction
from arena_protocol.record import LogEntry, Record, move_number
from arena_protocol.replay import Exchange, conversation, restore, walk
from arena_protocol.wire import fault_kind

Verdict = Literal["agrees", "differs", "reproduced", "faulted", "fixed"]


@dataclass(frozen=True)
class Choice(Value):
    action: Data
    note: str | None
    stderr: str = ""


@dataclass(frozen=True)
class Difference(Value):
    move: int
    logged: Choice
    new: Choice


@dataclass
class Findings:
    logged_fault: Failure | None
    compared: int = 0
    differences: list[Difference] = field(default_factory=list)
    fault: Failure | None = None
    stderr: dict[int, str] = field(default_factory=dict)
    """By move."""

    @property
    def reproduced(self) -> bool:
        old, new = self.logged_fault, self.fault
        if old is None or new is None or old.kind != new.kind:
            return False
        # Time and memory run out by degrees, so not always at the same move.
        return old.move == new.move or new.kind in ("timeout", "memory")

    @property
    def verdict(self) -> Verdict:
        if self.fault:
            return "reproduced" if self.reproduced else "faulted"
        if self.differences:
            return "differs"
        return "fixed" if self.logged_fault else "agrees"


def exchanges_for(record: Record, seat: int, params: dict[str, Any]) -> dict[int, Exchange]:
    """The seat's messages by move, with `params` in the first."""
    start, *rest = conversation(record, seat)
    start = replace(start, message=start.message | {"params": params})
    try:
        msgpack.packb(params)
    except (ValueError, OverflowError) as error:
        raise InvalidInput(f"The params of seat {seat} cannot be sent to a bot: {error}.") from None
    return {exchange.number: exchange for exchange in (start, *rest)}


def rerun(
    sandbox: Sandbox,
    program: Program,
    record: Record,
    seat: int,
    exchanges: dict[int, Exchange],
    progress: Reporter | None = None,
) -> Findings:
    """After a move that differs, the match goes on as it was logged."""
    findings = Findings(logged_fault(record, seat))
    offer_rules(sandbox, record["game"])
    logged = LoggedAnswers(record["seats"][seat].get("calls", ()))

    async def answer(ask: dict[str, Any], move_index: MoveIndex) -> dict[str, Any]:
        return logged.answer(ask, move_index)

    bot = BotSeat(sandbox, program, record["limits"], answer)
    with closing(bot), closing(LoopThread(progress or Reporter())) as loop:
        loop.run(lambda: _converse(bot, record, seat, exchanges, findings))
    if logged.unlogged and progress:
        progress.remark(
            f"Warning: the match has no answer to {logged.unlogged:,} of the bot's questions to a "
            "model. It got an error for each, since debug makes no call. `arena match` does."
        )
    before = _by_move(record, record["seats"][seat]["stderr"])
    findings.stderr = _by_move(record, bot.log())
    findings.differences = [
        Difference(
            each.move,
            replace(each.logged, stderr=before.get(each.move, "")),
            replace(each.new, stderr=findings.stderr.get(each.move, "")),
        )
        for each in findings.differences
    ]
    return findings


async def _converse(
    bot: BotSeat, record: Record, seat: int, exchanges: dict[int, Exchange], findings: Findings
) -> None:
    match = restore(record)
    limits, number = record["limits"], 0
    bank = float(limits["bank_ms"])
    try:
        await bot.start(exchanges[0].message)
        for number, *_ in walk(record, match):
            if number not in exchanges:
                continue
            exchange = exchanges[number]
            # The bot has no more than it is told, and no more than its own moves have left it.
            bank = min(bank, match.banks[seat])
            (chosen, note), ms = await bot.ask(exchange.message, match.move_index, bank)
            bot.pause()
            bank = max(0.0, bank - max(0.0, ms - limits["move_ms"]))
            action = match.state.check(chosen)
            if move := exchange.move:
                findings.compared += 1
                if action != move["action"]:
                    logged = Choice(move["action"], move.get("note"))
                    findings.differences.append(Difference(number, logged, Choice(action, note)))
        if ending := exchanges.get(number + 1):
            await bot.finish(ending.message, match.move_index)
    except BotFault as fault:
        findings.fault = Failure(fault.kind, fault.message, number)
    except IllegalAction as error:
        findings.fault = Failure(fault_kind(error), str(error), number)


def _by_move(record: Record, log: list[LogEntry]) -> dict[int, str]:
    return {move_number(record, entry["round"], entry["move"]): entry["text"] for entry in log}
