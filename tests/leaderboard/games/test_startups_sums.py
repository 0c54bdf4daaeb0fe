"""What a settlement shows, against what the rules recorded."""

import io
import re
from collections import Counter
from itertools import pairwise, product

from rich.console import Console

from arena_leaderboard.games import load_drawing, load_stage
from arena_leaderboard.watching import audience_for
from arena_protocol.replay import frames
from tests.protocol.matches import random_match

DRAWING, STAGE = load_drawing("startups"), load_stage("startups")
OPTIONS = [
    {"payment": payment, "rounds": rounds, "stall_turns": stall}
    for payment, rounds, stall in product(("chips", "points"), (1, 4), ("auto", 0))
]


def check_round(scene, played, price, reasons):
    accounts = scene["accounts"]
    assert [each["seat"] for each in accounts] == played["order"]
    on_cards = Counter()
    for company in scene["companies"]:
        on_cards.update({seat: -scene["price"] * held for seat, held in company["payers"]})
        on_cards.update(dict.fromkeys(company["leaders"], company["collected"]))
    for each in accounts:
        score = played["scores"][each["seat"]]
        assert each["coins"] - each["paid"] + each["collected"] == each["points"] == score
        assert each["coins"] + on_cards[each["seat"]] == score
        assert each["paid"] == price * each["paid_on"]
        assert each["collected"] == 3 * each["collected_on"]

    last_move = {move["seat"]: index for index, move in enumerate(played["moves"])}
    level = [pair for pair in pairwise(accounts) if pair[0]["points"] == pair[1]["points"]]
    for tie, (above, below) in zip(scene["ties"], level, strict=True):
        assert (tie["above"], tie["below"]) == (above["seat"], below["seat"])
        more, fewer = above["collected_on"], below["collected_on"]
        if "played later" in tie["reason"]:
            assert more == fewer
            assert last_move[tie["above"]] > last_move[tie["below"]]
        else:
            assert more > fewer
            assert tie["reason"].endswith(f"{more} to {fewer}")
        reasons.add(tie["reason"].split(",")[0])


def check_series(report, record, reasons):
    rows = {row["seat"]: row for row in report["rows"]}
    assert [record["seats"][seat]["rank"] for seat in rows] == list(range(1, len(rows) + 1))
    assert all(sum(row["awards"]) == row["total"] for row in rows.values())
    level = [(a, b) for a, b in pairwise(rows) if rows[a]["total"] == rows[b]["total"]]
    for tie, pair in zip(report["ties"], level, strict=True):
        assert (tie["above"], tie["below"]) == pair
        above, below = (rows[seat]["places"] for seat in pair)
        if "first places" in tie["reason"]:
            assert above.count(1) > below.count(1)
        elif "second places" in tie["reason"]:
            assert above.count(1) == below.count(1)
            assert above.count(2) > below.count(2)
        else:
            assert (above.count(1), above.count(2)) == (below.count(1), below.count(2))
            assert above[-1] < below[-1]
        reasons.add(tie["reason"].split(",")[0])


def printed_sums(picture):
    console = Console(file=io.StringIO(), width=80)
    console.print(picture)
    row = r"(?m)^\d\w\w (\d) .* (\d+) +(0|-\d+\u00d7\d) +(0|\+\d+\u00d7\d) += +(-?\d+)"
    for seat, coins, *products, points in re.findall(row, console.file.getvalue()):
        factors = [each.partition("\u00d7") for each in products]
        change = sum(int(shares) * int(price or 0) for shares, _, price in factors)
        yield int(seat), int(coins) + change, int(points)


def test_every_sum_and_tie_break_agrees_with_the_rules():
    reasons = set()
    for (index, options), players in product(enumerate(OPTIONS), (3, 5, 7)):
        record = random_match("startups", players, index, options).record
        audience, seen = audience_for(record, None), frames(record)
        ends = [event for frame in seen for event in frame.events if event["kind"] == "round_end"]
        for event, played in zip(ends, record["rounds"], strict=True):
            price = {"chips": 1, "points": 3}[options["payment"]]
            check_round(STAGE.scene(event, audience), played, price, reasons)
            assert list(printed_sums(DRAWING.scene(event, audience))) == [
                (seat, played["scores"][seat], played["scores"][seat]) for seat in played["order"]
            ]
        if options["rounds"] > 1:
            check_series(STAGE.report(seen[-1].view, audience), record, reasons)
    assert len(reasons) == 5, "some tie-break was never needed"
