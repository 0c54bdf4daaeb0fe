"""Kuhn and Leduc poker."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from arena_leaderboard.games import Audience, Cards, plural
from arena_leaderboard.games.openspiel.card_games import CardGame, Hand, own_text
from arena_protocol.games.openspiel.rules import poker_ranks

FOLD, CALL, RAISE = range(3)
_ORDINALS = ["1st", "2nd", "3rd", *(f"{number}th" for number in range(4, 11))]


class Betting:
    """The chips of one hand. `sizes` is that of a bet in each round."""

    def __init__(self, players: int, sizes: Sequence[int]) -> None:
        self.stakes, self.playing = [1] * players, list(range(players))
        self.round, self.waiting = 0, self.playing[:]
        self._sizes, self.is_open = sizes, False

    def words(self, move: int) -> tuple[str, str]:
        """The verb and the rest, for the position to act."""
        owed = max(self.stakes) - self.stakes[self.waiting[0]]
        if move == RAISE:
            size = self._sizes[self.round]
            return ("raise", f" by {size}") if self.is_open else ("bet", f" {size}")
        if not owed:
            return "check", ""
        return ("fold", "") if move == FOLD else ("call", f" {owed}")

    def play(self, move: int) -> None:
        verb, position = self.words(move)[0], self.waiting.pop(0)
        if verb == "fold":
            self.playing.remove(position)
        else:
            self.stakes[position] = max(self.stakes) + self._sizes[self.round] * (move == RAISE)
        if move == RAISE:
            at, self.is_open = self.playing.index(position), True
            self.waiting = self.playing[at + 1 :] + self.playing[:at]
        if len(self.playing) == 1:
            self.waiting = []
        elif not self.waiting and self.round + 1 < len(self._sizes):
            self.round, self.waiting, self.is_open = self.round + 1, self.playing[:], False


class Poker(CardGame):
    sizes: ClassVar[Sequence[int]]

    def parse(self, text: str, position: int | None) -> tuple[dict[int, str], str, list[int]]:
        """The known cards by position, the public card, and the ids of the actions."""
        raise NotImplementedError

    def move(self, action: int, betting: Betting) -> int:
        return action

    @property
    def ranks(self) -> list[str]:
        return poker_ranks(self.players)

    def read(self, text: str, position: int | None, action: Any = None) -> Hand:
        cards, public, actions = self.parse(text, position)
        betting, hand = Betting(self.players, self.sizes), Hand()
        latest = [f"acts {ordinal}" for ordinal in _ORDINALS[: self.players]]
        hand.story["ante"] = None, "Each seat puts 1 chip in the pot."
        hand.story |= {("card", at): (at, f"is dealt {card}") for at, card in cards.items()}
        for number, each in enumerate(actions + ([action["id"]] if action else [])):
            at, (verb, rest) = betting.waiting[0], betting.words(self.move(each, betting))
            latest[at] = f"{verb}s{rest}"
            hand.story[number] = at, latest[at]
            betting.play(self.move(each, betting))
            if betting.round and public:
                hand.story.setdefault("public", (None, f"The public card is {public}."))
        pot = plural(sum(betting.stakes), "chip")
        hand.columns = {
            "Card": [Cards([cards.get(at)]) for at in range(self.players)],
            "In pot": betting.stakes,
            "Move": latest,
        }
        hand.middle = [Cards([public or None], "Public card")] * (len(self.sizes) > 1)
        if betting.waiting:
            hand.status, hand.acting = f"The pot has {pot}.", betting.waiting[0]
        elif len(betting.playing) == 1:
            hand.ending = [(betting.playing[0], f"takes the pot of {pot}: nobody else stayed in")]
        elif position is None:
            strengths = {at: self._strength(cards[at], public) for at in betting.playing}
            pair, rank = best = max(strengths.values())
            winners = [at for at, strength in strengths.items() if strength == best]
            holding = self.ranks[rank] + f" and {self.ranks[rank]}, a pair" * pair
            takes = "takes" if len(winners) == 1 else "shares"
            words = f"{takes} the pot of {pot} at the showdown, with {holding}"
            hand.ending = [(at, words) for at in winners]
        else:
            hand.status = f"A showdown for {pot}. A seat is not shown the cards of the others."
        hand.story |= {line: line for line in hand.ending}
        return hand

    def _strength(self, card: str, public: str) -> tuple[bool, int]:
        rank = card.rstrip("♠♥")
        return rank == public.rstrip("♠♥"), self.ranks.index(rank)

    def describe(self, action: Any, view: Any, audience: Audience) -> str:
        betting = Betting(self.players, self.sizes)
        for each in self.parse(*own_text(view))[2]:
            betting.play(self.move(each, betting))
        return "".join(betting.words(self.move(action["id"], betting))).capitalize()


class Kuhn(Poker):
    sizes = (1,)

    def parse(self, text: str, position: int | None) -> tuple[dict[int, str], str, list[int]]:
        cards = [self.ranks[int(card)] for card in re.findall(r"\d+", text)]
        actions = ["pb".index(letter) for letter in re.findall("[pb]", text)]
        return dict(enumerate(cards, position or 0)), "", actions

    def move(self, action: int, betting: Betting) -> int:
        return (CALL if betting.is_open else RAISE) if action else FOLD


class Leduc(Poker):
    sizes = (2, 4)

    def parse(self, text: str, position: int | None) -> tuple[dict[int, str], str, list[int]]:
        if position is None:
            public, *cards = re.findall(r"Cards .*: (.*)", text)[0].split()
            actions = [*map(["Fold", "Call", "Raise"].index, re.findall("Fold|Call|Raise", text))]
        else:
            fields = dict(re.findall(r"\[(\w+): ([^]]*)\]", text))
            public, cards = fields.get("Public", "-1"), [fields["Private"]]
            actions = [*map(int, f"{fields['Round1']} {fields['Round2']}".split())]
        known = dict(enumerate(map(self._card, cards), position or 0))
        return known, "" if int(public) < 0 else self._card(public), actions

    def _card(self, number: str) -> str:
        if self.parameters["suit_isomorphism"]:
            return self.ranks[int(number)]
        return self.ranks[int(number) // 2] + "♠♥"[int(number) % 2]
