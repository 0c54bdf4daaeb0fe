"""Startups, the card game by Jun Sasaki (Oink Games, 2017)."""

import arena_protocol
from arena_protocol.games import Game, Option
from arena_protocol.games.startups import series
from arena_protocol.games.startups.encoding import encoding as _encoding
from arena_protocol.games.startups.forecast import forecast
from arena_protocol.games.startups.round import Round
from arena_protocol.games.startups.sampling import sample, sample_round, unseen
from arena_protocol.games.startups.series import Series
from arena_protocol.games.startups.traits import traits
from arena_protocol.games.startups.types import CARDS, COMPANIES, Action, Company, Event, View

Turn = arena_protocol.Turn[View, Event, Action]

GAME = Game(
    name="startups",
    title="Startups",
    rules_version=1,
    seats=range(3, 8),
    options=(
        Option("rounds", 4, choices=(1, 4)),
        Option("payment", "chips", choices=("chips", "points")),
        Option("stall_turns", "auto", choices=("auto",), between=(0, 1000)),
    ),
    deal=series.deal,
    restore=series.restore,
    sample=sample,
    forecast=forecast,
    traits=traits,
    encoding=_encoding,
    max_moves=1_000_000,
    drawing="arena_leaderboard.games.startups",
    house_rules={
        "auto_stall_turns_per_player": series.AUTO_STALL_TURNS_PER_PLAYER,
        "opening_seat": 0,
    },
)

__all__ = [
    "CARDS",
    "COMPANIES",
    "GAME",
    "Action",
    "Company",
    "Event",
    "Round",
    "Series",
    "Turn",
    "View",
    "sample",
    "sample_round",
    "unseen",
]
