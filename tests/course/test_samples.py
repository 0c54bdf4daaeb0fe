"""In a contest, samples and reference bots are rated and marked as such, and take no rank."""

import re
from contextlib import closing

import pytest
from rich.console import Console

from arena.live.views import read_board
from arena.tournament.run import Run
from arena_leaderboard.terminal.leaderboard import leaderboard_table
from tests.course.contest import read_csv
from tests.course.course import code, make_small_home
from tests.course.test_result import Season
from tests.tournament.conftest import shared_sandbox  # noqa: F401

pytestmark = pytest.mark.usefixtures("shared_sandbox")


def test_only_a_contests_entries_are_ranked_and_every_place_agrees(tmp_path):
    make_small_home(tmp_path / ".arena")
    with closing(Season(tmp_path)) as season:
        season.begin()
        season.configure(reference="staff")
        rules = tmp_path / "arena.toml"
        rules.write_text(rules.read_text().replace("samples = false", ""))
        (tmp_path / "staff.py").write_text(code(9, "turn.random.choice(turn.legal)"))
        season.call("submit", tmp_path / "staff.py")
        own = season.call("tournament", no_reference=True, workers=1)
        assert all(row.rank and not row.role for row in own)

        season.codes = dict(list(season.codes.items())[:2])
        season.import_week()
        season.call("tournament", workers=1)
        rows = season.arena.leaderboard(tournament=2)
        assert list(season.arena.leaderboard(tournament=1)) == list(own)
        roles = {row.bot: row.role for row in rows}
        assert [roles[bot] for bot in ("red", "miser", "staff")] == [None, "sample", "reference"]
        assert [row.rank for row in rows if not row.role] == [1, 2]
        home = season.contest().home
        running = Run(home, home.store.tournaments.get(2)).standings()
        assert {row.bot for row in running if row.rank} == {x.bot for x in rows if x.rank}
        assert {row.rank_high for row in rows if not row.role} <= {1, 2}
        assert {(x.rank, x.rank_low, x.rank_high) for x in rows if x.role} == {(None,) * 3}
        with (console := Console(width=100)).capture() as shown:
            console.print(leaderboard_table(rows.detail.standings, title="", width=100))
        assert re.search(r"^ *-[ ≈]+miser@1\?? sample", shown.get(), re.MULTILINE)

        expected = [(str(row.rank or ""), row.role or "") for row in rows]
        people = season.report()
        public = read_csv(tmp_path / "report" / "public.csv")
        assert [(row["rank"], row["role"]) for row in public] == expected
        winner = next(row.bot for row in rows if row.rank == 1)
        assert {x["bot"] for x in people.values() if "+2" in x["mark_sum"]} == {winner}
        assert "Rank: 1 of 2" in (tmp_path / "report/owners" / winner / "summary.txt").read_text()
        season.arena.site(tmp_path / "site")
        page = (tmp_path / "site" / "index.html").read_text()
        assert re.findall(r'"place place-(\w+)"', page) == ["1", "2"]
        assert page.count(">sample</button>") == [*roles.values()].count("sample")
        live = read_board(season.contest()).rows
        assert {row.bot for row in live if row.rank} == {"Alias 0", "Alias 1"}
