from collections import Counter
from random import Random

import pytest

from arena_protocol.games.base import OBSERVER
from arena_protocol.games.startups import CARDS, COMPANIES, Round, sample, sample_round, unseen
from arena_protocol.games.startups.round import REMOVED_CARDS
from tests.protocol.matches import deal, wire

pytestmark = pytest.mark.parametrize("players", [3, 4, 7])


def positions(players, seed, **options):
    state, rng = deal("startups", players, seed, {"rounds": 1} | options).state.rules, Random(seed)
    while state.to_act is not None:
        yield state
        state.apply(rng.choice(state.legal()))


def fields(table):
    values = {name: getattr(table, name) for name in Round.__slots__}
    return values | {"hands": [sorted(hand) for hand in table.hands]}


def names(cards):
    return Counter(COMPANIES[card] for card in cards)


def all_cards(state):
    view = state.view(OBSERVER)
    cards = names(state.table.deck) + Counter(view["removed"])
    for pile in (*view["hands"], *view["portfolios"], [c["company"] for c in view["market"]]):
        cards.update(pile)
    return cards


def test_cards_and_coins_are_conserved_and_chips_are_with_a_largest_portfolio(players):
    for state in positions(players, 1, rounds=4):
        view = state.view(OBSERVER)
        assert all_cards(state) == CARDS
        assert min(view["coins"]) >= 0
        assert sum(view["coins"]) + sum(card["coins"] for card in view["market"]) == 10 * players
        for seat, hand in enumerate(view["hands"]):
            assert len(hand) == 3 + (view["phase"] == "place" and seat == view["to_act"])
            assert Counter(view["known"][seat]) <= Counter(hand)
        for company, holder in view["chips"].items():
            shown = [portfolio[company] for portfolio in view["portfolios"]]
            assert max(shown) == (0 if holder is None else shown[holder])


def test_a_packed_view_holds_a_long_stall_and_a_full_market(players):
    options = {"rounds": 1, "stall_turns": 300}
    for kinds, key, least in (
        (("take", "discard"), "stall", 300),
        (("draw", "discard"), "deck", 1),
    ):
        state, seen = deal("startups", players, 0, options).state.rules, set()
        while (seat := state.to_act) is not None:
            assert state.packed_view(seat) == wire(state.view(seat))
            seen.add(state.view(seat)[key])
            state.apply(max(state.legal(), key=lambda action: action["kind"] in kinds))
        assert least in seen


def test_hidden_cards_never_change_a_seats_messages(players):
    rng, changed, compared = Random(0), 0, 0
    for seed in range(3):
        for state in positions(players, seed):
            seat = rng.randrange(players)
            real, other = state.copy(), state.copy()
            redeal_all_but(seat, other, rng)
            changed += other.view(OBSERVER) != real.view(OBSERVER)
            # Play on in both worlds, until the seat would rightly see a difference.
            while real.to_act is not None:
                assert wire([real.view(seat), real.news(seat)]) == wire(
                    [other.view(seat), other.news(seat)]
                )
                compared += 1
                shared = [action for action in real.legal() if action in other.legal()]
                if real.to_act == seat:
                    assert real.legal() == other.legal()
                    shared = [action for action in shared if action["kind"] != "draw"]
                if not shared:
                    break
                action = rng.choice(shared)
                real.apply(action)
                other.apply(action)
    assert changed > 100
    assert compared > 3 * changed


def redeal_all_but(seat, state, rng):
    """Shuffle the deck, the removed cards and the unknown cards of the other seats together."""
    table, deal = state.table, state.deals[0]
    pool = [*deal[:REMOVED_CARDS], *table.deck]
    rivals = [other for other in range(state.players) if other != seat]
    for rival in rivals:
        pool += (Counter(table.hands[rival]) - Counter(state.known[rival])).elements()
    rng.shuffle(pool)
    for rival in rivals:
        known = state.known[rival]
        table.hands[rival] = known + [pool.pop() for _ in table.hands[rival][len(known) :]]
    state.deals = [pool[:REMOVED_CARDS] + deal[REMOVED_CARDS:]]
    table.deck = pool[REMOVED_CARDS:]


@pytest.mark.parametrize("stall_turns", ["auto", 0, 1])
def test_a_playout_equals_stepping(players, stall_turns):
    for seed, state in enumerate(positions(players, 2, stall_turns=stall_turns)):
        fast, slow = state.table.copy(), state.table.copy()
        fast_rng, slow_rng = Random(seed), Random(seed)
        fast.playout(fast_rng)
        while legal := slow.legal():
            slow.apply(legal[int(slow_rng.random() * len(legal))])
        assert fields(fast) == fields(slow)
        assert fast_rng.random() == slow_rng.random()


def test_samples_agree_with_any_seats_view_and_use_each_card_once(players):
    rng = Random(0)
    for state in positions(players, 3, rounds=4, payment="points"):
        seat = rng.randrange(players)
        view = state.view(seat)
        guess = sample(view, rng)
        assert guess.view(seat) == view
        assert all_cards(guess) == CARDS
        for hand, real, known in zip(
            guess.table.hands, state.table.hands, view["known"], strict=True
        ):
            assert len(hand) == len(real)
            assert Counter(known) <= names(hand)


def test_unseen_cards_are_the_deck_the_removed_and_the_unknown_hands(players):
    for state in positions(players, 4):
        all_seeing = state.view(OBSERVER)
        hidden = names(state.table.deck) + Counter(all_seeing["removed"])
        for hand, known in zip(all_seeing["hands"][1:], all_seeing["known"][1:], strict=True):
            hidden += Counter(hand) - Counter(known)
        assert Counter(unseen(state.view(0))) == hidden
    with pytest.raises(ValueError, match="match is over"):
        sample_round(state.view(0), Random(0))


def test_a_sampled_card_is_as_likely_as_its_share_of_the_unseen(players):
    view, rng = deal("startups", players, 5).state.view(0), Random(players)
    tops = names(sample_round(view, rng).deck[-1] for _ in range(2100))
    expected = {company: count * 50 for company, count in unseen(view).items()}
    # Chi-squared with 5 degrees of freedom passes 20.5 once in a thousand.
    assert sum((tops[company] - mean) ** 2 / mean for company, mean in expected.items()) < 20.5
