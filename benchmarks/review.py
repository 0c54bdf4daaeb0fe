"""Whether `arena review` finds blunders, gives good advice, and is quick.

python -m benchmarks.review blunders [--trials 40]   # a planted blunder is in the top three
python -m benchmarks.review advice [--matches 100]   # a bot that follows it plays better
python -m benchmarks.review samples [--matches 6]    # weaker bots lose more
python -m benchmarks.review errors                   # the margins hold 95% of the time
python -m benchmarks.review speed
python -m benchmarks.review habits [--only NAME...]  # `--bot` finds a habit, and its advice helps
python -m benchmarks.review false_habits             # and finds none where there is none

A blunder is a random other legal move, or with `--plant discard` a discard that card_counter finds
very bad. Either must cost a quarter of a place when card_counters play on: see `planted`.

All is seeded, so only the timings differ from run to run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from itertools import count
from math import sqrt
from pathlib import Path
from random import Random
from statistics import fmean, median, stdev
from types import SimpleNamespace

import pytest

from arena import Arena
from arena.lab.review import review
from arena.lab.review.habits import USUAL_MATCHES, Played, find_habits
from arena.lab.review.rollouts import Question, judge
from arena.model.progress import Reporter
from arena_protocol import play
from arena_protocol.games import load_game
from arena_protocol.games.startups import sample, scoring, unseen
from benchmarks import planted_habits as plants
from tests.plugged import write_plugin
from tests.protocol.fund.bots import BOTS as FUND_BOTS
from tests.protocol.startups.bots import QUICK

COUNTER = QUICK["card_counter"]
FOUND, SECONDS = 0.9, 20
BLUNDER_POINTS, BLUNDER_PLACES, LARGE_PLACES = 6, 0.25, 0.5
CHECKS = 8, 24, 100  # Guesses in each check of a move's cost.


def with_margin(values):
    return f"{fmean(values):.2f} +/- {1.96 * stdev(values) / sqrt(len(values)):.2f}"


def bad_discard(turn, good, rng):
    """A discard that card_counter prices at six points or more below keeping the card."""
    view, change = turn.view, COUNTER.__globals__["change"]
    discards = [action for action in turn.legal if action["kind"] == "discard"]
    prices = [change(action["company"], -1, unseen(view), view) for action in discards]
    return (
        discards[prices.index(min(prices))] if min(prices, default=0) <= -BLUNDER_POINTS else None
    )


def any_other(turn, good, rng):
    return rng.choice([action for action in turn.legal if action != good] or [None])


PLANTS = {"any": any_other, "discard": bad_discard}


def cost_in_real_play(view, good, bad, rng, guesses):
    """In final places, if card_counters finish the round. It shares no estimate with the review."""
    seat, costs = view["seat"], []
    for _ in range(guesses):
        guess, places = sample(view, rng), []
        later = view["rounds"] - view["round"] - 1
        futures = [[rng.sample(range(4), 4) for _ in range(later)] for _ in range(10)]
        for action in good, bad:
            state = guess.copy()
            state.apply(action)
            while len(state.orders) == view["round"]:
                turn = SimpleNamespace(view=state.view(state.to_act), legal=state.legal(), note=str)
                state.apply(COUNTER(turn))
            finals = [scoring.series_order(state.orders + future) for future in futures]
            places.append(fmean(final.index(seat) for final in finals))
        costs.append(places[1] - places[0])
    return fmean(costs)


def planted(seed, seat, round_index, plant=bad_discard):
    """Four card_counters, of which one blunders once. Gives the record, the move, and its cost.

    A bad move is no blunder if the series is decided anyway, so it must cost places. The quick
    checks save time, and the last one is on fresh guesses, so that luck passes few.
    """
    rng, found = Random(seed), []

    def act(turn):
        good = COUNTER(turn)
        is_due = not found and turn.view["round"] == round_index and rng.random() < 0.3
        if not (bad := is_due and plant(turn, good, rng)):
            return good
        for guesses in CHECKS:
            if (cost := cost_in_real_play(turn.view, good, bad, rng, guesses)) < BLUNDER_PLACES:
                return good
        found.append(cost)
        turn.note("planted")
        return bad

    record = play([act if each == seat else COUNTER for each in range(4)], seed=seed)
    notes = [move.get("note") for move in record["rounds"][round_index]["moves"]]
    return (record, (round_index, notes.index("planted")), found[0]) if found else None


def blunders(args):
    """Every seat and every round has its share of the trials."""
    ranks, costs, plant = [], [], PLANTS[args.plant]
    for trial in range(args.trials):
        seat, round_index = trial // 4 % 4, trial % 4
        seeds = (f"{args.seed}-{trial}-{each}" for each in count())
        record, where, cost = next(
            filter(None, (planted(s, seat, round_index, plant) for s in seeds))
        )
        rows = review(record, seat, Reporter(), args.rollouts, args.workers)
        index = [(row.round, row.move) for row in rows].index(where)
        ranks.append(index + 1)
        costs.append(cost)
        print(
            f"Round {round_index + 1}: {rows[index].played['kind']:7} cost {cost:.2f} in real play "
            f"and {rows[index].loss:.2f} by the review, ranked {index + 1} of {len(rows)}",
            flush=True,
        )
    in_three = sum(rank <= 3 for rank in ranks)
    print(f"In the top three: {in_three} of {len(ranks)}. First: {ranks.count(1)}.")
    large = [rank <= 3 for rank, cost in zip(ranks, costs, strict=True) if cost >= LARGE_PLACES]
    print(f"Of those that cost {LARGE_PLACES} places or more: {sum(large)} of {len(large)}.")
    print(f"The median blunder cost {median(costs):.2f} places in real play.")
    if in_three < FOUND * len(ranks):
        raise SystemExit(f"That is short of the target of {FOUND:.0%}.")


def question(turn, action, rollouts, seed):
    actions = [action, *(each for each in turn.legal if each != action)]
    version = load_game(turn.game).rules_version
    return Question(turn.game, version, turn.players, turn.seat, turn.view, actions, seed, rollouts)


def advice(args):
    """One seat takes the better move whenever the review would call its own a mistake."""
    bot, rivals, seats, options = {
        "startups": (COUNTER, COUNTER, 4, {"rounds": 1}),
        "fund": (FUND_BOTS["venture"], FUND_BOTS["mixed"], 4, {"years": 6}),
    }.get(args.game, (QUICK["random"], QUICK["random"], 2, {}))

    def advised(turn):
        action = bot(turn)
        if len(turn.legal) == 1:
            return action
        asked = question(turn, action, args.rollouts or 400, str(turn.view))
        answer = judge(asked)
        return asked.actions[answer.best] if answer.loss > answer.error else action

    def place(act, number):
        bots = [act if seat == number % seats else rivals for seat in range(seats)]
        record = play(bots, game=args.game, options=options, seed=f"{args.seed}-{number}")
        return record["seats"][number % seats]["rank"]

    pairs = [(place(bot, n), place(advised, n)) for n in range(args.matches or 100)]
    alone, helped = map(fmean, zip(*pairs, strict=True))
    gain = with_margin([one - other for one, other in pairs])
    print(f"Mean place {alone:.2f} alone, and {helped:.2f} with advice: a gain of {gain}.")


def samples(args):
    """Single rounds against three card_counters. The mean place is from many more matches."""
    for name, bot in QUICK.items():
        places, losses = [], []
        for number in range(200):
            bots = [bot if seat == number % 4 else COUNTER for seat in range(4)]
            record = play(bots, options={"rounds": 1}, seed=f"{args.seed}-{number}")
            places.append(record["seats"][number % 4]["rank"])
            if number < (args.matches or 6):
                rows = review(record, number % 4, Reporter(), args.rollouts or 300, args.workers)
                losses.append(sum(row.loss for row in rows))
        print(f"{name:14} mean place {with_margin(places)}, places lost {with_margin(losses)}")


def errors(args):
    """Each reported loss beside a measurement of the same two moves, from 20 times the rollouts."""
    forecast, held, excess = load_game("startups").forecast, [], []

    def act(turn):
        action = COUNTER(turn)
        asked = question(turn, action, args.rollouts or 200, f"{args.seed}-{turn.view}")
        if len(turn.legal) > 1 and (answer := judge(asked)).best:
            pair, rng = [action, asked.actions[answer.best]], Random(len(held))
            found = [forecast(turn.view, pair, rng) for _ in range(5 * asked.rollouts)]
            truth = fmean(one[0][turn.seat] - other[0][turn.seat] for one, other in found)
            held.append(abs(answer.loss - truth) <= answer.error)
            excess.append(100 * (answer.loss - truth))
        return action

    for number in range(args.matches or 4):
        play([act, COUNTER, COUNTER, COUNTER], seed=f"{args.seed}-{number}")
    print(f"The margin held in {sum(held)} of {len(held)} decisions.")
    print(f"A loss is too high by {with_margin(excess)} hundredths of a place.")


def speed(args):
    """The whole command, with its default workers."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "match.json")
        file.write_text(json.dumps(play([COUNTER] * args.seats, seed=args.seed)))
        before, began = os.times(), time.monotonic()
        command = [sys.executable, "-m", "arena", "review", file, "--seat", "0"]
        subprocess.run(command, check=True, capture_output=True)
    seconds, cpu = time.monotonic() - began, sum(os.times()[2:4]) - sum(before[2:4])
    print(f"One series of {args.seats} seats: {seconds:.1f} s, and {cpu:.1f} s of CPU.")
    if seconds >= SECONDS:
        raise SystemExit(f"That is over the target of {SECONDS} s.")


RIVALS = {
    "startups": {name: QUICK[name] for name in ("card_counter", "challenger", "miser")},
    "fund": {name: FUND_BOTS[name] for name in ("venture", "buyout", "mixed")},
}
UNPLANTED = {"card_counter": plants.COUNTER, "collector": "startups/collector.py"}


def matches_of(bot, game, number, seed, options=None):
    """Against three samples, in each seat in turn."""
    rivals, matches = list(RIVALS[game].values()), []
    for index in range(number):
        seat = index % 4
        bots = [*rivals[:seat], bot, *rivals[seat:]]
        matches.append(
            Played(play(bots, game=game, options=options, seed=f"{seed}-{index}"), [seat])
        )
    return matches


def overlap(source, code, game, seed, options=None):
    """Of the planted moves, the part that the advice changes. And the same of the other choices."""
    bot, mend = plants.as_function(source), compile(code, "advice", "exec")
    changed = {"changed": [], "kept": []}

    def act(turn):
        notes = []
        turn.note = notes.append
        names = {"turn": turn, "action": (action := bot(turn))}
        exec(mend, names)
        if len(turn.legal) > 1:
            changed[notes[-1]].append(names["action"] != action)
        return action

    matches_of(act, game, 20, f"{seed}-overlap", options)
    return fmean(changed["changed"]), fmean(changed["kept"])


def by_the_rollouts(turn):
    """Plays what the review's own rollouts like best, so it has next to no habit by their light."""
    rng, forecast = turn.random, load_game(turn.game).forecast
    guesses = [forecast(turn.view, turn.legal, rng) for _ in range(20)]
    places = [sum(ends[turn.seat] for ends, _ in each) for each in zip(*guesses, strict=True)]
    return turn.legal[places.index(min(places))]


def habits(args):
    """The first advice is pasted into the bot as it is printed, and `compare` judges the result."""
    for name in args.only or [*plants.HABITS, *UNPLANTED, "control"]:
        if name == "control":  # It is slow, so it plays single rounds.
            matches = matches_of(by_the_rollouts, "startups", 100, args.seed, {"rounds": 1})
            print_habits(name, matches, args)
            continue
        is_planted = name in plants.HABITS
        path = plants.HABITS[name][0] if is_planted else UNPLANTED[name]
        source = plants.planted_source(name) if is_planted else plants.sample_source(path)
        game, bot = Path(path).parent.name, plants.as_function(source)
        matches = matches_of(bot, game, args.matches or USUAL_MATCHES, args.seed)
        if not (found := print_habits(name, matches, args)):
            continue
        if is_planted:
            planted, others = overlap(source, found[0].code, game, args.seed)
            print(f"  The first changes {planted:.0%} of planted moves, {others:.0%} of others.")
        with tempfile.TemporaryDirectory() as folder:
            new, old = Path(folder, "new"), Path(folder, "old")
            for side, text in (new, plants.with_last_word(source, found[0].code)), (old, source):
                side.mkdir()
                (side / "bot.py").write_text(text)
            table = {"game": game, "against": list(RIVALS[game]), "workers": args.workers}
            result = Arena(Path(folder, "home")).compare(
                new, old, matches=1000, seed=args.seed, fast=True, **table
            )
        low, high = result.interval
        print(
            f"  compare: {result.verdict}, {result.difference:+.2f} places ({low:+.2f} to "
            f"{high:+.2f}) in {result.matches} matches, with faults {result.faults}",
            flush=True,
        )


def print_habits(name, matches, args):
    before = os.times()
    found = find_habits(name, matches, Reporter(), args.rollouts, args.workers).habits
    print(f"{name}: {len(found)} habits, in {sum(os.times()[:4]) - sum(before[:4]):.0f} s of CPU")
    for habit in found:
        print(f"  {habit.cost:.2f} +/- {habit.error:.2f}  {habit.played} -> {habit.instead}")
    sys.stdout.flush()
    return found


def reviews_with_a_false_habit(trials, matches, seed):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        write_plugin(patch, Path(folder), "doors", plants.DOORS)
        in_process = nullcontext(SimpleNamespace(map=map))
        patch.setattr("arena.lab.review.habits.JobPool", lambda *_: in_process)
        bots, wrong = [lambda turn: turn.legal[0]] * 2, 0
        for trial in range(trials):
            records = (play(bots, game="doors", seed=f"{seed}-{trial}-{n}") for n in range(matches))
            played = [Played(record, [0]) for record in records]
            wrong += bool(find_habits("bot", played, Reporter(), rollouts=4).habits)
        return wrong


def false_habits(args):
    matches = args.matches or 20
    wrong = reviews_with_a_false_habit(args.trials, matches, args.seed)
    print(f"{wrong} of {args.trials} reviews of {matches} matches named a habit.")
    if wrong > 0.05 * args.trials:
        raise SystemExit("That is over the stated 1 in 20.")


if __name__ == "__main__":
    every = blunders, advice, samples, errors, speed, habits, false_habits
    jobs = {job.__name__: job for job in every}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--plant", choices=PLANTS, default="any", help="for blunders")
    parser.add_argument("--only", nargs="+", help="for habits")
    parser.add_argument("--matches", type=int)
    parser.add_argument("--rollouts", type=int)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seats", type=int, default=4)
    parser.add_argument("--game", default="startups", help="for advice")
    parser.add_argument("--seed", default="final")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
