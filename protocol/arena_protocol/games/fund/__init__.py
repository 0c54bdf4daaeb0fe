"""Fund, the venture-fund board game."""

from dataclasses import replace
from functools import partial
from typing import cast

import arena_protocol
from arena_protocol.games import Game, Option
from arena_protocol.games.fund import constants, house_rules, state
from arena_protocol.games.fund.constants import (
    CLIMATES,
    COMMITMENT,
    FOUNDER_SHARES,
    MAX_UPGRADES,
    PRESETS,
    PRICES,
    STAGES,
    UPGRADE_COST,
    VET_COST,
    WEATHER_DIE,
)
from arena_protocol.games.fund.encoding import encoding
from arena_protocol.games.fund.forecast import forecast
from arena_protocol.games.fund.formulas import (
    all_shares,
    exit_price,
    growth_odds,
    growth_result,
    interest,
    lasting_modifier,
    next_stage,
    public_modifier,
    sale_value,
    secret_chances,
    shop_profit,
)
from arena_protocol.games.fund.house_rules import (
    BOARD,
    FLAG_GROWTH,
    HOUSE_RULES,
    OPEN_SHARES,
    SHOPS,
)
from arena_protocol.games.fund.state import State, sample
from arena_protocol.games.fund.trades import bundle, offer
from arena_protocol.games.fund.traits import traits
from arena_protocol.games.fund.types import (
    Action,
    Bundle,
    Card,
    Event,
    Flag,
    Fund,
    Lot,
    Offer,
    Phase,
    Preset,
    Result,
    Shop,
    Stage,
    Startup,
    View,
    Weather,
)

Turn = arena_protocol.Turn[View, Event, Action]


def _rules(version: int) -> Game:
    edition = house_rules.EDITIONS[version]
    return Game(
        name="fund",
        title="Fund",
        rules_version=version,
        seats=house_rules.SEATS,
        options=(
            Option("years", house_rules.DEFAULT_YEARS, choices=constants.YEARS),
            Option("preset", house_rules.DEFAULT_PRESET, choices=tuple(PRESETS)),
            Option(
                "turns_per_year",
                edition.turns_per_year,
                between=(1, house_rules.MAX_TURNS_PER_YEAR),
            ),
        ),
        deal=partial(state.deal, rules_version=version),
        restore=partial(state.restore, rules_version=version),
        sample=sample,
        forecast=forecast,
        traits=traits,
        encoding=encoding,
        max_moves=1_000_000,
        drawing="arena_leaderboard.games.fund",
        house_rules=house_rules.house_rules(edition),
        stand_in_skips=frozenset({"offer", "accept"}),
        has_trades=lambda options: PRESETS[cast(Preset, options["preset"])].trades,
    )


GAME = replace(_rules(3), earlier=(_rules(1), _rules(2)))

__all__ = [
    "BOARD",
    "CLIMATES",
    "COMMITMENT",
    "FLAG_GROWTH",
    "FOUNDER_SHARES",
    "GAME",
    "HOUSE_RULES",
    "MAX_UPGRADES",
    "OPEN_SHARES",
    "PRESETS",
    "PRICES",
    "SHOPS",
    "STAGES",
    "UPGRADE_COST",
    "VET_COST",
    "WEATHER_DIE",
    "Action",
    "Bundle",
    "Card",
    "Event",
    "Flag",
    "Fund",
    "Lot",
    "Offer",
    "Phase",
    "Preset",
    "Result",
    "Shop",
    "Stage",
    "Startup",
    "State",
    "Turn",
    "View",
    "Weather",
    "all_shares",
    "bundle",
    "exit_price",
    "growth_odds",
    "growth_result",
    "interest",
    "lasting_modifier",
    "next_stage",
    "offer",
    "public_modifier",
    "sale_value",
    "sample",
    "secret_chances",
    "shop_profit",
]
