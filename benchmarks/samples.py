"""How strong the sample bots are, and how Fund plays. A range is a 95% interval.

Matches are seeded, so only the timings differ from run to run. Arguments choose among the parts
at the end of this file. The default is all.
"""

import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice, permutations
from math import sqrt
from statistics import fmean, stdev
from types import SimpleNamespace

from arena_protocol import play
from arena_protocol.chance import seed_key
from arena_protocol.games import load_game
from arena_protocol.games.base import OBSERVER
from arena_protocol.games.fund import PRESETS
from arena_protocol.replay import restore
from benchmarks.harness import run_parts
from tests.protocol.fund.bots import BOTS, BUYER, CHAMPION, STRATEGIES
from tests.protocol.startups.bots import SAMPLES, SEARCH

# The bot, its three rivals, and the number of series.
CONTESTS = (
    ("search", "card_counter", 400),
    ("policy", "card_counter", 1000),
    ("champion", "card_counter", 1000),
    ("champion", "search", 200),
)
play_rules_2 = partial(play, game="fund", rules_version=2)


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


def mixed_tables(preset, matches):
    """One of each bot, through all 24 seatings in turn."""
    won, values = defaultdict(list), defaultdict(list)
    fates, moves = Counter(), []
    for index, names in enumerate(islice(cycle(permutations(BOTS)), matches)):
        bots = [BOTS[name] for name in names]
        record = play_rules_2(bots, seed=f"{preset}/{index}", options={"preset": preset})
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
    row("Bot", "Wins", "Fund Value")
    for name in BOTS:
        row(name, rate(won[name]), mean(values[name]))


def seat_edges(matches):
    print(f"\nSeats: {matches} matches of four copies of mixed, family")
    records = [play_rules_2([BOTS["mixed"]] * 4, seed=f"seats/{index}") for index in range(matches)]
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
                record = play_rules_2(bots, seed=f"duel/{index}", options={"preset": preset})
                won.append(wins(record)[index % 4])
            rates.append(rate(won))
        row(name, *rates)


def fund():
    for preset in PRESETS:
        mixed_tables(preset, 1000)
    seat_edges(1000)
    against_random(200)


def never(kinds, bot):
    def act(turn):
        turn.legal = [action for action in turn.legal if action["kind"] not in kinds]
        return bot(turn)

    return act


def final_values(table, rules_version, seed):
    """By the rules alone, which is twice as fast as `play`. These bots read no events."""
    game = load_game("fund", rules_version)
    options = {option.name: option.default for option in game.options}
    state = game.deal(len(table), options, seed_key(seed))
    while (seat := state.to_act) is not None:
        turn = SimpleNamespace(view=state.view(seat), legal=state.legal(), params={}, note=len)
        state.apply(table[seat](turn))
    return state.scores()


def contests(rules_version, *rows):
    """Each row is a bot, its three rivals, and the number of matches."""
    bots = BOTS | {
        "fund_champion": CHAMPION,
        "buyer": BUYER,
        "buyer of no shops": never({"buy_shop"}, BUYER),
        "buyer of no shares": never({"buy", "follow_on"}, BUYER),
    }
    row("Rules", "Bot", "Against three of", "Matches", "Wins", "Fund Value", "The rivals'")
    for bot, against, count in rows:
        won, own, others = [], [], []
        for index in range(count):
            seat, table = index % 4, [bots[against]] * 3
            table.insert(seat, bots[bot])
            values = final_values(table, rules_version, f"unseen/{index}")
            won.append((values[seat] == max(values)) / values.count(max(values)))
            own.append(values.pop(seat))
            others.append(fmean(values))
        row(rules_version, bot, against, count, rate(won), mean(own), mean(others))


def fund_champion():
    contests(3, ("fund_champion", "buyer", 1000), ("fund_champion", "mixed", 600))


def fund_skill(rules_version=3):
    bots = (*STRATEGIES, "buyer of no shops", "buyer of no shares")
    contests(rules_version, *((bot, "buyer", 200) for bot in bots))


def fund_rules_2():
    contests(2, ("fund_champion", "buyer", 400), ("fund_champion", "mixed", 200))
    fund_skill(2)


def series(number, bot, against):
    """The bot's rank, and the CPU time of each of its moves in ms."""
    times = []

    def timed(turn):
        began = time.process_time()
        action = SAMPLES[bot](turn)
        times.append(1000 * (time.process_time() - began))
        return action

    SEARCH.__globals__["outlook"].cache_clear()  # In the arena, each match is a new process.
    bots = [SAMPLES[against]] * 3
    bots.insert(number % 4, timed)
    return play(bots, seed=f"final-{number}")["seats"][number % 4]["rank"], times


def startups():
    row("Bot", "Against three of", "Series", "Wins", "Mean place", "CPU ms a move")
    with ProcessPoolExecutor() as pool:
        for bot, against, count in CONTESTS:
            played = pool.map(partial(series, bot=bot, against=against), range(count))
            ranks, timings = zip(*played, strict=True)
            won, place = [rank == 1 for rank in ranks], f"{fmean(ranks):.2f} ± {margin(ranks):.2f}"
            cpu = fmean(ms for match in timings for ms in match)
            row(bot, against, count, rate(won), place, f"{cpu:.1f}")


if __name__ == "__main__":
    run_parts(startups, fund, fund_champion, fund_skill, fund_rules_2)
