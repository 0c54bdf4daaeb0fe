"""`arena debug`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.bench.common import describe_params, find_bot, open_sandbox
from arena.cli.matches import command_line
from arena.cli.output import print_json, say, say_wrapped
from arena.errors import InvalidInput

if TYPE_CHECKING:
    from arena.cli.workspace import Workspace
    from arena.lab.debugger import Script
    from arena.lab.rerun import Findings
    from arena.model.match import Contender
    from arena_protocol.record import Record
    from arena_protocol.replay import Exchange


def debug(
    reference: Annotated[str, typer.Argument(metavar="ID|FILE", help="A logged match.")],
    seat: Annotated[int, typer.Option(metavar="N", min=0, help="Whose messages to send.")],
    bot: Annotated[
        str | None, typer.Argument(metavar="BOT", help="Else the version that played.")
    ] = None,
    use_pdb: Annotated[
        bool,
        typer.Option("--pdb", help="Stop in pdb at an exception, else at the first bad move."),
    ] = False,
    move: Annotated[
        int | None, typer.Option(metavar="K", min=0, help="Stop in pdb at this move of the replay.")
    ] = None,
    params: flags.Params = None,
    lens: flags.Lens = None,
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Send a logged seat's messages to a bot, and show what differs."""
    from arena.cli.bench.findings import print_findings
    from arena.cli.workspace import Workspace
    from arena.lab.debugger import become_debugger, first_surprise, raised_exception
    from arena.lab.rerun import exchanges_for, rerun
    from arena.model.params import parse_params
    from arena_leaderboard.terminal.audience import audience_for
    from arena_protocol.record import seat_label

    stops = use_pdb or move is not None
    if stops and as_json:
        raise typer.BadParameter("--pdb and --move talk to you, so they take no --json.")
    with Workspace(home, settings, unsafe=unsafe) as space:
        record = space.record(reference)
        if seat >= len(record["seats"]):
            raise typer.BadParameter(
                f"this match has seats 0 to {len(record['seats']) - 1}, not {seat}."
            )
        logged, audience = record["seats"][seat], audience_for(record, lens)
        contender = _choose_bot(space, record, seat, bot)
        script = _own_script(space, bot, contender, home) if stops else None
        # Params are part of a version, but a file has none of its own.
        own = contender.player["params"] if bot and contender.version_id else logged["params"]
        values = own | parse_params(params or ())
        exchanges = exchanges_for(record, seat, values)
        label = seat_label(contender.player) if contender.version_id else bot
        if move is not None:
            _check_move(move, seat, exchanges)
        if not as_json:
            same = "the code" if contender.player["hash"] == logged["hash"] else "not the code"
            say_wrapped(
                f"Seat {seat} of match {record['id'][:40]}, sent to {label} ({same} that played)."
            )
            if values != logged["params"]:
                was = describe_params(logged["params"])
                say_wrapped(f"Params: {describe_params(values)}. In the match: {was}.")
        python = space.sandbox_spec.python
        if move is None:
            findings = rerun(open_sandbox(space), contender.program, record, seat, exchanges)
    if move is None:
        if as_json:
            print_json({"match": record["id"], "seat": seat, "bot": label, **_as_json(findings)})
            return
        post_mortem = raised_exception(findings)
        if not (script and post_mortem):  # pdb is about to show the same traceback.
            print_findings(findings, record, exchanges, audience)
        move = None if post_mortem else first_surprise(findings)
        if not post_mortem and move is None:
            if script:
                say("So --pdb has nowhere to stop. --move K stops at a move of your choice.")
            return
    if script is None:
        program = contender.program
        if program.is_python and program.uses_sdk and findings.verdict != "fixed":
            _suggest_pdb(reference, seat, bot, contender, home)
        return
    where = "the exception" if move is None else f"move {move}" if move else "its first line"
    say()
    say_wrapped(
        f"Running {bot} outside the sandbox, with all of your rights and no limits. pdb stops at "
        f"{where}: `p NAME` prints, {'`u` goes up a call' if move is None else '`n` steps'}, "
        "`q` quits."
    )
    become_debugger(python, script, exchanges, move)


def _choose_bot(space: "Workspace", record: "Record", seat: int, bot: str | None) -> "Contender":
    from arena.model.match import MatchConfig
    from arena_protocol.record import seat_label

    if bot is not None:
        return find_bot(
            space, bot, MatchConfig(record["game"], record["options"], record["limits"])
        )
    logged = record["seats"][seat]
    versions = space.home.store.bots.versions() if space.has_home else []
    same_code = [version for version in versions if version.hash == logged["hash"]]
    if not same_code:
        raise InvalidInput(
            f"The code of seat {seat}, {seat_label(logged)[:100]}, is not stored here. "
            "Add a bot's path or name to the command."
        )
    exact = [version for version in same_code if version.player.items() <= logged.items()]
    return space.home.contender((exact or same_code)[0])


def _own_script(
    space: "Workspace", bot: str | None, contender: "Contender", home: Path | None
) -> "Script":
    from arena.bots import samples
    from arena.lab.debugger import own_script
    from arena_protocol.record import seat_label

    if bot is None or contender.version_id:
        label = seat_label(contender.player)
        raise InvalidInput(
            f"pdb has no sandbox, and {label} may be a stranger's code.\n"
            "Add the path of your own file, or of a copy that you have read and trust:\n"
            f"  {command_line(home, 'checkout', label, 'DIR')}"
        )
    sample = bot.removeprefix(samples.PREFIX)
    path = Path(bot).expanduser() if sample == bot else samples.sample_path(sample)
    return own_script(path, space.read_bot(bot)[1], contender.program)


def _check_move(move: int, seat: int, exchanges: "dict[int, Exchange]") -> None:
    own = [number for number, exchange in exchanges.items() if exchange.message["type"] == "act"]
    if move and move not in own:
        nearest = sorted(sorted(own, key=lambda number: abs(number - move))[:4])
        others = f"Its nearest moves are {', '.join(map(str, nearest))}"
        raise InvalidInput(
            f"Seat {seat} was not asked for move {move}. "
            f"{others if own else 'It made no move'}, and 0 is its start-up."
        )


def _suggest_pdb(
    reference: str, seat: int, bot: str | None, contender: "Contender", home: Path | None
) -> None:
    path = "PATH" if bot is None or contender.version_id else bot
    say(f"\nTo stop there in pdb{', with the path of your file' * (path != bot)}:", multiline=True)
    say("  " + command_line(home, "debug", reference, "--seat", seat, path, "--pdb"))


def _as_json(findings: "Findings") -> dict[str, object]:
    return {
        "verdict": findings.verdict,
        "compared": findings.compared,
        "differing": [difference.move for difference in findings.differences],
        "difference": asdict(findings.differences[0]) if findings.differences else None,
        "fault": findings.fault and asdict(findings.fault),
        "logged_fault": findings.logged_fault and asdict(findings.logged_fault),
        "stderr": [{"move": move, "text": text} for move, text in findings.stderr.items()],
    }
