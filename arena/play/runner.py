"""What every runner offers, and the retrying of blocks on any of them."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from arena.errors import HostError, HostFailure, Unfit
from arena.model.match import Block, Contender, MatchConfig, MatchResult, casual_spec
from arena.model.progress import Reporter

ATTEMPTS = 3

Outcome = tuple[Block, list[MatchResult] | HostFailure]


class Runner(Protocol):
    @property
    def capacity(self) -> int:
        """How many blocks it can hold at once."""

    def submit(self, block: Block) -> None: ...

    def collect(self) -> list[Outcome]:
        """Wait a while for submitted blocks to end, and return those that have."""


class Warnings:
    """Passes each of the workers' warnings on, once."""

    def __init__(self, progress: Reporter) -> None:
        self._progress, self._given = progress, set[str]()

    def hear(self, result: list[MatchResult] | HostFailure) -> None:
        for warning in result[0].warnings if result and isinstance(result, list) else ():
            if warning not in self._given:
                self._given.add(warning)
                self._progress.remark(warning)


def play_blocks(
    runner: Runner,
    blocks: Iterable[Block | None],
    on_retry: Callable[[Block, HostFailure], None] | None = None,
) -> Iterator[Outcome]:
    """Yield each block as it ends: with its matches, or with the error of its last attempt.

    None among `blocks` means that there is none for now. It ends when none is in play either.
    """
    waiting, again = iter(blocks), deque[Block]()
    failures = Counter[int]()
    running = 0
    ended: list[Outcome] = []
    while True:
        # The runner gets new work first, so that it is busy while the caller stores results.
        while running < max(1, runner.capacity):
            block = again.popleft() if again else next(waiting, None)
            if block is None:
                break
            runner.submit(block)
            running += 1
        yield from ended
        if not running:
            return
        ended = []
        for block, result in runner.collect():
            running -= 1
            if isinstance(result, HostFailure) and not isinstance(result, Unfit):
                failures[block.number] += 1
                if failures[block.number] < ATTEMPTS:
                    if on_retry:
                        on_retry(block, result)
                    again.append(block)
                    continue
            ended.append((block, result))


def play_all(runner: Runner, blocks: Iterable[Block]) -> Iterator[tuple[Block, list[MatchResult]]]:
    """As `play_blocks`, for work that is of no use with a block missing."""
    for block, result in play_blocks(runner, blocks):
        if isinstance(result, Unfit):
            raise result.as_error()
        if isinstance(result, HostFailure):
            raise HostError(f"This machine failed {ATTEMPTS} times to play a match: {result}.")
        yield block, result


def require_fit(runner: Runner, config: MatchConfig, bots: Iterable[Contender]) -> None:
    """Refuse if some bot cannot have, anywhere, its runtime and the packages of its try-out."""
    blocks = [
        # Negative, so that a cluster takes none for a block of the tournament.
        Block(~number, config, (casual_spec("", [bot]),), dry=True)
        for number, bot in enumerate(bots)
        if bot.packages or bot.program.runtime or bot.program.built
    ]
    for _ in play_all(runner, blocks):
        pass
