"""Commands that show and change who plays."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.output import console, moment, print_json, say, show, show_table, some, tell
from arena.errors import ArenaError, InvalidInput
from arena.model.params import split_pairs
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from arena.bots.intake.reading import Entry
    from arena.cli.workspace import Workspace
    from arena.model.versions import Change, Version

_LISTED_FILES = 8
_CHANGES = {
    "new": "Enrolled {}.",
    "updated": "Enrolled {}, a new version.",
    "restored": "{} is current again, with its results.",
    "unchanged": "{} is unchanged.",
}


def submit(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="A script, folder, zip or sample:NAME.")
    ],
    name: Annotated[str | None, typer.Option(help="Else the file's or folder's name.")] = None,
    game: flags.Game = None,
    owner: Annotated[str | None, typer.Option(help="One owner's bots never meet.")] = None,
    message: Annotated[str, typer.Option("-m", "--message", help="What changed.")] = "",
    params: flags.Params = None,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the try-out.")] = False,
    take_over: Annotated[
        bool, typer.Option("--replace", help="Take over a sample's or another owner's name.")
    ] = False,
    rounds: flags.Rounds = None,
    sets: flags.Sets = None,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Snapshot a bot, try it out, and enrol it."""
    from arena.bots.samples import PREFIX
    from arena.bots.tryout import baseline, guest, try_out
    from arena.cli.workspace import Workspace
    from arena.model.names import check_name, name_key
    from arena.model.params import parse_params
    from arena.model.versions import Submission

    if name is not None and len(paths) > 1:
        raise typer.BadParameter("--name names one bot, so give it one path.")
    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        details = parse_params(params or ()), _storable(message), _storable(owner or "") or None
        pool = None if no_check else space.pool(1)
        taken: dict[str, str] = {}

        def submit_one(path: str) -> None:
            default, entry = space.read_bot(path)
            chosen = check_name(default if name is None else name)
            if taken.setdefault(name_key(chosen), path) != path:
                raise InvalidInput(
                    f"{path} and {taken[name_key(chosen)]} would both be named {chosen}."
                )
            sample = path == f"{PREFIX}{chosen}"
            submission = Submission(
                chosen, rules.game_name, entry.snapshot.hash, *details, sample=sample
            )
            contender = guest(space.guests, chosen, entry.snapshot, submission.params)
            roster = space.ensure_home().store.bots
            if not take_over:
                roster.check_claim(submission)
            say(_describe_entry(path, entry))
            if pool:
                opponent, size = baseline(space.guests), space.table_size()
                ((_, tryout),) = try_out(pool, rules, [contender], opponent, size)
                if failure := tryout.failure:
                    raise InvalidInput(_refusal(space, chosen, rules.game_name, failure))
                submission = replace(submission, timing=tryout.timing)
                say(f"It passed its try-out, at {tryout.timing.move_ms:.2f} ms a move.")
            space.home.snapshots.keep(entry.snapshot, durably=True)
            say(describe_change(*roster.enrol(submission, replace=take_over)))

        refused = 0
        for path in paths:
            try:
                submit_one(path)
            except ArenaError as refusal:
                refused += 1
                tell(f"Error: {refusal}", multiline=True)
        if refused:
            raise typer.Exit(1)


def describe_change(version: "Version", change: "Change") -> str:
    return _CHANGES[change].format(version.label)


def _storable(text: str) -> str:
    return text.strip().encode(errors="replace").decode()


def _describe_entry(path: str, entry: "Entry") -> str:
    files = sorted(entry.snapshot.files)
    size = plural(sum(map(len, entry.snapshot.files.values())), "byte")
    took = f"Took {path} ({size})."
    if len(files) > 1:
        took = f"Took {len(files):,} files from {path} ({size}): {some(files, _LISTED_FILES)}."
    return took + (f" Skipped {some(entry.skipped, _LISTED_FILES)}." if entry.skipped else "")


def _refusal(space: "Workspace", name: str, game: str, failure: str) -> str:
    from arena.model.names import name_key

    entries = space.home.store.bots.enrolments(game)
    staying = [e.version.label for e in entries if name_key(e.version.name) == name_key(name)]
    fate = f"so {staying[0]} stays" if staying else "and was not enrolled"
    return f"{name} failed its try-out, {fate}.\n{failure}"


def bots(
    name: Annotated[str | None, typer.Argument(help="Show this one bot in full.")] = None,
    game: flags.Game = None,
    ladder: flags.Ladder = None,
    everyone: Annotated[bool, typer.Option("--all", help="Retired bots too.")] = False,
    as_json: flags.Json = False,
    home: flags.Home = None,
) -> None:
    """List the roster, or show one bot's versions and results."""
    from arena.cli.workspace import Workspace
    from arena_protocol.games import load_game

    with Workspace(home) as space:
        if name is not None:
            _show_bot(space, name, game, ladder, as_json=as_json)
            return
        entries = space.home.store.bots.enrolments(game and load_game(game).name)
    rows = [
        {
            **_version_json(entry.version),
            "game": entry.game,
            "retired": entry.retired,
            "disqualified": entry.version.disqualified,
        }
        for entry in sorted(entries, key=lambda entry: entry.game, reverse=True)
        if everyone or not entry.retired
    ]
    if as_json:
        print_json(rows)
        return

    def remarks(row: dict[str, Any]) -> str:
        marks = [mark for mark in ("sample", "retired", "disqualified") if row[mark]]
        return ", ".join(filter(None, [*marks, _params(row["params"]), row["message"]]))

    show_table(
        ("bot", ">version", "game", "owner", "submitted", "notes"),
        (
            (r["bot"], r["version"], r["game"], r["owner"] or "", moment(r["created"]), remarks(r))
            for r in rows
        ),
    )
    if hidden := len(entries) - len(rows):
        say(f"--all also lists {plural(hidden, 'retired bot')}.")


def _params(params: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in params.items())


def _version_json(version: "Version") -> dict[str, Any]:
    keys = "owner", "alias", "sample", "message", "created"
    return {**version.player, **{key: getattr(version, key) for key in keys}}


def _show_bot(
    space: "Workspace", reference: str, game: str | None, ladder: int | None, *, as_json: bool
) -> None:
    from arena.tournament.rankings import choose_scope, entrants, results
    from arena_leaderboard.profile import profile
    from arena_leaderboard.terminal.profile import profile_view

    home = space.home
    chosen = home.store.bots.resolve(reference, game)
    versions = home.store.bots.versions(chosen.name)
    games = [entry.game for entry in home.store.bots.enrolments() if entry.version in versions]
    if game is None and ladder is None and len(games) == 1:
        game = games[0]
    scope = choose_scope(home, game=game, ladder_id=ladder)
    found = None
    if scope and not chosen.disqualified:
        found = profile(results(home, scope), entrants(home, scope), chosen.name)
    if as_json:
        print_json(
            {
                "bot": chosen.name,
                "disqualified": chosen.disqualified,
                "versions": [_version_json(version) for version in versions],
                "ladder": scope and scope.ladder.id,
                "profile": found and asdict(found),
            }
        )
        return
    show_table(
        ("version", "submitted", "hash", "params", "message"),
        ((v.label, moment(v.created), v.hash[:10], _params(v.params), v.message) for v in versions),
    )
    say()
    if scope and found:
        say(f"{scope.title} ({scope.ladder.config.describe()})")
        detail = chosen.number if "@" in reference else None
        show(profile_view(found, width=console().width, version=detail))
    else:
        say(f"Disqualified: {chosen.disqualified}" if chosen.disqualified else "Not rated yet.")


def retire(
    names: Annotated[list[str], typer.Argument(metavar="BOT")],
    game: Annotated[str | None, typer.Option(help="From this game only.")] = None,
    home: flags.Home = None,
) -> None:
    """Take a bot off the roster, and keep its history."""
    from arena.cli.workspace import Workspace

    with Workspace(home) as space:
        roster = space.home.store.bots
        versions = [roster.resolve(name, game) for name in names]
        for name, version in zip(names, versions, strict=True):
            if version != roster.resolve(version.name, game):
                raise InvalidInput(
                    f"{name} is not the current version, so it is already off the roster."
                )
        for version in versions:
            roster.retire(version.name, game)
            say(f"Retired {version.name}. Its results stay; submitting it again brings it back.")
