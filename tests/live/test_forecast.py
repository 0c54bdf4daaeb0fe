"""How long the final will take, with workers on a virtual clock."""

import pytest

from arena.live.forecast import Forecast, Forecaster
from arena.model.versions import Submission, Timing
from tests.live.opened import opened, workspace
from tests.live.virtual import OVERHEAD, OwnLane, VirtualWorkers

PASS = 15 * 4  # Every table of four among six bots, in each rotation.
SLOW = {"slow": 20}


@pytest.fixture
def forecast(arena):
    def forecast(schedule, *fields, cores=2):
        """After each field in turn is enrolled. Five more bots use 0.1 s a match."""
        settings = arena.write("arena.toml", f"samples = false\n[schedule]\n{schedule}")
        with opened(arena.home, settings) as contest, workspace(arena.home, settings) as space:
            bots, found = contest.home.store.bots, []
            forecaster = Forecaster(space, contest, OwnLane(VirtualWorkers(cores)))
            for field in fields:
                for name, seconds in (dict.fromkeys("abcde", 0.1) | field).items():
                    code = bots.resolve("random").hash, {"seconds": seconds}
                    timing = Timing(0, 1000 * seconds)
                    bots.enrol(Submission(name, "startups", *code, owner=name, timing=timing))
                found.append(forecaster.forecast(cores))
        return found

    return forecast


def test_it_names_the_bot_that_makes_it_long_until_that_is_mended(forecast):
    slow, mended = forecast("repeats = 10", SLOW, {"slow": 0.1})
    quick = 10 * PASS * (OVERHEAD + 4 * 0.1) / 2
    assert mended.seconds == pytest.approx(quick)
    assert slow.seconds == pytest.approx(quick + 10 * PASS * 4 / 6 * (20 - 0.1) / 2)
    first, named, advice = slow.text.splitlines()
    assert first == "The final will take about 69 min, for 600 matches on 2 workers."
    assert named.startswith("Slow: slow (20 s a match).") and named.endswith("about 2 min.")
    assert "[limits]" in advice and "`time`" in advice
    assert len(mended.text.splitlines()) == 1 and mended.differs_from(slow)
    assert not mended.differs_from(Forecast(quick + 30, ""))


@pytest.mark.parametrize(
    ("schedule", "cores", "start"),
    [
        ('time = "20m"', 2, "The final will stop after about 20 min"),
        ("until_settled = true", 2, "The final will take up to about 19 h"),
        ("repeats = 1", 100, "The final will take about 82 s"),  # One block, on one worker.
        ("matches = 8", 2, "As things stand, the final could not be played. One balanced pass"),
    ],
)
def test_it_follows_the_schedule(forecast, schedule, cores, start):
    (found,) = forecast(schedule, SLOW, cores=cores)
    assert found.text.startswith(start)


def test_reference_matches_count(forecast):
    (found,) = forecast('repeats = 1\n[reference]\nbots = ["a"]\nblocks = 2', SLOW)
    assert f"for {PASS + 5 * 2 * 4} matches" in found.text
