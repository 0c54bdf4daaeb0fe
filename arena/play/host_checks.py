"""A result counts only if the host can show that it gave each bot what it was owed.

That is its files as hashed, a runtime that starts, the packages of its try-out, and what the
limits allow. No check reads anything that a bot wrote or how it ended, so no bot can make one fail.
"""

from collections.abc import Sequence

from arena.errors import HostFailure, InvalidInput
from arena.model.match import Block, Contender, MatchResult, Unfit
from arena.play.headroom import shortage
from arena.play.installed import Installed
from arena.play.intact import IntactSnapshots
from arena.sandbox.launcher import Sandbox
from arena_protocol.record import START_UP


class HostChecks:
    """Each raises HostFailure, or Unfit if playing the block here again would not help."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.installed = Installed(sandbox)
        self._sandbox = sandbox
        self._snapshots = IntactSnapshots()
        self._started: set[str] = set()
        """The runtimes that did when last tried."""

    def before(self, block: Block) -> None:
        self.installed.refresh()
        for bot in block.contenders:
            self._snapshots.check(bot)
            self._require_runtime(bot)
            self._require_packages(bot)
            if self._sandbox.spec.libraries and not block.fast:
                self._require_preload(bot)

    def after(self, block: Block, results: Sequence[MatchResult]) -> None:
        """Files are checked also without a fault, since a bot may play on without them."""
        for bot in block.contenders:
            if not self._snapshots.check(bot):
                raise HostFailure(f"the snapshot of {bot.label} was touched during play")
        if any(bot.packages for bot in block.contenders) and self.installed.refresh():
            raise HostFailure("the packages of the bots' Python changed during play")
        faulted: list[Contender] = []
        for spec, result in zip(block.specs, results, strict=True):
            for number, bot in enumerate(spec.seats):
                if result.seats[number].fault:
                    self._require_same_start(bot, result, number)
                    faulted += [bot] * (bot not in faulted)
        for bot in faulted:
            self._started.discard(bot.program.command[0])
            self._sandbox.check_runtime(bot.program)
            self.installed.forget(bot.packages)
            self._require_packages(bot)
        if faulted:
            self._require_headroom(faulted[0], block.config.limits["memory_mb"])

    def warnings(self, block: Block) -> tuple[str, ...]:
        return tuple(
            f"Warning: {changes}." for bot in block.contenders if (changes := self._changes(bot))
        )

    def _require_runtime(self, bot: Contender) -> None:
        if bot.program.runtime is None or bot.program.runtime in self._started:
            return
        try:
            self._sandbox.check_runtime(bot.program)
        except HostFailure:
            self._sandbox.close()  # Only the fork server may have failed.
            try:
                self._sandbox.check_runtime(bot.program)
            except HostFailure as error:
                raise Unfit(f"{bot.label} cannot play: {error}", bot.label) from None
        self._started.add(bot.program.runtime)

    def _require_packages(self, bot: Contender) -> None:
        for name in bot.packages:
            if why := self.installed.why_missing(name):
                raise Unfit(
                    f"{bot.label} had {name} at its try-out, and {self._sandbox.spec.python} "
                    f"cannot import it ({why}). Install it there, or change the `python` setting",
                    bot.label,
                )

    def _require_preload(self, bot: Contender) -> None:
        try:
            self._sandbox.preload([bot.program])
        except InvalidInput as refusal:
            why = f"{bot.label} cannot be started. {str(refusal).rstrip('.')}"
            raise Unfit(why, bot.label) from None

    def _require_same_start(self, bot: Contender, result: MatchResult, seat: int) -> None:
        """Before it is ready a bot has seen no cards and no rival, so it has no loss to escape."""
        if result.seats[seat].fault == "crash" and (changes := self._changes(bot)):
            fault = result.record["seats"][seat]["fault"]
            if fault and fault["move"] == START_UP:
                raise Unfit(
                    f"{changes}, where it does not start. Restore what it had, or try it out again "
                    "with `arena submit`",
                    bot.label,
                )

    def _require_headroom(self, bot: Contender, memory_mb: int) -> None:
        if lack := shortage(memory_mb, scratch_on_disk=not self._sandbox.scratch_is_mounted):
            raise Unfit(f"a fault of {bot.label} cannot be counted, because {lack}", bot.label)

    def _changes(self, bot: Contender) -> str:
        then, now = bot.software, self.installed.survey(bot.software)
        changed = {name.partition(".")[0]: name for name in now if now[name] != then[name]}
        if not changed:
            return ""
        old, new = (
            ", ".join(f"{top} {side[name] or '(no version)'}" for top, name in changed.items())
            for side in (then, now)
        )
        return f"{bot.label} was tried out with {old}, and plays with {new}"
