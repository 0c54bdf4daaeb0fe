"""The Python API. A method is the command of the same name, and calls into one folder below."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from arena.arguments import (
    Bot,
    Count,
    Id,
    Matches,
    OnProgress,
    Options,
    Params,
    PathName,
    Port,
    Ranges,
    Repeats,
    Rollouts,
    Seat,
    Seats,
    Seed,
    Time,
    Workers,
    checked,
    listed,
    optional_word,
    word,
)
from arena.errors import UsageError, typed_errors
from arena.model.live import DEFAULT_HOST, DEFAULT_PORT
from arena.model.params import check_params
from arena.model.progress import Reporter
from arena.model.values import Rows
from arena.settings import Schedule, parse_seats, parse_time
from arena.store.home import locate_home
from arena.wording import command_line
from arena.workspace import Workspace, choose_seed
from arena_protocol.record import Record


class _Lazy:
    """A package whose modules load when they are first used, so a call pays only for its own."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{self._package}.{name}")


if TYPE_CHECKING:
    import arena.bots.listing
    import arena.course.importing.entries
    import arena.course.marks.report
    import arena.course.owners
    import arena.lab.check
    import arena.lab.compare
    import arena.lab.debug
    import arena.lab.doctor
    import arena.lab.export
    import arena.lab.games
    import arena.lab.matches
    import arena.lab.new
    import arena.lab.review
    import arena.lab.submit
    import arena.lab.tune
    import arena.lab.versions
    import arena.live.invites
    import arena.live.sending
    import arena.live.web.running
    import arena.publish.replay_page
    import arena.publish.site
    import arena.tournament.audit
    import arena.tournament.bot_details
    import arena.tournament.estimate
    import arena.tournament.history
    import arena.tournament.sanctions
    import arena.tournament.start  # noqa: F401
    from arena import bots as enrolled
    from arena import course, lab, live, publish
    from arena import tournament as rated
    from arena.course import importing, marks
    from arena.live import web
else:
    enrolled, course, lab, live, publish, rated = (
        _Lazy(f"arena.{folder}")
        for folder in ("bots", "course", "lab", "live", "publish", "tournament")
    )
    importing, marks = _Lazy("arena.course.importing"), _Lazy("arena.course.marks")
    web = _Lazy("arena.live.web")


class Arena:
    """One home, and all that can be done in it. Several threads may share it.

    A method's keywords are its command's flags, which `arena COMMAND --help` explains. `options`
    is `--set`, and `params` is `--param`. `progress` is called with each `Progress`. Nothing is
    printed, and every refusal is an `ArenaError`.
    """

    @checked
    def __init__(self, home: PathName | None = None) -> None:
        """With no folder: ARENA_HOME, else the nearest .arena. The first write creates it."""
        self._named_home = None if home is None else Path(home)
        with typed_errors():
            self._home = locate_home(self._named_home)
        self._calls: dict[Reporter, tuple[int, threading.Event]] = {}

    def __repr__(self) -> str:
        return f"Arena({str(self._home)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the calls that are still running, and wait until their processes have ended."""
        calls = self._calls.copy()
        for reporter in calls:
            reporter.cancelled = True
        for thread, ended in calls.values():
            if thread != threading.get_ident():
                ended.wait()

    @contextmanager
    def _workspace(
        self,
        progress: OnProgress | None = None,
        settings: PathName | None = None,
        unsafe_no_sandbox: bool = False,
    ) -> Iterator[Workspace]:
        """Each call has its own, so nothing is held between calls, or shared among threads."""
        reporter, ended = Reporter(progress), threading.Event()
        paths = self._home, self._named_home, None if settings is None else Path(settings)
        self._calls[reporter] = threading.get_ident(), ended
        try:
            with typed_errors(), Workspace(*paths, reporter, unsafe=unsafe_no_sandbox) as space:
                yield space
        finally:
            del self._calls[reporter]
            ended.set()

    def _command(self, *words: object) -> str:
        return command_line(self._named_home, *words)

    # The main job.

    @overload
    def submit(
        self, path: PathName, /, *, to: str, progress: OnProgress | None = None
    ) -> live.sending.Sent: ...
    @overload
    def submit(
        self,
        path: Bot,
        /,
        *,
        name: str | None = None,
        entry: PathName | None = None,
        game: str | None = None,
        owner: str | None = None,
        message: str = "",
        params: Params | None = None,
        no_check: bool = False,
        replace: bool = False,
        rounds: int | None = None,
        options: Options | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.submit.Submitted: ...
    @overload
    def submit(self, path: Bot, /, *more: Bot, **flags: Any) -> Rows[lab.submit.Submitted]: ...
    @checked  # type: ignore[misc]  # The overload above abbreviates the flags.
    def submit(
        self,
        path: Bot,
        /,
        *more: Bot,
        to: str | None = None,
        name: str | None = None,
        entry: PathName | None = None,
        game: str | None = None,
        owner: str | None = None,
        message: str = "",
        params: Params | None = None,
        no_check: bool = False,
        replace: bool = False,
        rounds: int | None = None,
        options: Options | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.submit.Submitted | Rows[lab.submit.Submitted] | live.sending.Sent:
        """Snapshot a bot, try it out, and enrol it. Several paths give a list.

        With `to`, send it to that live contest instead, with the token in ARENA_TOKEN.
        """
        if to is not None:
            local = name, entry, game, owner, message, params, rounds, options, settings
            if more or any(local) or no_check or replace or unsafe_no_sandbox:
                raise UsageError("--to takes one path, and no other flag: the contest decides.")
            with self._workspace(progress) as space:
                file, token = Path(os.path.expanduser(path)), os.environ.get("ARENA_TOKEN", "")
                return live.sending.send(file, to, token, space.progress)
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            details = name, check_params(params), message, owner
            rows = lab.submit.submit(
                space,
                config,
                list(map(word, (path, *more))),
                *details,
                entry_point=None if entry is None else str(entry),
                try_out=not no_check,
                take_over=replace,
            )
        return rows if more else rows[0]

    @overload
    def tournament(
        self, *bots: str, dry_run: Literal[True], **flags: Any
    ) -> rated.estimate.Estimate: ...
    @overload
    def tournament(
        self,
        *bots: str,
        game: str | None = None,
        seats: Seats | None = None,
        rounds: int | None = None,
        repeats: int | None = None,
        time: Time | None = None,
        matches: int | None = None,
        until_settled: bool = False,
        gauntlet: str | None = None,
        no_reference: bool = False,
        reference_only: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        cluster: str | None = None,
        dry_run: Literal[False] = False,
        resume: bool = False,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> rated.rankings.Leaderboard: ...
    @checked  # type: ignore[misc]  # As for `submit`.
    def tournament(
        self,
        *bots: str,
        game: str | None = None,
        seats: Seats | None = None,
        rounds: int | None = None,
        repeats: Repeats | None = None,
        time: Time | None = None,
        matches: Matches | None = None,
        until_settled: bool = False,
        gauntlet: str | None = None,
        no_reference: bool = False,
        reference_only: Repeats | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        cluster: str | None = None,
        dry_run: bool = False,
        resume: bool = False,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> rated.rankings.Leaderboard | rated.estimate.Estimate:
        """Play a rated round-robin, and return its whole ladder's leaderboard.

        With `dry_run`, play nothing and return an estimate.
        """
        if resume:
            given = {"--game": game, "--seats": seats, "--rounds": rounds, "--repeats": repeats}
            given |= {"--time": time, "--matches": matches, "--gauntlet": gauntlet, "--seed": seed}
            given |= {"--reference-only": reference_only}
            extra = [flag for flag, value in given.items() if value is not None]
            switches = {"the bots": bots, "--set": options, "--until-settled": until_settled}
            switches |= {"--no-reference": no_reference, "--dry-run": dry_run}
            if extra := extra + [flag for flag, value in switches.items() if value]:
                raise UsageError(
                    f"--resume continues a tournament as it began. Leave out {', '.join(extra)}."
                )
        if dry_run and cluster is not None:
            raise UsageError("--dry-run times this machine alone: drop --cluster.")
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            if resume:
                return rated.start.play_tournament(space, None, workers, cluster)
            length = repeats, None if time is None else parse_time(time), matches, until_settled
            request = rated.proposal.TournamentRequest(
                space.config(game, rounds, options),
                bots,
                Schedule(_sizes(seats), *length),
                choose_seed(seed),
                seed_chosen=seed is not None,
                gauntlet=gauntlet,
                with_reference=not no_reference,
                reference_only=reference_only,
            )
            if dry_run:
                return rated.estimate.dry_run(space, request, workers)
            return rated.start.play_tournament(space, request, workers, cluster)

    @checked
    def leaderboard(
        self,
        *,
        game: str | None = None,
        ladder: Id | None = None,
        tournament: Id | None = None,
        all: bool = False,
    ) -> rated.rankings.Leaderboard:
        """The ratings of the ladder last played, or of the one chosen."""
        with self._workspace() as space:
            named = [tournament] if tournament else []
            found = rated.result_set.choose_results(space.home, named, game=game, ladder_id=ladder)
            return rated.rankings.leaderboard(found, all_versions=all)

    @checked
    def replay(
        self,
        match: PathName | None = None,
        /,
        *,
        bot: str | None = None,
        game: str | None = None,
        public: bool = False,
        html: PathName | None = None,
        seat: int | None = None,
        lens: str | None = None,
        review: bool = False,
        rollouts: Rollouts | None = None,
        workers: Workers | None = None,
        progress: OnProgress | None = None,
    ) -> Record:
        """The record of a match, by its id or its file. By default, the latest.

        With `html`, also write the match there as one page, which `seat` and `lens` apply to.
        `review` adds to it a review of that seat, or else of every seat.
        """
        publish.replay_page.check_request(html, seat, lens, review, rollouts, workers)
        with self._workspace(progress) as space:
            record = lab.matches.find_record(space, optional_word(match), bot, game, public=public)
            if html is not None:
                request = record, seat, space.progress, rollouts, workers
                reviews = partial(lab.review.review_seats, *request) if review else None
                publish.replay_page.write_page(Path(html), record, seat, lens, reviews)
        return record

    @overload
    def bots(
        self, /, *, game: str | None = None, owner: str | None = None, all: bool = False
    ) -> Rows[enrolled.listing.BotRow]: ...
    @overload
    def bots(
        self, name: str, /, *, game: str | None = None, ladder: int | None = None
    ) -> rated.bot_details.BotDetails: ...
    @checked
    def bots(
        self,
        name: str | None = None,
        /,
        *,
        game: str | None = None,
        ladder: Id | None = None,
        owner: str | None = None,
        all: bool = False,
    ) -> Rows[enrolled.listing.BotRow] | rated.bot_details.BotDetails:
        """The enrolled bots; or with a name, that bot's versions and results."""
        with self._workspace() as space:
            if name is None:
                rows = enrolled.listing.list_bots(space.home.store.bots, game, retired_too=all)
                return rows if owner is None else course.owners.bots_of(space.home, rows, owner)
            if owner is not None:
                raise UsageError("Give a bot's name or an owner, not both.")
            return rated.bot_details.bot_details(space.home, name, game, ladder)

    @checked
    def matches(
        self,
        *,
        bot: str | None = None,
        owner: str | None = None,
        faults: bool = False,
        game: str | None = None,
        tournament: Id | None = None,
        last: Count | None = None,
    ) -> lab.matches.MatchRows:
        """The stored matches, in schedule order."""
        with self._workspace() as space:
            which = lab.matches.match_filter(space.home, bot, game, tournament, faults=faults)
            which = which if owner is None else course.owners.matches_of(space.home, which, owner)
            return lab.matches.list_matches(space.home, which, last)

    @checked
    def _stream_matches(
        self,
        *,
        bot: str | None = None,
        owner: str | None = None,
        faults: bool = False,
        game: str | None = None,
        tournament: Id | None = None,
        last: Count | None = None,
    ) -> Generator[lab.matches.MatchRow, None, None]:
        """As `matches`, without holding a long history in memory."""
        with self._workspace() as space:
            which = lab.matches.match_filter(space.home, bot, game, tournament, faults=faults)
            which = which if owner is None else course.owners.matches_of(space.home, which, owner)
            yield from lab.matches.match_rows(space.home, which, last)

    # For bot authors.

    @checked
    def new(
        self,
        path: PathName,
        /,
        *,
        game: str | None = None,
        lang: str | None = None,
        settings: PathName | None = None,
    ) -> lab.new.Starter:
        """Write a small bot that works as it is."""
        with self._workspace(None, settings) as space:
            return lab.new.new_bot(space, Path(path), game, lang)

    @checked
    def check(
        self,
        bot: Bot,
        /,
        *,
        game: str | None = None,
        seats: Seats | None = None,
        rounds: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        params: Params | None = None,
        save: PathName | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.check.Check:
        """Rehearse a bot under the real limits, at each table size. See its `passed`."""
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            sizes = _sizes(seats) or config.game.seats
            deal = choose_seed(lab.check.USUAL_SEED if seed is None else seed)
            file = None if save is None else Path(save)
            return lab.check.check(
                space, config, word(bot), check_params(params), sizes, deal, file
            )

    @checked
    def compare(
        self,
        new: Bot,
        old: Bot,
        /,
        *,
        against: Bot | Sequence[Bot] = (),
        seats: int | None = None,
        margin: float | None = None,
        matches: Count | None = None,
        params: Params | None = None,
        old_params: Params | None = None,
        keep: bool = False,
        fast: bool = False,
        game: str | None = None,
        rounds: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        cluster: str | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.compare.Comparison:
        """Find out whether a new bot is better than an old one. `params` are for the new one.

        `matches`, like the result's `budget`, counts matches: each deal takes two. After an
        interruption, the same call goes on where it stopped.
        """
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            opponents: list[Bot] = listed(against)
            request = lab.compare.CompareRequest(
                lab.compare.Side(word(new), check_params(params)),
                lab.compare.Side(word(old), check_params(old_params)),
                list(map(word, opponents)),
                seats=seats,
                margin=margin,
                matches=matches,
                seed=seed,
                keep=keep,
                fast=fast,
            )
            return lab.compare.compare(space, config, request, workers, cluster)

    @checked
    def tune(
        self,
        bot: Bot | None = None,
        /,
        *,
        range: Ranges = (),
        params: Params | None = None,
        matches: Matches | None = None,
        against: Bot | Sequence[Bot] = (),
        seats: int | None = None,
        confirm: Matches | None = None,
        margin: float | None = None,
        resume: bool = False,
        fast: bool = False,
        game: str | None = None,
        rounds: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        cluster: str | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.tune.Tuning:
        """Search for a bot's best params, and compare them with its starting ones on fresh deals.

        `range` is like `{"k": (0.0, 1.0), "rate": (0.01, 10, "log"), "style": ["bold", "safe"]}`.
        Only a `confirmation` whose verdict is "better" shows a gain.
        """
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            opponents: list[Bot] = listed(against)
            request = lab.tune.TuneRequest(
                optional_word(bot),
                lab.tune.range_words(range),
                check_params(params),
                list(map(word, opponents)),
                seats=seats,
                matches=matches,
                seed=None if seed is None else str(seed),
                fast=fast,
                game=game,
                rounds=rounds,
                options=dict(options or {}),
                confirm=confirm,
                margin=margin,
            )
            return lab.tune.tune(space, request, workers, cluster, resume=resume)

    @checked
    def match(
        self,
        *bots: Bot,
        game: str | None = None,
        rounds: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        fast: bool = False,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> Record:
        """Play one unrated, logged match, with the bots in seat order.

        A seat takes params as in "my_bot:k=0.9,depth=2".
        """
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            seats = list(map(word, bots))
            return lab.matches.play_one(space, config, seats, choose_seed(seed), fast=fast)

    @checked
    def export(
        self,
        file: PathName,
        /,
        *,
        bot: str | None = None,
        tournament: Id | None = None,
        ladder: Id | None = None,
        game: str | None = None,
        seats: int | None = None,
        public: bool = False,
        overwrite: bool = False,
        play: Bot | Sequence[Bot] = (),
        matches: Count | None = None,
        fast: bool = False,
        rounds: int | None = None,
        seed: Seed | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.export.Exported:
        """Write a row for each decision of the stored matches, or of new ones among `play`."""
        bots: list[Bot] = listed(play)
        which = lab.export.Selection(bot, tournament, ladder, game, seats, public)
        fresh = lab.export.Play(list(map(word, bots)), matches, fast, rounds, seed, options)
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            return lab.export.export(space, Path(file), which, fresh, workers, overwrite=overwrite)

    @checked
    def debug(
        self,
        match: PathName,
        bot: Bot | None = None,
        /,
        *,
        seat: Seat,
        params: Params | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.debug.Debugged:
        """Send a logged seat's messages to a bot, by default the one that played, and compare."""
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            case = lab.debug.open_case(
                space, word(match), seat, optional_word(bot), check_params(params)
            )
            return lab.debug.debug(space, case)

    @checked
    def review(
        self,
        match: PathName,
        /,
        *,
        seat: Seat,
        rollouts: Rollouts | None = None,
        workers: Workers | None = None,
        progress: OnProgress | None = None,
    ) -> lab.review.Review:
        """A seat's decisions, worst first, by the final places that each cost."""
        with self._workspace(progress) as space:
            record = space.record(word(match))
            return lab.review.review(record, seat, space.progress, rollouts, workers)

    @checked
    def diff(
        self, bot: Bot, newer: Bot | None = None, /, *, progress: OnProgress | None = None
    ) -> lab.versions.Diff:
        """What changed from one bot to another; or with one, since the version before it."""
        with self._workspace(progress) as space:
            return lab.versions.diff(space, word(bot), optional_word(newer))

    @checked
    def checkout(self, bot: str, folder: PathName, /) -> lab.versions.Checkout:
        """Write a version's files into a new or empty folder."""
        with self._workspace() as space:
            return lab.versions.checkout(space, bot, Path(folder))

    # For organisers.

    @checked
    def doctor(
        self,
        *,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> lab.doctor.Diagnosis:
        """Test whether the sandbox works on this machine."""
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            return lab.doctor.diagnose(space)

    @checked
    def import_(
        self,
        folder: PathName,
        /,
        *,
        roster: PathName | None = None,
        game: str | None = None,
        rounds: int | None = None,
        options: Options | None = None,
        workers: Workers | None = None,
        unsafe_no_sandbox: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> importing.entries.Imported:
        """Try out and enrol a download, or a folder of uploads. A refused entry is only a row."""
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            file = None if roster is None else Path(roster)
            return importing.entries.import_entries(space, config, Path(folder), file, workers)

    @checked
    def uploads(
        self, *, owner: str | None = None, game: str | None = None
    ) -> Rows[course.owners.UploadRow]:
        """Every imported upload and what became of it, and then who has sent nothing."""
        with self._workspace() as space:
            return course.owners.list_uploads(space.home, owner, game)

    @checked
    def report(
        self,
        folder: PathName,
        /,
        *,
        tournament: Id | Sequence[Id] = (),
        game: str | None = None,
        ladder: Id | None = None,
        gradebook: PathName | None = None,
        column: str | None = None,
        overwrite: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> publish.written.Written[marks.report.ReportDetail]:
        """Write the results and marks as CSV, and a private folder for each owner.

        `gradebook` is a course system's export. A copy of it gets the marks.
        """
        with self._workspace(progress, settings) as space, space.home.store.database.frozen():
            found = rated.result_set.published_results(space.home, listed(tournament), game, ladder)
            return marks.report.write_report(
                space, Path(folder), found, gradebook, column, overwrite=overwrite
            )

    @checked
    def site(
        self,
        folder: PathName,
        /,
        *,
        tournament: Id | Sequence[Id] = (),
        game: str | None = None,
        ladder: Id | None = None,
        title: str | None = None,
        progress: OnProgress | None = None,
    ) -> publish.written.Written[int]:
        """Write a public web site, with the ranking and replays."""
        publish.site.check_title(title)
        with self._workspace(progress) as space, space.home.store.database.frozen():
            found = rated.result_set.published_results(space.home, listed(tournament), game, ladder)
            return publish.site.publish_site(Path(folder), found, title, space.progress)

    @checked
    def invite(
        self,
        *owners: str,
        roster: PathName | None = None,
        csv: PathName | None = None,
        url: str | None = None,
        organiser: bool = False,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> Rows[live.invites.Invite]:
        """New tokens for the live contest. With no owners, for all on the roster who have none."""
        with self._workspace(progress, settings) as space:
            people, file = (None if each is None else Path(each) for each in (roster, csv))
            return live.invites.invite(space, owners, people, file, url, organiser=organiser)

    @checked
    def serve(
        self,
        *,
        host: str = DEFAULT_HOST,
        port: Port = DEFAULT_PORT,
        workers: Workers | None = None,
        cluster: str | None = None,
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        """Run the live contest, until it is interrupted or another thread closes this Arena."""
        with self._workspace(progress, settings) as space:
            web.running.serve(space, host, port, workers, cluster)

    @checked
    def retire(
        self, bot: str, /, *more: str, game: str | None = None
    ) -> Rows[enrolled.listing.BotRow]:
        """Leave bots out of later tournaments, and keep their history."""
        with self._workspace() as space:
            return enrolled.listing.retire(space.home.store.bots, [bot, *more], game)

    @checked
    def disqualify(
        self,
        bot: str,
        /,
        *,
        reason: str = "",
        tournament: Id | Sequence[Id] = (),
        settings: PathName | None = None,
        progress: OnProgress | None = None,
    ) -> rated.sanctions.Sanction:
        """Drop a bot's tables from the ratings, until it is reinstated."""
        with self._workspace(progress, settings) as space:
            return rated.sanctions.disqualify(space, bot, reason, listed(tournament))

    @checked
    def reinstate(
        self, bot: str, /, *, tournament: Id | Sequence[Id] = (), settings: PathName | None = None
    ) -> rated.sanctions.Sanction:
        """Undo a disqualification."""
        with self._workspace(None, settings) as space:
            return rated.sanctions.reinstate(space, bot, listed(tournament))

    def tournaments(self) -> Rows[rated.history.TournamentRow]:
        """Every tournament, oldest first."""
        with self._workspace() as space:
            return rated.history.list_tournaments(space.home)

    def ladders(self) -> Rows[rated.history.LadderRow]:
        """Every ladder that a tournament has been played on."""
        with self._workspace() as space:
            return rated.history.list_ladders(space.home)

    @checked
    def verify(self, *, progress: OnProgress | None = None) -> rated.audit.Verification:
        """Audit every match, snapshot and rating in the home."""
        with self._workspace(progress) as space:
            return rated.audit.verify(space.home, space.progress)

    @checked
    def reveal(
        self, tournament: int | None = None, /, *, abandon: bool = False
    ) -> rated.history.RevealedSeed:
        """A finished tournament's secret seed. By default, the latest one's."""
        with self._workspace() as space:
            return rated.history.reveal(space.home, tournament, abandon=abandon)

    # For game authors.

    @checked
    def games(self, *, progress: OnProgress | None = None) -> Rows[lab.games.GameRow]:
        """The installed games. One that cannot be loaded is left out, with a remark."""
        with self._workspace(progress) as space:
            return lab.games.list_games(space.progress)

    @checked
    def games_new(self, path: PathName, /) -> lab.games.NewGame:
        """Write a small game that works as it is, as a package with a test."""
        with self._workspace() as space:
            return lab.games.new_game(space, Path(path))

    @checked
    def games_check(
        self, name: str, /, *, matches: Matches | None = None, options: Options | None = None
    ) -> lab.games.Report:
        """Test an installed game by random play. The report is false if a check failed."""
        with typed_errors():
            return lab.games.check_game(name, matches=matches, options=options)


def _sizes(seats: Seats | None) -> tuple[int, ...] | None:
    return None if seats is None else parse_seats(",".join(map(str, listed(seats))))
