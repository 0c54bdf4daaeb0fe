"""How often a sample wins four-seat series of Startups against others.

python -m benchmarks.strength --bot champion --against card_counter [--series 400]
python -m benchmarks.strength --samples    # which quick sample is the best

Each series draws three rivals from those named, and repeats them if there are fewer.
Par is 25%. Seats rotate and matches are seeded, so only the timings differ from run to run.
"""

import argparse
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from math import sqrt
from random import Random
from statistics import fmean, quantiles, stdev

from arena_protocol import play
from tests.protocol.startups.bots import QUICK, SAMPLES, SEARCH


def series(number, bot, against, seed):
    """The bot's rank, and the CPU time of each of its moves in ms."""
    times = []

    def timed(turn):
        began = time.process_time()
        action = SAMPLES[bot](turn)
        times.append(1000 * (time.process_time() - began))
        return action

    SEARCH.__globals__["outlook"].cache_clear()  # In the arena, each match is a new process.
    rivals = Random(number).sample((against * 3)[: max(3, len(against))], 3)
    bots = [SAMPLES[name] for name in rivals]
    bots.insert(number % 4, timed)
    return play(bots, seed=f"{seed}-{number}")["seats"][number % 4]["rank"], times


def with_margin(values):
    return f"{fmean(values):.3f} +/- {1.96 * stdev(values) / sqrt(len(values)):.3f}"


def measure_bot(args):
    with ProcessPoolExecutor(args.workers) as pool:
        job = partial(series, bot=args.bot, against=args.against, seed=args.seed)
        ranks, timings = zip(*pool.map(job, range(args.series)), strict=True)
    wins = [int(rank == 1) for rank in ranks]
    times = [ms for match in timings for ms in match]
    print(f"{args.bot} won {sum(wins)} of {len(wins)} series against {', '.join(args.against)}.")
    print(f"Win rate {with_margin(wins)}, mean place {with_margin(ranks)} (95% intervals).")
    print(
        f"CPU a move: mean {fmean(times):.1f} ms, "
        f"99th percentile {quantiles(times, n=100)[-1]:.1f} ms, most {max(times):.1f} ms."
    )
    if fmean(wins) < args.target:
        raise SystemExit(f"That is short of the target of {args.target:.0%}.")


def measure_samples(args):
    places = defaultdict(list)
    for table in combinations(QUICK, 4):
        for number in range(40):
            names = table[number % 4 :] + table[: number % 4]
            record = play([QUICK[name] for name in names], seed=f"{args.seed}-{table}-{number}")
            for name, seat in zip(names, record["seats"], strict=True):
                places[name].append(seat["rank"])
    for name, ranks in sorted(places.items(), key=lambda item: fmean(item[1])):
        print(f"{name:14} mean place {with_margin(ranks)} in {len(ranks)} series")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--series", type=int, default=400)
    parser.add_argument("--bot", choices=SAMPLES, default="search")
    parser.add_argument("--against", choices=SAMPLES, nargs="+", default=["card_counter"])
    parser.add_argument("--target", type=float, default=0.4, help="the share of series to win")
    parser.add_argument("--seed", default="final")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--samples", action="store_true")
    arguments = parser.parse_args()
    (measure_samples if arguments.samples else measure_bot)(arguments)
