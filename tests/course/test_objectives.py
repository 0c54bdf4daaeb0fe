"""Marks in games without chance, with draws, and for score."""

import pytest

from arena import Arena, InvalidInput
from arena.course.marks.totals import ReferenceScore
from tests.course.contest import FIRST, LAST, bot, read_csv
from tests.plugged import plug_in
from tests.table import without_workers

BANDS = "bands = [{ score = 0.3, mark = 5 }, { score = 0.8, mark = 9 }]"


@pytest.fixture(autouse=True)
def games(monkeypatch):
    plug_in(monkeypatch)
    with without_workers():
        yield


def course(arena, game, marks, blocks=0, **choices):
    """With `blocks`, the bot `staff` is the reference bot, and no entrant."""
    reference = f'[reference]\nbots = ["staff"]\nblocks = {blocks}\n' * bool(blocks)
    text = f'game = "{game}"\nsamples = false\n{reference}[marks]\n{marks}'
    home, settings = Arena(arena.home), arena.write("arena.toml", text)
    for name, choice in choices.items():
        home.submit(arena.write(f"{name}.py", bot(choice)), settings=settings, no_check=True)
    if blocks:
        home.retire("staff")
    return home, settings


def report(arena, home, settings):
    written = home.report(arena.folder / "report", settings=settings)
    rows = {row["bot"]: row for row in read_csv(arena.folder / "report/results.csv")}
    return written, rows


def test_copies_add_no_confidence_to_a_mark_and_nobody_is_sent_to_play_more(arena):
    home, settings = course(arena, "tictactoe", BANDS, 1, staff=FIRST, ann=FIRST, ben=LAST)
    home.tournament(repeats=1, settings=settings)
    _, once = report(arena, home, settings)
    home.tournament(reference_only=100, settings=settings)
    written, rows = report(arena, home, settings)
    for column in ("reference_score", "reference_error", "reference_matches", "mark_low"):
        assert [rows[x][column] for x in ("ann", "ben")] == [
            once[x][column] for x in ("ann", "ben")
        ]
    assert "rests on copies" in rows["ann"]["doubt"] and not rows["ann"]["matches_to_settle"]
    assert "none is in doubt" not in written.detail.summary[-1]
    assert not written.detail.more_matches
    assert home.tournaments()[-1].matches < 80 and home.verify().problems == []


def test_a_reference_bot_without_chance_weighs_as_much_as_one_with_it():
    score = ReferenceScore()
    for turn in range(100):
        score.add(turn % 2, fault=False)
        score.add(1, fault=False, copied=(1, 2)) if turn < 15 else score.skip((1, 2))
    assert (score.mean, score.matches) == (0.75, 101)
    assert score.error == pytest.approx(0.05 / 2, rel=0.01)


def test_a_game_for_score_is_marked_in_its_own_units(arena):
    """`nasty` beats the reference bot and `kind` only draws, but it earns far more."""
    answer = 'turn.legal["Defect" in turn.view["observation"]]'
    game = "openspiel:repeated_game(stage_game=matrix_pd(),num_repetitions=10)"
    scale = "scale = [{ score = -10, mark = 0 }, { score = 90, mark = 10 }]"
    home, settings = course(arena, game, scale, 2, staff=answer, kind=FIRST, nasty=LAST)
    home.tournament(repeats=1, settings=settings)
    _, rows = report(arena, home, settings)
    columns = "reference_score", "mark", "mean_score"
    assert [float(rows["kind"][each]) for each in columns] == [50, 6, 0]
    assert [float(rows["nasty"][each]) for each in columns] == pytest.approx([19, 2.9, 100])
    assert float(rows["kind"]["mark_low"]) < 6  # It never varied, but it may meet what `nasty` did.

    settings.write_text(for_places := settings.read_text().replace(scale, BANDS))
    home.amend(marks=True, settings=settings)
    with pytest.raises(InvalidInput, match=r"like shares.*add game_units = true"):
        report(arena, home, settings)
    assert read_csv(arena.folder / "report/results.csv") == list(rows.values())
    settings.write_text(f"{for_places}\ngame_units = true")
    with pytest.raises(InvalidInput, match=r"like shares.*arena amend --marks"):
        report(arena, home, settings)
    home.amend(marks=True, settings=settings)
    assert [row["mark"] for row in report(arena, home, settings)[1].values()][:2] == ["9", "9"]
    assert "game_units = true" in (arena.folder / "report/README.txt").read_text()


PERFECT = "min(turn.legal, key=lambda action: '408217635'.index(str(action['cell'])))"


@pytest.mark.parametrize("repeats", [1, 20])
def test_equal_results_share_a_mark_and_a_draw_is_no_win(arena, repeats):
    bonus = "rank_bonus = [{ top = 1, mark = 3 }]"
    home, settings = course(arena, "tictactoe", bonus, ann=PERFECT, ben=PERFECT, zoe=PERFECT)
    home.tournament(repeats=repeats, settings=settings)
    written, rows = report(arena, home, settings)
    columns = "rank", "mark", "wins", "draws", "doubt"
    assert [[row[each] for each in columns] for row in rows.values()] == [
        ["1", "3", "0", "4", ""]
    ] * 3
    assert not written.detail.more_matches


def test_a_rank_that_rests_on_copies_gets_no_advice_to_play_more(arena):
    bonus = "rank_bonus = [{ top = 1, mark = 3 }]"
    home, settings = course(arena, "tictactoe", bonus, ann=PERFECT, ben=FIRST, cy=LAST)
    home.tournament(repeats=3, settings=settings)
    written, rows = report(arena, home, settings)
    assert "rests on copies" in rows["ann"]["doubt"] and not written.detail.more_matches


def test_a_game_for_places_refuses_a_rule_in_other_units(arena):
    home, settings = course(arena, "tictactoe", BANDS, 1, staff=FIRST, ann=FIRST, ben=LAST)
    home.tournament(repeats=1, settings=settings)
    text = settings.read_text().replace("tictactoe", "openspiel:kuhn_poker").replace("0.8", "8")
    home.amend(marks=True, settings=arena.write("other.toml", text))
    with pytest.raises(InvalidInput, match=r"score 8, but .* is played for places"):
        home.report(arena.folder / "r", game="tictactoe", settings=arena.write("other.toml", text))
