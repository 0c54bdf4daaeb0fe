"""One round of Startups. Companies are indexes into COMPANIES here, for speed."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from random import Random

from arena_protocol.games.startups import scoring
from arena_protocol.games.startups.types import CARDS, COMPANIES, Action, Payment

REMOVED_CARDS = 5
HAND_SIZE = 3
STARTING_COINS = 10
NOBODY = -1

INDEX = {company: index for index, company in enumerate(COMPANIES)}
ALL_CARDS = tuple(INDEX[company] for company, count in CARDS.items() for _ in range(count))

_DRAW: Action = {"kind": "draw"}
_TAKES: list[Action] = [{"kind": "take", "slot": slot} for slot in range(len(ALL_CARDS))]
_INVESTS: list[Action] = [{"kind": "invest", "company": company} for company in COMPANIES]
_DISCARDS: list[Action] = [{"kind": "discard", "company": company} for company in COMPANIES]


class Round:
    """The whole table, hidden cards included. Do not change the actions that it hands out."""

    __slots__ = (
        "chips",
        "coins",
        "deck",
        "hands",
        "market",
        "market_coins",
        "over",
        "payment",
        "placing",
        "portfolios",
        "seat",
        "stall",
        "stall_limit",
        "taken",
    )

    def __init__(
        self, players: int, cards: Sequence[int], first: int, stall_limit: int, payment: Payment
    ) -> None:
        """`cards` is the five removed, three for each seat, then the deck from the top."""
        dealt = REMOVED_CARDS + HAND_SIZE * players
        self.hands = [
            list(cards[start : start + HAND_SIZE])
            for start in range(REMOVED_CARDS, dealt, HAND_SIZE)
        ]
        self.deck = list(cards[: dealt - 1 : -1])  # The top card is last.
        self.portfolios = [[0] * len(COMPANIES) for _ in range(players)]
        self.coins = [STARTING_COINS] * players
        self.chips = [NOBODY] * len(COMPANIES)
        self.market: list[int] = []
        self.market_coins: list[int] = []
        self.seat = first  # Whose turn it is; at the end, who moved last.
        self.placing = False
        self.taken = NOBODY
        self.stall = 0
        self.stall_limit = stall_limit
        self.payment = payment
        self.over = False

    def copy(self) -> "Round":
        twin = Round.__new__(Round)
        twin.hands = [hand[:] for hand in self.hands]
        twin.portfolios = [portfolio[:] for portfolio in self.portfolios]
        twin.deck, twin.coins, twin.chips = self.deck[:], self.coins[:], self.chips[:]
        twin.market, twin.market_coins = self.market[:], self.market_coins[:]
        twin.seat, twin.placing, twin.taken = self.seat, self.placing, self.taken
        twin.stall, twin.stall_limit = self.stall, self.stall_limit
        twin.payment, twin.over = self.payment, self.over
        return twin

    def legal(self) -> list[Action]:
        if self.over:
            return []
        seat = self.seat
        if not self.placing:
            chips = self.chips
            takes = [_TAKES[slot] for slot, card in enumerate(self.market) if chips[card] != seat]
            return [_DRAW, *takes] if self.coins[seat] >= len(takes) else takes
        held = sorted(set(self.hands[seat]))
        actions = [_INVESTS[card] for card in held]
        if self.taken == NOBODY or self.stall < self.stall_limit:
            actions += [_DISCARDS[card] for card in held if card != self.taken]
        return actions

    def apply(self, action: Action) -> None:
        """Play an action from `legal`. It is not checked again."""
        seat = self.seat
        if action["kind"] == "draw":
            for slot, card in enumerate(self.market):
                if self.chips[card] != seat:
                    self.market_coins[slot] += 1
                    self.coins[seat] -= 1
            self.hands[seat].append(self.deck.pop())
            self.placing, self.stall = True, 0
        elif action["kind"] == "take":
            self.taken = self.market.pop(action["slot"])
            self.coins[seat] += self.market_coins.pop(action["slot"])
            self.hands[seat].append(self.taken)
            self.placing = True
        else:
            self._place(INDEX[action["company"]], invest=action["kind"] == "invest")

    def _place(self, card: int, *, invest: bool) -> None:
        seat = self.seat
        self.hands[seat].remove(card)
        if invest:
            self.portfolios[seat][card] += 1
            holder = self.chips[card]
            if holder == NOBODY or self.portfolios[seat][card] > self.portfolios[holder][card]:
                self.chips[card] = seat
            self.stall = 0
        else:
            self.market.append(card)
            self.market_coins.append(0)
            self.stall += self.taken != NOBODY
        self.placing, self.taken = False, NOBODY
        if self.deck:
            self.seat = (seat + 1) % len(self.coins)
        else:
            self.over = True

    def playout(self, rng: Random) -> None:
        """Finish the round with uniformly random legal moves.

        It plays exactly the moves of `legal[int(rng.random() * len(legal))]`, several times
        faster, because it builds no actions.
        """
        random = rng.random
        if self.placing:
            legal = self.legal()
            self.apply(legal[int(random() * len(legal))])
        if self.over:
            return
        deck, hands, portfolios, coins = self.deck, self.hands, self.portfolios, self.coins
        chips, market, market_coins = self.chips, self.market, self.market_coins
        seat, stall, stall_limit, players = self.seat, self.stall, self.stall_limit, len(coins)
        # A hand is one number here, with three bits for each company's count.
        packed = [sum([_ONE[card] for card in hand]) for hand in hands]
        while True:
            hand = packed[seat]
            if market:
                slots = []
                slot = 0
                for card in market:
                    if chips[card] != seat:
                        slots.append(slot)
                    slot += 1  # noqa: SIM113 - enumerate is slower on lists this short
                cost = len(slots)
                pick = (
                    int(random() * (cost + 1)) if coins[seat] >= cost else 1 + int(random() * cost)
                )
            else:
                random()
                pick = cost = 0
            if pick:
                slot = slots[pick - 1]
                taken = market.pop(slot)
                coins[seat] += market_coins.pop(slot)
                hand += _ONE[taken]
                choices = _PLACEMENTS[hand][taken if stall < stall_limit else _MUST_INVEST]
                stall += 1
            else:
                if cost:
                    coins[seat] -= cost
                    for slot in slots:
                        market_coins[slot] += 1
                hand += _ONE[deck.pop()]
                choices = _PLACEMENTS[hand][NOBODY]
                stall = 0
            card, invest = choices[int(random() * len(choices))]
            packed[seat] = hand - _ONE[card]
            if invest:
                portfolio = portfolios[seat]
                portfolio[card] += 1
                holder = chips[card]
                if holder < 0 or portfolio[card] > portfolios[holder][card]:
                    chips[card] = seat
                stall = 0
            else:
                market.append(card)
                market_coins.append(0)
            if not deck:
                break
            seat += 1
            if seat == players:
                seat = 0
        self.hands = [list(_HANDS[hand]) for hand in packed]
        self.seat, self.stall, self.over = seat, stall, True

    def shares(self) -> list[list[int]]:
        """Holdings by seat and company, with the hands added."""
        shares = [portfolio[:] for portfolio in self.portfolios]
        for held, hand in zip(shares, self.hands, strict=True):
            for card in hand:
                held[card] += 1
        return shares

    def points(self) -> list[int]:
        """Points by seat, if the round ended now."""
        return scoring.settle(self.coins, self.shares(), self.payment)[0]

    def order(self) -> list[int]:
        """Seats from best to worst, if the round ended now."""
        points, collected = scoring.settle(self.coins, self.shares(), self.payment)
        return scoring.round_order(points, collected, self.seat)


def _packed_hands(size: int) -> dict[int, tuple[int, ...]]:
    hands = combinations_with_replacement(range(len(COMPANIES)), size)
    return {sum(_ONE[card] for card in hand): hand for hand in hands}


def _placements(hand: tuple[int, ...]) -> list[tuple[tuple[int, bool], ...]]:
    """A hand's choices after taking each company, then when stalled, then after a draw."""
    held = sorted(set(hand))
    invests = tuple((card, True) for card in held)

    def barring(taken: int) -> tuple[tuple[int, bool], ...]:
        return invests + tuple((card, False) for card in held if card != taken)

    return [*map(barring, range(len(COMPANIES))), invests, barring(NOBODY)]


_ONE = [1 << 3 * index for index in range(len(COMPANIES))]
_MUST_INVEST = len(COMPANIES)
_HANDS = _packed_hands(HAND_SIZE)
_PLACEMENTS = {key: _placements(hand) for key, hand in _packed_hands(HAND_SIZE + 1).items()}
