import os
from copy import deepcopy
from functools import cache
from io import StringIO
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from rich.console import Console

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.games.fund import figures, pieces
from arena_protocol import play
from arena_protocol.games.base import OBSERVER
from arena_protocol.games.fund import Action, Event
from arena_protocol.replay import conversation, frames
from tests.protocol.fund.bots import BOTS
from tests.protocol.fund.scenes import end_year, events, give_shop, new_table, office, set_stage

DRAWING = load_drawing("fund")
PLAYTHROUGH = Path(__file__).parents[2] / "playthroughs" / "fund.txt"
NAMES = ["[/bold]", "名前" * 20, "a_long_name_" * 5, ":smile:", "e", "f"]


def render(picture):
    console = Console(file=StringIO(), width=80, color_system=None, legacy_windows=False)
    console.print(picture)
    return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())


def kinds_of(union):
    return {kind for each in get_args(union) for kind in get_args(get_type_hints(each)["kind"])}


@cache
def busy_match():
    return play([BOTS["random"]] * 6, game="fund", seed=3, options={"preset": "pro"})


@cache
def rich_replay():
    settings = {"preset": "pro", "years": 20, "turns_per_year": 4}
    return frames(play([BOTS["mixed"]] * 6, game="fund", seed=3, options=settings))


def test_irr_against_a_worked_case():
    # 40 for three years, 20 for two and 20 for one, at 10%: 53.24 + 24.2 + 22 = 99.44.
    assert figures.irr([40, 20, 20], 99.44) == pytest.approx(0.10)
    assert figures.irr([100, 0], 25) == pytest.approx(-0.5)
    assert figures.irr([40], 4000) == pytest.approx(99)
    assert figures.irr([40, 0], -3) == -1


def worked_view():
    table = new_table()
    table.year = 2
    table.funds[0].update(cash=69, uncalled=20, calls=[60, 20], distributed=20)
    table.funds[1].update(cash=30, calls=[40, 0])
    set_stage(table, 1, "series_b")
    table.startups[1].update(shares=[5, 0], outside=3, open=2)
    give_shop(table, 0, 3, loan=True, upgrades=1)
    return office(table).view(0)


def test_pro_figures():
    view = worked_view()
    startup, (first, second) = view["startups"][0], figures.fund_figures(view)
    assert figures.post_money(startup) == 160
    assert (figures.ownership(startup, 0), figures.pro_rata(startup, 0)) == (0.25, 0.5)
    assert (first.marks, first.shops, first.value, first.place) == (20, 15, 124, 1)
    assert (first.tvpi, first.dpi, first.carry) == (1.24, 0.25, 4.8)
    growth = 1 + first.irr
    assert 60 * growth**2 + 20 * growth == pytest.approx(124 - 20)
    assert (second.tvpi, second.carry, second.place) == (0.9, 0, 2)


def test_money_in_each_lens():
    amounts = (1, -2, 1234.5)
    kid, standard = figures.LENSES["kid"], figures.LENSES["standard"]
    assert list(map(kid.money, amounts)) == ["1 coin", "-2 coins", "1,234½ coins"]
    assert list(map(standard.money, amounts)) == ["$1M", "-$2M", "$1,234.5M"]


@pytest.mark.parametrize(
    ("lens", "shown", "absent"),
    [
        ("kid", ["Sapling", "Coins", "Treasure", "1.24x"], ["$", "Series", "TVPI"]),
        ("standard", ["Series B", "$124M", "AAAA▒▒░░░░░░░░", "1.24x"], ["TVPI", "Coins"]),
        ("pro", ["Post-money", "$160M", "A:25%/0.5", "TVPI", "0.25x", "IRR", "$4.8M"], ["Coins"]),
    ],
)
def test_each_lens_has_its_own_words_and_figures(lens, shown, absent):
    view, audience = worked_view(), Audience(["ada", "bo"], lens)
    text = render(DRAWING.table(view, audience)) + render(DRAWING.report(view, audience))
    assert [word for word in shown if word not in text] == []
    assert [word for word in absent if word in text] == []


def test_a_pie_shows_even_the_smallest_holder():
    assert pieces.flat_pie([1, 1, 1, 1, 1, 1], 90).plain == "ABCDEF▒▒▒▒▒▒░░"
    assert pieces.round_pie([12, 0], 24).plain.count("A") in (24, 25)


def test_a_seizure_is_told():
    table = new_table()
    table.weather, table.funds[0]["cash"] = "winter", 0
    give_shop(table, 0, 3, loan=True)
    lines = DRAWING.narrate(events(end_year(table), "accounts")[0], Audience("ab", "standard"))
    assert lines[0] == "The bank takes Sunny Bakery from a: it earned $2M and owed $3M."


@pytest.mark.parametrize("lens", DRAWING.lenses)
@pytest.mark.parametrize("seat", [OBSERVER, 0])
def test_a_whole_match_is_told_and_drawn_without_changing_it(lens, seat):
    audience, replay = Audience(NAMES, lens), frames(busy_match(), seat)
    sampled = [replay[0], replay[200], replay[-1]]
    untouched = deepcopy(sampled)
    told = [event for frame in replay for event in frame.events]
    assert {event["kind"] for event in told} == kinds_of(Event)
    lines = [DRAWING.narrate(event, audience) for event in told]
    assert all(lines)
    assert not [line for each in lines for line in each if "None" in line or ".." in line]
    scenes = [scene for event in told if (scene := DRAWING.scene(event, audience))]
    assert len(scenes) == 20
    tables = [DRAWING.table(frame.view, audience) for frame in sampled]
    text = "\n".join(
        map(render, [*scenes[-6:], *tables, DRAWING.report(replay[-1].view, audience)])
    )
    assert "[/bold]" in text and ":smile:" in text
    assert ("$" in text + str(lines)) == (lens != "kid")
    assert sampled == untouched
    chapters = dict.fromkeys(DRAWING.chapter(frame.view) for frame in replay)
    assert list(chapters) == [f"Year {year}" for year in range(1, 11)]


@pytest.mark.parametrize("lens", DRAWING.lenses)
def test_nothing_is_cut_off_at_80_columns_in_a_long_rich_match(lens):
    audience, replay = Audience("abcdef", lens), rich_replay()
    pictures = [DRAWING.table(frame.view, audience) for frame in replay[::400]]
    pictures += [DRAWING.scene(event, audience) for frame in replay for event in frame.events]
    pictures = [picture for picture in pictures if picture]
    text = "\n".join(map(render, [*pictures, DRAWING.report(replay[-1].view, audience)]))
    assert max(fund["value"] for fund in replay[-1].view["funds"]) > 1000
    assert "…" not in text


def test_every_legal_action_has_its_own_menu_entry():
    audience, described = Audience(NAMES, "standard"), set()
    for seat in range(3):
        for exchange in conversation(busy_match(), seat)[1:-1]:
            view, legal = exchange.message["view"], exchange.message["legal"]
            assert len({DRAWING.describe(action, view, audience) for action in legal}) == len(legal)
            described |= {action["kind"] for action in legal}
    assert described == kinds_of(Action)


def test_the_playthrough():
    """After a deliberate change, run this with UPDATE_PLAYTHROUGHS=1 and read the diff."""
    settings = {"preset": "pro", "years": 6}
    record = play(list(BOTS.values()), game="fund", seed="playthrough", options=settings)
    replay, audience, parts = frames(record), Audience(list(BOTS), "standard"), []
    for frame in replay:
        for event in frame.events:
            scene = DRAWING.scene(event, audience)
            parts += [render(scene)] if scene else DRAWING.narrate(event, audience)
    middle = replay[len(replay) // 2]
    for lens in DRAWING.lenses:
        audience = Audience(list(BOTS), lens)
        parts += ["", f"# The {lens} lens, after move {middle.number} and at the end", ""]
        parts += [render(DRAWING.table(middle.view, audience))]
        parts += [render(DRAWING.report(replay[-1].view, audience))]
    text = "\n".join(parts) + "\n"
    if os.environ.get("UPDATE_PLAYTHROUGHS") == "1":
        PLAYTHROUGH.write_text(text, encoding="utf-8", newline="\n")
    assert text == PLAYTHROUGH.read_text(encoding="utf-8")
