"""The suite passes sound games, and finds a planted bug of each kind."""

import textwrap

import pytest

from arena_protocol.conformance import check_game, suite
from arena_protocol.conformance.leaks import LeakCheck
from arena_protocol.conformance.playing import Failure, Trial
from arena_protocol.games import load_game
from tests.plugged import plug_in, write_plugin

HIGH_CARD = """
import os, random
from dataclasses import replace
from arena_protocol.games import *
from toy_games import highcard

class Planted(highcard.HighCard):
{}

GAME = replace(
    highcard.GAME, name="planted", seats=range(3, 4), deal=Planted, max_moves=100,
    options=(Option("cards", 4, choices=(4,)),),
    sample=lambda view, rng: highcard.sample(view, rng, Planted),
)
"""
OWN_EVENTS = """
    def __init__(self, players, options, key):
        super().__init__(players, options, key)
        self.chance, self.inboxes = Chance(key, "dice"), [[] for _ in range(players + 1)]
    def news(self, seat):
        events, self.inboxes[seat] = self.inboxes[seat], []
        return events
    def apply(self, action):
        super().apply(action)
        for inbox in self.inboxes:
            inbox.append({"kind": "news", "tip": %s})
"""
BUGS = {
    "raises": ("ends", "ZeroDivisionError", "def scores(self): return [1 / 0]"),
    "never ends": ("ends", "max_moves is 100", "def apply(self, action): pass"),
    "has no move": ("ends", "no legal action", "def legal(self): return []"),
    "a set in a view": ("messages", "not plain data", "def view(self, seat): return {'a': {1}}"),
    "a number as a key": ("messages", "not plain data", "def view(self, seat): return {0: 1}"),
    "NaN": ("messages", "not plain data", "def view(self, seat): return {'a': float('nan')}"),
    "an action twice": ("actions", "twice", "def legal(self): return super().legal() * 2"),
    "one kind with other keys": (
        "actions",
        "same keys",
        """
        def legal(self):
            return super().legal() + [each | {"x": 1} for each in super().legal()]
        """,
    ),
    "accepts anything": (
        "actions",
        "check() accepts",
        "def check(self, action): return action if action in self.legal() else self.legal()[0]",
    ),
    "chance of its own": (
        "determinism",
        "Chance(key)",
        "def __init__(self, players, options, key): "
        "super().__init__(players, options, os.urandom(9))",
    ),
    "a view that changes things": (
        "determinism",
        "Asking for a view",
        """
        def view(self, seat):
            self.looks = getattr(self, "looks", 0) + 1
            return super().view(seat) | {"looks": self.looks}
        """,
    ),
    "an outcome that JSON changes": (
        "records",
        "does not replay",
        """
        def outcome(self):
            return [{"first": 0, "scores": self.scores(), "order": [0, 1, 2], "moves": 9}]
        """,
    ),
    "a shallow copy": (
        "copies",
        "changes the original",
        "def copy(self): import copy; return copy.copy(self)",
    ),
    "a rival's hand in the view": (
        "leaks",
        "view.rival",
        "def view(self, seat): return super().view(seat) | {'rival': self.hands[seat - 1]}",
    ),
    "a legal list that depends on a rival's hand": (
        "leaks",
        "legal",
        """
        def legal(self):
            return [each | {"safe": each["card"] > max(sum(self.hands, [])) - 1}
                    for each in super().legal()]
        """,
    ),
    "a face-down card in the events": ("leaks", "tells whether", "is_public = lambda *_: True"),
    "a rival's card in an event": (
        "leaks",
        "news.tip gives away",
        OWN_EVENTS % "str(self.hands[-1][:1])",
    ),
    "one bit of a rival's hand in an event": (
        "leaks",
        "news.tip gives away",
        OWN_EVENTS % "sum(self.hands[-1]) % 2",
    ),
}


def plant(monkeypatch, tmp_path, methods, frame=HIGH_CARD):
    plug_in(monkeypatch)
    body = textwrap.indent(textwrap.dedent(methods), "    ")
    write_plugin(monkeypatch, tmp_path, "planted", frame.format(body))


def failures(checks):
    return {check.name: check.detail for check in checks if check.status == "failed"}


def run(name, matches=4):
    return suite.Suite(load_game(name), {}).run(matches)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found(monkeypatch, tmp_path, bug):
    check, words, methods = BUGS[bug]
    plant(monkeypatch, tmp_path, methods)
    assert words in failures(run("planted"))[check]


@pytest.mark.parametrize("methods", ["pass", OWN_EVENTS % "self.chance.randint(1, 6)"])
def test_the_game_without_them_passes_even_with_public_dice(monkeypatch, tmp_path, methods):
    source = HIGH_CARD.replace("highcard.sample(view, rng, Planted)", "fresh(view, rng)")
    source += """
def fresh(view, rng):
    state = highcard.sample(view, rng, Planted)
    state.chance = rng
    return state
"""
    plant(monkeypatch, tmp_path, methods, source)
    assert {check.status for check in run("planted")} == {"passed"}


CUPS = """
from arena_protocol.games import *

class Cups(State):
    "Each seat has a number under a cup. It peeks at a rival's, swaps with one, or calls a side."
    def __init__(self, players, options, key):
        self.cups = Chance(key).sample(range(5), players)
        self.seen, self.calls = [None] * players, [None] * players
        self.to_act, self.left = 0, 12
    def legal(self):
        if self.left % 4 == 0:
            return [{{"kind": "call", "side": side}} for side in ("odd", "even")]
        rivals = [seat for seat in range(len(self.cups)) if seat != self.to_act]
        return [{{"kind": kind, "seat": seat}} for kind in ("peek", "swap") for seat in rivals]
    def is_public(self, action):
        return True
    def apply(self, action):
        me, cups = self.to_act, self.cups
        if action["kind"] == "call":
            self.calls[me] = int(action["side"] == "odd")
        elif action["kind"] == "peek":
            self.seen[me] = cups[action["seat"]]
        else:
            cups[me], cups[action["seat"]] = cups[action["seat"]], cups[me]
        self.left -= 1
        self.to_act = (me + 1) % len(cups) if self.left else None
    def view(self, seat):
        if seat == OBSERVER:
            return {{"cups": self.cups, "calls": self.calls}}
        return dict(seat=seat, left=self.left, seen=self.seen[seat], call=self.calls[seat])
    def scores(self):
        return self.cups
    def guess_call(self, rng):
        return None

class Planted(Cups):
{}

def sample(view, rng):
    state, me = Planted(3, {{}}, rng.randbytes(8)), view["seat"]
    state.calls = [state.guess_call(rng) for _ in range(3)]
    state.to_act, state.left = me, view["left"]
    state.seen[me], state.calls[me] = view["seen"], view["call"]
    return state

GAME = Game(name="planted", title="Cups", seats=range(3, 4), deal=Planted, sample=sample)
"""
TELLS_EACH_MOVE = """
    def __init__(self, *given):
        super().__init__(*given)
        self.inboxes = [[] for _ in range(4)]
    def news(self, seat):
        events, self.inboxes[seat] = self.inboxes[seat], []
        return events
    def apply(self, action):
        super().apply(action)
        for inbox in self.inboxes:
            inbox.append(action | {"tip": %s})
"""


@pytest.mark.parametrize("methods", ["pass", TELLS_EACH_MOVE % "None"], ids=["default", "own"])
def test_a_public_move_that_no_view_shows_is_no_leak(monkeypatch, tmp_path, methods):
    plant(monkeypatch, tmp_path, methods, CUPS)
    assert {check.status for check in run("planted", 20)} == {"passed"}


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        (TELLS_EACH_MOVE % "None" + "    is_public = State.is_public", "make is_public() true"),
        (TELLS_EACH_MOVE % "self.cups[0]", ".tip gives away"),
        ("def guess_call(self, rng): return rng.randrange(2)", "takes it for a secret"),
    ],
    ids=["not declared", "a secret beside the move", "a secret under another name"],
)
def test_public_moves_excuse_no_other_leak(monkeypatch, tmp_path, methods, words):
    plant(monkeypatch, tmp_path, methods, CUPS)
    assert words in failures(run("planted", 20))["leaks"]


OWN_GAME = """
from dataclasses import replace
from arena_protocol.games import OBSERVER
from arena_protocol.games.GAME_NAME import GAME as SOUND

def spoiled(state):
    class Planted(type(state)):
        def news(self, seat):
            return [self.spoil(event) for event in super().news(seat)]
    {}
    state.__class__ = Planted
    return state

GAME = replace(
    SOUND, name="planted", seats=range(3, 4), earlier=(),
    deal=lambda *given: spoiled(SOUND.deal(*given)),
    restore=lambda *given: spoiled(SOUND.restore(*given)),
    sample=lambda *given: spoiled(SOUND.sample(*given)),
)
"""


@pytest.mark.parametrize(
    ("game", "kind", "secret"),
    [
        ("startups", "draw", "self.table.hands[event['seat']][-1]"),
        ("startups", "deal", "self.table.hands[2][0]"),
        ("fund", "vet", "self._table.flags.get(event['space'])"),
        ("fund", "scout", "self._table.secrets.get(event['space'])"),
    ],
)
@pytest.mark.long
def test_a_leak_planted_in_the_events_of_a_real_game_is_found(
    monkeypatch, tmp_path, game, kind, secret
):
    spoil = f"def spoil(self, event): return event | {{'x': {secret}}} "
    spoil += f"if event['kind'] == {kind!r} else event"
    plant(monkeypatch, tmp_path, spoil, OWN_GAME.replace("GAME_NAME", game))
    options = {"rounds": 1} if game == "startups" else {"years": 6, "turns_per_year": 2}
    monkeypatch.setattr("arena_protocol.conformance.leaks._WORLDS", 120)
    check = LeakCheck()
    with pytest.raises(Failure, match=f"{kind}.x gives away"):
        for seed in range(6):
            check(Trial(load_game("planted"), 3, options, seed), None)


def test_without_sample_leaks_are_not_checked(monkeypatch):
    plug_in(monkeypatch)
    report = check_game("tictactoe", matches=3)
    statuses = {check.name: check.status for check in report.checks}
    assert statuses.pop("leaks") == "not checked"
    assert (bool(report), report.matches, set(statuses.values())) == (True, 3, {"passed"})


def test_an_order_that_differs_between_processes_is_found(monkeypatch, tmp_path):
    methods = (
        "def view(self, seat): print('noise'); return super().view(seat) | {'s': [*{*'abcdef'}]}"
    )
    plant(monkeypatch, tmp_path, methods)
    report = check_game("planted", matches=1)
    assert not report
    assert list(failures(report.checks)) == ["determinism"]
    assert "another process" in str(report)


def test_a_game_that_ends_its_process_fails(monkeypatch, tmp_path):
    plant(monkeypatch, tmp_path, "def apply(self, action): os._exit(0)")
    assert "ended its whole process" in failures(check_game("planted").checks)["ends"]


def test_a_call_that_never_returns_is_shown(monkeypatch):
    plug_in(monkeypatch)
    monkeypatch.setattr(suite, "CALL_SECONDS", 0.2)
    with suite.calls_timed():
        ends, *rest = suite.Suite(load_game("faulty"), {"bug": "hangs"}).run()
    assert "apply() raised TimeoutError" in ends.detail
    assert "faulty.py" in ends.traceback
    assert {check.status for check in rest} == {"not checked"}
