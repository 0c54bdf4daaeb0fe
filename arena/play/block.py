"""From what is to be played to results, in a sandbox."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

import trio

from arena.errors import ArenaError, HostFailure
from arena.model.match import PERSON, Block, GameFailure, MatchConfig, MatchResult, MatchSpec, Unfit
from arena.play.fast import play_fast
from arena.play.game_calls import GameCalls
from arena.play.host_checks import HostChecks
from arena.play.referee import referee
from arena.play.replayable import require_replayable
from arena.play.seat import BotSeat, Seat
from arena.sandbox.launcher import Sandbox
from arena_protocol.games import GameError, State
from arena_protocol.match import Match


def play_block(
    sandbox: Sandbox, block: Block, checks: HostChecks | None = None, calls: GameCalls | None = None
) -> list[MatchResult]:
    """Raises HostFailure if the machine or the game fails. The sandbox is then fit to try again.

    `checks` remembers, from one block to the next, what it has found.
    """
    checks = checks or HostChecks(sandbox)

    remarks: list[str] = []

    async def play(*specs: MatchSpec) -> list[MatchResult]:
        return [await play_match(sandbox, block.config, spec, calls=calls) for spec in specs]

    def fast(spec: MatchSpec) -> MatchResult:
        result, why_not = play_fast(sandbox, block.config, spec, lambda: trio.run(play, spec)[0])
        remarks.extend(why_not)
        return result

    try:
        sandbox.offer_rules(block.config.game.name)
        checks.before(block)
        if block.dry:
            return []
        results = list(map(fast, block.specs)) if block.fast else trio.run(play, *block.specs)
        for result in results[:1] if block.fast else results:
            require_replayable(block.config.game, result, calls or GameCalls())
        checks.after(block, results)
        software = checks.installed.survey(block.survey)
        warnings = (*checks.warnings(block), *dict.fromkeys(remarks))
    except GameError as error:
        raise GameFailure.at(block, str(error), error.traceback) from error
    except ArenaError as error:
        raise Unfit(str(error).rstrip(".")) from error
    except HostFailure:
        sandbox.close()
        raise
    except OSError as error:
        sandbox.close()
        raise HostFailure(str(error)) from error
    return [replace(result, software=software, warnings=warnings) for result in results]


async def play_match(
    sandbox: Sandbox,
    config: MatchConfig,
    spec: MatchSpec,
    seat_person: Callable[[State, int], Seat] | None = None,
    calls: GameCalls | None = None,
) -> MatchResult:
    """`seat_person` makes the seat of PERSON, if the table has one."""
    began, game, calls = monotonic(), config.game, calls or GameCalls()
    sandbox.offer_rules(game.name)
    players = [contender.player for contender in spec.seats]
    with calls:
        match = Match.deal(game, config.options, config.limits, players, spec.key)
    seats = [
        seat_person(match.state, number)
        if seat_person and contender is PERSON
        else BotSeat(sandbox, contender.program, config.limits)
        for number, contender in enumerate(spec.seats)
    ]
    record = await referee(match, seats, sandbox.spec.kind, calls)
    record["id"] = spec.id
    usage = [(seat.start_ms, seat.peak_kb) for seat in seats]
    return MatchResult.of(record, spec.key, usage, began)
