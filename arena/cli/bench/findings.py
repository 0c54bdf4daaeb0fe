"""What `arena debug` found, for a person."""

from arena.cli.bench.common import say_indented
from arena.cli.output import say, say_wrapped, show
from arena.lab.rerun import Choice, Failure, Findings
from arena_leaderboard.games import load_drawing
from arena_leaderboard.games.base import Audience
from arena_leaderboard.text import plural
from arena_protocol.record import Record
from arena_protocol.replay import Exchange

_LISTED_MOVES = 8


def print_findings(
    findings: Findings, record: Record, exchanges: dict[int, Exchange], audience: Audience
) -> None:
    drawing = load_drawing(record["game"])

    def draw(move: int) -> None:
        if view := exchanges[move].message.get("view"):
            say()
            show(drawing.table(view, audience))
        say()

    def print_choice(heading: str, choice: Choice, move: int) -> None:
        view = exchanges[move].message["view"]
        say_wrapped(f"{heading:7} {drawing.describe(choice.action, view, audience)}")
        for label, text in (("note", choice.note), ("stderr", choice.stderr)):
            if text:
                say_indented(f"      {label}: " + text.rstrip().replace("\n", "\n" + " " * 14))

    differences, fault, logged = findings.differences, findings.fault, findings.logged_fault
    if differences:
        first = differences[0]
        draw(first.move)
        say(f"Move {first.move} is the first that differs.")
        print_choice("Logged:", first.logged, first.move)
        print_choice("Now:", first.new, first.move)
        later = [str(each.move) for each in differences[1:]]
        listed = ", ".join(later[:_LISTED_MOVES]) + ", ..." * (len(later) > _LISTED_MOVES)
        say()
        say_wrapped(
            f"With the match going on as logged, it differs in {len(differences):,} of "
            f"{plural(findings.compared, 'move')}" + (f" (also {listed})." if later else ".")
        )
    elif not fault and findings.compared:
        before = " before the fault" if logged else ""
        say(f"All moves{before} agree with the log ({findings.compared:,}).")
    if fault:
        if differences:
            say()
        else:
            draw(fault.move)
        cause, _, details = fault.message.partition("\n")
        verdict = "Reproduced" if findings.reproduced else "A fault that the log does not have"
        say_wrapped(f"{verdict}: {_name(fault)}: {cause}")
        if details := details or findings.stderr.get(fault.move, ""):
            say_indented(details)
        if logged and (logged.kind, logged.move) != (fault.kind, fault.move):
            say(f"The log has: {_name(logged)}.")
    elif logged:
        say_wrapped(f"The logged fault ({_name(logged)}) no longer happens.")


def _name(fault: Failure) -> str:
    return f"{fault.kind} at {f'move {fault.move}' if fault.move else 'start-up'}"
