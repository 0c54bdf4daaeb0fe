"""`arena review --bot`."""

import dataclasses
import json
import re
import shlex
from contextlib import nullcontext
from random import Random
from statistics import fmean
from types import SimpleNamespace

import pytest

from arena import Arena, InvalidInput
from arena.lab.review import habits
from arena.lab.review.advice import Advice, Choice, Condition, Extreme, Move, search
from arena.lab.review.habits import Played, find_habits
from arena.model.progress import Reporter
from arena_protocol import play
from arena_protocol.games import GameError, load_game
from arena_protocol.text import printable
from benchmarks import planted_habits as plants
from benchmarks.review import overlap, reviews_with_a_false_habit
from tests.lab.test_review import SHORT, short_match, twins
from tests.plugged import write_plugin


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(habits, "JobPool", lambda *_: nullcontext(SimpleNamespace(map=map)))


def flat(text):
    return " ".join(text.split())


@pytest.mark.long
def test_a_planted_habit_comes_first_and_compare_confirms_the_printed_mend(arena):
    source, short = plants.planted_source("splits_pairs"), ("--rounds", 1, "--seed", 1)
    table = "--against", "card_counter", "challenger", "miser", "--fast", *short
    arena.write("mine.py", source)
    arena.run("compare", "mine.py", "challenger", *table, "--keep", "--matches", 120)
    shown = arena.run("review", "--bot", "mine.py", "--rollouts", 100).stdout
    first = flat(shown).partition("Example:")[0]
    assert re.search(r"1\. .* places a match, .* It plays: discard.* Better: invest", first)

    _, *words = shlex.split(re.search("arena replay .*", shown)[0])
    number = words[words.index("--move") + 1]
    assert re.search(f" {number} mine discards .* note: changed$", flat(arena.run(*words).stdout))

    code = re.search(r"(?ms)^def mended.*return action\n", shown)[0]
    code += "action = mended(turn, action)"
    planted, others = overlap(source, code, "startups", 1, {"rounds": 1})
    assert planted > 0.6 and others < planted / 3
    submit, compare = map(shlex.split, re.findall("(?m)^  arena (.*)", shown))
    arena.run(*submit)
    arena.write("mine.py", plants.with_last_word(source, code))
    assert compare == ["compare", "mine.py", "mine", "--set", "rounds=1"]
    assert arena.json(*compare, *table[:-4], "--seed", 1)["verdict"] == "better"


@pytest.mark.long
def test_a_bot_with_no_habit_is_seldom_given_one():
    assert reviews_with_a_false_habit(60, 20, "test") <= 3


def doors(monkeypatch, folder, *changes, seats=(0,)):
    """Door 3 pays 1 more in the last two of a match's eight moves, and 1 less before."""
    bonus = '+ rng.random() + (action["door"] == 3) * (1 if view["moves"] >= 6 else -1)'
    source = plants.DOORS.replace("+ rng.random()", bonus).replace("** 2", "/ 10")
    for old, new in changes:
        source = source.replace(old, new)
    write_plugin(monkeypatch, folder, "doors", source)
    bots = [lambda turn: turn.legal[0]] * 2
    return [Played(play(bots, game="doors", seed=seed), seats) for seed in range(60)]


def test_a_plug_in_needs_no_hook_and_the_cost_is_the_true_one(no_workers, monkeypatch, tmp_path):
    matches = doors(monkeypatch, tmp_path)
    found = find_habits("bot", matches, Reporter())
    first = found.habits[0]
    assert (found.unit, first.played) == ("points", 'a, if "moves" is 6 or more')
    assert first.instead == 'b, the one with the highest "door"'
    assert abs(first.cost - 2) <= first.error < 0.2 and first.moves == 2
    assert first.example.number in (7, 8) and first.example.better["door"] == 3
    mended = plants.with_last_word("act = lambda turn: turn.legal[0]\nif __name__: 0", first.code)
    (played,) = play([plants.as_function(mended)] * 2, game="doors")["rounds"]
    assert [move["action"]["door"] for move in played["moves"]] == [0] * 6 + [3] * 2


def test_a_part_of_the_moves_stands_for_all_if_rollouts_are_few(no_workers, monkeypatch, tmp_path):
    match = doors(monkeypatch, tmp_path)
    advice = [Advice("a", "b", Extreme("door", True), (Condition("moves", ">=", 6),))]
    monkeypatch.setattr(habits, "rollouts_to_share", lambda *_: 8)  # Enough for half of them.
    tallies = [habits._measure(habits._Task(each, None, 1, advice))[0] for each in match]
    assert {each.moves for each in tallies} == {0, 2, 4}
    assert fmean(each.cost for each in tallies) == pytest.approx(2, abs=0.5)


def test_in_a_game_for_place_less_is_better(no_workers, monkeypatch, tmp_path):
    matches = doors(monkeypatch, tmp_path, ('"score"', '"place"'))
    first = find_habits("bot", matches, Reporter()).habits[0]
    assert first.played == 'a, if "moves" is 5 or less' and abs(first.cost - 6) <= first.error


@pytest.mark.parametrize(
    ("traits", "cause"), [("1 / 0", "raised ZeroDivisionError"), ("{'a': [1]}", "not a dict of")]
)
def test_broken_traits_are_the_games_fault(no_workers, monkeypatch, tmp_path, traits, cause):
    matches = doors(monkeypatch, tmp_path, ("deal=", f"traits=lambda *_: {traits}, deal="))
    with pytest.raises(GameError, match=f"traits.. of Doors .*{cause}"):
        find_habits("bot", matches, Reporter())


@pytest.mark.parametrize("game", SHORT)
def test_the_printed_code_does_what_was_measured(game):
    positions = habits._positions(Played(short_match(game), range(4)))
    rng = Random(1)
    choices = [Choice(p.moves, [0, *(rng.gauss() for _ in p.moves[1:])]) for p in positions]
    found = search(choices * 20, 30)  # With copies, luck passes for a reason.
    assert any(each.if_played for each in found)
    assert any(each.if_instead for each in found) or game == "fund"  # Its match has few choices.
    for advice in found:
        code = compile(advice.code(), "advice", "exec")
        for position in positions:
            view, actions = position.turn.view, position.turn.actions
            turn = SimpleNamespace(view=view, legal=actions)
            names = {"turn": turn, "action": actions[0], "traits": load_game(game).traits}
            exec(code, names)
            assert names["action"] == actions[advice.follow(position.moves)]


def test_a_trait_of_another_type_fits_no_condition():
    advice = Advice("a", "a", Extreme("n", True), if_played=(Condition("n", "<=", 3),))
    assert advice.follow([Move("a", {"n": 1}), Move("a", {"n": None}), Move("a", {"n": 2})]) == 2
    assert advice.follow([Move("a", {"n": None}), Move("a", {"n": 2})]) == 0


@pytest.mark.parametrize("odd", [{}, {"n": None}])
def test_the_printed_code_does_not_crash_where_a_trait_is_no_number(odd):
    usual = [Choice([Move("a", {"n": 1}), Move("a", {"n": 2})], [0, 1])] * 30
    rare = Choice([Move("a", odd), Move("a", odd)], [0, 0])
    best, *_ = search([*usual, rare], 5)
    for choice, wanted in (usual[0], 1), (rare, 0):
        actions = [{"kind": "a", "at": at, **move.traits} for at, move in enumerate(choice.moves)]
        turn = SimpleNamespace(view={}, legal=actions)
        names = {"turn": turn, "action": actions[0], "traits": lambda view, action: action}
        exec(best.code(), names)
        assert names["action"] == actions[wanted]


def test_a_games_texts_stay_texts_in_the_printed_code():
    text = "'\"\n\x1b[2J\u202e]; raise SystemExit #\\"
    advice = Advice(text, text, Extreme(text, True), (Condition("t", "==", text),))
    actions = [{"kind": text, text: number, "t": text} for number in (1, 2)]
    names = {"turn": SimpleNamespace(view={}, legal=actions), "action": actions[0]}
    exec(printable(advice.code(), multiline=True), names := names | {"traits": lambda _, a: a})
    assert names["action"] == actions[1]


def test_what_the_seat_could_not_see_changes_nothing():
    def explored(record):
        try:
            return habits._explore(habits._Task(Played(record, [0]), 4, 1))
        except ValueError:  # The swap made a move illegal.
            return None

    def views(record):
        return [each.turn.view for each in habits._positions(Played(record, [0]))]

    record = short_match("startups")
    same = (t for t in twins(record) if t != record and explored(t) and views(t) == views(record))
    assert explored(next(same)) == explored(record)


@pytest.mark.long
def test_only_this_versions_matches_count_and_the_refusal_says_how_to_get_more(arena):
    def counted(bot):
        return Arena(arena.home).review(bot=bot, rollouts=100, last=20).bot

    arena.write("arena.toml", "[options]\nrounds = 1\n")
    path = arena.write("mine.py")
    for _ in range(2):  # The same deal counts once.
        arena.run("match", "mine.py", "miser", "random", "--seed", 1)
    said = arena.refused("review", "--bot", "mine.py", "--last", 30)
    assert "has played 1 logged match, and it takes 20" in flat(said)
    for step in re.findall("(?m)^ +arena (.*)", said):
        arena.run(*shlex.split(step), *["--seed", 1] * step.startswith("tournament"))
    flags = "--rollouts", 100, "--last", 20, "--workers", 1, "--home", arena.home
    printed = arena.json("review", "--bot", "mine", *flags)
    found = Arena(arena.home).review(bot="mine", rollouts=100, last=20, workers=2)
    assert printed == json.loads(json.dumps(dataclasses.asdict(found)))
    assert (found.bot, found.matches) == ("mine@1", 20) and found.habits

    path.write_text(path.read_text() + "\n# Changed.\n")
    arena.run("submit", "mine.py")
    for bot in "mine", path, "mine@1:k=1":
        with pytest.raises(InvalidInput, match="has played 0 logged matches"):
            counted(bot)
    assert counted("mine@1") == "mine@1"

    checkout, compare = (shlex.split(each)[1:] for each in found.commands)
    arena.run(*checkout)
    assert arena.json(*compare)["verdict"] == "same"  # Its files are not changed yet.
    said = flat(arena.run("review", "--bot", "mine@1", *flags).stdout)
    assert "arena checkout mine@1 ./mine-1-2" in said and "to the bot in ./mine-1-2," in said


def test_the_advised_steps_put_a_bot_into_no_other_game_unasked(arena):
    path = arena.write("mine.py")
    assert "add --game to each" in flat(arena.refused("review", "--bot", "mine.py"))
    arena.run("submit", "mine.py", "--game", "fund", "--no-check")
    path.write_text(path.read_text() + "\n# Changed.\n")
    assert "arena submit mine.py --game fund" in flat(arena.refused("review", "--bot", "mine.py"))


def test_a_variant_of_a_sample_is_enrolled_by_the_advised_steps(arena):
    said = arena.refused("review", "--bot", "miser:k=1")
    *steps, tournament = map(shlex.split, re.findall("(?m)^ +arena (.*)", said))
    for step in steps:
        arena.run(*step)
    assert tournament[2] == "miser_variant"
    assert "--gauntlet miser_variant@1" in arena.refused("review", "--bot", "miser:k=1")


def test_bad_requests_name_their_cause(arena):
    for words in [], ["--bot", "miser", "--seat", 0], ["abc", "--bot", "miser"], ["--last", 50]:
        assert "either a match and --seat" in flat(arena.refused("review", *words, status=2))
    assert "from 20 to" in arena.refused("review", "--bot", "miser", "--last", 5, status=2)
    assert "miser" in arena.refused("review", "--bot", "misre")
    assert "--game fund" in arena.refused("review", "--bot", "venture")
    file = arena.write("match.json", json.dumps(short_match("startups")))
    assert "has moves 1 to" in arena.refused("replay", file, "--move", 9999, status=2)
    assert "no --move" in arena.refused("replay", file, "--move", 1, "--json", status=2)
