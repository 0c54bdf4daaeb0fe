"""How Fund plays: the fate of startups, each strategy's results, and the edge of each seat.

python -m benchmarks.fund_balance [--matches 1000] [--duels 200]

Matches are seeded, so only the timings differ from run to run. A range is a 95% interval.
"""

import argparse
import time
from collections import Counter, defaultdict
from itertools import cycle, islice, permutations
from math import sqrt
from statistics import fmean, stdev

from arena_protocol import play
from arena_protocol.games.base import OBSERVER
from arena_protocol.games.fund import PRESETS
from arena_protocol.replay import restore
from tests.protocol.fund.bots import BOTS, STRATEGIES


def wins(record):
    """By seat. A shared first place is split."""
    firsts = [seat["rank"] == 1 for seat in record["seats"]]
    return [first / sum(firsts) for first in firsts]


def margin(values):
    return 1.96 * stdev(values) / sqrt(len(values))


def rate(values):
    return f"{fmean(values):.1%} ± {100 * margin(values):.1f}"


def mean(values):
    return f"{fmean(values):.0f} ± {margin(values):.0f}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def closings(record):
    state = restore(record).state
    for move in record["rounds"][0]["moves"]:
        state.apply(move["action"])
    return Counter(
        roll["result"]
        for event in state.news(OBSERVER)
        if event["kind"] == "growth"
        for roll in event["rolls"]
        if roll["new_stage"] is None
    )


def timed(name, spent):
    def act(turn):
        start = time.process_time()
        action = BOTS[name](turn)
        spent[name].append(time.process_time() - start)
        return action

    return act


def mixed_tables(preset, matches):
    """One of each bot, through all 24 seatings in turn."""
    won, values, spent = defaultdict(list), defaultdict(list), defaultdict(list)
    fates, moves = Counter(), []
    for index, names in enumerate(islice(cycle(permutations(BOTS)), matches)):
        bots = [timed(name, spent) for name in names]
        record = play(bots, game="fund", seed=f"{preset}/{index}", options={"preset": preset})
        for name, win, value in zip(
            names, wins(record), record["rounds"][0]["scores"], strict=True
        ):
            won[name].append(win)
            values[name].append(value)
        fates += closings(record)
        moves.append(len(record["rounds"][0]["moves"]))
    print(f"\n{preset}: {matches} matches of {fmean(moves):.0f} decisions on average")
    shares = ", ".join(f"{fate} {count / fates.total():.1%}" for fate, count in fates.most_common())
    print(f"Of {fates.total():,} startups that closed: {shares}")
    row("Bot", "Wins", "Fund Value", "CPU µs a move")
    for name in BOTS:
        row(name, rate(won[name]), mean(values[name]), f"{1e6 * fmean(spent[name]):.0f}")


def seat_edges(matches):
    print(f"\nSeats: {matches} matches of four copies of mixed, family")
    records = [
        play([BOTS["mixed"]] * 4, game="fund", seed=f"seats/{index}") for index in range(matches)
    ]
    row("Seat", "Wins", "Fund Value")
    for seat in range(4):
        values = [record["rounds"][0]["scores"][seat] for record in records]
        row(seat, rate([wins(record)[seat] for record in records]), mean(values))


def against_random(matches):
    print(f"\nWins against three random bots, {matches} matches each; an equal would win 25%")
    row("Bot", *PRESETS)
    for name in STRATEGIES:
        rates = []
        for preset in PRESETS:
            won = []
            for index in range(matches):
                bots = [BOTS[name if seat == index % 4 else "random"] for seat in range(4)]
                record = play(bots, game="fund", seed=f"duel/{index}", options={"preset": preset})
                won.append(wins(record)[index % 4])
            rates.append(rate(won))
        row(name, *rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--duels", type=int, default=200)
    arguments = parser.parse_args()
    for preset in PRESETS:
        mixed_tables(preset, arguments.matches)
    seat_edges(arguments.matches)
    against_random(arguments.duels)


if __name__ == "__main__":
    main()
