"""A game that fails is reported as such, with its traceback. No bot gains or loses by it."""

from time import sleep

import pytest

from arena import Arena, HostError
from arena.errors import GameFailure
from arena.model.match import Block, casual_spec
from arena.play import watchdog
from arena.play.pool import Pool
from arena.play.runner import play_blocks
from arena.sandbox.spec import SandboxSpec
from arena.settings import Settings
from tests.command import FIRST_MOVE_BOT
from tests.plugged import plug_in, write_plugin
from tests.table import stored, without_workers

TREACHEROUS = """
import ctypes, os, signal, time
from arena_protocol.games import Game, IllegalAction, Option, State

def planted(bug):
    if bug == "spins":
        while True:
            try:
                sum(range(1000))
            except BaseException:
                pass
    elif bug == "native":
        ctypes.PyDLL(None).pause()  # It keeps the interpreter's lock.
    elif bug == "naps":
        while True:
            time.sleep(0.01)
    elif bug == "segfault":
        ctypes.string_at(0)
    elif bug == "exits":
        os._exit(0)
    elif bug == "oserror":
        open("/no/such/file")
    elif bug == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif bug == "slow":
        time.sleep(0.1)

class Picking(State):
    def __init__(self, players, options, key):
        self.to_act, self.moves, self.bug = 0, 0, options["bug"]

    def legal(self):
        return [{"kind": "pick", "number": 0}]

    def check(self, action):
        if action["number"] > 0:
            raise IllegalAction("too high")
        return action

    def apply(self, action):
        planted(self.bug)
        self.moves += 1
        self.to_act = None if self.moves == 3 else self.moves % 2

    def view(self, seat):
        return {}

    def scores(self):
        return [0, 0]

BUGS = "none spins native naps segfault exits oserror killed slow".split()
OPTIONS = (Option("bug", "none", choices=tuple(BUGS)),)
GAME = Game(name="treacherous", title="It", seats=range(2, 3), deal=Picking, options=OPTIONS)
"""


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Gives how a block ended, and how often it was tried again."""
    folder = tmp_path_factory.mktemp("treacherous")

    def play(bug, answer="turn.legal[0]"):
        source = f"from arena_protocol import run\nrun(lambda turn: {answer})\n"
        bot, retries = stored(folder / "bots", {"bot.py": source}), []
        config = Settings().config("treacherous", options={"bug": bug})
        block = Block(0, config, (casual_spec("seed", [bot, bot]),))
        ((_, result),) = play_blocks(pool, [block], lambda *retry: retries.append(retry))
        return result, len(retries)

    with pytest.MonkeyPatch.context() as patch:
        write_plugin(patch, folder / "site", "treacherous", TREACHEROUS)
        with Pool(SandboxSpec(), 1, None) as pool:
            yield play


@pytest.fixture
def impatient(monkeypatch):
    """The pool looks at a silent worker five times a second."""
    monkeypatch.setattr(watchdog, "STUCK_SECONDS", 0.3)
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.2)


@pytest.mark.parametrize("answer", ['{"kind": "pick", "number": "x"}', '{"number": 0.0e0}'])
def test_a_bot_cannot_void_its_match_by_an_action_that_the_game_chokes_on(play, answer):
    (result,), _ = play("none", f"turn.legal[0] if turn.seat else {answer}")
    assert [(seat.rank, seat.fault) for seat in result.seats] == [(2, "illegal"), (1, None)]


@pytest.mark.parametrize(
    ("bug", "account"),
    [
        ("naps", "stuck in one call"),
        ("native", "stuck in one call"),
        ("segfault", "crashed its process (Segmentation fault)"),
        ("oserror", "apply() raised FileNotFoundError"),
    ],
)
@pytest.mark.long
def test_a_failure_comes_with_its_place_in_the_game_and_is_not_retried(
    play, impatient, bug, account
):
    failure, retries = play(bug)
    assert isinstance(failure, GameFailure) and retries == 0
    assert account in str(failure) and "At the table: stored" in str(failure)
    assert str(failure).index("in apply") < str(failure).index("in planted")
    assert "referee.py" not in str(failure)


def test_a_stuck_game_shows_its_place_though_one_look_finds_it_far_past_the_limit(
    play, monkeypatch
):
    look = watchdog.Watchdog.look
    monkeypatch.setattr(watchdog, "STUCK_SECONDS", 0.01)
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(watchdog.Watchdog, "look", lambda *given: sleep(0.05) or look(*given))
    failure, retries = play("spins")
    assert "stuck in one call" in str(failure) and "in planted" in str(failure) and not retries


@pytest.mark.long
def test_a_game_that_exits_is_at_fault_and_one_that_is_killed_is_not(play):
    assert "ended its process with status 0" in str(play("exits")[0])
    failure, retries = play("killed")
    assert not isinstance(failure, GameFailure) and retries == 2


@pytest.mark.long
def test_slow_calls_and_slow_bots_are_not_a_stuck_game(play, impatient):
    (result,), _ = play("slow", "__import__('time').sleep(turn.seat * 0.7) or turn.legal[0]")
    assert [seat.fault for seat in result.seats] == [None, None]


@pytest.fixture(scope="module")
def _shared_sandbox():
    with without_workers():
        yield


@pytest.fixture
def faulty(arena, monkeypatch, _shared_sandbox):
    plug_in(monkeypatch)
    home = Arena(arena.home)
    home.submit(arena.write("first.py", FIRST_MOVE_BOT), game="faulty", no_check=True)
    return home


def test_a_try_out_blames_the_game_and_enrols_nothing(faulty, arena):
    with pytest.raises(HostError, match=r"(?s)game is at fault.*faulty\.py.*ZeroDivisionError"):
        faulty.submit(arena.write("second.py"), game="faulty")
    assert [row.bot for row in faulty.bots(game="faulty")] == ["first", "random"]
    assert not faulty.matches()


def test_a_game_that_never_ends_stops_a_tournament_at_once(faulty):
    with pytest.raises(HostError, match=r"game is at fault.*max_moves is 50"):
        faulty.tournament(game="faulty", options={"bug": "endless"}, workers=1)
    (row,) = faulty.tournaments()
    assert (row.matches, row.finished, row.host_failures) == (0, False, [])
    assert len(row.game_failures) == 3


def test_the_blocks_on_which_a_game_works_are_played_in_the_end(faulty):
    start = {"game": "faulty", "options": {"bug": "sometimes"}, "repeats": 10, "seed": "s"}
    for flags in (start, *[{"resume": True}] * 3):
        with pytest.raises(HostError, match=r"(?s)game is at fault.*ZeroDivisionError") as last:
            faulty.tournament(**flags, workers=1)
        if "is unfinished" in str(last.value):
            break
    (row,) = faulty.tournaments()
    failed = {each.block for each in row.game_failures}
    assert 3 < len(failed) < 10 and row.matches == 2 * (10 - len(failed))
    assert [each.faults for each in faulty.leaderboard()] == [0, 0]
    assert faulty.verify().ok
