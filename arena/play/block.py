"""From what is to be played to results, in a sandbox."""

from dataclasses import replace

import trio

from arena.errors import ArenaError, GameFailure, HostFailure, Unfit
from arena.model.match import Block, MatchResult, MatchSpec
from arena.play.fast import play_fast
from arena.play.host_checks import HostChecks
from arena.play.models.seat_calls import Consult
from arena.play.plugins import offer_rules, require_replayable
from arena.play.referee import play_match
from arena.play.watchdog import GameCalls
from arena.sandbox.launcher import Sandbox
from arena_protocol.games import GameError


def play_block(
    sandbox: Sandbox,
    block: Block,
    checks: HostChecks | None = None,
    calls: GameCalls | None = None,
    consult: Consult | None = None,
) -> list[MatchResult]:
    """Raises HostFailure if the machine or the game fails. The sandbox is then fit to try again.

    `checks` remembers, from one block to the next, what it has found.
    """
    checks, calls = checks or HostChecks(sandbox), calls or GameCalls()
    remarks: list[str] = []

    async def play(*specs: MatchSpec) -> list[MatchResult]:
        return [
            await play_match(sandbox, block.config, spec, calls, None, consult) for spec in specs
        ]

    def fast() -> list[MatchResult]:
        played = play_fast(sandbox, block, lambda spec: trio.run(play, spec)[0])
        remarks.extend(warning for _, warnings in played for warning in warnings)
        return [result for result, _ in played]

    try:
        offer_rules(sandbox, block.config.game.name)
        checks.before(block)
        if block.dry:
            return []
        results = fast() if block.fast else trio.run(play, *block.specs)
        for result in results[:1] if block.fast else results:
            require_replayable(block.config.game, result, calls)
        checks.after(block, results)
        software = checks.installed.survey(block.survey)
        warnings = (*checks.warnings(block), *dict.fromkeys(remarks))
    except GameError as error:
        raise GameFailure(block.account(str(error), error.traceback)) from error
    except ArenaError as error:
        raise Unfit(str(error).rstrip(".")) from error
    except HostFailure:
        sandbox.close()
        raise
    except OSError as error:
        sandbox.close()
        raise HostFailure(str(error)) from error
    return [replace(result, software=software, warnings=warnings) for result in results]
