"""Monte Carlo search: guesses the hidden cards, tries each move on the real rules, and repeats.

The lessons:
- Guesses lean towards what rivals would keep: shares in the companies that they can win.
- Every move is tried on the same guesses, so that luck cancels out.
- The worse half of the moves is dropped twice, which leaves more playouts for the close calls.
- Sensible play for a few turns, then an estimate, tells far more than random play to the end.
- It counts playouts, not time, so it repeats exactly. `--param playouts=N` changes the count.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import exp, tanh

from arena_protocol import run
from arena_protocol.games.startups import COMPANIES, Action, Round, Turn, sample_round, unseen

PLAYOUTS = 390
STAGES = 3
HAND_SIZE = 3
REMOVED_CARDS = 5
TURNS_AHEAD = 9
COIN = 1.25  # Before the end, a coin is worth more than its point: it also pays for a draw.

DRAW: Action = {"kind": "draw"}
INVEST: list[Action] = [{"kind": "invest", "company": company} for company in COMPANIES]
DISCARD: list[Action] = [{"kind": "discard", "company": company} for company in COMPANIES]


def act(turn: Turn) -> Action:
    if len(turn.legal) == 1:
        return turn.legal[0]
    playouts = int(turn.params.get("playouts", PLAYOUTS))
    guesses = guess_tables(turn)
    totals = [0.0] * len(turn.legal)
    candidates = list(range(len(turn.legal)))
    for _ in range(STAGES):
        for _ in range(max(1, playouts // STAGES // len(candidates))):
            guess = next(guesses)
            for index in candidates:
                table = guess.copy()
                table.apply(turn.legal[index])
                play_on(table)
                totals[index] += standing(table, turn.seat)
        candidates.sort(key=lambda index: -totals[index])
        del candidates[max(2, (len(candidates) + 1) // 2) :]
    return turn.legal[candidates[0]]


def guess_tables(turn: Turn) -> Iterator[Round]:
    """Endless tables that agree with the view.

    `sample_round` deals the unseen cards evenly. This deals them again, by `keeps`.
    """
    view, rng = turn.view, turn.random
    sampled = sample_round(view, rng)
    hidden = [card for card, count in enumerate(unseen(view).values()) for _ in range(count)]
    rivals = []
    for seat, names in enumerate(view["known"]):
        if seat != turn.seat:
            known = [COMPANIES.index(name) for name in names]
            chances = [keeps(sampled, seat, card, known) for card in range(len(COMPANIES))]
            rivals.append((seat, known, chances))
    while True:
        table, pool = sampled.copy(), hidden[:]
        for seat, known, chances in rivals:
            hand = table.hands[seat] = known[:]
            while len(hand) < HAND_SIZE:
                pick = int(rng.random() * len(pool))
                if rng.random() < chances[pool[pick]]:
                    hand.append(pool.pop(pick))
        rng.shuffle(pool)
        table.deck = pool[REMOVED_CARDS:]
        yield table


def keeps(table: Round, seat: int, card: int, known: list[int]) -> float:
    """The chance that a rival would have kept a card, from how far behind it visibly is."""
    shown = [portfolio[card] for portfolio in table.portfolios]
    lead = shown.pop(seat) + known.count(card) - max(shown)
    return 1 if lead >= 0 else 0.5 if lead == -1 else 0.15


def play_on(table: Round) -> None:
    """Play some turns by rule of thumb: keep what is level with the chip holder, shed the rest.

    Nearly all the time goes here, so it is written flat. Cards are indexes into COMPANIES.
    """
    chips, portfolios = table.chips, table.portfolios
    for _ in range(TURNS_AHEAD):
        if table.over:
            return
        seat = table.seat
        hand, mine = table.hands[seat], portfolios[seat]
        if not table.placing:
            fee, best_slot, best_gain = 0, 0, -99
            for slot, card in enumerate(table.market):
                holder = chips[card]
                if holder != seat:
                    fee += 1
                    rival = portfolios[holder][card] if holder >= 0 else 1
                    wanted = mine[card] + hand.count(card) >= rival
                    gain = table.market_coins[slot] + (2 if wanted else -2)
                    if gain > best_gain:
                        best_slot, best_gain = slot, gain
            draws = best_gain < -fee and table.coins[seat] >= fee
            table.apply(DRAW if draws else {"kind": "take", "slot": best_slot})
        best, best_lead, worst, worst_lead = 0, -99, 0, 0
        for card in hand:
            holder = chips[card]
            rival = portfolios[holder][card] if holder >= 0 and holder != seat else 1
            lead = mine[card] + hand.count(card) - rival
            if lead > best_lead:
                best, best_lead = card, lead
            if lead < worst_lead and card != table.taken:
                worst, worst_lead = card, lead
        discards = worst_lead < 0 and table.stall < table.stall_limit
        table.apply(DISCARD[worst] if discards else INVEST[best])


def standing(table: Round, seat: int) -> float:
    """Roughly, the rivals that this seat will beat less those that will beat it."""
    points: list[float]
    if table.over:
        points = [*table.points()]
    else:
        companies = [
            outlook(holdings, table.deck.count(card))
            for card, holdings in enumerate(zip(*table.shares(), strict=True))
        ]
        coins = [COIN * held for held in table.coins]
        points = list(map(sum, zip(coins, *companies, strict=True)))
    return sum([tanh((points[seat] - other) / 8) for other in points])


@lru_cache(maxsize=50_000)
def outlook(holdings: tuple[int, ...], to_come: int) -> list[float]:
    """Each seat's expected points from one company, with so many of its cards in the deck."""
    doubt = 0.14 + 0.25 * to_come
    weights = [exp(held / doubt) for held in holdings]
    margin = exp(0.6 / doubt)  # A tie pays nobody.
    chances = [weight / (weight + (sum(weights) - weight) * margin) for weight in weights]
    to_losers = 0.65 * to_come
    return [
        leads * 3 * (sum(holdings) - held + to_losers)
        - (sum(chances) - leads) * (held + to_losers / (len(holdings) - 1))
        for leads, held in zip(chances, holdings, strict=True)
    ]


if __name__ == "__main__":
    run(act)
