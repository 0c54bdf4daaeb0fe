"""A table as a PettingZoo environment, in which agents take turns."""

import operator
import os
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from io import StringIO
from struct import pack
from typing import Any, NoReturn, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from arena.errors import UsageError, typed_errors
from arena.lab.environment.opponents import Confined, Opponent, unpack
from arena.model.match import MatchConfig
from arena.workspace import choose_seed
from arena_protocol.chance import Stream, seed_key
from arena_protocol.games import OBSERVER, IllegalAction
from arena_protocol.games.base import Data, Encoding, brief
from arena_protocol.local import as_sent
from arena_protocol.match import Match
from arena_protocol.record import Player, Record

RENDER_MODES = ("ansi", "human")

Observation = dict[str, NDArray[Any]]

_inherited: list[ExitStack] = []
"""What a forked child has of its parent's. Collecting it would delete the parent's files."""


class Environment(AECEnv[str, Observation, Any]):  # type: ignore[misc]  # It has no types.
    """Made by `arena.env.env`. It takes over `held`, which its opponents need.

    `prizes` are by place. Without them, the reward is the score.
    """

    def __init__(
        self,
        config: MatchConfig,
        encoding: Encoding,
        table: Sequence[Opponent | None],
        prizes: Sequence[float] | None,
        held: ExitStack,
        *,
        shuffle: bool,
        sandbox: str,
        render_mode: str | None,
    ) -> None:
        super().__init__()
        self._config, self._game, self._prizes = config, config.game, prizes
        self._shuffle, self._sandbox = shuffle, sandbox
        self._table = [bot or f"player_{number}" for number, bot in enumerate(table)]
        self._packed = {n: bot.packed for n, bot in enumerate(table) if isinstance(bot, Confined)}
        self._hold(held)
        self._closed = self._seed_given = False
        self._seed, self._deals = choose_seed(None), 0
        self._match: Match | None = None
        self._seats: dict[str, int] = {}
        self._choices: dict[int, Data] = {}
        """Empty unless an agent is to act."""

        self.encoding = encoding
        self.render_mode = render_mode
        self.metadata = {
            "name": f"{config.game_name}_v{config.rules_version}",
            "render_modes": list(RENDER_MODES),
            "is_parallelizable": False,
        }
        self.possible_agents = [each for each in self._table if isinstance(each, str)]
        self.agents: list[str] = []
        self.action_spaces = {
            agent: spaces.Discrete(encoding.actions) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-np.inf, np.inf, (encoding.size,), np.float32),
                action_mask=spaces.Box(0, 1, (encoding.actions,), np.int8),
            )
            for agent in self.possible_agents
        }

    def _hold(self, held: ExitStack) -> None:
        self._opponents = [each for each in self._table if not isinstance(each, str)]
        for bot in self._opponents:
            held.callback(bot.leave)
        self._owner = os.getpid()
        self._release: Callable[[], object] = weakref.finalize(self, _release, held, self._owner)

    def __getstate__(self) -> dict[str, Any]:
        """All but the processes of confined bots, and so without a match that they are in."""
        state: dict[str, Any] = {**vars(self), "_owner": None, "_opponents": []}
        del state["_release"], state["encoding"]
        if self._packed:
            table = [None if n in self._packed else each for n, each in enumerate(self._table)]
            state |= {"_table": table, "_seated": [], "_match": None, "_choices": {}}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _release=lambda: None)
        assert self._game.encoding
        self.encoding = self._game.encoding(len(self._table), dict(self._config.options))

    def _move_in(self) -> None:
        """At the first reset of a copy, or in a forked child."""
        self._table = self._table[:]
        with typed_errors(), ExitStack() as held:
            if self._packed:
                bots = unpack(held, self._game.name, list(self._packed.values()))
                for number, bot in zip(self._packed, bots, strict=True):
                    self._table[number] = bot
            self._hold(held.pop_all())
        if not self._seed_given:  # Or every worker of a learner would play the same deals.
            self._seed = choose_seed(None)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | str | None = None, options: object = None) -> None:
        """Deal as `arena match --seed` does. Later calls without a seed use SEED/1, SEED/2...

        PettingZoo's `options` are not used: a game's options are given to `env`.
        """
        if self._closed:
            raise UsageError("This environment is closed. Make another.")
        if self._owner != os.getpid():
            self._move_in()
        if seed is None:
            self._deals += 1
        else:
            self._seed, self._deals, self._seed_given = choose_seed(seed), 0, True
        deal = f"{self._seed}/{self._deals}" if self._deals else self._seed
        key, seated = seed_key(deal), self._table[:]
        if self._shuffle:
            Stream(key, "seating").shuffle(seated)
        self._seated, self._choices = seated, {}
        self._seats = {each: seat for seat, each in enumerate(seated) if isinstance(each, str)}
        agents = self.agents = self.possible_agents[:]
        self.agent_selection = agents[0]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {agent: {"seat": self._seats[agent], "seed": deal} for agent in agents}
        for bot in self._opponents:
            bot.leave()
        players, config = list(map(_player, seated)), self._config
        match = self._match = Match.deal(self._game, config.options, config.limits, players, key)
        for seat, each in enumerate(seated):
            if not isinstance(each, str):
                each.start(match, seat)
        self._play_on(match)

    def step(self, action: Any) -> None:
        """A masked action raises IllegalAction, and changes nothing."""
        match = self._dealt()
        if not self._choices:
            self._step_out(action)
            return
        try:
            chosen = self._choices[operator.index(action)]
        except (KeyError, TypeError):
            self._refuse(action)
        self._choices = {}
        match.play(self._seats[self.agent_selection], chosen, 0.0)
        self._play_on(match)

    def _refuse(self, action: object) -> NoReturn:
        raise IllegalAction(
            f"{self.agent_selection} cannot play {brief(action)} now. An action is a whole "
            f"number, and its action_mask allows {brief(sorted(self._choices))}."
        ) from None

    def _step_out(self, action: Any) -> None:
        if not self.agents:
            raise UsageError("The match is over. Call reset() to start the next.")
        if not self.terminations[self.agent_selection]:
            raise UsageError("An error or close() stopped this match. Call reset().")
        if action is not None:
            raise IllegalAction(
                f"The match is over, so {self.agent_selection} takes None, not {brief(action)}."
            )
        self._was_dead_step(None)

    def _play_on(self, match: Match) -> None:
        """Until an agent is to act, or the match is over."""
        state, seated = match.state, self._seated
        while (seat := state.to_act) is not None:
            holder = seated[seat]
            if isinstance(holder, str):
                self.agent_selection, self._view = holder, state.view(seat)
                self._choices = self.encoding.choices(self._view, state.legal())
                if not self._choices:
                    raise UsageError(
                        f"The encoding of {self._game.title} leaves out every legal action here. "
                        f"Run `arena games check {self._game.name}`."
                    )
                break
            holder.move(match, seat)
        else:
            self._settle(match)
        if self.render_mode == "human":
            self.render()

    def _settle(self, match: Match) -> None:
        for seat, holder in enumerate(self._seated):
            if not isinstance(holder, str):
                holder.finish(match, seat)
        ranks, rounds = match.ranks(), match.state.outcome()
        for agent, seat in self._seats.items():
            rank = ranks[seat]
            if self._prizes is None:
                reward = float(match.state.scores()[seat])
            else:
                shared = self._prizes[rank - 1 : rank - 1 + ranks.count(rank)]
                reward = sum(shared) / len(shared)
            self.rewards[agent] = self._cumulative_rewards[agent] = reward
            self.terminations[agent] = True
            scores = [list(ending["scores"]) for ending in rounds]
            self.infos[agent] = {**self.infos[agent], "rank": rank, "scores": scores}
        self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> Observation:
        """The mask is all zeros unless the agent is to act."""
        encoding, mask = self.encoding, bytearray(self.encoding.actions)
        if self._choices and agent == self.agent_selection:
            view = self._view
            for number in self._choices:
                mask[number] = 1
        else:
            view = self.view(agent)
        # Faster than np.array.
        features = bytearray(pack(f"{encoding.size}f", *encoding.features(view)))
        return {
            "observation": np.frombuffer(features, np.float32),
            "action_mask": np.frombuffer(mask, np.int8),
        }

    def last(self, observe: bool = True) -> Any:
        self._dealt()
        if not self.agents:
            raise UsageError("The match is over. Call reset() to start the next.")
        return super().last(observe)

    def view(self, agent: str) -> Data:
        """What a bot in the agent's seat would have as `turn.view`."""
        match = self._dealt()
        if agent not in self._seats:
            raise UsageError(f"The agents are {', '.join(self._seats)}, not {brief(agent)}.")
        return match.state.view(self._seats[agent])

    def choices(self) -> dict[int, Data]:
        """What each number in the mask of the agent to act stands for."""
        return {number: as_sent(action) for number, action in self._choices.items()}

    def record(self) -> Record:
        """Of the match that has ended. Saved as JSON, `arena replay` and `review` open it."""
        match = self._dealt()
        if match.state.to_act is not None:
            raise UsageError("A match has a record once it is over.")
        with typed_errors():
            record: Record = as_sent(match.record(self._sandbox))
        return record

    def render(self) -> str | None:
        """The whole table, with all that is hidden from the agents."""
        if self.render_mode is None:
            raise UsageError('To render, make the environment with render_mode="ansi" or "human".')
        text = _draw(self._dealt())
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        self._closed, self._choices = True, {}
        self._release()

    def _dealt(self) -> Match:
        if self._match is None:
            why = " A copy does not carry a match with sandboxed bots." * bool(self._seats)
            raise UsageError(f"Call reset() first, to deal a match.{why}")
        return self._match


def _release(held: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's bots.
        held.close()
    else:
        _inherited.append(held)


def _player(holder: Opponent | str) -> Player:
    if isinstance(holder, str):
        return {"bot": holder, "version": 0, "hash": "", "params": {}}
    return holder.player


def _draw(match: Match) -> str:
    """As in a replay. The imports are slow, and most training never renders."""
    from rich.console import Console

    from arena_leaderboard.games import load_drawing
    from arena_leaderboard.watching import audience_for

    game, text = match.game, StringIO()
    heading = {"game": game.name, "rules_version": game.rules_version}
    record = cast(Record, {**heading, "options": match.options, "seats": match.seats})
    picture = load_drawing(game.name).table(match.state.view(OBSERVER), audience_for(record, None))
    console = Console(file=text, width=80, color_system=None, markup=False, force_jupyter=False)
    console.print(picture)
    return text.getvalue()
