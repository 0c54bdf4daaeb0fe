import os
import re
from copy import deepcopy
from functools import cache
from io import StringIO
from itertools import pairwise, product
from pathlib import Path
from random import Random
from typing import get_args, get_type_hints

import numpy as np
import pytest
from rich.console import Console

from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import PICTURE_LINES, Audience
from arena_leaderboard.games.fund import figures, pieces
from arena_leaderboard.site.replay_steps import packed_steps
from arena_protocol import play
from arena_protocol.games.base import OBSERVER
from arena_protocol.games.fund import Action, Event, bundle, flow, offer
from arena_protocol.record import public_record
from arena_protocol.replay import conversation, frames
from tests.leaderboard.site import ladders
from tests.leaderboard.site.test_steps import unpacked
from tests.protocol.fund.bots import BOTS
from tests.protocol.fund.scenes import end_year, events, give_shop, new_table, office, set_stage

DRAWING = load_drawing("fund")
PLAYTHROUGH = Path(__file__).parents[2] / "playthroughs" / "fund.txt"
NAMES = ["[/bold]", "名前" * 20, "a_long_name_" * 5, ":smile:", "e", "f"]


def render(picture, height=24):
    console = Console(file=StringIO(), width=80, height=height, color_system=None)
    console.print(picture)
    return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())


def kinds_of(union):
    return {kind for each in get_args(union) for kind in get_args(get_type_hints(each)["kind"])}


@cache
def busy_match():
    return play([BOTS["random"]] * 6, game="fund", seed=3, options={"preset": "pro"})


@cache
def busy_replay(seat):
    return frames(busy_match(), seat)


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
    assert second.place == 2
    first, second = map(figures.returns, view["funds"])
    assert (first.paid_in, first.tvpi, first.dpi, first.carry) == (80, 104 / 80, 20 / 80, 4.8)
    growth = 1 + first.irr
    assert 60 * growth**2 + 20 * growth == pytest.approx(124 - 20)
    assert (second.paid_in, second.tvpi, second.dpi, second.carry) == (40, 30 / 40, 0, 0)


@pytest.mark.parametrize(
    ("cash", "value", "tvpi", "dpi"),
    [(200, 250, 2.5, 1.5), (50, 250, 2.5, 0.5), (-2, 30, 0.3, 0), (-2, -2, 0, 0)],
)
def test_money_that_is_spent_again_is_not_distributed(cash, value, tvpi, dpi):
    fund = {"calls": [100], "uncalled": 0, "distributed": 150, "cash": cash, "value": value}
    assert figures.returns(fund)[2:4] == (tvpi, dpi)


def test_dpi_never_exceeds_tvpi():
    views = [frame.view for frame in [*busy_replay(OBSERVER)[::3], *rich_replay()[::10]]]
    funds = [fund for view in views for fund in view["funds"]]
    assert any(fund["distributed"] > fund["value"] for fund in funds)
    assert all(0 <= each.dpi <= each.tvpi for each in map(figures.returns, funds))


def test_irr_is_the_root_of_the_cash_flows():
    chance = Random(1)
    for _ in range(200):
        calls = [40, *(chance.choice((0, 0, 20, 40)) for _ in range(chance.randrange(20)))]
        final = 10 ** chance.uniform(-0.3, 4.5)
        roots = np.roots([*calls, -final])
        (root,) = [each.real for each in roots if abs(each.imag) < 1e-9 and each.real > 0]
        assert figures.irr(calls, final) == pytest.approx(root - 1, abs=1e-7)


def test_money_in_each_lens():
    amounts = (1, -2, 1234.5)
    kid, standard = figures.LENSES["kid"], figures.LENSES["standard"]
    assert list(map(kid.money, amounts)) == ["1 coin", "-2 coins", "1,234½ coins"]
    assert list(map(standard.money, amounts)) == ["$1M", "-$2M", "$1,234.5M"]


@pytest.mark.parametrize(
    ("lens", "shown", "absent"),
    [
        ("kid", ["Sapling", "Coins", "Treasure", "1.24x"], ["$", "Series", "TVPI"]),
        ("standard", ["Series B", "$124M", "0000▒▒░░░░░░░░", "1.24x"], ["TVPI", "Coins"]),
        ("pro", ["Post", "$160M", "0.5 25%", "1.30x 0.25x", "TVPI", "IRR", "$4.8M"], ["Coins"]),
    ],
)
def test_each_lens_has_its_own_words_and_figures(lens, shown, absent):
    view, audience = worked_view(), Audience(["ada", "bo"], lens)
    text = render(DRAWING.table(view, audience)) + render(DRAWING.report(view, audience))
    assert [word for word in shown if word not in text] == []
    assert [word for word in absent if word in text] == []


def test_a_pie_shows_even_the_smallest_holder():
    assert pieces.flat_pie([1, 1, 1, 1, 1, 1], 90, 14).plain == "012345▒▒▒▒▒▒░░"
    assert pieces.round_pie([12, 0], 24).plain.count("0") in (24, 25)


def test_a_seizure_is_told():
    table = new_table()
    table.weather, table.funds[0]["cash"] = "winter", 0
    give_shop(table, 0, 3, loan=True)
    lines = DRAWING.narrate(events(end_year(table), "accounts")[0], Audience("ab", "standard"))
    assert lines[1] == "The bank takes Sunny Bakery from a: it earned $2M and owed $3M."


@pytest.mark.parametrize(("lens", "seat"), [("standard", OBSERVER), ("kid", 0), ("pro", 0)])
def test_a_whole_match_is_told_and_drawn_without_changing_it(lens, seat):
    audience, replay = Audience(NAMES, lens), busy_replay(seat)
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
    scenes = [DRAWING.scene(event, audience) for frame in replay for event in frame.events]
    pictures += [scene for scene in scenes if scene][-8:]  # The sums are largest at the end.
    text = "\n".join(map(render, [*pictures, DRAWING.report(replay[-1].view, audience)]))
    assert max(fund["value"] for fund in replay[-1].view["funds"]) > 1000
    assert "…" not in text


@pytest.mark.parametrize("seats", [5, 6])
@pytest.mark.long
def test_every_picture_fits_a_small_screen(seats):
    names = [f"stand-in for {'名前' * 20}", *(f"{'long_' * 9}{seat}_bot" for seat in range(5))]
    options = {"preset": "classic", "years": 6}
    record = play([BOTS["mixed"]] * seats, game="fund", seed=1, options=options)
    replays = [frames(record, seats % 2 - 1)] + [rich_replay()[-150:]] * (seats == 6)
    for replay, lens in product(replays, DRAWING.lenses):
        audience = Audience(names[:seats], lens)
        tables = [render(DRAWING.table(frame.view, audience)) for frame in replay[::200]]
        scenes = [DRAWING.scene(event, audience) for event in replay[-1].events]
        others = [*filter(None, scenes), DRAWING.report(replay[-1].view, audience)]
        for text in [*tables, *map(render, others)]:
            assert len(text.splitlines()) <= PICTURE_LINES + (text not in tables), text
            assert "0 stand-in" in text
        rows = [line for line in tables[0].splitlines() if re.match(r"[ >]\d (long|stand)", line)]
        assert [row[1] for row in rows] == list("012345"[:seats])
        assert len({row[3:].split()[0] for row in rows}) == seats


def test_a_tall_screen_also_shows_the_track():
    table = DRAWING.table(worked_view(), Audience(["ada", "bo"], "pro"))
    assert "Demo Day" in render(table, 50) and "Demo Day" not in render(table, 40)


@pytest.mark.parametrize("lens", DRAWING.lenses)
def test_the_terms_define_the_headings(lens):
    audience = Audience(["ada", "bo"], lens)
    lines = render(DRAWING.table(worked_view(), audience)).splitlines()
    headings = {*lines[1].split(), *next(line for line in lines if "Startup" in line).split()}
    plain = {"In", "$M", "Cash", "Coins", "Shop", "Startup", "Stage", "Price", "Loan"}
    terms = {word.strip(",") for term, _ in DRAWING.terms(audience) for word in term.split()}
    assert headings - plain <= terms


def test_every_legal_action_has_its_own_menu_entry():
    audience, described = Audience(NAMES, "standard"), set()
    for seat in range(3):
        for exchange in conversation(busy_match(), seat)[1:-1]:
            view, legal = exchange.message["view"], exchange.message["legal"]
            assert len({DRAWING.describe(action, view, audience) for action in legal}) == len(legal)
            described |= {action["kind"] for action in legal}
    assert described == kinds_of(Action)


@pytest.mark.parametrize("lens", DRAWING.lenses)
def test_every_kind_of_action_has_its_own_words(lens):
    audience = Audience(NAMES, lens)
    said = {DRAWING.describe_kind(kind, audience) for kind in kinds_of(Action)}
    assert len(said) == len(kinds_of(Action)) and "_" not in "".join(said)


def spendthrift(turn):
    """It buys no shares and keeps no cash, so in Winter the bank takes its upgraded shops."""
    seat, view = turn.view["seat"], turn.view
    plain = [shop["space"] for shop in view["shops"] if not shop["upgrades"]]
    for action in turn.legal:
        if action.get("loan") or (action["kind"] == "upgrade" and action["space"] in plain):
            return action
    cash, owners = view["funds"][seat]["cash"], [shop["owner"] for shop in view["shops"]]
    if view["phase"] == "office" and cash > 0 and seat in owners:
        return offer(1 - seat, bundle(cash), bundle())
    return turn.legal[0]


def heir(turn):
    return turn.legal[-1 if turn.view["phase"] in ("answer", "startup") else 0]


@pytest.mark.parametrize("watcher", [OBSERVER, 1])
def test_the_chart_equals_the_books_at_every_step(monkeypatch, watcher):
    settings = {"preset": "pro", "years": 20}
    record = play([spendthrift, heir], game="fund", rules_version=2, seed=1, options=settings)
    books = {}

    def keep_the_books(name, act):
        rule = getattr(flow, name)

        def kept(table):
            rule(table)
            books[act, table.year] = table.values()

        monkeypatch.setattr(flow, name, kept)

    keep_the_books("grow_startups", "growth")
    keep_the_books("settle_accounts", "accounts")
    replay = frames(record)
    monkeypatch.undo()
    unbroken = [
        event
        for frame in replay
        for before, event in pairwise(frame.events)
        if (before["kind"], event["kind"]) == ("growth", "accounts")
    ]
    assert 0 < len(unbroken) < 20  # Years without a follow-on, and years with one.
    assert any(shop["seized"] for event in unbroken for shop in event["shops"])
    for step in unpacked(packed_steps(record), watcher, "standard"):
        if scene := step["scene"]:
            values = books.pop((scene["act"], scene["year"]))
        else:
            view = replay[min(step["move"], len(replay) - 1)].view
            values = [fund["value"] for fund in view["funds"]]
        assert step["standings"] == {"Fund Value, in $M": values}
    assert not books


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


@pytest.mark.parametrize("private", [False, pytest.param(True, marks=pytest.mark.long)])
def test_steps_that_watchers_share_are_those_of_each_watcher_alone(private):
    record = ladders.rough("fund", 3, {"preset": "pro", "years": 6}).replays[0]
    record = record if private else public_record(record)
    told = {event["kind"] for frame in frames(record) for event in frame.events}
    assert {"scout", "vet", "flag", "offer"} <= told
    together = packed_steps(record)
    for seat in range(3):
        alone = packed_steps(record, seat)
        for lens in DRAWING.lenses:
            assert unpacked(together, seat, lens) == unpacked(alone, seat, lens)
