"""How long the final would take if it began now, from the times that the contest has measured."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from arena.errors import InvalidInput, NotFound
from arena.live.contest import Contest
from arena.live.final import final_request
from arena.live.workers import Costs, Lane
from arena.model.match import Block, casual_spec
from arena.play.runner import play_all
from arena.tournament.estimate import bills_for
from arena.tournament.proposal import Proposal, propose
from arena.wording import duration, some
from arena.workspace import Workspace
from arena_protocol.text import plural, printable

_TRIAL_MATCHES, _NAMED_BOTS = 3, 5
_SLOW_FACTOR = 5  # Beside the median bot.
_NOTICED_SECONDS, _LONG_SECONDS = 60, 1800


@dataclass(frozen=True)
class Forecast:
    seconds: float
    text: str

    def differs_from(self, other: "Forecast") -> bool:
        """By enough to say it again in a terminal."""
        low, high = sorted((self.seconds, other.seconds))
        return high > 1.5 * low + _NOTICED_SECONDS or (not low and bool(high))


class Forecaster:
    def __init__(self, space: Workspace, contest: Contest, lane: Lane) -> None:
        self._space, self._contest, self._lane = space, contest, lane
        self._planned: tuple[object, Proposal] | None = None

    def forecast(self, cores: int) -> Forecast | None:
        """None while there are too few bots."""
        contest, costs = self._contest, self._lane.shared.costs
        field = {each.name: each for each in contest.field()}
        if len(field) < contest.config.game.seats[0]:
            return None
        # Planning a large field is slow, and a new version does not change the plan.
        who = [(each.name, each.owner, each.models) for each in field.values()]
        if not self._planned or self._planned[0] != who:
            try:
                proposal = propose(self._space, final_request(contest, "forecast"))
                if refusal := bills_for(self._space, self._lane, proposal)[1]:
                    raise InvalidInput(refusal)
                self._planned = who, proposal
            except (InvalidInput, NotFound) as error:
                return Forecast(0, f"As things stand, the final could not be played. {error}")
        proposal = self._planned[1]
        for size in set(proposal.draft.plan.sizes) - costs.overhead.keys():
            seats = [self._space.baseline] * size
            specs = tuple(casual_spec(f"trial {n}", seats) for n in range(_TRIAL_MATCHES))
            list(play_all(self._lane, [Block(size, contest.config, specs)]))
        costs.expect(contest.home.store.bots.enrolments(contest.config.game_name))
        own = {
            each.id: (each.name, costs.of(field.get(each.name, each).player))
            for each in (*proposal.reference, *proposal.versions)
        }
        return _forecast(proposal, own, costs, cores)


def _blocks(proposal: Proposal) -> Counter[tuple[int, ...]]:
    """How often each table is played. One pass stands for all, and for what may follow them."""
    draft, plan = proposal.draft, proposal.draft.plan
    passes = plan.passes or 1
    if plan.until_settled and plan.matches:
        passes = max(passes, round(plan.matches / draft.pass_matches))
    blocks = Counter(plan.reference_tables(proposal.seed))
    for slot in plan.slots(draft.first_pass, 0, 0):
        blocks[slot.versions] += passes
    return blocks


def _forecast(
    proposal: Proposal, own: dict[int, tuple[str, float]], costs: Costs, cores: int
) -> Forecast:
    """`own` has each bot's name and its seconds a match, by its id in the plan."""
    plan, blocks = proposal.draft.plan, _blocks(proposal)
    usual = median(seconds for _, seconds in own.values())

    def total(quickened: set[int]) -> float:
        cost = {id: usual if id in quickened else seconds for id, (_, seconds) in own.items()}
        each = {x: len(x) * (costs.overhead[len(x)] + sum(cost[id] for id in x)) for x in blocks}
        # A block is played by one worker.
        return max(sum(each[x] * count for x, count in blocks.items()) / cores, *each.values())

    seconds, workers = total(set()), plural(cores, "worker")
    matches = plural(sum(len(x) * count for x, count in blocks.items()), "match", "matches")
    if plan.seconds and (plan.passes is None or plan.seconds < seconds):
        text = (
            f"The final will stop after about {duration(plan.seconds)}, as [schedule] says. "
            f"On {workers}, {matches} take about {duration(seconds)}."
        )
    else:
        about = "up to about" if plan.until_settled else "about"
        text = f"The final will take {about} {duration(seconds)}, for {matches} on {workers}."
    lines = [text]
    slow = [id for id in own if own[id][1] > _SLOW_FACTOR * usual]
    slow.sort(key=lambda id: -own[id][1])
    without = total(set(slow))
    if is_stretched := seconds > 1.25 * without + _NOTICED_SECONDS:
        named = [f"{printable(own[id][0])} ({duration(own[id][1])} a match)" for id in slow]
        lines.append(
            f"Slow: {some(named, _NAMED_BOTS)}. At the median bot's {usual:,.2f} s, those matches "
            f"would take about {duration(without)}."
        )
    if is_stretched or (seconds > _LONG_SECONDS and not plan.seconds):
        lines.append(
            "To shorten it, start the server again with more cores or --cluster, or with `time` "
            "under [schedule], which plays fewer matches. Or lower move_ms, bank_ms and start_ms "
            "under [limits], while entrants can still adapt: that starts a new ladder."
        )
    if plan.seconds:
        seconds = plan.seconds if plan.passes is None else min(seconds, plan.seconds)
    return Forecast(seconds, "\n".join(lines))
