import io
import re
from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from arena_leaderboard.profile import profile
from arena_leaderboard.ranking import standings
from arena_leaderboard.results import Results
from arena_leaderboard.sequential import SequentialTest
from arena_leaderboard.standings import Entrant
from arena_leaderboard.terminal.comparison import comparison_view
from arena_leaderboard.terminal.leaderboard import leaderboard_table, running_table
from arena_leaderboard.terminal.profile import profile_view
from tests.leaderboard import simulation as sim

NAMES = ["a" * 38 + "_z", "株式会社" * 10, "[red]x[/]:smile:\x1b[2J", "plain"]
ENTRANTS = [
    *(Entrant(player, name, 1, current=name != "plain") for player, name in enumerate(NAMES)),
    Entrant(4, "plain", 2),
]
RESULTS = sim.joined(
    sim.round_robin(np.random.default_rng(0), [30, 25, 25, 20], 60, fault_rates=0.05),
    Results.of([[(4, 1, False), (0, 2, False)]]),
)
TABLE = standings(RESULTS, ENTRANTS, all_versions=True)
RUNNING = [replace(TABLE[0], bot=NAMES[n % 4], version=n, rank=60 - n) for n in range(59, -1, -1)]
SCORES = replace(RESULTS, scores=(2.5 - RESULTS.ranks) * 1000, objective="score")


def shown(picture, encoding="utf-8", **settings):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=stream, width=300, **settings).print(picture)
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize(
    ("width", "encoding"),
    [(20, "utf-8"), (20, "ascii"), (50, "cp1252"), (80, "utf-8"), (200, "ascii")],
)
def test_every_view_fits_and_keeps_names_as_text(width, encoding):
    for picture in (
        leaderboard_table(TABLE, title=NAMES[2], width=width),
        leaderboard_table(standings(SCORES, ENTRANTS), title="", width=width),
        running_table(RUNNING, width=width, height=12),
        profile_view(profile(SCORES, ENTRANTS, NAMES[2]), width=width),
        profile_view(profile(RESULTS, ENTRANTS, NAMES[2]), width=width),
        profile_view(profile(RESULTS, ENTRANTS, "plain"), width=width, version=1),
        comparison_view(SequentialTest(4), new=NAMES[2], old=NAMES[1], width=width),
    ):
        text = shown(picture, encoding)
        assert max(map(cell_len, text.splitlines())) <= width
        assert "\x1b" not in text
        assert width < 200 or "[red]x[/]:smile:\\x1b[2J" in text


def test_eighty_columns_lose_no_figure_and_no_letter():
    big = {"matches": 654_321, "wins": 218_107, "faults": 12_345, "rank_low": 41, "rank_high": 60}
    rows = [replace(TABLE[0], rank=rank, mean_place=2.5, **big) for rank in range(1, 61)]
    text = shown(leaderboard_table(rows, title="", width=80))
    assert len(re.findall(r"41-60.*±.*●.*654,321 +33% +2\.50 +12,345", text)) == 60
    assert sum(map(len, re.findall("a{2,}", text))) == 60 * 38


def test_marks_are_explained_only_when_used():
    text = shown(leaderboard_table(TABLE, title="Startups", width=80))
    before = next(row for row in TABLE if row.label == "plain@1")
    for part in ("plain@2?", f"@1: {before.mu:.2f}", "plain@1*", "≈ cannot be told apart"):
        assert part in text
    alone = [replace(TABLE[0], like_next=False)]
    assert not set("≈?*") & set(shown(leaderboard_table(alone, title="Startups", width=80)))


def test_colour_adds_nothing_but_colour():
    picture = leaderboard_table(TABLE, title="Startups", width=80)
    coloured = shown(picture, force_terminal=True, color_system="standard", no_color=False)
    assert "\x1b[36m" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == shown(picture)


def test_nothing_to_show():
    assert "No rated matches" in shown(leaderboard_table([], title="Startups", width=80))
    assert "@1, @2" in shown(profile_view(profile(Results.of([]), ENTRANTS, "plain"), width=80))
    assert "score" in shown(running_table([], width=80, height=10))


def test_the_running_table_keeps_to_its_height():
    lines = shown(running_table(RUNNING, width=80, height=10)).splitlines()
    assert len(lines) == 10
    assert "plain@59" in lines[2]
    assert "_z@56" in lines[5]
    assert lines[-1] == "and 53 more bots"


def test_a_profile_details_the_current_version_or_the_chosen_one():
    page = profile(RESULTS, ENTRANTS, "plain")
    assert "@2 by opponent" in shown(profile_view(page, width=80))
    assert "@1 by opponent" in shown(profile_view(page, width=80, version=1))


@pytest.mark.parametrize(
    ("sample", "word", "side"), [(1, "better", 1), (-1, "worse", -1), (0, "same", 0)]
)
def test_a_verdict_is_drawn_on_its_side_of_zero(sample, word, side):
    comparison = sim.compare(np.full(200, sample))
    lines = shown(comparison_view(comparison, new="new", old="old", width=80)).splitlines()
    assert lines[0].startswith(f"{word}: new")
    assert np.sign(lines[3].index("●") - lines[4].index("┼")) == side


def test_two_seats_read_as_won_drawn_and_lost():
    won, drawn, lost = [(1, False), (2, False)], [(1, False)] * 2, [(2, True), (1, False)]
    played = [won] * 5 + [drawn] * 2 + [lost] * 4 + [[(1, True)] * 2]
    results = Results.of([(0, *first), (1, *second)] for first, second in played)
    entrants = [Entrant(0, "ann", 1), Entrant(1, "bo", 1)]
    table = shown(leaderboard_table(standings(results, entrants), title="", width=80))
    assert re.search(r"ann@1.* 5-3-4 .*\n.*bo@1.* 4-3-5 ", table)
    assert "place" not in table
    assert shown(profile_view(profile(results, entrants, "ann"), width=80)).count(" 5-3-4 ") == 3
    live = running_table(standings(results, entrants), width=80, height=9)
    assert " 5-3-4 " in shown(live)


def test_a_score_ladder_shows_the_figure_that_orders_it():
    tables = [[0, 1], [1, 0], [0, 2], [2, 0], [1, 2], [2, 1]]
    scores = [[0, 0], [0, 0], [0.03, -0.03], [-0.03, 0.03], [0.03, -0.03], [-0.03, 0.03]]
    results, entrants = sim.scored(tables, scores, exact=True), sim.entrants(3)
    rows = standings(results, entrants)
    table = shown(leaderboard_table(rows, title="", width=80))
    assert re.search(r"1 +1= +bot0@1 +0\.0150 .*\n1 +1 +bot1@1 +0\.0150 .*\n3 .* -0\.0300 ", table)
    assert "sigma" not in table and "≈" not in table
    assert re.search(r"1 +bot1@1 +0\.0150", shown(running_table(rows, width=80, height=9)))
    page = shown(profile_view(profile(results, entrants, "bot2"), width=80))
    assert re.search(r"@1 +-0\.0300 .*● -0\.0300\n.*bot0@1 +2 +-0\.0300 ", page, re.DOTALL)


def test_the_plot_ends_at_the_rating_above_it():
    page = profile(RESULTS, ENTRANTS, NAMES[0])
    assert f"● {page.versions[0].mu:.2f}\n" in shown(profile_view(page, width=80))
