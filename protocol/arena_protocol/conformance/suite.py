"""Chooses the matches, and puts each through every check."""

import json
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import blake2b
from itertools import count, cycle
from types import FrameType

from arena_protocol.bot import claim_pipes
from arena_protocol.conformance import CHECKS, Check, checks
from arena_protocol.conformance.leaks import LeakCheck
from arena_protocol.conformance.playing import Failure, Played, Trial, play_trial
from arena_protocol.games.base import Game, GameError
from arena_protocol.games.registry import adopt_entry, load_game
from arena_protocol.guard import GuardedState, NotPlainData
from arena_protocol.options import Options, resolve
from arena_protocol.scoring import search_lowest

ENOUGH_MOVES, ENOUGH_MATCHES = 3000, 200
"""By default the suite stops at either, once each setting has been played."""
CALL_SECONDS = 10.0
_MOST_HANDS = 5  # More separate deals only take longer.


def serve(
    name: str, target: str, options: Options, matches: int | None, only_digest: bool = False
) -> None:
    """Answer `check_game`, on a stdout that the game's own printing cannot reach."""
    outbox = claim_pipes()[1]
    adopt_entry(name.partition(":")[0], target)
    suite = Suite(load_game(name), options)
    with calls_timed():
        found = suite.run(matches, only_digest=only_digest)
    answer = {"checks": list(map(asdict, found)), "matches": suite.matches}
    with os.fdopen(outbox, "w") as stream:
        json.dump(answer | {"digest": suite.digest.hexdigest()}, stream)


class Suite:
    def __init__(self, game: Game, options: Options) -> None:
        self._game, self._settings = game, list(_settings(game, options))
        self._failed: dict[str, Check] = {}
        self._leaks = LeakCheck()
        self.matches = self._moves = 0
        self.digest = blake2b()

    def run(self, matches: int | None = None, *, only_digest: bool = False) -> list[Check]:
        steps: dict[str, Callable[[Trial, Played], None]] = {
            "messages": checks.check_messages,
            "determinism": checks.check_determinism,
            "copies": checks.check_copies,
            "actions": checks.check_actions,
            "records": checks.check_records,
            "encoding": checks.check_encoding,
            "scores": checks.check_scores,
            "leaks": self._leaks,
        }
        for seed, setting in zip(count(), cycle(self._settings)):
            enough = self._moves >= ENOUGH_MOVES or seed >= ENOUGH_MATCHES
            if seed >= len(self._settings) and (seed >= matches if matches else enough):
                break
            trial, played = Trial(*setting, seed), None
            self.matches += 1
            with self._judging("ends", trial):
                played = play_trial(trial, peek=True)
            if played is None:
                return self._verdicts("A match could not be played to its end.")
            self._moves += sum(len(each["moves"]) for each in played.record["rounds"])
            self.digest.update(checks.summary(played))
            for name, step in steps.items():
                skipped = only_digest or (name == "leaks" and not trial.game.sample)
                if not skipped and name not in self._failed:
                    with self._judging(name, trial):
                        step(trial, played)
                if name in ("determinism", "copies") and name in self._failed:
                    return self._verdicts(f"Fix `{name}` first.")
        return self._verdicts()

    @contextmanager
    def _judging(self, name: str, trial: Trial) -> Iterator[None]:
        try:
            yield
        except (Failure, GameError) as error:
            name = "messages" if isinstance(error, NotPlainData) else name
            traceback = error.traceback if isinstance(error, GameError) else ""
            self._failed.setdefault(name, Check(name, "failed", f"{error} ({trial})", traceback))

    def _verdicts(self, stopped: str = "") -> list[Check]:
        """`stopped` says why the checks that had not failed yet were given up."""
        found = {
            name: Check(name, "not checked", stopped) if stopped else Check(name, "passed", meaning)
            for name, meaning in CHECKS.items()
        }
        if not any(rules.encoding for rules in (self._game, *self._game.earlier)):
            del found["encoding"]
        if self._game.objective != "score":
            del found["scores"]
        elif self._game.lowest_score is None and not (stopped or self._failed):
            game, players, options = self._settings[0]
            with self._judging("ends", Trial(game, players, options, "lowest")):
                lowest = search_lowest(game, players, resolve(game.options, options))
                detail = (
                    "The game has no `lowest_score`, so a fault scores the lowest that a search "
                    f"finds: {lowest:g} at {players} seats. If less is possible, declare it."
                )
                found["scores"] = Check("scores", "not checked", detail)
        if not self._game.sample:
            found["leaks"] = Check("leaks", "not checked", "The game has no `sample`.")
        elif not stopped and not self._leaks.found_hidden:
            detail = "Every sample gave all seats their real views, so the game hides nothing."
            found["leaks"] = Check("leaks", "passed", detail)
        return list((found | self._failed).values())


def _settings(game: Game, fixed: Options) -> Iterator[tuple[Game, int, Options]]:
    """Each table size, then each value of one option at a time."""
    for rules in (game, *game.earlier):
        held = {each.name: fixed[each.name] for each in rules.options if each.name in fixed}
        sizes = rules.seats if rules is game else rules.seats[:1]
        yield from ((rules, size, held) for size in sizes)
        for option in rules.options:
            for value in (*option.choices, *(option.between or ())):
                if option.name == "hands" and rules.independent_rounds and type(value) is int:
                    value = min(value, _MOST_HANDS)
                if option.name not in held and value != option.default:
                    yield rules, rules.seats[0], held | {option.name: value}


@contextmanager
def calls_timed() -> Iterator[None]:
    """Raise inside a call of the game's that is still running at two ticks in a row."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    running: FrameType | None = None

    def tick(_: int, frame: FrameType | None) -> None:
        nonlocal running
        while frame is not None and frame.f_code.co_filename != guard_file:
            frame = frame.f_back
        if frame is not None and frame is running:
            raise TimeoutError(f"it did not return within {CALL_SECONDS:g} s")
        running = frame

    guard_file = GuardedState.apply.__code__.co_filename
    before = signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, CALL_SECONDS, CALL_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
