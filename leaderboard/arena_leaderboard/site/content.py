"""What a site is made from, and which matches get a replay."""

import heapq
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena_leaderboard.ranking import Strengths
from arena_leaderboard.results import Results
from arena_leaderboard.standings import Entrant, Standing
from arena_protocol.record import Record
from arena_protocol.text import plural

MAX_REPLAYS = 40
"""The most that one build adds."""
_FAULTS_EACH = 3
"""Of one bot. More would crowd out the other matches, and seldom show anything new."""


class SiteError(Exception):
    """The site cannot be made. The message is a sentence for the user."""


class Unfinished(NamedTuple):
    tournament: int
    played: int
    scheduled: int
    live: bool = False


@dataclass(frozen=True)
class BotPage:
    """The address of one version of a bot, which may have left the leaderboard."""

    stem: str
    bot: str = ""
    version: int = 0


@dataclass(frozen=True)
class SiteContent:
    """Every name in it is published as it is."""

    title: str
    game: str
    description: str
    """One line on the ladder: its options and limits."""
    results: Results
    entrants: Sequence[Entrant]
    standings: Sequence[Standing]
    replays: Sequence[Record]
    """In schedule order. A seat belongs to the entrant with its name and version."""
    replay_note: str
    """How the replays were chosen."""
    facts: Sequence[tuple[str, str]]
    """Labels and values for the audit table, such as the hashes of seeds."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Where they are not the game's defaults."""
    rules_version: int | None = None
    """Default: the newest."""
    unfinished: Sequence[Unfinished] = ()
    notes: Sequence[str] = ()
    """Why the ranking may differ from another. Commands are in backquotes."""
    unrated: Sequence[str] = ()
    """Entered, but with no rated match."""
    bot_pages: Sequence[BotPage] = ()
    """A ranked bot that is not among them gets an address made from its label."""
    published: Collection[str] = ()
    """The ids of the replays of an earlier build."""
    uncounted: Collection[str] = ()
    """The ids of replays that were published earlier, and are not among the results."""
    strengths: Strengths | None = None
    """The fit behind the standings. Without it, the results are fitted again."""


class _Candidate(NamedTuple):
    serial: int
    handle: int
    bots: tuple[int, ...]
    """Only those on the leaderboard."""
    faulted: tuple[int, ...]
    """Those of them that had a fault."""


def choose_replays(
    matches: Iterable[tuple[int, Sequence[int]]],
    shown: Sequence[int],
    published: Collection[int] = (),
    faults: Mapping[int, Collection[int]] = {},
) -> tuple[list[int], str]:
    """The handles of the matches that get a replay, in schedule order, and how they were chosen.

    Matches with a fault come first: `faults` has the ids of those who had one, by handle. In the
    rest, results play no part, so the choice flatters nobody.

    `matches` has each match's handle and entrant ids, in schedule order. `shown` has the ids on
    the leaderboard, best first: if not all fit, the better ones are preferred.

    Those already `published` stay. The matches played since get their share of `MAX_REPLAYS`, so
    however often a site is built, it grows with the logarithm of the number of matches.
    """
    recent: dict[int, deque[_Candidate]] = {bot: deque(maxlen=MAX_REPLAYS) for bot in shown}
    failed: dict[int, deque[_Candidate]] = {bot: deque(maxlen=_FAULTS_EACH) for bot in shown}
    kept: list[_Candidate] = []
    total = since = 0
    for total, (handle, table) in enumerate(matches, 1):
        bots = tuple(bot for bot in table if bot in recent)
        faulted = tuple(bot for bot in bots if bot in faults[handle]) if handle in faults else ()
        candidate = _Candidate(total, handle, bots, faulted)
        if handle in published:
            kept.append(candidate)
            since = 0
        elif candidate.bots:
            since += 1
            for bot in candidate.bots:
                recent[bot].append(candidate)
            for bot in candidate.faulted:
                failed[bot].append(candidate)
    candidates = {match for latest in recent.values() for match in latest}
    if len(kept) >= MAX_REPLAYS:
        candidates = {match for match in candidates if match > kept[-1]}
    quota = max(MAX_REPLAYS - len(kept), MAX_REPLAYS * since // max(total, 1))
    # The latest is always taken: it tells the next build which matches are new.
    added = [max(candidates)] if candidates and quota else []
    _add_faults(added, failed, kept)
    _spread(added, candidates, shown, kept, quota)
    chosen = sorted(kept + added)
    faulty = {bot for match in kept for bot in match.faulted} | {x for x in shown if failed[x]}
    return [match.handle for match in chosen], _note(chosen, total, len(recent), len(faulty))


def _add_faults(
    chosen: list[_Candidate], failed: Mapping[int, Sequence[_Candidate]], kept: Sequence[_Candidate]
) -> None:
    """Add each bot's latest fault. Then earlier ones, until faults take half of a site's room."""
    seen = Counter(bot for match in [*kept, *chosen] for bot in match.faulted)
    before = sum(bool(match.faulted) for match in kept)
    # A site that is full of faults takes only new ones, so building again adds nothing.
    after = kept[-1].serial if kept and before >= MAX_REPLAYS - 1 else 0
    for wanted in range(1, _FAULTS_EACH + 1):
        for bot, own in failed.items():
            if seen[bot] >= wanted or len(chosen) >= MAX_REPLAYS:
                continue
            if wanted > 1 and before + sum(bool(x.faulted) for x in chosen) >= MAX_REPLAYS // 2:
                return
            if left := [match for match in own if match.serial > after and match not in chosen]:
                chosen.append(left[-1])
                seen.update(left[-1].faulted)


def _spread(
    chosen: list[_Candidate],
    candidates: set[_Candidate],
    shown: Sequence[int],
    kept: Sequence[_Candidate],
    quota: int,
) -> None:
    """Again and again, add the match that does most for the bots seen least.

    Past the quota, it takes only matches of bots that are not seen at all.
    """
    row = {bot: index for index, bot in enumerate(shown)}
    seen = Counter(bot for match in [*kept, *chosen] for bot in match.bots)

    def cost(match: _Candidate) -> tuple[int, int, float, int]:
        unseen = [row[bot] for bot in match.bots if not seen[bot]]
        gain = sum(0.5 ** seen[bot] for bot in match.bots)
        return -len(unseen), min(unseen, default=0), -gain, -match.serial

    # A cost only ever rises, so only the cheapest entry needs bringing up to date.
    heap = sorted((cost(match), match) for match in candidates.difference(chosen))
    while heap and len(chosen) < MAX_REPLAYS:
        listed, match = heapq.heappop(heap)
        if listed != cost(match):
            heapq.heappush(heap, (cost(match), match))
        elif len(chosen) < quota or listed[0]:
            chosen.append(match)
            seen.update(match.bots)
        else:
            break


def _note(chosen: Sequence[_Candidate], total: int, bots: int, faulty: int) -> str:
    if not chosen:
        return "No bot on the leaderboard has played a match."
    if len(chosen) == total:
        return "Every rated match is here."
    covered = len({bot for match in chosen for bot in match.bots})
    who = "Every bot" if covered == bots else f"{covered:,} of the {bots:,} bots"
    note = (
        f"This is a sample, {len(chosen)} of {plural(total, 'match', 'matches')}: "
        f"{'first some with a fault, then others ' * bool(faulty)}spread evenly over the bots, "
        f"whatever the result. {who} on the leaderboard can be seen in at least one."
    )
    if missing := faulty - len({bot for match in chosen for bot in match.faulted}):
        note += f" There was no room for the faults of {plural(missing, 'bot')}."
    return note
