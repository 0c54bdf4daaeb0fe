"""Commands that check the home and the machine."""

from dataclasses import replace

import typer

from arena.cli import flags
from arena.cli.output import console, print_json, say
from arena.errors import (
    ArenaError,
    HostFailure,
)
from arena_leaderboard.text import plural

_SHOWN_PROBLEMS = 50


def verify(as_json: flags.Json = False, home: flags.Home = None) -> None:
    """Audit every match, snapshot and rating in the home."""
    from rich.progress import Progress

    from arena.cli.workspace import Workspace
    from arena.model.history import MatchFilter
    from arena.tournament.audit import Audit

    screen = console(stderr=True)
    with (
        Workspace(home) as space,
        Progress(console=screen, transient=True, disable=not screen.is_terminal) as progress,
        space.home.store.database.frozen(),
    ):
        task = progress.add_task("Replaying", total=space.home.store.matches.count(MatchFilter()))
        audit = Audit(space.home, lambda: progress.advance(task))
        problems = list(audit.problems())
    if as_json:
        print_json({"ok": not problems, "matches": audit.matches, "problems": problems})
        raise typer.Exit(bool(problems))
    for _, each in sorted(audit.tournaments.items()):
        say(f"Tournament {each.id}" + (" (its seed was chosen)" if each.seed_chosen else ""))
        say(f"  seed hash {each.seed_hash}")
        say(f"  digest    {each.digest or 'none: it is unfinished'}")
    if barred := sorted({each.name for each in audit.versions.values() if each.disqualified}):
        say(f"Disqualified, so their tables do not count: {', '.join(barred)}")
    for problem in problems[:_SHOWN_PROBLEMS]:
        say(problem)
    if len(problems) > _SHOWN_PROBLEMS:
        say(f"... and {len(problems) - _SHOWN_PROBLEMS:,} more, which --json lists.")
    say(
        f"Checked {plural(audit.matches, 'match', 'matches')}, "
        f"{plural(len(audit.versions), 'snapshot')} and the ratings: "
        + (f"{plural(len(problems), 'problem')}." if problems else "all is in order.")
    )
    raise typer.Exit(bool(problems))


def doctor(
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Test what the sandbox holds on this machine."""
    import shutil

    from arena.cli.workspace import Workspace
    from arena.sandbox import selftest
    from arena.sandbox.launcher import Sandbox
    from arena.sandbox.program import RUNTIMES

    with Workspace(home, settings, unsafe=unsafe) as space:
        spec, home_path = space.sandbox_spec, space.home_path
    escapes: dict[str, bool] = {}
    unconfined: dict[str, bool] = {}
    problems, mounted = [], False
    try:
        with Sandbox(spec) as sandbox:
            escapes = selftest.try_escapes(sandbox) | selftest.try_caps(sandbox)
            mounted = sandbox.scratch_is_mounted
            selftest.require_hidden(sandbox, home_path)
        with Sandbox(replace(spec, kind="none")) as sandbox:
            unconfined = selftest.try_escapes(sandbox)
    except (HostFailure, OSError) as error:
        problems.append(f"The sandbox does not start: {error}. {selftest.REMEDY}")
    except ArenaError as refusal:
        problems.append(str(refusal))
    if any(escapes.values()):
        remedy = "Drop --unsafe-no-sandbox." if unsafe else selftest.REMEDY
        problems.append(f"Bots are not fully confined. {remedy}")
    runtimes = [name for name in RUNTIMES if shutil.which(name)]
    if as_json:
        holds = {name: not worked for name, worked in escapes.items()}
        facts = {"sandbox": spec.kind, "python": spec.python, "runtimes": runtimes}
        print_json({"ok": not problems, **facts, "holds": holds, "problems": problems})
        raise typer.Exit(bool(problems))
    say(f"Sandbox: {spec.kind}")
    say(f"Bots' Python: {spec.python}")
    say(f"Other runtimes: {', '.join(runtimes) or 'none'}")
    for name, worked in escapes.items():
        aside = "" if unconfined.get(name, True) else " (nor can one outside the sandbox)"
        verdict = "FAILS  a bot can" if worked else "holds  a bot cannot"
        say(f"  {verdict} {selftest.ESCAPES[name]}{aside}")
    if escapes and not mounted:
        say(
            "Scratch folders are polled, not sized: a bot that overfills one gets a fault, not an "
            "error. Allowing unprivileged user namespaces gives each bot a tmpfs."
        )
    for problem in problems:
        say(problem)
    if not problems:
        say("Everything holds.")
    raise typer.Exit(bool(problems))
