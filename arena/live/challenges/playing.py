"""The playing process's side: a thread for each entrant whose challenge is under way."""

import shutil
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from time import monotonic

from arena.bots.advice import notes_on
from arena.bots.missed import ENTRANT
from arena.bots.read import read_handed_in
from arena.bots.requirements import bots_python
from arena.bots.tree import DiskNode, real_path
from arena.bots.tryout import Tryout, TryoutTable, baseline, findings, guest
from arena.errors import ArenaError, BotRejected, Cancelled, InvalidInput
from arena.lab.compare import CompareRequest, Comparison, Side, concluded, facts, unplayed, weigh
from arena.lab.compare.journal import Journal
from arena.lab.compare.paired import SIDES, Deal, Evidence, Lineup
from arena.lab.compare.paired import cost as loss
from arena.live.calls import PaidBy, is_half_spent
from arena.live.challenges.allowance import Allowance, allowance_of, cost
from arena.live.challenges.desk import end_all, folder_of
from arena.live.contest import Contest
from arena.live.queue import MAX_TRIES
from arena.live.workers import Lane, SharedRunner
from arena.model.challenges import DRAFT, PLAYING, Challenge, KeptMatch
from arena.model.match import Contender, MatchResult, MatchSpec
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.model.values import as_dict
from arena.play.runner import Outcome, Runner, play_all
from arena.store.snapshots import SnapshotStore
from arena.wording import duration, for_entrant, storable
from arena.workspace import Workspace, choose_seed

_REPORT_SECONDS = 1.0
_KEPT_DEALS = {"better": 2, "worse": 2, "same": 1}
_REQUEST = CompareRequest(Side("new"), Side("old"))
"""The defaults: a secret seed of its own, and a sandbox for each seat."""
_UNPACKING = threading.Semaphore(2)  # An upload is unpacked in memory.


class _Refused(Exception):
    """Its message is for the entrant."""


def play_challenges(
    space: Workspace, contest: Contest, shared: SharedRunner, on_trouble: Callable[[str], None]
) -> None:
    """Until uploads have closed. An entrant's challenges are played one after another."""
    running: dict[str, _Run] = {}
    _ = space.home, space.builder, space.sandbox_spec  # Opened here, since the threads share them.
    try:
        while not contest.is_closed():
            running = {key: run for key, run in running.items() if run.is_alive()}
            due = contest.home.store.challenges.open()
            for run in running.values():
                run.progress.cancelled = all(each.id != run.challenge.id for each in due)
            for each in due:
                if each.key not in running:
                    running[each.key] = _Run(space, contest, each, shared, on_trouble)
                    running[each.key].start()
            time.sleep(CHECKPOINT_SECONDS)
            space.progress.checkpoint()
        end_all(contest)
    finally:
        for run in running.values():
            run.progress.cancelled = True
        for run in running.values():
            run.join()


class _OwnLane(Lane):
    """Its entrant can stop it. It starts behind those of entrants who have used less today."""

    def __init__(self, shared: SharedRunner, allowance: Allowance, progress: Reporter) -> None:
        super().__init__(shared, "challenge", allowance.daily - allowance.left)
        self._progress = progress

    def collect(self) -> list[Outcome]:
        self._progress.checkpoint()
        return super().collect()


class _Run(threading.Thread):
    """One challenge. If the server stops, it stays open, and goes on from its journal."""

    def __init__(
        self,
        space: Workspace,
        contest: Contest,
        challenge: Challenge,
        shared: SharedRunner,
        on_trouble: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.challenge, self.progress = challenge, Reporter()
        self._space, self._contest, self._config = space, contest, contest.config.resolved()
        self._shared, self._on_trouble = shared, on_trouble
        self._draft_name = f"{DRAFT} {challenge.key}"  # Workers expect it to be like their last.
        self._store, self._folder = contest.home.store.challenges, folder_of(contest, challenge.id)
        self._seconds, self._kept = challenge.seconds, Counter[str]()
        self._first_faults: dict[str, str] = {}
        self._names, self._own = set[str](), set[str]()
        """Of all its enrolled bots, and the labels of the entrant's."""
        self._models = set[str]()
        """Those that its bots ask."""

    def run(self) -> None:
        id, tries, reason = self.challenge.id, self.challenge.tries, None
        try:
            if tries >= MAX_TRIES:
                raise _Refused("The server stopped at each try of it. Tell the organiser.")
            # Counted first, so that a draft which ends this process cannot do so for ever.
            self._store.update(id, status=PLAYING, tries=tries + 1)
            allowance = allowance_of(self._contest, self.challenge.key)
            with closing(_OwnLane(self._shared, allowance, self.progress)) as lane:
                reason = self._play(lane)
        except Cancelled:
            self._store.update(id, tries=0)
            return
        except _Refused as refusal:
            reason = storable(for_entrant(str(refusal)).replace(f"{self._folder}/draft/", ""))
        except Exception as error:  # It may name a rival, so only the organiser reads it.
            cause = str(error) if isinstance(error, ArenaError) else traceback.format_exc()
            self._on_trouble(f"A challenge of {self.challenge.key} failed. {cause}")
            reason = "The server failed, and its organiser can see why. Try again later."
        finally:
            shutil.rmtree(self._folder / "work", ignore_errors=True)
        self._store.end(id, reason)

    def _play(self, runner: Runner) -> str | None:
        """Returns why it ended early."""
        challenge, home, config = self.challenge, self._contest.home, self._config
        ids = {challenge.live, challenge.old, *challenge.opponents}
        bots = {x.id: home.contender(x) for x in home.store.bots.versions() if x.id in ids}
        self._names = {bot.player["bot"] for bot in bots.values()}
        self._own = {self._draft_name, *(x.label for id, x in bots.items() if id == challenge.live)}
        self._models = {name for bot in bots.values() for name in bot.models}
        if hindrance := self._hindrance():
            return hindrance
        if challenge.live:
            self._shared.costs.relate(self._draft_name, bots[challenge.live].player["bot"])
        runner = PaidBy(runner, challenge.key)
        new = self._draft(runner) if challenge.file else bots[challenge.live or 0]
        if hindrance := self._hindrance():
            return hindrance
        runner = replace(runner, one_at_a_time=any(self._models))
        opponents = [bots[id] for id in challenge.opponents]
        lineup = Lineup(new, bots[challenge.old], opponents, self._space.table_size(config))
        # Of a rival, this answer would confirm a guess at its code.
        if challenge.old == challenge.live and lineup.is_old(new):
            self._report(unplayed(config, _REQUEST, lineup.seats, SIDES), 1)
            return "The draft has the files of your live version, so nothing was played."
        journal = Journal(self._space, choose_seed(None), "challenge")
        with journal.opened([challenge.id, facts(self._space, config, _REQUEST, lineup)]):
            if not journal.earlier:
                self._store.drop_matches(challenge.id)
            try:
                return self._compare(runner, lineup, journal)
            finally:
                if not self._space.progress.cancelled:
                    journal.discard()

    def _compare(self, runner: Runner, lineup: Lineup, journal: Journal) -> str | None:
        evidence = Evidence(self._config, lineup, None, None)
        test, allowance = evidence.test, allowance_of(self._contest, self.challenge.key)
        most = self.challenge.seconds + allowance.left
        played = self.challenge.share * allowance.each if journal.earlier else 0.0
        reason, reported = None, -_REPORT_SECONDS
        for deal, results, faults in weigh(self._config, lineup, evidence, journal, runner):
            worth_keeping = list(self._worth_keeping(deal, results, faults))
            self._models.update(name for x in results for seat in x.seats for name in seat.models)
            if test.samples <= len(journal.earlier) and not test.verdict:
                continue
            # A deal that was known beforehand has no records, and took no time.
            if any(each.packed for each in results):
                taken, charged = cost(deal.specs, results, self._own)
                played, self._seconds = played + taken, self._seconds + charged
            is_over = test.verdict or played >= allowance.each or self._seconds >= most
            is_news = is_over or worth_keeping or self._models
            if is_news or monotonic() >= reported + _REPORT_SECONDS:
                share = min(1, max(played / allowance.each, test.samples / test.budget))
                self._report(concluded(self._config, evidence, SIDES, self._first_faults), share)
                for each in worth_keeping:  # After the figures, which then count them.
                    self._keep(*each)
                reported, reason = monotonic(), self._hindrance()
                if played >= allowance.each:
                    limit = duration(allowance.each)
                    reason = f"It reached the limit of {limit} of CPU time for one challenge."
                if reason and not test.verdict:
                    return reason
        if test.is_spent:
            return "Neither the game nor these bots use chance, so more matches would be copies."
        return "It reached its limit of matches." if test.verdict == "undecided" else None

    def _hindrance(self) -> str | None:
        bots = self._contest.live.bots()
        if any(bots[name].disqualified for name in self._names):
            return "It was ended because one of its bots no longer plays."
        if not allowance_of(self._contest, self.challenge.key).left:
            return "Your CPU time for the day is used up."
        purse = self._contest.home.store.answers.purse_of(self.challenge.key)
        if is_half_spent(self._contest, purse, self._models):
            return (
                "Half of your calls to a model are used, or half of the contest's. The rest are "
                "kept for try-outs."
            )
        return None

    def _report(self, comparison: Comparison, share: float) -> None:
        changes = {"result": as_dict(comparison), "share": share, "seconds": self._seconds}
        self._store.update(self.challenge.id, **changes, tries=0)

    def _worth_keeping(
        self, deal: Deal, results: Sequence[MatchResult], faults: Sequence[tuple[str, int]]
    ) -> Iterator[tuple[MatchSpec, MatchResult, str, str, int]]:
        """The first deals with each outcome, and the first fault of each of the entrant's bots."""
        new, old = (loss(each, deal.seat, self._config.objective) for each in results)
        kind = "better" if new < old else "worse" if new > old else "same"
        self._kept[kind] += 1
        if self._kept[kind] <= _KEPT_DEALS[kind]:
            for spec, played, side in zip(deal.specs, results, SIDES, strict=True):
                yield spec, played, kind, side, deal.seat
        for side, index in faults:
            is_own = side == "new" or self.challenge.old == self.challenge.live
            if is_own and side not in self._first_faults:
                spec, self._first_faults[side] = deal.specs[index], deal.specs[index].id
                seat = deal.seat if side == SIDES[index] else 1 - deal.seat  # In a duel.
                yield spec, results[index], "fault", side, seat

    def _keep(self, spec: MatchSpec, played: MatchResult, kind: str, side: str, seat: int) -> None:
        if played.packed:
            own = played.seats[seat]
            kept = KeptMatch(spec.id, kind, side, seat, own.rank, own.fault)
            self._store.keep_match(self.challenge.id, kept, played.packed)

    def _draft(self, runner: Runner) -> Contender:
        """Read, built and tried out as an upload is, but kept apart from the home's snapshots."""
        challenge, known = self.challenge, self._contest.home.snapshots
        path = real_path(self._folder / "draft" / (challenge.file or ""))
        (work := self._folder / "work").mkdir(exist_ok=True)
        store = SnapshotStore(work)
        try:
            with _UNPACKING:
                entry = read_handed_in({path.name: DiskNode(path, path)})
            snapshot = known.settled(entry.snapshot)
            if snapshot.start.lang:
                built = known.settled_build(snapshot)
                store.keep(snapshot, built or self._space.builder.build(snapshot, self.progress))
            draft = guest(store, self._draft_name, snapshot)
        except (BotRejected, InvalidInput) as error:
            raise _Refused(error) from None
        if challenge.result:  # It passed before the server stopped.
            return draft
        table = TryoutTable(self._config, baseline(store), self._space.table_size(self._config))
        ((block, (played,)),) = play_all(runner, [table.block(0, draft.watched)])
        self._seconds += cost(block.specs, [played], self._own)[1]
        tryout = Tryout(played)
        self._models.update(played.seats[0].models)
        found = findings(entry, tryout, cache(lambda: bots_python(self._contest.settings)))
        notes = notes_on(entry) + found.advice(ENTRANT) * (not tryout.failure)
        self._store.update(challenge.id, notes=storable("\n".join(notes)), seconds=self._seconds)
        if tryout.failure:
            self._keep(block.specs[0], played, "try-out", "new", 0)
            fault = f"Its try-out failed: {found.fault(ENTRANT)}"
            raise _Refused("\n".join([fault, *found.advice(ENTRANT)]))
        return draft
