"""The Python API. Each method is the one declaration of the command of its name.

A method imports its job as it runs, so that a call loads only what it uses.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, ParamSpec, Self, TypeVar, overload

from arena.arguments import (
    Bot,
    Cluster,
    Count,
    DryRun,
    Encoding,
    Fast,
    Game,
    Help,
    Index,
    Insecure,
    Ladder,
    Lens,
    Matches,
    OnProgress,
    Options,
    OutputFolder,
    Owner,
    Param,
    Params,
    PathName,
    Port,
    Ranges,
    Repeats,
    Reviewed,
    Rollouts,
    Rounds,
    Seats,
    Seed,
    Set,
    Settings,
    TableSize,
    Time,
    Tournament,
    Tournaments,
    Unsafe,
    Workers,
    checked,
    file,
    listed,
    word,
    words,
)
from arena.errors import UsageError, typed_errors
from arena.model.live import DEFAULT_HOST, DEFAULT_PORT
from arena.model.params import check_params
from arena.model.progress import Reporter
from arena.model.values import Rows
from arena.wording import command_line
from arena_protocol.record import Record

if TYPE_CHECKING:
    from arena import results
    from arena.model.history import MatchFilter
    from arena.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")

Group = Literal["main_job", "authors", "organisers", "game_authors"]
COMMANDS: dict[str, tuple[Group, Callable[..., Any]]] = {}


def command(group: Group) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """The method's first line is the command's summary. `arena.cli.GROUP` shows its result."""

    def declare(method: Callable[P, T]) -> Callable[P, T]:
        method = checked(method)
        COMMANDS[method.__name__.replace("_", " ").strip()] = group, method
        return method

    return declare


class Arena:
    """One home, and all that can be done in it. Several threads may share it.

    A method's keywords are its command's flags, which `arena COMMAND --help` explains. `options`
    is `--set`, and `params` is `--param`. `progress` is called with each `Progress`. Nothing is
    printed, and every refusal is an `ArenaError`.
    """

    @checked
    def __init__(self, home: PathName | None = None) -> None:
        """With no folder: ARENA_HOME, else the nearest .arena. The first write creates it."""
        from arena.store.home import locate_home

        self._named_home = file(home)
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
        progress: OnProgress = None,
        settings: Settings = None,
        unsafe_no_sandbox: bool = False,
        insecure: bool = False,
    ) -> Iterator["Workspace"]:
        """Each call has its own, so nothing is held between calls, or shared among threads."""
        from arena.workspace import Workspace

        reporter, ended = Reporter(progress), threading.Event()
        paths = self._home, self._named_home, file(settings)
        self._calls[reporter] = threading.get_ident(), ended
        try:
            with (
                typed_errors(),
                Workspace(*paths, reporter, unsafe=unsafe_no_sandbox, insecure=insecure) as space,
            ):
                yield space
        finally:
            del self._calls[reporter]
            ended.set()

    # An overload says only which result goes with which call.
    @overload
    def submit(
        self, path: PathName, /, *, to: str, insecure: bool = False, progress: OnProgress = None
    ) -> "results.Sent": ...
    @overload
    def submit(self, path: Bot, /, **flags: Any) -> "results.Submitted": ...
    @overload
    def submit(self, path: Bot, /, *more: Bot, **flags: Any) -> "Rows[results.Submitted]": ...
    @command("main_job")  # type: ignore[misc]
    def submit(
        self,
        path: Annotated[Bot, Help("A script, folder, zip, sample:NAME or model:NAME.", "PATH...")],
        /,
        *more: Bot,
        name: Annotated[str | None, Help("Default: the file's or folder's name.", "NAME")] = None,
        entry: Annotated[
            PathName | None, Help("The script to start, in a folder or zip.", "PATH")
        ] = None,
        owner: Annotated[str | None, Help("One owner's bots never meet.", "OWNER")] = None,
        message: Annotated[str, Help("What changed.", "TEXT", "-m --message")] = "",
        params: Param = None,
        no_check: Annotated[bool, Help("Skip the try-out.")] = False,
        replace: Annotated[bool, Help("Take over a sample's or another owner's name.")] = False,
        to: Annotated[
            str | None,
            Help("Send it to a live contest instead, with the token in ARENA_TOKEN.", "URL"),
        ] = None,
        insecure: Insecure = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Submitted | Rows[results.Submitted] | results.Sent":
        """Snapshot a bot, try it out, and enrol it.

        Several paths give a list.
        """
        if to is not None:
            from arena.live.sending import send

            local = name, entry, game, owner, message, params, rounds, options, settings
            if more or any(local) or no_check or replace or unsafe_no_sandbox:
                raise UsageError("--to takes one path, and only --insecure: the contest decides.")
            with self._workspace(progress) as space:
                return send(file(path), to, space.progress, insecure=insecure)
        from arena.lab.submit import submit

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            details = name, check_params(params), message, owner
            rows = submit(
                space,
                config,
                words([path, *more]),
                *details,
                entry_point=None if entry is None else os.path.expanduser(entry),
                try_out=not no_check,
                take_over=replace,
            )
        return rows if more else rows[0]

    @overload
    def tournament(
        self, *bots: str, dry_run: Literal[True], **flags: Any
    ) -> "results.Estimate": ...
    @overload
    def tournament(
        self, *bots: str, dry_run: Literal[False] = False, **flags: Any
    ) -> "results.Leaderboard": ...
    @command("main_job")  # type: ignore[misc]
    def tournament(
        self,
        *bots: Annotated[str, Help("Default: every enrolled bot.", "[BOT...]")],
        seats: Annotated[
            Seats | None, Help("Table size, or a range such as 3-7. Default: nearest to 4.", "N")
        ] = None,
        repeats: Annotated[
            Repeats | None, Help("Play each table N times in every rotation of its seats.", "N")
        ] = None,
        time: Annotated[
            Time | None, Help("Stop at a balanced point after this long.", "8h")
        ] = None,
        matches: Annotated[Matches | None, Help("Play at most this many.", "N")] = None,
        until_settled: Annotated[bool, Help("Keep playing where ranks are in doubt.")] = False,
        gauntlet: Annotated[
            str | None,
            Help("Only tables with this bot. By default, until it has caught up.", "BOT"),
        ] = None,
        top_up: Annotated[
            Tournament, Help("Add to this tournament's result, with its rules and bots.", "ID")
        ] = None,
        practice: Annotated[bool, Help("Make no result: reports and sites pass it over.")] = False,
        no_reference: Annotated[bool, Help("Skip the settings' reference tables.")] = False,
        reference_only: Annotated[
            Repeats | None, Help("Play only so many reference tables for each bot.", "BLOCKS")
        ] = None,
        dry_run: DryRun = False,
        resume: Annotated[bool, Help("Continue an unfinished one.")] = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        cluster: Cluster = None,
        insecure: Insecure = False,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Leaderboard | results.Estimate":
        """Play a rated round-robin, and show the leaderboard.

        That is of its whole ladder, or with `top_up` of that result. With `dry_run`, play nothing
        and return an estimate.
        """
        from arena.settings import Schedule, parse_time
        from arena.tournament.proposal import TournamentRequest
        from arena.tournament.start import play_tournament
        from arena.workspace import choose_seed

        if resume:
            given = {"--game": game, "--seats": seats, "--rounds": rounds, "--repeats": repeats}
            given |= {"--time": time, "--matches": matches, "--gauntlet": gauntlet, "--seed": seed}
            given |= {"--reference-only": reference_only, "--top-up": top_up}
            extra = [flag for flag, value in given.items() if value is not None]
            switches = {"the bots": bots, "--set": options, "--until-settled": until_settled}
            switches |= {
                "--no-reference": no_reference,
                "--dry-run": dry_run,
                "--practice": practice,
            }
            if extra := extra + [flag for flag, value in switches.items() if value]:
                raise UsageError(
                    f"--resume continues a tournament as it began. Leave out {', '.join(extra)}."
                )
        if top_up and (game or rounds or options):
            raise UsageError(
                "A top-up keeps its result's rules. Leave out --game, --rounds, --set."
            )
        _check_dry_run(dry_run, cluster)
        with self._workspace(progress, settings, unsafe_no_sandbox, insecure=insecure) as space:
            if resume:
                return play_tournament(space, None, workers, cluster)
            length = repeats, None if time is None else parse_time(time), matches, until_settled
            request = TournamentRequest(
                space.home.store.tournaments.get(top_up).ladder.config.resolved()
                if top_up
                else space.config(game, rounds, options),
                bots,
                Schedule(_sizes(seats), *length),
                choose_seed(seed),
                seed_chosen=seed is not None,
                gauntlet=gauntlet,
                with_reference=not no_reference,
                reference_only=reference_only,
                top_up=top_up,
                practice=practice,
            )
            if dry_run:
                from arena.tournament.estimate import dry_run as estimate

                return estimate(space, request, workers)
            return play_tournament(space, request, workers, cluster)

    @command("main_job")
    def leaderboard(
        self,
        *,
        game: Game = None,
        ladder: Ladder = None,
        tournament: Annotated[Tournament, Help("Only this result, with its top-ups.", "ID")] = None,
        all: Annotated[bool, Help("Every version of each bot.")] = False,
    ) -> "results.Leaderboard":
        """Show the ratings."""
        from arena.tournament.rankings import leaderboard
        from arena.tournament.result_set import choose_results

        with self._workspace() as space:
            named = [tournament] if tournament else []
            found = choose_results(space.home, named, game=game, ladder_id=ladder)
            return leaderboard(found, all_versions=all)

    @command("main_job")
    def replay(
        self,
        match: Annotated[PathName | None, Help("Default: the latest match.", "[ID|FILE]")] = None,
        /,
        *,
        bot: Annotated[
            str | None, Help("The latest match of this bot, or of name@version.", "BOT")
        ] = None,
        game: Game = None,
        seat: Annotated[Index | None, Help("Show only what this seat knew.", "N")] = None,
        lens: Lens = None,
        public: Annotated[
            bool, Help("Drop notes, stderr and fault messages; use aliases.")
        ] = False,
        html: Annotated[PathName | None, Help("Write it as one web page.", "FILE")] = None,
        review: Annotated[
            bool, Help("Add a review to the page: of --seat, or else of every seat.")
        ] = False,
        rollouts: Annotated[Rollouts | None, Help("For each decision of the review.", "N")] = None,
        workers: Workers = None,
        progress: OnProgress = None,
    ) -> Record:
        """Show a match, move by move.

        It returns the whole record. `seat` and `lens` apply to the page that `html` writes.
        """
        from arena.lab.matches import find_record
        from arena.publish.replay_page import check_request, write_page

        check_request(html, seat, lens, review, rollouts, workers)
        with self._workspace(progress) as space:
            record = find_record(space, word(match), bot, game, public=public)
            if html is not None:
                from arena.lab.review import review_seats

                reviews = partial(review_seats, record, seat, space.progress, rollouts, workers)
                write_page(file(html), record, seat, lens, reviews if review else None)
        return record

    @overload
    def bots(self, /, **flags: Any) -> "Rows[results.BotRow]": ...
    @overload
    def bots(self, name: str, /, **flags: Any) -> "results.BotDetails": ...
    @command("main_job")  # type: ignore[misc]
    def bots(
        self,
        name: Annotated[str | None, Help("Show this one bot in full.", "[NAME]")] = None,
        /,
        *,
        game: Game = None,
        ladder: Ladder = None,
        owner: Owner = None,
        all: Annotated[bool, Help("Retired bots too.")] = False,
    ) -> "Rows[results.BotRow] | results.BotDetails":
        """List the enrolled bots, or show one bot in full."""
        with self._workspace() as space:
            if name is None:
                from arena.bots.listing import list_bots
                from arena.course.owners import bots_of

                rows = list_bots(space.home.store.bots, game, retired_too=all)
                return rows if owner is None else bots_of(space.home, rows, owner)
            from arena.tournament.bot_details import bot_details

            if owner is not None:
                raise UsageError("Give a bot's name or an owner, not both.")
            return bot_details(space.home, name, game, ladder)

    @command("main_job")
    def matches(
        self,
        *,
        bot: Annotated[str | None, Help("Any version of this bot, or name@version.", "BOT")] = None,
        owner: Owner = None,
        faults: Annotated[bool, Help("Only matches with a fault; with --bot, its own.")] = False,
        game: Game = None,
        tournament: Tournament = None,
        last: Annotated[Count | None, Help("Default: 30, or with --json all.", "N")] = None,
    ) -> "results.MatchRows":
        """List matches, in schedule order."""
        from arena.lab.matches import list_matches

        with self._workspace() as space:
            which = _which_matches(space, bot, owner, faults, game, tournament)
            return list_matches(space.home, which, last)

    @command("authors")
    def new(
        self,
        path: Annotated[PathName, Help("A .py file, or a folder.", "PATH")],
        /,
        *,
        game: Game = None,
        lang: Annotated[
            str | None,
            Help("python, js, c, cpp, rust, go or java. Default: by PATH's ending.", "LANG"),
        ] = None,
        settings: Settings = None,
    ) -> "results.Starter":
        """Write a small bot that works as it is."""
        from arena.lab.new import new_bot

        with self._workspace(None, settings) as space:
            return new_bot(space, file(path), game, lang)

    @command("authors")
    def check(
        self,
        bot: Annotated[Bot, Help("A path, name or name@version.", "BOT")],
        /,
        *,
        seats: Annotated[
            Seats | None, Help("Table sizes. Default: all of the game's.", "N|A-B")
        ] = None,
        params: Param = None,
        save: Annotated[
            PathName | None, Help("Write a failing match's record here.", "FILE")
        ] = None,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Annotated[Seed, Help("Other deals than the usual ones.", "SEED")] = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Check":
        """Rehearse a bot under the real limits, at each table size."""
        from arena.lab.check import USUAL_SEED, check
        from arena.workspace import choose_seed

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            sizes = _sizes(seats) or config.game.seats
            deal = choose_seed(USUAL_SEED if seed is None else seed)
            return check(space, config, word(bot), check_params(params), sizes, deal, file(save))

    @overload
    def compare(
        self,
        new: Bot | None = None,
        old: Bot | None = None,
        /,
        *,
        dry_run: Literal[True],
        **flags: Any,
    ) -> "results.Forecast": ...
    @overload
    def compare(
        self,
        new: Bot | None = None,
        old: Bot | None = None,
        /,
        *,
        dry_run: Literal[False] = False,
        **flags: Any,
    ) -> "results.Comparison": ...
    @command("authors")  # type: ignore[misc]
    def compare(
        self,
        new: Annotated[
            Bot | None,
            Help("A name, name@version or path. Any bot takes params: BOT:k=0.9,depth=2.", "NEW"),
        ] = None,
        old: Annotated[Bot | None, Help("The bot to beat. With --to, leave it out.", "OLD")] = None,
        /,
        *,
        against: Annotated[
            Bot | Sequence[Bot],
            Help("Opponents. Default: OLD and the strongest enrolled.", "BOT..."),
        ] = (),
        seats: TableSize = None,
        margin: Annotated[
            float | None,
            Help("Closer than this, in places or score, is the same. Default: by the game.", "GAP"),
        ] = None,
        matches: Annotated[
            Count | None,
            Help("The budget. More goes on from an undecided run. Default: 3,000 a seat.", "N"),
        ] = None,
        params: Annotated[Param, Help("For NEW alone.", "KEY=VALUE", "--param")] = None,
        old_params: Annotated[
            Params | None, Help("For OLD alone.", "KEY=VALUE", "--old-param")
        ] = None,
        keep: Annotated[bool, Help("Log every match, unrated, for `arena replay`.")] = False,
        to: Annotated[
            str | None,
            Help("Have a live contest compare it with your live version, against aliases.", "URL"),
        ] = None,
        stop: Annotated[bool, Help("With --to, end challenge:ID with what it has.")] = False,
        dry_run: DryRun = False,
        fast: Fast = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        cluster: Cluster = None,
        insecure: Insecure = False,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Comparison | results.Forecast":
        """Find out whether a new bot is better than an old one.

        After an interruption, the same call goes on where it stopped. After "undecided", one with
        more `matches` does. With `to`, the result also has the challenge's `id` and `replays`.
        """
        if to is not None:
            from arena.live.challenges.sending import challenge

            local = old, seats, margin, matches, game, rounds, seed, workers, cluster, settings
            switches = params, old_params, options, keep, dry_run, fast, unsafe_no_sandbox
            if any(each is not None for each in local) or any(switches):
                raise UsageError(
                    "--to takes one path, and only --against, --stop, --insecure and --json: the "
                    "contest decides the rest, and OLD is your live version."
                )
            with self._workspace(progress) as space:
                given = file(new), words(against), to, space.progress
                return challenge(*given, insecure=insecure, stop=stop)
        if new is None or old is None or stop:
            raise UsageError("Without --to, compare takes NEW and OLD, and no --stop.")
        _check_dry_run(dry_run, cluster)
        from arena.lab.compare import CompareRequest, Side, compare

        with self._workspace(progress, settings, unsafe_no_sandbox, insecure=insecure) as space:
            config = space.config(game, rounds, options)
            request = CompareRequest(
                Side(word(new), check_params(params)),
                Side(word(old), check_params(old_params)),
                words(against),
                seats=seats,
                margin=margin,
                matches=matches,
                seed=seed,
                keep=keep,
                fast=fast,
            )
            return compare(space, config, request, workers, cluster, dry_run=dry_run)

    @overload
    def tune(
        self, bot: Bot | None = None, /, *, dry_run: Literal[True], **flags: Any
    ) -> "results.Forecast": ...
    @overload
    def tune(
        self, bot: Bot | None = None, /, *, dry_run: Literal[False] = False, **flags: Any
    ) -> "results.Tuning": ...
    @command("authors")  # type: ignore[misc]
    def tune(
        self,
        bot: Annotated[
            Bot | None, Help("A name, name@version or path. --resume needs none.", "[BOT]")
        ] = None,
        /,
        *,
        range: Annotated[
            Ranges,
            Help(
                "A param to tune: k=0.0:1.0 for reals, depth=1:6 for whole numbers, "
                "rate=0.001:10:log for a log scale, style=bold,safe for choices.",
                "KEY=LO:HI...",
            ),
        ] = (),
        params: Annotated[
            Param, Help("A starting value, or a param to hold fixed.", "KEY=VALUE", "--param")
        ] = None,
        matches: Annotated[
            Matches | None,
            Help("The search's budget. More goes on from the last. Default: 2,000 a range.", "N"),
        ] = None,
        against: Annotated[
            Bot | Sequence[Bot], Help("Opponents. Default: its start and the strongest.", "BOT...")
        ] = (),
        seats: TableSize = None,
        confirm: Annotated[
            Matches | None,
            Help("The most matches of the confirmation. Default: as --matches.", "N"),
        ] = None,
        margin: Annotated[float | None, Help("For the confirmation, as in compare.", "GAP")] = None,
        resume: Annotated[
            bool, Help("Go on with the last interrupted tuning in this folder.")
        ] = False,
        dry_run: DryRun = False,
        fast: Fast = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        cluster: Cluster = None,
        insecure: Insecure = False,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Tuning | results.Forecast":
        """Search for the params that make a bot strongest.

        `range` is like `{"k": (0.0, 1.0), "rate": (0.01, 10, "log"), "style": ["bold", "safe"]}`.
        Only a `confirmation` whose verdict is "better" shows a gain.
        """
        from arena.lab.tune import TuneRequest, range_words, tune

        _check_dry_run(dry_run, cluster)
        with self._workspace(progress, settings, unsafe_no_sandbox, insecure=insecure) as space:
            request = TuneRequest(
                word(bot),
                range_words(range),
                check_params(params),
                words(against),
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
            return tune(space, request, workers, cluster, resume=resume, dry_run=dry_run)

    @command("authors")
    def match(
        self,
        *bots: Annotated[
            Bot, Help("Names or paths, in seat order. BOT:k=0.9 gives a seat params.", "BOT...")
        ],
        fast: Fast = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> Record:
        """Play one unrated, logged match."""
        from arena.lab.matches import play_one
        from arena.workspace import choose_seed

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            return play_one(space, config, words(bots), choose_seed(seed), fast=fast)

    @command("authors")
    def export(
        self,
        path: Annotated[
            PathName, Help("Its ending is the format: .jsonl, .jsonl.gz or .npz.", "FILE")
        ],
        /,
        *,
        bot: Annotated[
            str | None, Help("Only the moves of this bot, or of name@version.", "BOT")
        ] = None,
        tournament: Tournament = None,
        ladder: Annotated[Ladder, Help("Only this ladder.", "ID")] = None,
        seats: Annotated[
            int | None, Help("Only tables of this size. With --play, the table size.", "N")
        ] = None,
        public: Annotated[bool, Help("Use aliases, and leave out refused try-outs.")] = False,
        overwrite: Annotated[bool, Help("Write over FILE if it exists.")] = False,
        play: Annotated[
            Bot | Sequence[Bot],
            Help("Export new matches among these bots. They are not stored.", "BOT..."),
        ] = (),
        matches: Annotated[
            Count | None, Help("With --play: how many. Default: 1,000.", "N")
        ] = None,
        fast: Fast = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        workers: Workers = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Exported":
        """Write training data, with a row for each decision."""
        from arena.lab.export import Play, Selection, export

        which = Selection(bot, tournament, ladder, game, seats, public)
        fresh = Play(words(play), matches, fast, rounds, seed, options)
        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            return export(space, file(path), which, fresh, workers, overwrite=overwrite)

    @command("authors")
    def debug(
        self,
        match: Annotated[PathName, Help("A logged match.", "ID|FILE")],
        bot: Annotated[Bot | None, Help("Default: the version that played.", "[BOT]")] = None,
        /,
        *,
        seat: Annotated[Index, Help("Whose messages to send.", "N")],
        params: Param = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Debugged":
        """Send a logged seat's messages to a bot, and show what differs."""
        from arena.lab.debug import debug, open_case

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            return debug(
                space, open_case(space, word(match), seat, word(bot), check_params(params))
            )

    @overload
    def review(self, match: PathName, /, *, seat: int, **flags: Any) -> "results.Review": ...
    @overload
    def review(self, /, *, bot: Bot, **flags: Any) -> "results.Habits": ...
    @command("authors")  # type: ignore[misc]
    def review(
        self,
        match: Annotated[
            PathName | None,
            Help("A logged match. `arena matches --bot BOT` lists them.", "[ID|FILE]"),
        ] = None,
        /,
        *,
        seat: Annotated[Index | None, Help("With a match: whose decisions to review.", "N")] = None,
        bot: Annotated[
            Bot | None, Help("Find the habits of this name, name@version or path.", "BOT")
        ] = None,
        last: Annotated[
            Reviewed | None,
            Help("With --bot: so many of its matches. Default: 200.", "N"),
        ] = None,
        game: Game = None,
        rollouts: Annotated[
            Rollouts | None, Help("For each decision. Four times as many halve the error.", "N")
        ] = None,
        workers: Workers = None,
        progress: OnProgress = None,
    ) -> "results.Review | results.Habits":
        """Find a bot's costly habits, or a seat's mistakes in one match."""
        from arena.lab.review import review

        if bot is not None and match is None and seat is None:
            from arena.lab.review.habits import review_bot

            with self._workspace(progress) as space:
                return review_bot(space, word(bot), game, last, rollouts, workers)
        if match is None or seat is None or any(each is not None for each in (bot, last, game)):
            raise UsageError(
                "review takes either a match and --seat N, or --bot BOT with any --last and --game."
            )
        with self._workspace(progress) as space:
            return review(space.record(word(match)), seat, space.progress, rollouts, workers)

    @command("authors")
    def diff(
        self,
        bot: Annotated[
            Bot, Help("Names, name@version or paths. Default OLD: the version before.", "[OLD] NEW")
        ],
        newer: Bot | None = None,
        /,
        *,
        progress: OnProgress = None,
    ) -> "results.Diff":
        """Show what changed between two versions."""
        from arena.lab.versions import diff

        with self._workspace(progress) as space:
            return diff(space, word(bot), word(newer))

    @command("authors")
    def checkout(
        self,
        bot: Annotated[str, Help("A name or name@version.", "BOT")],
        folder: Annotated[PathName, Help("A new or empty folder.", "DIR")],
        /,
    ) -> "results.Checkout":
        """Write a version's files into a folder."""
        from arena.lab.versions import checkout

        with self._workspace() as space:
            return checkout(space, bot, file(folder))

    @command("organisers")
    def doctor(
        self,
        *,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Diagnosis":
        """Test whether the sandbox works on this machine."""
        from arena.lab.doctor import diagnose

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            return diagnose(space)

    @command("organisers")
    def import_(
        self,
        folder: Annotated[
            PathName, Help("A course system's download, or a folder of entries.", "DIR|ZIP")
        ],
        /,
        *,
        roster: Annotated[
            PathName | None, Help("The course's export, or columns entry, owner and alias.", "FILE")
        ] = None,
        encoding: Encoding = None,
        restore: Annotated[
            str | Sequence[str], Help("Take its upload, even if a later one is enrolled.", "BOT")
        ] = (),
        on_time: Annotated[bool, Help("Count uploads that have no time as on time.")] = False,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        workers: Workers = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Imported":
        """Try out and enrol a class's download, or a folder of uploads.

        A refused entry is only a row.
        """
        from arena.course.importing.entries import import_entries

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config = space.config(game, rounds, options)
            return import_entries(
                space,
                config,
                file(folder),
                file(roster),
                workers,
                encoding=encoding,
                restore=listed(restore),
                on_time=on_time,
            )

    @command("organisers")
    def uploads(self, *, owner: Owner = None, game: Game = None) -> "Rows[results.UploadRow]":
        """List the imported uploads, and what became of each."""
        from arena.course.owners import list_uploads

        with self._workspace() as space:
            return list_uploads(space.home, space.settings.entries, owner, game)

    @command("organisers")
    def report(
        self,
        folder: OutputFolder,
        /,
        *,
        tournament: Tournaments = (),
        game: Game = None,
        ladder: Ladder = None,
        gradebook: Annotated[
            PathName | None, Help("Your course system's export. A copy gets the marks.", "FILE")
        ] = None,
        column: Annotated[
            str | None, Help("The gradebook's column for the marks, by heading or letter.", "NAME")
        ] = None,
        overwrite: Annotated[bool, Help("Replace marks that the gradebook has already.")] = False,
        by_name: Annotated[bool, Help("Also fill in rows that share only a name.")] = False,
        encoding: Encoding = None,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Written[results.ReportDetail]":
        """Write the results as CSV, and a private folder for each owner."""
        from arena.course.marks.report import write_report
        from arena.tournament.result_set import published_results

        with self._workspace(progress, settings) as space, space.home.store.database.frozen():
            found = published_results(space.home, listed(tournament), game, ladder)
            book = file(gradebook), column
            return write_report(
                space,
                file(folder),
                found,
                *book,
                overwrite=overwrite,
                by_name=by_name,
                encoding=encoding,
            )

    @command("organisers")
    def site(
        self,
        folder: OutputFolder,
        /,
        *,
        tournament: Tournaments = (),
        game: Game = None,
        ladder: Ladder = None,
        title: Annotated[str | None, Help("The heading of every page.", "TEXT")] = None,
        progress: OnProgress = None,
    ) -> "results.Written[int]":
        """Write a public web site, with the ranking and replays."""
        from arena.publish.site import check_title, publish_site
        from arena.tournament.result_set import published_results

        check_title(title)
        with self._workspace(progress) as space, space.home.store.database.frozen():
            found = published_results(space.home, listed(tournament), game, ladder)
            return publish_site(file(folder), found, title, space.progress)

    @command("organisers")
    def invite(
        self,
        *owners: Annotated[
            str, Help("Any earlier link is revoked. Default: all who have none.", "[OWNER...]")
        ],
        roster: Annotated[
            PathName | None, Help("Add the people and teams of this roster.", "FILE")
        ] = None,
        encoding: Encoding = None,
        csv: Annotated[
            PathName | None, Help("Write the links to a new file, for a mail merge.", "FILE")
        ] = None,
        url: Annotated[
            str | None, Help("Where entrants reach the server. Default: url under [serve].", "URL")
        ] = None,
        organiser: Annotated[bool, Help("Make your own link, to the status page.")] = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "Rows[results.Invite]":
        """Make a private link to the live contest for each entrant."""
        from arena.live.invites import invite

        with self._workspace(progress, settings) as space:
            files = file(roster), file(csv)
            return invite(space, owners, *files, url, organiser=organiser, encoding=encoding)

    @command("organisers")
    def serve(
        self,
        *,
        host: Annotated[
            str, Help(f"The address to listen on. Default: {DEFAULT_HOST}.", "HOST")
        ] = DEFAULT_HOST,
        port: Annotated[
            Port, Help(f"Default: {DEFAULT_PORT}. With 0, any free one.", "N")
        ] = DEFAULT_PORT,
        workers: Workers = None,
        cluster: Cluster = None,
        insecure: Insecure = False,
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> None:
        """Run a live contest on the web: uploads, a ladder and a final.

        It runs until it is interrupted, or another thread closes this Arena.
        """
        from arena.live.serve import serve

        with self._workspace(progress, settings, insecure=insecure) as space:
            serve(space, host, port, workers, cluster)

    @command("organisers")
    def final(
        self,
        *,
        keep: Annotated[bool, Help("Let it stand as it is. Uploads close.")] = False,
        new: Annotated[bool, Help("Have the server play a new one, once uploads close.")] = False,
        settings: Settings = None,
    ) -> "results.Final":
        """Keep or replace a live contest's final that no longer fits."""
        from arena.live.final import choose_final

        with self._workspace(None, settings) as space:
            return choose_final(space, keep=keep, new=new)

    @command("organisers")
    def retire(
        self,
        bot: Annotated[str, Help("An enrolled bot.", "BOT...")],
        /,
        *more: str,
        game: Annotated[Game, Help("From this game only.", "GAME")] = None,
    ) -> "Rows[results.BotRow]":
        """Leave a bot out of later tournaments, and keep its history."""
        from arena.bots.listing import retire

        with self._workspace() as space:
            return retire(space.home.store.bots, [bot, *more], game)

    @command("organisers")
    def disqualify(
        self,
        bot: Annotated[str, Help("Its name, for all of its versions.", "BOT")],
        /,
        *,
        reason: Annotated[str, Help("For the report. Its owner will read it.", "TEXT")] = "",
        tournament: Tournaments = (),
        settings: Settings = None,
        progress: OnProgress = None,
    ) -> "results.Sanction":
        """Drop a bot's tables from the ratings."""
        from arena.tournament.sanctions import disqualify

        with self._workspace(progress, settings) as space:
            return disqualify(space, bot, reason, listed(tournament))

    @command("organisers")
    def reinstate(
        self,
        bot: Annotated[str, Help("Its name.", "BOT")],
        /,
        *,
        tournament: Tournaments = (),
        settings: Settings = None,
    ) -> "results.Sanction":
        """Undo a disqualification."""
        from arena.tournament.sanctions import reinstate

        with self._workspace(None, settings) as space:
            return reinstate(space, bot, listed(tournament))

    @command("organisers")
    def amend(
        self,
        *who: Annotated[str, Help("A bot, or an owner.", "[WHO...]")],
        marks: Annotated[bool, Help("Give it the marking rule in today's settings.")] = False,
        tournament: Annotated[Tournament, Help("Default: the latest finished.", "ID")] = None,
        settings: Settings = None,
    ) -> "results.Amendment":
        """Give a result today's marking rule, or an entrant's members, alias and deadline."""
        from arena.tournament.amend import amend

        with self._workspace(None, settings) as space:
            return amend(space, who, tournament, marks=marks)

    @command("organisers")
    def tournaments(self) -> "Rows[results.TournamentRow]":
        """List the tournaments."""
        from arena.tournament.history import list_tournaments

        with self._workspace() as space:
            return list_tournaments(space.home)

    @command("organisers")
    def ladders(self) -> "Rows[results.LadderRow]":
        """List the ladders: each set of rules has its own ratings."""
        from arena.tournament.history import list_ladders

        with self._workspace() as space:
            return list_ladders(space.home)

    @command("organisers")
    def verify(self, *, progress: OnProgress = None) -> "results.Verification":
        """Audit every match, snapshot and rating in the home."""
        from arena.tournament.audit import verify

        with self._workspace(progress) as space:
            return verify(space.home, space.progress)

    @command("organisers")
    def reveal(
        self,
        tournament: Annotated[int | None, Help("Default: the latest.", "[ID]")] = None,
        /,
        *,
        abandon: Annotated[bool, Help("End an unfinished tournament for good first.")] = False,
    ) -> "results.RevealedSeed":
        """Print a finished tournament's secret seed."""
        from arena.tournament.history import reveal

        with self._workspace() as space:
            return reveal(space.home, tournament, abandon=abandon)

    @command("game_authors")
    def games(self, *, progress: OnProgress = None) -> "Rows[results.GameRow]":
        """List the installed games.

        One that cannot be loaded is left out, with a remark.
        """
        from arena.lab.games import list_games

        with self._workspace(progress) as space:
            return list_games(space.progress)

    @command("game_authors")
    def games_new(
        self, path: Annotated[PathName, Help("A folder. Its name becomes the game's.", "PATH")], /
    ) -> "results.NewGame":
        """Write a small game that works as it is."""
        from arena.lab.games import new_game

        with self._workspace() as space:
            return new_game(space, file(path))

    @command("game_authors")
    def games_check(
        self,
        name: Annotated[str, Help("An installed game.", "NAME")],
        /,
        *,
        matches: Annotated[
            Matches | None, Help("Play at least so many. Default: about 3,000 moves.", "N")
        ] = None,
        options: Annotated[
            Options | None, Help("Hold an option at one value.", "KEY=VALUE", "--set")
        ] = None,
    ) -> "results.Report":
        """Test a game's rules by random play."""
        from arena.lab.games import check_game

        with typed_errors():
            return check_game(name, matches=matches, options=options)


class TerminalArena(Arena):
    """What only the command needs: jobs with a keyboard, and a listing printed as it comes."""

    def command_line(self, *words: object) -> str:
        """A command to copy, which finds the same home."""
        return command_line(self._named_home, *words)

    def stream_matches(
        self, last: int | None = None, **flags: Any
    ) -> Generator["results.MatchRow", None, None]:
        from arena.lab.matches import match_rows

        with self._workspace() as space:
            yield from match_rows(space.home, _which_matches(space, **flags), last)

    def prepare_pdb(
        self,
        match: str,
        bot: str | None = None,
        /,
        *,
        seat: int,
        move: int | None,
        params: Param = None,
        **sandbox: Any,
    ) -> "results.Pdb":
        from arena.lab.debug import open_case, prepare_pdb

        with self._workspace(**sandbox) as space:
            return prepare_pdb(
                space, open_case(space, word(match), seat, word(bot), dict(params or {})), move
            )

    @command("authors")
    def play(
        self,
        *bots: Annotated[
            str, Help("Names or paths. Default: some of the enrolled bots.", "[BOT...]")
        ],
        seat: Annotated[int, Help("Your seat. Default: 0.", "N")] = 0,
        seats: Annotated[
            int | None, Help("Table size. Default: you and the bots, or 4.", "N")
        ] = None,
        game: Game = None,
        rounds: Rounds = None,
        options: Set = None,
        seed: Seed = None,
        unsafe_no_sandbox: Unsafe = False,
        settings: Settings = None,
        progress: OnProgress = None,
        sit: Callable[[Any], Any],
    ) -> Record:
        """Take a seat yourself, against bots.

        `sit` gets the start of the match's record, and returns the person's seat.
        """
        from arena.lab.play import lay_table, play_with_person
        from arena.workspace import choose_seed

        with self._workspace(progress, settings, unsafe_no_sandbox) as space:
            config, deal = space.config(game, rounds, options), choose_seed(seed)
            table = lay_table(space, config, bots, seats, seat, deal)
            heading = {"game": config.game_name, "rules_version": config.game.rules_version}
            players = [contender.player for contender in table]
            person = sit({**heading, "options": config.options, "seats": players})
            return play_with_person(space, config, table, deal, person)


def _check_dry_run(dry_run: bool, cluster: str | None) -> None:
    if dry_run and cluster is not None:
        raise UsageError("--dry-run times this machine alone: drop --cluster.")


def _sizes(seats: Seats | None) -> tuple[int, ...] | None:
    from arena.settings import parse_seats

    return None if seats is None else parse_seats(",".join(map(str, listed(seats))))


def _which_matches(
    space: "Workspace",
    bot: str | None = None,
    owner: str | None = None,
    faults: bool = False,
    game: str | None = None,
    tournament: int | None = None,
) -> "MatchFilter":
    from arena.course.owners import matches_of
    from arena.lab.matches import match_filter

    which = match_filter(space.home, bot, game, tournament, faults=faults)
    return which if owner is None else matches_of(space.home, which, owner)
