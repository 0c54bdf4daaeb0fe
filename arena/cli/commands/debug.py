"""`debug`."""

from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.findings import print_findings
from arena.cli.flags import command, flag, word
from arena.cli.output import print_indented, print_json, print_out, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.errors import UsageError
from arena.lab import debug as debugging
from arena.lab.debug import Case
from arena.lab.debugger import become_debugger, first_surprise, raised_exception
from arena.model.params import describe_params
from arena_leaderboard.terminal.audience import audience_for


@command(
    word("match", "ID|FILE", "A logged match."),
    word("bot", "[BOT]", "Default: the version that played."),
    flag("--seat N", "Whose messages to send. Required.", int),
    flag("--pdb", "Stop in pdb at an exception, or else at the first bad move."),
    flag("--move K", "Stop in pdb at this move of the replay.", int),
    flags.PARAMS,
    flags.LENS,
    flags.JSON,
    *flags.SANDBOX,
)
def debug(
    arena: Arena,
    match: str,
    json: bool,
    pdb: bool,
    bot: str | None = None,
    move: int | None = None,
    lens: str | None = None,
    **given: Any,
) -> None:
    if "seat" not in given:
        raise UsageError("debug needs --seat N: whose messages to send.")
    if move is not None and move < 0:
        raise UsageError(f"--move cannot be {move}. Moves count from 1, and 0 is the start-up.")
    if pdb or move is not None:
        if json:
            raise UsageError("--pdb and --move talk to you, so they take no --json.")
        _stop_in_pdb(arena, move, lens, match, bot, **given)
        return
    with ProgressDisplay() as progress:
        result = arena.debug(match, bot, **given, progress=progress)
    case, findings = result.detail
    audience, program = audience_for(case.record, lens), case.contender.program
    if json:
        print_json(result)
        return
    _print_heading(case)
    print_findings(findings, case.record, case.exchanges, audience)
    if program.startup.calls_run and result.verdict not in ("agrees", "fixed"):
        path = "PATH" if case.contender.version_id else case.bot or "PATH"
        print_out()
        print_out(f"To stop there in pdb{', with the path of your file' * (path != case.bot)}:")
        print_indented(arena._command("debug", match, "--seat", case.seat, path, "--pdb"))


def _print_heading(case: Case) -> None:
    logged = case.record["seats"][case.seat]
    same = "the code" if case.contender.player["hash"] == logged["hash"] else "not the code"
    match = case.record["id"][:40]
    print_wrapped(f"Seat {case.seat} of match {match}, sent to {case.label} ({same} that played).")
    if case.params != logged["params"]:
        now, then = (describe_params(each) or "none" for each in (case.params, logged["params"]))
        print_wrapped(f"Params: {now}. In the match: {then}.")


def _stop_in_pdb(
    arena: Arena,
    move: int | None,
    lens: str | None,
    match: str,
    bot: str | None,
    seat: int,
    params: dict[str, Any] | None = None,
    **sandbox: Any,
) -> None:
    with arena._workspace(ProgressDisplay(), **sandbox) as space:
        case = debugging.open_case(space, match, seat, bot, params or {})
        audience = audience_for(case.record, lens)
        script, python = debugging.script_for_pdb(space, case, move), space.sandbox_spec.python
        _print_heading(case)
        findings = debugging.debug(space, case).detail[1] if move is None else None
    if findings and not raised_exception(findings):  # Else pdb is about to show the traceback.
        print_findings(findings, case.record, case.exchanges, audience)
        move = first_surprise(findings)
        if move is None:
            print_out("So --pdb has nowhere to stop. --move K stops at a move of your choice.")
            return
    where = "the exception" if move is None else f"move {move}" if move else "its first line"
    print_out()
    print_wrapped(
        f"Running {bot} outside the sandbox, with all of your rights and no limits. pdb stops at "
        f"{where}: `p NAME` prints, {'`u` goes up a call' if move is None else '`n` steps'}, "
        "`q` quits."
    )
    become_debugger(python, script, case.exchanges, move)
